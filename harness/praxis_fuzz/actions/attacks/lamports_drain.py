from praxis_fuzz.actions.attacks.base import attack
from praxis_fuzz.actions.scope import Scope
from praxis_fuzz.svm.protocol import WRITABLE, Account, rent_exempt


@attack(6, "LamportsDrain", "fund-loss")
def lamports_drain(scope: Scope, slot: str, honest: bytes, variant: int) -> bytes | None:
    """Empty the attacker's wallet first, down to the rent-exempt minimum, so that it cannot pay what it owes."""
    if scope[slot] != scope.wallet or not scope.plan.flags[scope.plan.slots.index(slot)] & WRITABLE:
        return None
    scope.supplies[scope.wallet] = Account(rent_exempt(0))
    return scope.wallet
