"""What a call's accounts say about who holds a role."""

from collections.abc import Iterator

from praxis_fuzz.actions.binder import Call
from praxis_fuzz.executor.step import Step
from praxis_fuzz.idl.layout import static_fields
from praxis_fuzz.idl.names import words
from praxis_fuzz.svm.protocol import WRITABLE, Account
from praxis_fuzz.world.tokens import amount_of, is_token_account

# Anyone's signature may go by these names, whatever an account stores under them.
_CASUAL = {"authority", "auth", "owner", "creator", "maker", "initializer"}


def is_anothers(step: Step, call: Call, role: str) -> bool:
    """Whether an honest account in the call says that this role is somebody else's."""
    world, index, states = call.scope.world, step.before.index, _states(step, call)
    if any(call.scope.wallet in account.data for account in states.values()):
        return False  # the attacker is the authority of its own account
    untyped = (
        account.data
        for key, account in states.items()
        if key not in index.tainted and index.kind_of.get(key) not in world.types
    )
    return (
        any(name[-1:] == words(role)[-1:] for name in _held_fields(step, call))
        or any(wallet in data for data in untyped for wallet in world.honest_wallets)
        or _shows_anothers_token(step, call)
    )


def is_named_office(step: Step, call: Call, role: str) -> bool:
    """Whether an honest party is stored under this very name, and it is one that no passer-by would be given."""
    return role not in _CASUAL and words(role) in _held_fields(step, call)


def _states(step: Step, call: Call) -> dict[bytes, Account]:
    program = call.scope.world.program_id
    return {key: each for key in call.scope.values() if (each := step.start.account(key)).owner == program}


def _held_fields(step: Step, call: Call) -> Iterator[tuple[str, ...]]:
    """The names, as words, of the fields in which the call's honest accounts store an honest party."""
    world, index = call.scope.world, step.before.index
    for key, account in _states(step, call).items():
        account_type = None if key in index.tainted else world.types.get(index.kind_of.get(key, ""))
        for field in static_fields(account_type) if account_type else ():
            if account.data[field.offset : field.offset + 32] in world.honest_wallets:
                # An optional key is often wrapped, as in `admin.key`.
                yield words(field.path.removesuffix(".key").removesuffix(".value").rpartition(".")[2])


def _shows_anothers_token(step: Step, call: Call) -> bool:
    """A single token that is only read proves who holds something, as a position's NFT does."""
    scope = call.scope
    shown = (
        scope[slot] for slot, flags in zip(scope.plan.slots, scope.plan.flags, strict=True) if not flags & WRITABLE
    )
    return any(
        is_token_account(each) and amount_of(each) == 1 and each.data[32:64] in scope.world.honest_wallets
        for each in map(step.start.account, shown)
    )
