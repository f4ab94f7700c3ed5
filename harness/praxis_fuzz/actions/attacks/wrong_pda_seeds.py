from praxis_fuzz.actions.attacks.base import FOLLOW, attack, nth
from praxis_fuzz.actions.scope import Scope
from praxis_fuzz.actions.sources import BumpOf, Created, Derived, token_account
from praxis_fuzz.world.addresses import create_address, on_curve
from praxis_fuzz.world.state import TOKEN_ACCOUNTS
from praxis_fuzz.world.tokens import is_mint, is_token_account
from praxis_fuzz.world.world import HONEST, HOOK_TAG, WALLETS

LOWER_BUMP = 16


@attack(2, "WrongPdaSeeds", "unchecked-address", (0, 1, 2, FOLLOW, 1 | FOLLOW, LOWER_BUMP))
def wrong_pda_seeds(scope: Scope, slot: str, honest: bytes, variant: int) -> bytes | None:
    """Pass another real account of the same kind, or the same seeds with a bump that is not the canonical one."""
    if variant >= LOWER_BUMP:
        return _with_lower_bump(scope, slot, variant - LOWER_BUMP)
    return None if scope.plan.instruction.tag == HOOK_TAG else nth(others_like(scope, slot), variant)


def others_like(scope: Scope, slot: str) -> list[bytes]:
    """Accounts that could be taken for the one in this slot, newest first."""
    key = scope[slot]
    account = scope.account(key)
    if is_token_account(account):
        mint = account.data[:32]
        found = [each for each in scope.candidates(TOKEN_ACCOUNTS)[::-1] if scope.account(each).data[:32] == mint]
        found += [token_account(scope, mint, owner) for owner in (scope.wallet, WALLETS[HONEST[1]])]
    elif (
        key == scope.wallet and slot not in scope.plan.signers
    ):  # where anyone may be paid, so may the program's accounts
        found = [
            each
            for keys in scope.state.index.honest.values()
            for each in keys[-1:]
            if scope.account(each).owner == scope.world.program_id
        ]
    elif kind := scope.state.index.kind_of.get(key):
        found = [] if is_mint(account) else scope.candidates(kind)[::-1]
    else:  # the attacker has no such account, but somebody else may
        records = (scope.record._replace(actor=actor) for actor in HONEST)
        found = [Scope(scope.world, scope.state, scope.plan, record)[slot] for record in records]
        found = [each for each in found if scope.account(each).data]
    return [each for each in dict.fromkeys(found) if each not in scope.values()]


def _with_lower_bump(scope: Scope, slot: str, skip: int) -> bytes | None:
    source = scope.plan.sources[slot]
    if not isinstance(source, Derived) or isinstance(source, Created):
        return None
    program, seeds = source.program.key(scope, slot), source.seed_values(scope, slot)
    lower = (
        (bump, create_address(program, (*seeds, bytes((bump,))))) for bump in range(source.derive(scope, slot)[1])[::-1]
    )
    for bump, key in lower:
        if not on_curve(key) and (skip := skip - 1) < 0:
            scope.drawn |= {path: bump for path, pin in scope.plan.pins.items() if pin == BumpOf(slot)}
            return key
    return None
