"""Codama's type and value nodes."""

import base64
import re
import reprlib
from typing import Any

from praxis_fuzz.idl.document import Node, children, flag, member
from praxis_fuzz.idl.layout import fixed_size, min_size
from praxis_fuzz.idl.names import snake_case
from praxis_fuzz.idl.reading import NotUnderstood, Reading, checked_size, enum_of, sequence_of, struct_of, tuple_of
from praxis_fuzz.idl.rust_types import LIBRARY_TYPES
from praxis_fuzz.idl.types import Blob, Bool, Const, Count, Float, Int, Key, Option, Seq, Sized, Struct, Type

_BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
_MAX_BASE58_LENGTH = 128  # decoding is quadratic


class CodamaTypes:
    def __init__(self, reading: Reading, programs: list[Node], program_id: bytes | None) -> None:
        self._reading = reading
        self._program_id = program_id
        self._main = member(programs[0], "name", str, "")
        self._definitions = {
            (member(program, "name", str, ""), member(definition, "name", str)): definition
            for program in programs
            for definition in children(program, "definedTypes")
        }
        self._owners = {name: program for program, name in reversed(self._definitions)}

    def read(self, node: Node) -> Type:
        return self._reading.part(lambda: self._type(node))

    def fields(self, nodes: list[Node], discriminators: frozenset[str] = frozenset()) -> Struct:
        """Fields that the caller cannot set, and those named as discriminators, become Const."""
        return struct_of((member(node, "name", str), self._field(node, discriminators)) for node in nodes)

    def constant(self, layout: Type, value: Node) -> bytes:
        from praxis_fuzz.idl.codec import encode  # importing construct takes longer than reading most IDLs

        self._reading.spend(min_size(layout) // 256)
        try:
            constant = encode(layout, self._value(value))
        except ValueError as error:
            raise NotUnderstood(f"a constant does not fit its type ({error})") from None
        self._reading.spend(len(constant) // 256)
        return constant

    def typed_constant(self, node: Node) -> bytes:
        return self.constant(self._child(node, "type"), member(node, "value", dict))

    def _field(self, node: Node, discriminators: frozenset[str]) -> Type:
        layout = self._child(node, "type")
        default = member(node, "defaultValue", dict, {})
        if default and (node.get("defaultValueStrategy") == "omitted" or node["name"] in discriminators):
            try:
                return Const(self.constant(layout, default))
            except NotUnderstood as error:
                self._reading.note(f"default of {snake_case(node['name'])} ignored: {error}")
        return layout

    def _child(self, node: Node, key: str) -> Type:
        return self.read(member(node, key, dict))

    def _type(self, node: Node) -> Type:
        match kind := member(node, "kind", str):
            case "numberTypeNode":
                return _number(node)
            case "amountTypeNode" | "dateTimeTypeNode" | "solAmountTypeNode":
                return self._child(node, "number")
            case "booleanTypeNode":
                return Bool(self._integer(node, "size").size)
            case "publicKeyTypeNode":
                return Key()
            case "bytesTypeNode":
                return Blob(None)
            case "stringTypeNode":
                return Blob(None, text=node.get("encoding", "utf8") == "utf8")
            case "definedTypeLinkNode":
                return self._linked(node)
            case "structTypeNode":
                return self.fields(children(node, "fields"))
            case "tupleTypeNode":
                return tuple_of(self.read(item) for item in children(node, "items"))
            case "enumTypeNode":
                variants = [self._variant(variant, index) for index, variant in enumerate(children(node, "variants"))]
                return enum_of(variants, self._integer(node, "size"))
            case "arrayTypeNode":
                return sequence_of(self._child(node, "item"), self._count(node))
            case "setTypeNode":
                return Seq(self._child(node, "item"), self._count(node), unique=True)
            case "mapTypeNode":
                entry = struct_of([("key", self._child(node, "key")), ("value", self._child(node, "value"))])
                return Seq(entry, self._count(node), unique=True)
            case "optionTypeNode":
                return self._option(node, self._integer(node, "prefix"), flag(node, "fixed"))
            case "zeroableOptionTypeNode":
                if node.get("zeroValue"):
                    self._reading.note("an option's own zero value is ignored")
                return self._option(node, None, padded=True)
            case "remainderOptionTypeNode":
                return self._option(node, None, padded=False)
            case "sizePrefixTypeNode":
                return _sized(self._child(node, "type"), self._integer(node, "prefix"))
            case "fixedSizeTypeNode":
                return _sized(self._child(node, "type"), checked_size(member(node, "size", int)))
            case "hiddenPrefixTypeNode":
                return struct_of([("prefix", self._hidden(node, "prefix")), ("0", self._child(node, "type"))])
            case "hiddenSuffixTypeNode":
                return struct_of([("0", self._child(node, "type")), ("suffix", self._hidden(node, "suffix"))])
            case "preOffsetTypeNode" | "postOffsetTypeNode" if node.get("strategy") == "padded":
                parts: list[tuple[str, Type]] = [("padding", self._reading.zeros(member(node, "offset", int)))]
                parts.insert(kind == "preOffsetTypeNode", ("0", self._child(node, "type")))
                return struct_of(parts)
        raise NotUnderstood(f"unsupported type {reprlib.repr(kind)}")

    def _linked(self, link: Node) -> Type:
        name = member(link, "name", str)
        program = member(member(link, "program", dict, {}), "name", str, self._owners.get(name, self._main))
        definition = self._definitions.get((program, name))
        if definition is None:
            if name.lower() in LIBRARY_TYPES:
                return LIBRARY_TYPES[name.lower()]
            raise NotUnderstood(f"type {reprlib.repr(name)} is not defined")
        return self._reading.define(name, (program, name), lambda: self._type(member(definition, "type", dict)))

    def _integer(self, node: Node, key: str) -> Int:
        integer = self._child(node, key) if key in node else Int(1)
        if not isinstance(integer, Int):
            raise NotUnderstood(f"a {key} is not a plain integer")
        return integer

    def _count(self, node: Node) -> Count:
        count = member(node, "count", dict)
        match count.get("kind"):
            case "fixedCountNode":
                return checked_size(member(count, "value", int))
            case "prefixedCountNode":
                return self._integer(count, "prefix")
            case "remainderCountNode":
                return None
        raise NotUnderstood(f"unsupported count {reprlib.repr(count.get('kind'))}")

    def _option(self, node: Node, prefix: Int | None, padded: bool) -> Option:
        item = self._child(node, "item")
        if padded and fixed_size(item) is None:
            raise NotUnderstood("a fixed-size option holds a type whose size varies")
        return Option(item, prefix, padded)

    def _variant(self, node: Node, index: int) -> tuple[str, int, Struct]:
        self._reading.spend()
        body = next((self._child(node, key) for key in ("struct", "tuple") if key in node), Struct())
        return (
            member(node, "name", str),
            member(node, "discriminator", int, index),
            body if isinstance(body, Struct) else tuple_of([body]),
        )

    def _hidden(self, node: Node, key: str) -> Const:
        return Const(b"".join(self.typed_constant(constant) for constant in children(node, key)))

    def _value(self, node: Node) -> Any:
        """A value node, as `encode` takes it."""
        with self._reading.nested():
            match node:
                case (
                    {"kind": "numberValueNode", "number": value}
                    | {"kind": "booleanValueNode", "boolean": value}
                    | {"kind": "stringValueNode", "string": value}
                    | {"kind": "publicKeyValueNode", "publicKey": value}
                ):
                    return value
                case {"kind": "programIdValueNode"} if self._program_id:
                    return self._program_id
                case {"kind": "bytesValueNode"}:
                    return _bytes(member(node, "data", str), member(node, "encoding", str))
                case {"kind": "noneValueNode"}:
                    return None
                case {"kind": "someValueNode" | "constantValueNode"}:
                    return self._value(member(node, "value", dict))
                case {"kind": "arrayValueNode" | "setValueNode" | "tupleValueNode"}:
                    return [self._value(item) for item in children(node, "items")]
                case {"kind": "mapValueNode"}:
                    entries = children(node, "entries")
                    return [[self._value(member(entry, key, dict)) for key in ("key", "value")] for entry in entries]
                case {"kind": "structValueNode"}:
                    return {
                        snake_case(member(field, "name", str)): self._value(member(field, "value", dict))
                        for field in children(node, "fields")
                    }
                case {"kind": "enumValueNode"}:
                    body = member(node, "value", dict, {})
                    return {member(node, "variant", str): self._value(body) if body else {}}
        raise NotUnderstood(f"unsupported value {reprlib.repr(node.get('kind'))}")


def _number(node: Node) -> Type:
    form, big_endian = member(node, "format", str), node.get("endian") == "be"
    if form == "shortU16":
        return Int(2, varint=True)
    if form in ("f32", "f64") and not big_endian:
        return Float(int(form[1:]) // 8)
    if re.fullmatch(r"[ui](8|16|32|64|128)", form):
        return Int(int(form[1:]) // 8, form[0] == "i", big_endian and form[1:] != "8")
    raise NotUnderstood(f"unsupported number {reprlib.repr(form)}")


def _sized(item: Type, size: int | Int) -> Type:
    if isinstance(item, Blob) and item.count is None:
        return Blob(size, item.text)
    return item if fixed_size(item) == size else Sized(item, size)


def _bytes(data: str, encoding: str) -> bytes:
    match encoding:
        case "base16":
            return bytes.fromhex(data)
        case "base64":
            return base64.b64decode(data, validate=True)
        case "utf8":
            return data.encode()
        case "base58" if len(data) <= _MAX_BASE58_LENGTH:
            number = sum(_BASE58.index(digit) * 58**place for place, digit in enumerate(reversed(data)))
            return bytes(len(data) - len(data.lstrip("1"))) + number.to_bytes((number.bit_length() + 7) // 8, "big")
    raise NotUnderstood(f"unsupported bytes in {reprlib.repr(encoding)}")
