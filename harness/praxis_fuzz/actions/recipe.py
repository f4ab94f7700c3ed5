"""A recipe says where each account and fixed argument of a call comes from. It never changes once made."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from typing import Any, NamedTuple

import msgpack

from praxis_fuzz.actions.sources import Source

RECIPE_FORMAT = 1
EXTRA = "+"  # begins the names of accounts that follow those of the IDL
_BIG_INTEGER = 1
_MAX_NESTING = 16


class Binding(NamedTuple):
    slot: str
    source: Source
    flags: int


def name_id(name: str) -> bytes:
    return sha256(name.encode()).digest()[:4]


@dataclass(frozen=True)
class Recipe:
    instruction: str
    bindings: tuple[Binding, ...] = ()
    pins: tuple[tuple[str, Source], ...] = ()  # an argument's value when its bytes in the record are zero
    twists: tuple[tuple[str, Source], ...] = ()  # slots that change after an attack, in order
    patches: tuple[tuple[int, Source], ...] = ()  # bytes to write into a forged account
    is_base: bool = field(default=False, compare=False)

    @cached_property
    def id(self) -> bytes:
        """A base recipe is named after its instruction, so that inputs outlive a change of the IDL."""
        return name_id(self.instruction) if self.is_base else sha256(self.serialized).digest()[:4]

    @cached_property
    def serialized(self) -> bytes:
        parts = (self.bindings, self.pins, self.twists, self.patches)
        return msgpack.packb([RECIPE_FORMAT, self.instruction, *parts], default=_pack)

    @cached_property
    def sources(self) -> dict[str, Source]:
        return {binding.slot: binding.source for binding in self.bindings}

    def bound(self, slot: str, source: Source, flags: int | None = None) -> Recipe:
        if slot not in self.sources:
            return self._with(bindings=(*self.bindings, Binding(slot, source, flags or 0)))
        changed = (
            Binding(slot, source, old.flags if flags is None else flags) if old.slot == slot else old
            for old in self.bindings
        )
        return self._with(bindings=tuple(changed))

    def pinned(self, path: str, source: Source) -> Recipe:
        return self._with(pins=tuple(sorted({**dict(self.pins), path: source}.items())))

    def twisted(self, slot: str, source: Source) -> Recipe:
        return self._with(twists=(*(twist for twist in self.twists if twist[0] != slot), (slot, source)))

    def patched(self, offset: int, source: Source) -> Recipe:
        return self._with(patches=tuple(sorted({**dict(self.patches), offset: source}.items())))

    def _with(self, **changes: Any) -> Recipe:
        return replace(self, is_base=False, **changes)


def parse_recipe(serialized: bytes) -> Recipe:
    """Raises ValueError for anything but a recipe that this release can read."""
    try:
        version, *parts = msgpack.unpackb(serialized, use_list=False, ext_hook=_unpack_integer)
        if version != RECIPE_FORMAT:
            raise ValueError(f"it has format {version!r:.20}, and this release reads {RECIPE_FORMAT}")
        instruction, bindings, pins, twists, patches = parts
        recipe = Recipe(
            _typed(instruction, "str"),
            tuple(Binding(_typed(slot, "str"), _typed(each, "Source"), flags & 3) for slot, each, flags in bindings),
            tuple((_typed(path, "str"), _typed(each, "Source")) for path, each in pins),
            tuple((_typed(slot, "str"), _typed(each, "Source")) for slot, each in twists),
            tuple((_typed(offset, "int"), _typed(each, "Source")) for offset, each in patches),
        )
    except (TypeError, KeyError, IndexError, ValueError, msgpack.UnpackException) as error:
        raise ValueError(f"not a recipe: {error}") from error
    vars(recipe)["serialized"] = serialized  # its id must not change when a source gains a field
    return recipe


def _pack(value: Source | int) -> Any:
    if isinstance(value, int):
        return msgpack.ExtType(_BIG_INTEGER, value.to_bytes(value.bit_length() // 8 + 1, "little", signed=True))
    return value.stored_form


def _unpack_integer(code: int, content: bytes) -> int:
    return int.from_bytes(content[:33], "little", signed=True)


def _typed(value: Any, annotation: str, depth: int = 0) -> Any:
    """Rebuild one stored field, as its annotation describes it."""
    if depth > _MAX_NESTING:
        raise ValueError("it is nested too deeply")
    if annotation.startswith("tuple"):
        return tuple(_typed(each, "Source", depth) for each in value)
    if annotation.startswith("Source") and not (value is None and annotation.endswith("None")):
        kind: Any = Source.by_name[value[0]]
        if kind.value is Source.value:
            raise ValueError(f"{value[0]} is no source")
        annotations = [each.type for each in kind.__dataclass_fields__.values() if "ClassVar" not in each.type]
        stored = annotations[: len(value) - 1]  # fields that were added since take their defaults
        return kind(*(_typed(part, each, depth + 1) for part, each in zip(value[1:], stored, strict=True)))
    if annotation == "int" and isinstance(value, int):
        return value
    if type(value).__name__ != annotation and not annotation.endswith("None"):
        raise ValueError(f"expected {annotation}, not {type(value).__name__}")
    return value
