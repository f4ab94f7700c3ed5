from praxis_fuzz.actions.attacks.base import attack, nth
from praxis_fuzz.actions.scope import Scope
from praxis_fuzz.actions.sources import Blank, Fresh


@attack(12, "Reinitialization", "reinitialization", (0, 1))
def reinitialization(scope: Scope, slot: str, honest: bytes, variant: int) -> bytes | None:
    """Pass somebody's live account where the call expects a new one."""
    program = scope.world.program_id
    if not isinstance(scope.plan.sources[slot], Blank | Fresh):
        return None
    live = [keys[-1] for keys in scope.state.index.honest.values() if scope.account(keys[-1]).owner == program]
    size = len(scope.account(scope[slot]).data)
    live.sort(key=lambda key: (scope.state.index.kind_of[key] != slot, len(scope.account(key).data) != size))
    scope.unsigned += (slot,)
    return nth(live, variant)
