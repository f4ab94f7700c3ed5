from praxis_fuzz.actions.attacks.base import TAKE_ROLES, attack
from praxis_fuzz.actions.scope import Scope

UNSIGNED, ANOTHER_SIGNER = 0, 1


@attack(0, "MissingSigner", "missing-signer", (UNSIGNED, ANOTHER_SIGNER, ANOTHER_SIGNER | TAKE_ROLES))
def missing_signer(scope: Scope, slot: str, honest: bytes, variant: int) -> bytes | None:
    """Name an honest party without its signature, or sign in its place."""
    is_party = honest in scope.world.honest_wallets or slot in scope.plan.signers
    if not is_party or scope.account(honest).data or not scope.world.honest_can_sign(honest):
        return None
    if variant % 2 == ANOTHER_SIGNER:
        return scope[slot]
    scope.unsigned += (slot,)
    return honest
