from praxis_fuzz.actions.amounts import number_fields
from praxis_fuzz.actions.attacks.base import FOLLOW, attack, forge
from praxis_fuzz.actions.scope import Scope
from praxis_fuzz.world.addresses import WELL_KNOWN
from praxis_fuzz.world.world import ATTACKER_PROGRAM

_AS_ATTACKER, _INFLATED = 1, 2


@attack(1, "WrongOwner", "missing-owner", (_AS_ATTACKER, 0, _AS_ATTACKER | _INFLATED, _AS_ATTACKER | FOLLOW))
def wrong_owner(scope: Scope, slot: str, honest: bytes, variant: int) -> bytes | None:
    """Pass a copy that the attacker's program owns, naming the attacker or holding larger numbers."""
    world, account = scope.world, scope.account(scope[slot])
    if not account.data or honest in WELL_KNOWN or account.owner == ATTACKER_PROGRAM:
        return None
    data = account.data
    if variant & _AS_ATTACKER:
        for wallet in sorted(world.honest_wallets):
            data = data.replace(wallet, scope.wallet)
    if inflated := variant // _INFLATED:
        spans = number_fields(world, scope.state.index.kind_of.get(scope[slot]), len(data))
        for start, end in spans if inflated == 1 else spans[inflated - 2 : inflated - 1]:
            value = int.from_bytes(data[start:end], "little")
            if end - start >= 8 and end <= len(data) and value < 2**48:
                data = data[:start] + (max(value, 1000) * 1000).to_bytes(end - start, "little") + data[end:]
    return forge(scope, slot, data, account.lamports)
