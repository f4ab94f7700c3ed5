"""Sizes and offsets that are known without data."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from praxis_fuzz.idl.memo import cached_by_identity
from praxis_fuzz.idl.model import AccountType
from praxis_fuzz.idl.types import Blob, Bool, Const, Enum, Float, Int, Key, Option, Seq, Sized, Struct, Type

MAX_ARRAY_ITEMS = 4
MAX_STATIC_FIELDS = 256


@dataclass(frozen=True)
class StaticField:
    """A leaf of an account. The tag of an enum or option is an Int whose path ends in `.tag`."""

    path: str
    offset: int  # from the start of the data, the account's tag included
    type: Int | Bool | Key | Float


@cached_by_identity
def fixed_size(layout: Type) -> int | None:
    """The size of every value, or None if it varies."""
    match layout:
        case Int(varint=True):
            return None
        case Int(size=size) | Float(size=size) | Bool(size=size) | Blob(count=int(size)) | Sized(size=int(size)):
            return size
        case Key():
            return 32
        case Const():
            return len(layout.value)
        case Seq(count=int(count)):
            item_size = fixed_size(layout.item) if count else 0
            return None if item_size is None else count * item_size
        case Option(padded=True):
            return _total(fixed_size(layout.prefix) if layout.prefix else 0, fixed_size(layout.item))
        case Sized(size=Int() as prefix):
            return _total(fixed_size(prefix), fixed_size(layout.item))
        case Struct():
            return _total(*(fixed_size(field.type) for field in layout.fields))
        case Enum():
            sizes = {fixed_size(variant.body) for variant in layout.variants}
            return _total(fixed_size(layout.prefix), sizes.pop()) if len(sizes) == 1 else None
    return None


@cached_by_identity
def min_size(layout: Type) -> int:
    """No value is shorter than this."""
    if (size := fixed_size(layout)) is not None:
        return size
    match layout:
        case Int():
            return 1
        case Blob(count=Int() as prefix) | Seq(count=Int() as prefix) | Option(prefix=Int() as prefix):
            return min_size(prefix)
        case Seq(count=int(count)):
            return count * min_size(layout.item)
        case Sized(size=Int() as prefix):
            return min_size(prefix) + min_size(layout.item)
        case Struct():
            return sum(min_size(field.type) for field in layout.fields)
        case Enum():
            return min_size(layout.prefix) + min((min_size(variant.body) for variant in layout.variants), default=0)
    return 0


@cached_by_identity
def static_fields(account_type: AccountType) -> tuple[StaticField, ...]:
    """The leaves at fixed offsets, in order. Of too many, the items of arrays are dropped first."""
    for array_items in (MAX_ARRAY_ITEMS, 1, 0):
        leaves = _leaves(account_type.layout, "", len(account_type.tag), array_items)
        fields = tuple(islice(leaves, MAX_STATIC_FIELDS + 1))
        if len(fields) <= MAX_STATIC_FIELDS:
            break
    return fields[:MAX_STATIC_FIELDS]


def _total(*sizes: int | None) -> int | None:
    return None if None in sizes else sum(filter(None, sizes))


def _leaves(layout: Type, path: str, offset: int, array_items: int) -> Iterator[StaticField]:
    def below(name: object) -> str:
        return f"{path}.{name}" if path else str(name)

    def in_a_row(parts: Iterator[tuple[object, Type]]) -> Iterator[StaticField]:
        position = offset
        for name, part in parts:
            yield from _leaves(part, below(name), position, array_items)
            if (size := fixed_size(part)) is None:
                return
            position += size

    match layout:
        case Int(varint=False) | Bool() | Key() | Float():
            yield StaticField(path, offset, layout)
        case Struct():
            yield from in_a_row((field.name, field.type) for field in layout.fields)
        case Seq(count=int(count)) if _has_leaves(layout.item):
            yield from in_a_row((index, layout.item) for index in range(min(count, array_items)))
        case Enum(prefix=Int(varint=False) as prefix):
            yield StaticField(below("tag"), offset, prefix)
        case Option(prefix=Int(varint=False) as prefix):
            yield StaticField(below("tag"), offset, prefix)
            if layout.padded:
                yield from _leaves(layout.item, path, offset + prefix.size, array_items)
        case Option(prefix=None, padded=True) | Sized(size=int()):
            yield from _leaves(layout.item, path, offset, array_items)


@cached_by_identity
def _has_leaves(layout: Type) -> bool:
    """Spares the walk through nested arrays that hold nothing."""
    return next(_leaves(layout, "", 0, 1), None) is not None
