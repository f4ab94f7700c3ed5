from praxis_fuzz.actions.attacks.base import attack, nth
from praxis_fuzz.actions.attacks.wrong_pda_seeds import others_like
from praxis_fuzz.actions.scope import Scope
from praxis_fuzz.world.world import HOOK_TAG

# Source, mint, destination, owner and the list of extra accounts come first.
_FIRST_EXTRA = 5


@attack(8, "HookExtraAccountInjection", "transfer-hook", (0, 1, 2))
def hook_extra_account(scope: Scope, slot: str, honest: bytes, variant: int) -> bytes | None:
    """Call a transfer hook directly, with an extra account that its seeds do not give."""
    if scope.plan.instruction.tag != HOOK_TAG or scope.plan.slots.index(slot) < _FIRST_EXTRA:
        return None
    scope.direct = True
    return nth(
        [
            key
            for key in (scope[slot], *others_like(scope, slot))
            if scope.account(key).data and key not in scope.state.index.tainted
        ],
        variant,
    )
