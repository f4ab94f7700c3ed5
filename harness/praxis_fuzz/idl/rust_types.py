"""The notation for Rust types that both Anchor dialects and Shank use, each with small differences."""

import re
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from praxis_fuzz.idl.document import Malformed, Node, children, expect, member
from praxis_fuzz.idl.names import MAX_NAME_LENGTH
from praxis_fuzz.idl.reading import NotUnderstood, Reading, checked_size, enum_of, sequence_of, struct_of, tuple_of
from praxis_fuzz.idl.types import Blob, Bool, Float, Int, Key, Option, Seq, Struct, Type
from praxis_fuzz.idl.zero_copy import MemoryLayout

_LENGTH = Int(4)
_INTEGERS = {f"{sign}{8 * size}": Int(size, sign == "i") for sign in "ui" for size in (1, 2, 4, 8, 16, 32)}
_PRIMITIVES: dict[str, Type] = {
    **_INTEGERS,
    "bool": Bool(),
    "f32": Float(4),
    "f64": Float(8),
    "bytes": Blob(_LENGTH),
    "string": Blob(_LENGTH, text=True),
    "pubkey": Key(),
    "publickey": Key(),
    "usize": Int(8),
    "isize": Int(8, signed=True),
}
# Types of Solana's own crates, which IDLs name and do not define.
LIBRARY_TYPES: dict[str, Type] = {
    **_PRIMITIVES,
    **{f"pod{name}": integer for name, integer in _INTEGERS.items()},
    "podbool": Bool(),
    "slot": Int(8),
    "epoch": Int(8),
    "unixtimestamp": Int(8, signed=True),
    "optionalnonzeropubkey": Option(Key(), prefix=None, padded=True),
}


@dataclass(frozen=True)
class _Scope:
    generics: Mapping[str, Type | int] = field(default_factory=dict)
    in_memory: bool = False  # inside a zero-copy account, rather than Borsh


