"""Two bytes of a record -> one number: an edge, a value relative to the state, or raw."""

from collections.abc import Callable

from praxis_fuzz.actions.scope import Scope
from praxis_fuzz.idl.layout import static_fields
from praxis_fuzz.idl.model import AccountType
from praxis_fuzz.idl.types import Int
from praxis_fuzz.world.tokens import AMOUNT_AT, SUPPLY_AT, is_mint, is_token_account
from praxis_fuzz.world.world import World

_NEARBY: tuple[Callable[[int], int], ...] = (
    *[lambda value: value] * 6,
    lambda value: value + 1,
    lambda value: value - 1,
    lambda value: value // 2,
    lambda value: value // 2,
    lambda value: value // 10,
    lambda value: value // 100,
    lambda value: value * 3 // 4,
    lambda value: value * 9 // 10,
    lambda value: value * 2,
    lambda value: -value,
)
_SCAN_BYTES = 256
# The two bytes that draw an amount: as it was, a sixty-fourth of that, a single unit, and 2**64 - 255.
SAME, SMALL, ONE, MINUS_255 = b"\0\0", b"\2\0", b"\1\1", b"\x5d\xff"


def draw(scope: Scope, mode: int, parameter: int, default: int, kind: Int) -> int:
    """The low half of `mode` picks the family, and the high half refines it."""
    family, detail, bits = mode & 15, mode >> 4, 8 * kind.size - kind.signed
    if family == 0 or (bits <= 8 and family < 10):
        return parameter + (detail << 8) * (family == 0)
    if family == 1:
        return parameter % 8
    if family < 6:
        return (default or 64) * (parameter + 1) // (64 << detail % 4)
    if family == 6:
        return (parameter % 9 + 1) * 10 ** (detail % (bits * 3 // 10))
    if family < 11:
        known = stored_numbers(scope)
        return _NEARBY[detail](known[parameter % len(known)]) if known else default
    if family == 11:
        return scope.snapshot.clock[detail % 2] + (parameter - 32) * 8 ** (detail // 2)
    if family == 12:
        return (1 << parameter % (bits + 1)) + detail % 3 - 1
    if family == 13:
        return (0, 1, (1 << bits) - 1, 1 << bits, -1, -parameter, (1 << bits) - parameter, -default)[detail % 8]
    if family == 14:
        return default + parameter - 128
    return int.from_bytes(scope.record.args[-8:], "little") << detail // 8 * 64 ^ parameter


def stored_numbers(scope: Scope) -> list[int]:
    """The non-zero balances and fields of the accounts that the call has so far."""
    numbers = []
    kind_of = scope.state.index.kind_of
    for key in scope.values():
        account = scope.account(key)
        data = account.data
        if not data:
            numbers.append(account.lamports)
        elif account.owner == scope.world.program_id:
            numbers.append(account.lamports)
            for start, end in number_fields(scope.world, kind_of.get(key), len(data)):
                numbers.append(int.from_bytes(data[start:end], "little"))
        elif is_token_account(account):
            numbers.append(int.from_bytes(data[AMOUNT_AT : AMOUNT_AT + 8], "little"))
        elif is_mint(account):
            numbers.append(int.from_bytes(data[SUPPLY_AT : SUPPLY_AT + 8], "little"))
    return [number for number in numbers if number]


_spans: dict[int, tuple[AccountType, list[tuple[int, int]]]] = {}


def number_fields(world: World, kind: str | None, size: int) -> list[tuple[int, int]]:
    """Where an account keeps numbers. With no type to go by, every aligned word may be one."""
    account_type = world.types.get(kind or "")
    if account_type is None:
        return [(start, start + 8) for start in range(0, min(size, _SCAN_BYTES) - 7, 8)]
    if id(account_type) not in _spans:
        wide = [field for field in static_fields(account_type) if isinstance(field.type, Int) and field.type.size > 1]
        spans = [(field.offset, field.offset + field.type.size) for field in wide[:32]]  # type: ignore[union-attr]
        _spans[id(account_type)] = account_type, spans
    return _spans[id(account_type)][1]
