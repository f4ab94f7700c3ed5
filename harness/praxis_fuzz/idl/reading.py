"""What the reader of every dialect shares: notes, limits, and the expansion of named types."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from praxis_fuzz.idl.document import Malformed, Node, children, member
from praxis_fuzz.idl.names import MAX_NAME_LENGTH, UniqueNames, pascal_case, snake_case
from praxis_fuzz.idl.types import (
    Blob,
    Const,
    Enum,
    Field,
    Int,
    Option,
    Recursive,
    Seq,
    Sized,
    Struct,
    Type,
    Variant,
)
from praxis_fuzz.text import printable

MAX_DEPTH = 48
MAX_SLOTS = 256
MAX_DATA_SIZE = 10 << 20  # the largest account
MAX_TYPE_PARTS = 50_000  # in one instruction or account, with named types written out
MAX_EXPANDED_PARTS = 1_000_000  # in all of them
MAX_PARTS_READ = 100_000  # a generic type is read once for each use with new arguments

# Stands for a type that cannot be understood, so that its instruction can still be fuzzed with raw bytes.
OPAQUE = Blob(None)


class NotUnderstood(Exception):
    """Well-formed, but beyond the model. It becomes a note."""


@dataclass(frozen=True)
class _Extent:
    parts: int
    depth: int
    values: int  # in the largest value with no variable-length content; a byte of a blob is one


class Reading:
    """The state of reading one IDL."""

    def __init__(self) -> None:
        self._notes: dict[str, None] = {}
        self._place = ""
        self._depth = self._parts_read = self._expanded_parts = 0
        self._defined: dict[Hashable, Type] = {}
        self._self_referring: set[Hashable] = set()
        self._extents: dict[int, tuple[Type, _Extent]] = {}

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(self._notes)

    def note(self, message: str) -> None:
        self._notes[printable(f"{self._place}: {message[:200]}" if self._place else message[:200])] = None

    @contextmanager
    def at(self, kind: str, name: str) -> Iterator[None]:
        """Name the place in notes and errors."""
        outer, self._place = self._place, f"{kind} {name[:MAX_NAME_LENGTH]}"
        yield
        self._place = outer  # skipped on an error, so that `locate` sees where it was

    def locate(self, error: Malformed) -> str:
        return printable(f"{self._place}: {error}" if self._place else str(error))

    def spend(self, parts: int = 1) -> None:
        self._parts_read += parts
        if self._parts_read > MAX_PARTS_READ:
            raise Malformed(f"the IDL has more than the limit of {MAX_PARTS_READ:,} parts")

    @contextmanager
    def nested(self) -> Iterator[None]:
        self.spend()
        if self._depth >= MAX_DEPTH:
            raise Malformed(f"nested deeper than the limit of {MAX_DEPTH}")
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def part(self, read: Callable[[], Type]) -> Type:
        """Read one type within the limits."""
        with self.nested():
            try:
                result = read()
            except NotUnderstood as error:
                self.note(f"{error}; treated as raw bytes")
                return OPAQUE
        self._extent(result)
        return result

    def define(self, name: str, key: Hashable, read: Callable[[], Type]) -> Type:
        """Expand a named type once for each `key`. A use inside its own definition becomes Recursive."""
        if key in self._defined:
            self._self_referring.add(key)
            return self._defined[key]
        placeholder = self._defined[key] = Recursive(snake_case(name))
        with self.at("type", name):
            result = self.part(read)
            if key in self._self_referring and not self._can_end(result, placeholder):
                self.note("always contains itself; treated as raw bytes")
                result = OPAQUE
        placeholder.target = self._defined[key] = result
        return result

    def root(self, layout: Type) -> None:
        """Count the whole of an instruction's or account's data, since each user of the model walks it."""
        self.spend(10)  # an empty instruction costs about as much as ten types
        self._expanded_parts += self._extent(layout).parts
        if self._expanded_parts > MAX_EXPANDED_PARTS:
            raise Malformed(f"all types together expand past the limit of {MAX_EXPANDED_PARTS:,} parts")

    def zeros(self, size: int) -> Const:
        self.spend(checked_size(size) // 256)
        return Const(bytes(size))

    def _can_end(self, layout: Type, itself: Recursive) -> bool:
        """Whether some value of `layout` does without `itself`."""
        self.spend()
        match layout:
            case Recursive():
                return layout is not itself
            case Enum():
                return any(self._can_end(variant.body, itself) for variant in layout.variants)
            case Option() | Seq(count=Int() | None | 0):
                return True
        return all(self._can_end(part, itself) for part in _parts(layout))

    def _extent(self, layout: Type) -> _Extent:
        if id(layout) in self._extents:
            return self._extents[id(layout)][1]
        inner = [self._extent(part) for part in _parts(layout)]
        values = [extent.values for extent in inner]
        match layout:
            case Blob(count=int(size)) | Sized(size=int(size)):
                total = max([size, *values])
            case Const():
                total = len(layout.value)
            case Seq(count=int(count)):
                total = count * values[0]
            case Struct():
                total = sum(values)
            case _:
                total = max(values, default=1)
        extent = _Extent(
            1 + sum(extent.parts for extent in inner),
            1 + max((extent.depth for extent in inner), default=0),
            max(total, 1),
        )
        if extent.parts > MAX_TYPE_PARTS:
            raise Malformed(f"expands past the limit of {MAX_TYPE_PARTS:,} parts")
        if extent.depth > MAX_DEPTH:
            raise Malformed(f"nested deeper than the limit of {MAX_DEPTH}")
        checked_size(extent.values)
        self._extents[id(layout)] = layout, extent
        return extent


def _parts(layout: Type) -> list[Type]:
    match layout:
        case Struct():
            return [field.type for field in layout.fields]
        case Enum():
            return [variant.body for variant in layout.variants]
        case Seq() | Option() | Sized():
            return [layout.item]
    return []


def checked_size(size: int) -> int:
    if not 0 <= size <= MAX_DATA_SIZE:
        raise Malformed(f"a size is negative or past the limit of {MAX_DATA_SIZE:,} bytes")
    return size


def struct_of(fields: Iterable[tuple[str, Type]]) -> Struct:
    names = UniqueNames()
    return Struct(tuple(Field(names.claim(snake_case(name)), layout) for name, layout in fields))


def tuple_of(items: Iterable[Type]) -> Struct:
    return Struct(tuple(Field(str(index), item) for index, item in enumerate(items)))


def sequence_of(item: Type, count: int | Int | None) -> Type:
    return Blob(count) if item == Int(1) else Seq(item, count)


def enum_of(variants: list[tuple[str, int, Struct]], prefix: Int) -> Enum:
    tags = {tag for _, tag, _ in variants}
    if not variants:
        raise NotUnderstood("an enum has no variants")
    if len(tags) < len(variants) or min(tags) < 0 or max(tags) >> (8 * prefix.size - prefix.signed):
        raise NotUnderstood("an enum's tags repeat or do not fit")
    names = UniqueNames()
    return Enum(tuple(Variant(names.claim(snake_case(name)), tag, body) for name, tag, body in variants), prefix)


def error_names(program: Node) -> dict[int, str]:
    return {
        member(error, "code", int): pascal_case(member(error, "name", str)) for error in children(program, "errors")
    }


def version_of(node: Node) -> str:
    return printable(member(node, "version", str, "").strip()[:MAX_NAME_LENGTH])
