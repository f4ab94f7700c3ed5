from praxis_fuzz.actions.attacks.base import attack
from praxis_fuzz.actions.operations import lamport_transfer
from praxis_fuzz.actions.scope import Scope
from praxis_fuzz.svm.protocol import WRITABLE, rent_exempt


@attack(13, "Revival", "reinitialization")
def revival(scope: Scope, slot: str, honest: bytes, variant: int) -> bytes | None:
    """Pay an account's rent again in the transaction that closes it, so that the runtime keeps its data."""
    key = scope[slot]
    account = scope.account(key)
    if account.owner != scope.world.program_id or not scope.plan.flags[scope.plan.slots.index(slot)] & WRITABLE:
        return None
    scope.after += (lamport_transfer(scope.wallet, key, rent_exempt(len(account.data))),)
    return key