class RustTypes:
    def __init__(self, reading: Reading, definitions: list[Node]) -> None:
        self._reading = reading
        self._definitions = {member(definition, "name", str): definition for definition in definitions}
        self._memory = MemoryLayout(reading)

    def arguments(self, instruction: Node) -> Struct:
        arguments = self._fields(children(instruction, "args"), _Scope())
        self._reading.root(arguments)
        return arguments

    def account(self, name: str) -> Type:
        serialization = self._definitions.get(name, {}).get("serialization", "borsh")
        in_memory = serialization in ("bytemuck", "bytemuckunsafe")
        if not in_memory and serialization != "borsh":
            self._reading.note(f"unknown serialization {reprlib.repr(serialization)}; read as Borsh")
        layout = self.read({"defined": name}, _Scope(in_memory=in_memory))
        self._reading.root(layout)
        return layout

    def read(self, node: Any, scope: _Scope | None = None) -> Type:
        return self._reading.part(lambda: self._type(node, scope or _Scope()))

    def _type(self, node: Any, scope: _Scope) -> Type:
        if node is None:
            raise Malformed("a 'type' is missing")
        match node:
            case str(name) if primitive := _PRIMITIVES.get(name[:MAX_NAME_LENGTH].strip().lower()):
                return primitive
            case {"defined": str(name)} | str(name):
                return self._named(name, [], scope)
            case {"defined": dict(use)}:
                return self._named(member(use, "name", str), children(use, "generics"), scope)
            case {"definedWithTypeArgs": dict(use)}:
                return self._named(member(use, "name", str), children(use, "args"), scope)
            case {"generic": str(name)} if not isinstance(bound := scope.generics.get(name, 0), int):
                return bound
            case {"option": item}:
                return Option(self.read(item, scope))
            case {"coption": item}:
                return Option(self.read(item, scope), Int(4), padded=True)
            case {"vec": item}:
                return sequence_of(self.read(item, scope), _LENGTH)
            case {"array": [item, length]} | {"genericLenArray": [item, length]}:
                return sequence_of(self.read(item, scope), _length(length, scope))
            case {"tuple": list(items)}:
                return tuple_of(self.read(item, scope) for item in items)
            case {"hashSet": item} | {"bTreeSet": item}:
                return Seq(self.read(item, scope), _LENGTH, unique=True)
            case {"hashMap": [key, value]} | {"bTreeMap": [key, value]}:
                entry = struct_of([("key", self.read(key, scope)), ("value", self.read(value, scope))])
                return Seq(entry, _LENGTH, unique=True)
        raise NotUnderstood(f"unknown type {reprlib.repr(node)}")

    def _named(self, name: str, arguments: list[Node], scope: _Scope) -> Type:
        definition = self._definitions.get(name)
        if definition is None:
            name = name[:MAX_NAME_LENGTH]
            if wrapped := re.fullmatch(r"COption<(\w+)>", name):
                return self.read({"coption": wrapped[1]}, scope)
            if name.lower() in LIBRARY_TYPES:
                return LIBRARY_TYPES[name.lower()]
            raise NotUnderstood(f"type {reprlib.repr(name)} is not defined")
        parameters = member(definition, "generics", list, [])
        if len(parameters) != len(arguments):
            raise NotUnderstood(f"type {reprlib.repr(name)} takes {len(parameters)} generic arguments")
        self._reading.spend(len(parameters))
        generics = {
            _parameter_name(parameter): self._generic_argument(argument, scope)
            for parameter, argument in zip(parameters, arguments, strict=True)
        }
        # Types are told apart by identity, since their hashes take as long as their expansion.
        identities = tuple(str(bound) if isinstance(bound, int) else id(bound) for bound in generics.values())
        inner = _Scope(generics, scope.in_memory)
        return self._reading.define(name, (name, identities, inner.in_memory), lambda: self._define(definition, inner))

    def _generic_argument(self, argument: Node, scope: _Scope) -> Type | int:
        match argument:
            case {"value": length}:
                return _length(length, scope)
            case {"generic": str(name)} | {"type": {"generic": str(name)}} if name in scope.generics:
                return scope.generics[name]
        return self.read(argument.get("type"), scope)

    def _define(self, definition: Node, scope: _Scope) -> Type:
        body = member(definition, "type", dict)
        representation = member(definition, "repr", dict, {})
        match body.get("kind"):
            case "struct":
                struct = self._fields(member(body, "fields", list, []), scope)
                return self._memory.lay_out(struct, representation) if scope.in_memory else struct
            case "enum":
                self._reading.spend(len(member(body, "variants", list, [])))
                variants = [
                    (member(variant, "name", str), tag, self._fields(member(variant, "fields", list, []), scope))
                    for tag, variant in enumerate(children(body, "variants"))
                ]
                return enum_of(variants, Int(4 if scope.in_memory and representation.get("kind") == "c" else 1))
            case "type" | "alias":
                return self.read(body.get("alias", body.get("value")), scope)
        raise NotUnderstood(f"unknown kind of type {reprlib.repr(body.get('kind'))}")

    def _fields(self, fields: list[Any], scope: _Scope) -> Struct:
        return struct_of(
            (member(item, "name", str), self.read(item.get("type"), scope))
            if isinstance(item, dict) and "name" in item
            else (str(index), self.read(item, scope))
            for index, item in enumerate(fields)
        )


def _parameter_name(parameter: Any) -> str:
    return member(parameter, "name", str) if isinstance(parameter, dict) else expect(parameter, str, "a generic")


def _length(node: Any, scope: _Scope) -> int:
    match node:
        case int(length):
            return checked_size(int(length))
        case str(digits) if re.fullmatch(r"[0-9]{1,20}", digits):
            return checked_size(int(digits))
        case {"generic": str(name)} | str(name) if isinstance(bound := scope.generics.get(name), int):
            return bound
    raise NotUnderstood(f"unknown length {reprlib.repr(node)}")
