"""Wire types. Every dialect's types reduce to these few, with generics and aliases already expanded."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Int:
    size: int
    signed: bool = False
    big_endian: bool = False
    varint: bool = False  # Solana's short_u16: seven bits a byte


@dataclass(frozen=True)
class Float:
    size: int


@dataclass(frozen=True)
class Bool:
    size: int = 1


@dataclass(frozen=True)
class Key:
    """A 32-byte address."""


@dataclass(frozen=True)
class Const:
    """Bytes that the caller does not choose: tags and padding."""

    value: bytes


# A fixed count, a count written as a prefix, or None for "whatever remains".
Count = int | Int | None


@dataclass(frozen=True)
class Blob:
    count: Count
    text: bool = False


@dataclass(frozen=True)
class Seq:
    """An array, vector or set. A map is a unique Seq of Struct(key, value)."""

    item: Type
    count: Count
    unique: bool = False


@dataclass(frozen=True)
class Option:
    """Without a prefix, None is nothing at all, or zeros if `padded`. With one, `padded` zero-fills the item."""

    item: Type
    prefix: Int | None = Int(1)
    padded: bool = False


@dataclass(frozen=True)
class Field:
    name: str
    type: Type


@dataclass(frozen=True)
class Struct:
    """Named fields, or a tuple whose fields are named "0", "1" and so on."""

    fields: tuple[Field, ...] = ()


@dataclass(frozen=True)
class Variant:
    name: str
    tag: int
    body: Struct = Struct()


@dataclass(frozen=True)
class Enum:
    variants: tuple[Variant, ...]
    prefix: Int = Int(1)


@dataclass(frozen=True)
class Sized:
    """An item after its length in bytes, or zero-padded to a fixed length."""

    item: Type
    size: int | Int


@dataclass(eq=False)
class Recursive:
    """The place where a type contains itself."""

    name: str
    target: Type = field(default=Struct(), repr=False)


Type = Int | Float | Bool | Key | Const | Blob | Seq | Option | Struct | Enum | Sized | Recursive
