"""What an attack is, and what all attacks share."""

from collections.abc import Callable
from dataclasses import dataclass

from praxis_fuzz.actions import naming
from praxis_fuzz.actions.scope import Scope
from praxis_fuzz.actions.sources import Fresh, TokenAccount, as_bytes, token_account
from praxis_fuzz.svm.protocol import WRITABLE, Account, rent_exempt
from praxis_fuzz.world.tokens import is_token_account
from praxis_fuzz.world.world import ATTACKER, ATTACKER_PROGRAM, WALLETS

# The low bits of a record's variant belong to the attack. The high ones say what happens to the other slots.
OWN_BITS = 0x1F
FOLLOW = 0x20  # work out again every slot that depends on the attacked one
KEEP_TOKENS = 0x40  # leave the victim's token accounts in place
TAKE_ROLES = 0x80  # put the attacker also where an authority is named without signing

# (call, slot, the honest address in that slot, variant) -> the address to pass instead, or None if it does not apply
Substitute = Callable[[Scope, str, bytes, int], bytes | None]


@dataclass(frozen=True)
class Attack:
    number: int  # part of the record format
    name: str
    kind: str  # of the finding, if it does harm
    variants: tuple[int, ...]  # those that are tried on every slot of every new path
    substitute: Substitute
    hostile: bool = True  # False for what befalls an honest call


def attack(
    number: int, name: str, kind: str, variants: tuple[int, ...] = (0,), hostile: bool = True
) -> Callable[[Substitute], Attack]:
    return lambda substitute: Attack(number, name, kind, variants, substitute, hostile)


def apply(chosen: Attack, scope: Scope) -> bool:
    """Attack a call whose slots are all filled. If its actor is honest, the attacker sends it in their stead."""
    plan, record = scope.plan, scope.record
    slot = plan.slots[record.slot % len(plan.slots)]
    honest_key = scope[slot]
    if chosen.hostile and not scope.hostile:
        _impersonate(scope)
    key = chosen.substitute(scope, slot, honest_key, record.variant & OWN_BITS)
    if key is None:
        return False
    moved = key != scope[slot]
    scope[slot], scope.attacked = key, slot
    for other in plan.dependents(slot) if moved else ():
        if record.variant & FOLLOW or (isinstance(plan.sources[other], TokenAccount) and slot not in scope.unsigned):
            scope.refill(other)
    for other, source in plan.recipe.twists:
        if other != slot and other in scope:
            scope[other] = source.key(scope, other)
    forged = scope.supplies.get(key)
    if plan.recipe.patches and forged and forged.owner == ATTACKER_PROGRAM:
        data = bytearray(forged.data)
        for offset, source in plan.recipe.patches:
            content = as_bytes(source.value(scope, slot))
            if 0 <= offset <= len(data) - len(content):
                data[offset : offset + len(content)] = content
        scope.supplies[key] = forged._replace(data=bytes(data))
    return True


def forge(scope: Scope, slot: str, data: bytes, lamports: int = 0) -> bytes:
    """A new account with any data, under the attacker's program."""
    key = scope.fresh("forged " + slot)
    scope.supplies[key] = Account(max(lamports, rent_exempt(len(data))), data, ATTACKER_PROGRAM)
    return key


def nth(keys: list[bytes], number: int) -> bytes | None:
    return keys[number] if number < len(keys) else None


def _impersonate(scope: Scope) -> None:
    """Keep the victim's state accounts, and put the attacker wherever somebody signs or is paid."""
    plan, variant, wallets = scope.plan, scope.record.variant, scope.world.honest_wallets
    scope.hostile, scope.wallet = True, WALLETS[ATTACKER]
    honest_supplies, scope.supplies = scope.supplies, {}
    changed = []
    for slot, flags in zip(plan.slots, plan.flags, strict=True):
        if slot in scope.absent:
            continue
        key = scope[slot]
        account = honest_supplies.get(key) or scope.account(key)
        if isinstance(plan.sources[slot], Fresh):
            scope.refill(slot)
        elif (slot in plan.signers and not account.data) or (
            key in wallets and (variant & TAKE_ROLES if naming.is_role(slot) else flags & WRITABLE)
        ):
            scope[slot] = scope.wallet
        elif is_token_account(account) and account.data[32:64] in wallets and not variant & KEEP_TOKENS:
            scope[slot] = token_account(scope, account.data[:32], scope.wallet)
        elif key in honest_supplies:
            scope.refill(slot)
        if scope[slot] != key:
            changed.append(slot)
    # What the call is about to create has to be created for the attacker.
    for slot in changed:
        for other in plan.dependents(slot):
            if other not in changed and not scope.account(scope[other]).lamports and not naming.is_role(other):
                scope.refill(other)
