from praxis_fuzz.actions.attacks.base import FOLLOW, attack
from praxis_fuzz.actions.scope import Scope
from praxis_fuzz.svm.protocol import Account, rent_exempt


@attack(6, "LamportsDrain", "fund-loss", (0, FOLLOW))
def lamports_drain(scope: Scope, slot: str, honest: bytes, variant: int) -> bytes | None:
    """Use a wallet that holds only the rent-exempt minimum, and so cannot pay what it owes."""
    if scope[slot] != scope.wallet:
        return None
    key = scope.fresh("poor wallet")
    scope.supplies[key] = Account(rent_exempt(0))
    return key
