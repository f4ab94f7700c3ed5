"""Typed account data. Invariants read a few fields after every step, so each field is decoded only when asked for."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

from praxis_fuzz.api.address import Address, address_of
from praxis_fuzz.errors import HarnessError, unknown
from praxis_fuzz.idl.codec import decode, decode_account
from praxis_fuzz.idl.layout import fixed_size
from praxis_fuzz.idl.memo import cached_by_identity
from praxis_fuzz.idl.model import AccountType, Idl
from praxis_fuzz.idl.types import Bool, Const, Field, Int, Key, Option, Struct, Type

_OPTIONAL_KEY = Option(Key(), Int(4), padded=True)


def _token_type(name: str, **fields: Type) -> AccountType:
    return AccountType(name, b"", Struct(tuple(Field(*each) for each in fields.items())))


MINT = _token_type(
    "mint",
    mint_authority=_OPTIONAL_KEY,
    supply=Int(8),
    decimals=Int(1),
    is_initialized=Bool(),
    freeze_authority=_OPTIONAL_KEY,
)
TOKEN_ACCOUNT = _token_type(
    "token_account",
    mint=Key(),
    owner=Key(),
    amount=Int(8),
    delegate=_OPTIONAL_KEY,
    state=Int(1),
    is_native=Option(Int(8), Int(4), padded=True),
    delegated_amount=Int(8),
    close_authority=_OPTIONAL_KEY,
)


class Record:
    """An account's fields at one moment, as attributes or items."""

    __slots__ = ("_data", "_key")
    _type: ClassVar[AccountType]
    _readers: ClassVar[dict[str, Callable[[Record], Any]]]

    def __init__(self, key: bytes, data: bytes) -> None:
        self._key, self._data = key, data

    @property
    def address(self) -> Address:
        return address_of(self._key)

    def __getitem__(self, name: str) -> Any:
        if name not in self._readers:
            raise KeyError(unknown(f"{self._type.name} field", name, self._readers))
        return self._readers[name](self)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(unknown(f"{self._type.name} field", name, self._readers))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and (self._key, self._data) == (other._key, other._data)

    def __hash__(self) -> int:
        return hash((self._key, self._data))

    def __repr__(self) -> str:
        return f"{self._type.name}({', '.join(f'{name}={self[name]!r}' for name in self._readers)})"


@cached_by_identity
def record_class(account_type: AccountType) -> type[Record]:
    layout, start = account_type.layout, len(account_type.tag)
    readers: dict[str, Callable[[Record], Any]] = {}
    offset: int | None = start
    for field in layout.fields if isinstance(layout, Struct) else (Field("value", layout),):
        if not isinstance(field.type, Const):
            readers[field.name] = _after_all(layout, start, field.name) if offset is None else _at(field.type, offset)
        size = fixed_size(field.type)
        offset = None if offset is None or size is None else offset + size
    # An IDL must not be able to name a method.
    properties = {name: property(read) for name, read in readers.items() if not name.startswith("_")}
    return type("Record", (Record,), {**properties, "__slots__": (), "_type": account_type, "_readers": readers})


class TypeFinder:
    """Which of the IDL's types a program's account has."""

    def __init__(self, idl: Idl) -> None:
        self._idl = idl
        self._tagged = sorted((each for each in idl.accounts if each.tag), key=lambda each: -len(each.tag))
        untagged = [each for each in idl.accounts if not each.tag]
        sizes = [each.size for each in untagged]
        self._by_size = {each.size: each for each in untagged if sizes.count(each.size) == 1}

    def __call__(self, data: bytes) -> AccountType | None:
        for each in self._tagged:
            if data.startswith(each.tag):
                return each
        if known := self._by_size.get(len(data)):
            return known
        found = decode_account(self._idl, data)
        return found[0] if found else None


def _at(layout: Type, start: int) -> Callable[[Record], Any]:
    size = fixed_size(layout)
    end = None if size is None else start + size
    if isinstance(layout, Key):
        return lambda record: address_of(record._data[start:end])
    if isinstance(layout, Int) and not layout.varint and not layout.big_endian:
        signed, from_bytes = layout.signed, int.from_bytes
        return lambda record: from_bytes(record._data[start:end], "little", signed=signed)
    return lambda record: _decoded(record, layout, record._data[start:end])


def _after_all(layout: Type, start: int, name: str) -> Callable[[Record], Any]:
    """For a field that follows one whose size varies."""
    return lambda record: _decoded(record, layout, record._data[start:])[name]


def _decoded(record: Record, layout: Type, data: bytes) -> Any:
    try:
        return decode(layout, data)
    except ValueError as error:
        raise HarnessError(f"{record.address} is not a valid {record._type.name}: {error}") from None
