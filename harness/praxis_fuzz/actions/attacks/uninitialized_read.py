from praxis_fuzz.actions.attacks.base import FOLLOW, attack
from praxis_fuzz.actions.scope import Scope
from praxis_fuzz.svm.protocol import Account, rent_exempt
from praxis_fuzz.world.addresses import WELL_KNOWN


@attack(5, "UninitializedRead", "unchecked-address", (0, 1, FOLLOW))
def uninitialized_read(scope: Scope, slot: str, honest: bytes, variant: int) -> bytes | None:
    """Pass an account that is allocated but all zeros, or one that does not exist."""
    account = scope.account(honest)
    if not account.data or honest in WELL_KNOWN:
        return None
    key, size = scope.fresh("blank " + slot), len(account.data)
    if variant % 2 == 0:
        scope.supplies[key] = Account(rent_exempt(size), bytes(size), account.owner)
    return key
