"""Python values to and from the bytes of arguments and accounts."""

import math
import operator
from collections.abc import Mapping
from io import BytesIO
from typing import Any

from construct import Construct, ConstructError, Float32l, Float64l, LazyBound
from solders.pubkey import Pubkey

from praxis_fuzz.idl import constructs
from praxis_fuzz.idl.layout import fixed_size, min_size
from praxis_fuzz.idl.memo import cached_by_identity
from praxis_fuzz.idl.model import AccountType, Idl
from praxis_fuzz.idl.types import (
    Blob,
    Bool,
    Const,
    Count,
    Enum,
    Float,
    Int,
    Key,
    Option,
    Recursive,
    Seq,
    Sized,
    Struct,
    Type,
)


def encode(layout: Type, value: Any) -> bytes:
    """Raises ValueError, naming the field, if `value` does not fit."""
    stream = BytesIO()
    try:
        _codec(layout)._build(value, stream, {}, "")
    except (ConstructError, RecursionError) as error:
        raise _explained(error) from None
    return stream.getvalue()


def decode(layout: Type, data: bytes) -> Any:
    """Raises ValueError, naming the field, if `data` does not fit. Bytes after the value are ignored."""
    return _decode_start(layout, data)[0]


def decode_account(idl: Idl, data: bytes) -> tuple[AccountType, Any] | None:
    """The type of an account and its fields: by the longest tag that matches, or else by the layout that fits best."""
    best: tuple[AccountType, Any] | None = None
    best_fit = 0
    for account in sorted(idl.accounts, key=lambda account: -len(account.tag)):
        if not data.startswith(account.tag) or len(data) < len(account.tag) + min_size(account.layout):
            continue
        try:
            value, used = _decode_start(account.layout, data[len(account.tag) :])
        except ValueError:
            continue
        if account.tag:
            return account, value
        fit = _untagged_fit(account, value, data, used)
        if fit > best_fit:
            best, best_fit = (account, value), fit
    return best


def to_plain(value: Any) -> Any:
    """A decoded value as JSON can hold it: keys in base58, bytes in hex."""
    if isinstance(value, Mapping):
        return {str(name): to_plain(value[name]) for name in value}
    if isinstance(value, list | tuple):
        return [to_plain(item) for item in value]
    if isinstance(value, bytes | bytearray):
        return value.hex()
    if isinstance(value, Pubkey) or (isinstance(value, float) and not math.isfinite(value)):
        return str(value)
    return value


def _untagged_fit(account: AccountType, value: Any, data: bytes, used: int) -> int:
    """How well an untagged layout explains the data; 0 is not at all."""
    if isinstance(account.layout, Struct) and account.layout.fields:
        # Native programs often start each account with an enum that names its type.
        first = account.layout.fields[0]
        if isinstance(first.type, Enum) and any(variant.name == account.name for variant in first.type.variants):
            return 4 if value[first.name] == account.name else 0
    if account.size == len(data):
        return 3
    if used == len(data):
        return 2
    return 1 if fixed_size(account.layout) is None and not data[used:].strip(b"\0") else 0


def _decode_start(layout: Type, data: bytes) -> tuple[Any, int]:
    stream = BytesIO(data)
    try:
        return _codec(layout)._parse(stream, {}, ""), stream.tell()
    except (ConstructError, RecursionError) as error:
        raise _explained(error) from None


def _explained(error: Exception) -> ValueError:
    if isinstance(error, RecursionError):
        return ValueError("the value is nested too deeply")
    path = (getattr(error, "path", None) or "").lstrip(".")
    cause = str(error).rpartition("\n")[2]
    return ValueError(f"{path}: {cause}" if path else cause)


@cached_by_identity
def _codec(layout: Type) -> Construct:
    match layout:
        case Int(varint=True):
            return constructs.ShortU16()
        case Int():
            return _integer(layout)
        case Float():
            return Float32l if layout.size == 4 else Float64l
        case Bool(size=size):
            return constructs.Leaf(
                size,
                "a boolean",
                lambda raw: _boolean(int.from_bytes(raw, "little")),
                lambda value: _boolean(value).to_bytes(size, "little"),
            )
        case Key():
            return constructs.Leaf(32, "an address", Pubkey, constructs.key_bytes)
        case Const(value=constant):
            return constructs.Leaf(len(constant), "a constant", bytes, lambda _: constant)
        case Blob():
            return constructs.ByteString(_count(layout.count), layout.text)
        case Seq():
            return constructs.Items(_codec(layout.item), _count(layout.count))
        case Option():
            padding = fixed_size(layout.item) if layout.padded else None
            return constructs.Maybe(_codec(layout.item), _count(layout.prefix), padding)
        case Struct():
            return constructs.Fields(
                [(f.name, f.type.value if isinstance(f.type, Const) else _codec(f.type)) for f in layout.fields]
            )
        case Enum():
            return constructs.Choice(_codec(layout.prefix), [(v.name, v.tag, _codec(v.body)) for v in layout.variants])
        case Sized():
            return constructs.Window(_codec(layout.item), _count(layout.size))
        case Recursive():
            return LazyBound(lambda: _codec(layout.target))


def _count(count: Count) -> Any:
    return _codec(count) if isinstance(count, Int) else count


def _integer(layout: Int) -> Construct:
    size, signed = layout.size, layout.signed
    order: Any = "big" if layout.big_endian else "little"
    return constructs.Leaf(
        size,
        f"{'an i' if signed else 'a u'}{8 * size}",
        lambda raw: int.from_bytes(raw, order, signed=signed),
        lambda value: operator.index(value).to_bytes(size, order, signed=signed),
    )


def _boolean(value: Any) -> bool:
    if value not in (0, 1):
        raise ValueError("not a boolean")
    return bool(value)
