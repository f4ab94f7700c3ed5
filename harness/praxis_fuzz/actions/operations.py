"""Actions that are not calls to the target: time passes, a price moves, tokens or lamports change hands."""

import struct
from collections.abc import Callable

from praxis_fuzz.actions import amounts
from praxis_fuzz.actions.naming import AMOUNT
from praxis_fuzz.actions.scope import Scope
from praxis_fuzz.actions.sources import choose, token_account
from praxis_fuzz.idl.types import Int
from praxis_fuzz.svm.protocol import SIGNER, SYSTEM, WRITABLE, Clock, Instruction
from praxis_fuzz.world import feeds
from praxis_fuzz.world.state import FEEDS, PRICE_UPDATES, TOKEN_ACCOUNTS
from praxis_fuzz.world.tokens import DECIMALS_AT
from praxis_mutators.record import ARGS_SIZE, Kind, Record

SLOTS_PER_DAY = 216_000
_STALE_SLOTS = 5_000
_AGES = 15  # of a price record's variant


def wait(scale: int, count: int) -> Record:
    """A record that skips (count + 1) * 8**(scale - 1) slots. The longest step is about ten months."""
    return Record(Kind.CLOCK, args=bytes((scale, count)).ljust(ARGS_SIZE, b"\0"))


def move_clock(scope: Scope) -> str:
    scale, count = scope.record.args[0] % 8, scope.record.args[1]
    slots = (count + 1) * 8 ** (scale - 1) if scale else SLOTS_PER_DAY + 3 + count
    before = scope.snapshot.clock
    now = Clock(before.slot + slots, before.timestamp + -(-slots * 2 // 5))
    scope.snapshot = scope.snapshot._replace(clock=now)
    for key in (*scope.candidates(FEEDS), *scope.candidates(PRICE_UPDATES)):
        feed = scope.account(key)
        scope.supplies[key] = feeds.with_price(feed, feeds.price_of(feed)._replace(published=now))
    scope.drawn["slots"] = slots
    return "wait"


def move_price(scope: Scope) -> str:
    """Multiply one feed's price, in both formats, by between 1/64 and 4; or let the feed go stale."""
    record, now = scope.record, scope.snapshot.clock
    sixty_fourths = record.args[1] + 1 if any(record.args[:2]) else 32
    for kind in (FEEDS, PRICE_UPDATES):
        if keys := scope.candidates(kind):
            scope[kind[1:]] = key = keys[-1 - record.choices[0] % len(keys)]
            feed = scope.account(key)
            price = feeds.steady(min(max(feeds.price_of(feed).value * sixty_fourths // 64, 1), 2**56), now)
            if record.variant % 16 == _AGES:
                price = feeds.aged(price, now, _STALE_SLOTS)
            scope.supplies[key], scope.drawn["price"] = feeds.with_price(feed, price), price.value
    return "set_price"


def lamport_transfer(source: bytes, destination: bytes, lamports: int) -> Instruction:
    return Instruction(
        SYSTEM, (source, destination), bytes((SIGNER | WRITABLE, WRITABLE)), struct.pack("<IQ", 2, lamports)
    )


def token_transfer(scope: Scope, keys: tuple[bytes, ...], flags: bytes, amount: int) -> Instruction:
    """`keys` are the source, the mint, the destination, the owner, and what a transfer hook needs."""
    mint = scope.account(keys[1])
    data = struct.pack("<BQ", 12, amount % 2**64) + mint.data[DECIMALS_AT : DECIMALS_AT + 1]
    return Instruction(mint.owner, keys, bytes((WRITABLE, 0, WRITABLE, SIGNER)) + flags, data)


def transfer(scope: Scope) -> tuple[str, Instruction] | None:
    operation = _OPERATIONS[scope.record.variant % len(_OPERATIONS)]
    instruction = operation(scope)
    return instruction and (operation.__name__.lstrip("_"), instruction)


def _donate_tokens(scope: Scope) -> Instruction | None:
    if not _own_account_like_a_vault(scope):
        return None
    scope.sensible = scope.hostile  # an honest party does not give its money away
    return token_transfer(scope, (scope["source"], scope["mint"], scope["vault"], scope.wallet), b"", _amount(scope))


def _donate_lamports(scope: Scope) -> Instruction | None:
    if not _program_account(scope):
        return None
    scope.sensible = scope.hostile
    return lamport_transfer(scope.wallet, scope["account"], _amount(scope))


def _approve(scope: Scope) -> Instruction | None:
    """Let a vault's authority spend the actor's tokens."""
    if not _own_account_like_a_vault(scope):
        return None
    vault = scope.account(scope["vault"])
    keys = (scope["source"], vault.data[32:64], scope.wallet)
    return Instruction(vault.owner, keys, bytes((WRITABLE, 0, SIGNER)), struct.pack("<BQ", 4, _amount(scope)))


def _hand_over(scope: Scope) -> Instruction | None:
    """Make a token account, and give it to a vault's authority."""
    if not _own_account_like_a_vault(scope):
        return None
    vault = scope.account(scope["vault"])
    scope["source"] = token_account(scope, scope["mint"], scope.wallet, scope.fresh("gift"), funded=False)
    data = bytes((6, 2, 1)) + vault.data[32:64]
    return Instruction(vault.owner, (scope["source"], scope.wallet), bytes((WRITABLE, SIGNER)), data)


_OPERATIONS: tuple[Callable[[Scope], Instruction | None], ...] = (
    _donate_tokens,
    _donate_lamports,
    _approve,
    _hand_over,
)


def _own_account_like_a_vault(scope: Scope) -> bool:
    if vaults := scope.candidates(TOKEN_ACCOUNTS):
        scope["vault"] = choose(vaults, scope, "vault")
        scope["mint"] = scope.account(scope["vault"]).data[:32].ljust(32, b"\0")
        scope["source"] = token_account(scope, scope["mint"], scope.wallet)
    return bool(vaults)


def _program_account(scope: Scope) -> bool:
    keys = [key for key in scope.state.index.kind_of if scope.account(key).owner == scope.world.program_id]
    if keys:
        scope["account"] = choose(keys, scope, "account")
    return bool(keys)


def _amount(scope: Scope) -> int:
    mode, parameter = scope.record.args[:2]
    amount = amounts.draw(scope, mode, parameter, AMOUNT, Int(8)) % 2**64 if mode or parameter else AMOUNT
    scope.drawn["amount"] = amount
    return amount
