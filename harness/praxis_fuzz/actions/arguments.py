"""An instruction's argument type, compiled once into nodes that turn record bytes straight into wire bytes.

Each decision has a fixed position in the record's arguments, so one changed byte changes one decision. Zero selects
the recipe's pin if it has one, and otherwise what a client would usually send.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from hashlib import shake_128

from praxis_fuzz.actions import amounts
from praxis_fuzz.actions.naming import AMOUNT, is_payee, usual_number, words
from praxis_fuzz.actions.scope import Scope
from praxis_fuzz.actions.sources import Actor, Literal, Number, Source, as_bytes
from praxis_fuzz.idl import types
from praxis_fuzz.idl.memo import cached_by_identity
from praxis_fuzz.idl.types import Count, Int, Type
from praxis_fuzz.svm.message import short_length
from praxis_fuzz.svm.protocol import SYSTEM
from praxis_fuzz.world.world import WALLETS
from praxis_mutators.fields import EMPTY, LONGEST, SPARSE

WIRE = "="  # before the name of a top-level argument: its pin is its wire bytes, whatever the record says
MAX_ITEMS, MAX_BLOB_BYTES = 32, 512
_MAX_DEPTH, _MAX_LEAVES = 12, 4096
_STEERED_ITEMS = 2  # later items repeat the decisions of these
_FLOATS = (1.0, 0.0, 0.5, 0.01, 2.0, 100.0, -1.0, 1e9, 1e-9, 3e38, float("inf"), float("nan"))
LARGEST_SENSIBLE = 10_000 * AMOUNT


def encode_int(value: int, kind: Int) -> bytes:
    if kind.varint:
        return short_length(value & 0xFFFF)
    return (value % (1 << 8 * kind.size)).to_bytes(kind.size, "big" if kind.big_endian else "little")


@cached_by_identity
def width(layout: Type) -> int:
    """How many bytes of a record steer a value of this type."""
    match layout:
        case types.Int() | types.Blob():
            return 2
        case types.Seq(count=count):
            return 1 + width(layout.item) * (min(count, _STEERED_ITEMS) if isinstance(count, int) else _STEERED_ITEMS)
        case types.Option():
            return 1 + width(layout.item)
        case types.Struct():
            return sum(width(field.type) for field in layout.fields)
        case types.Enum():
            return 1 + max((width(variant.body) for variant in layout.variants), default=0)
        case types.Sized():
            return width(layout.item)
        case types.Const() | types.Recursive():
            return 0
    return 1


class Node:
    """One place in the arguments. Its children are made when first needed, since types can be vast."""

    def __init__(self, layout: Type, path: str, position: int, ordinal: int = 0) -> None:
        self.layout, self.path, self.position, self.ordinal = layout, path, position, ordinal
        self._children: dict[str, Node] = {}
        self._too_deep = path.count(".") > _MAX_DEPTH

    def encode(self, scope: Scope) -> bytes:
        """The wire bytes. A leaf also notes its value in the scope, and keeps to one that is already there."""
        raise NotImplementedError

    def child(self, name: str) -> Node | None:
        return None

    def steering(self) -> Iterator[tuple[str, int]]:
        """The positions that steer this node and those below it, each with its field of Shape."""
        yield "selectors", self.position

    def find(self, path: str) -> Node | None:
        node: Node | None = self
        for name in path.split("."):
            node = node and node.child(name)
        return node

    def _grow(self, name: str, layout: Type, position: int, ordinal: int | None = None) -> Node:
        if name not in self._children:
            path = f"{self.path}.{name}" if self.path else name
            self._children[name] = compile_node(layout, path, position, self.ordinal if ordinal is None else ordinal)
        return self._children[name]

    def _byte(self, scope: Scope, offset: int = 0) -> int:
        args, at = scope.record.args, self.position + offset
        return args[at] if at < len(args) else 0

    def _decide(self, scope: Scope, usual: int) -> int:
        """A selector: the record's byte less one, or else the pin, or else the usual choice."""
        if byte := self._byte(scope):
            return byte - 1
        pin = scope.plan.pins.get(self.path)
        return pin.number(scope, self.path) if pin else usual

    def _count(self, scope: Scope, count: Count, usual: int, longest: int) -> int:
        if isinstance(count, int):
            return count
        byte = self._byte(scope)
        if self._too_deep or byte == EMPTY or len(scope.drawn) > _MAX_LEAVES:
            return 0
        if byte in (LONGEST, SPARSE):
            scope.sensible = False
            return longest
        return byte % (longest // 4) if byte else min(self._decide(scope, usual), longest)


class IntNode(Node):
    layout: Int

    def __init__(self, layout: Type, path: str, position: int, ordinal: int = 0) -> None:
        super().__init__(layout, path, position, ordinal)
        self._usual = usual_number(path, self.layout)
        self._is_amount = self._usual == Number(AMOUNT)
        self._modulus = 1 << 8 * self.layout.size
        self._lowest = -self._modulus // 2 if self.layout.signed else 0

    def encode(self, scope: Scope) -> bytes:
        drawn, path = scope.drawn, self.path
        if path not in drawn:
            drawn[path] = 0  # ends a cycle
            value = scope.plan.pins.get(path, self._usual).number(scope, path)
            steer = scope.record.args[self.position : self.position + 2]
            if steer != b"\0\0" and len(steer) == 2:
                usual, value = value, amounts.draw(scope, steer[0], steer[1], value, self.layout)
                if not 0 < value <= max(4 * usual, LARGEST_SENSIBLE if self.layout.size >= 8 else 100):
                    scope.sensible = False
            elif value > LARGEST_SENSIBLE and self._is_amount:  # pinned by the solver
                scope.sensible = False
            if (bounds := scope.plan.bounds.get(path)) and not bounds.start <= value < bounds.stop:
                value = bounds.start + value % (bounds.stop - bounds.start)
            drawn[path] = (value - self._lowest) % self._modulus + self._lowest
        return encode_int(drawn[path], self.layout)

    def steering(self) -> Iterator[tuple[str, int]]:
        yield "numbers", self.position


class FloatNode(Node):
    layout: types.Float

    def encode(self, scope: Scope) -> bytes:
        choice, pin = self._byte(scope) % len(_FLOATS), scope.plan.pins.get(self.path)
        scope.sensible &= 0 < _FLOATS[choice] <= 100
        packed = struct.pack("<d" if self.layout.size == 8 else "<f", _FLOATS[choice])
        if pin and not choice:
            packed = as_bytes(pin.value(scope, self.path))[: len(packed)].ljust(len(packed), b"\0")
        scope.drawn[self.path] = packed
        return packed


class BoolNode(Node):
    layout: types.Bool

    def encode(self, scope: Scope) -> bytes:
        scope.drawn[self.path] = flag = self._decide(scope, 0) & 1
        return flag.to_bytes(self.layout.size, "little")


class KeyNode(Node):
    def encode(self, scope: Scope) -> bytes:
        drawn, path = scope.drawn, self.path
        if path not in drawn:
            drawn[path] = SYSTEM  # ends a cycle
            if choice := self._byte(scope):
                keys = [*WALLETS, *scope.values(), *list(scope.state.index.kind_of)[-8:], SYSTEM]
                drawn[path] = keys[choice % len(keys)]
            else:
                usual: Source = Actor(self.ordinal + is_payee(path))
                drawn[path] = scope.plan.pins.get(path, usual).key(scope, path)
        return drawn[path]


class ConstNode(Node):
    layout: types.Const

    def encode(self, scope: Scope) -> bytes:
        return self.layout.value

    def steering(self) -> Iterator[tuple[str, int]]:
        yield from ()


class BlobNode(Node):
    layout: types.Blob

    def encode(self, scope: Scope) -> bytes:
        count, path = self.layout.count, self.path
        if path not in scope.drawn:
            scope.drawn[path] = b""  # ends a cycle
            scope.drawn[path] = self._content(scope)
        content = scope.drawn[path]
        return encode_int(len(content), count) + content if isinstance(count, Int) else content

    def steering(self) -> Iterator[tuple[str, int]]:
        if not isinstance(self.layout.count, int):
            yield "lengths", self.position
        yield "selectors", self.position + 1

    def _content(self, scope: Scope) -> bytes:
        count, length, flavour = self.layout.count, self._byte(scope), self._byte(scope, 1)
        if not length and not flavour and (pin := scope.plan.pins.get(self.path)):
            content = as_bytes(pin.value(scope, self.path))
            return content[:count].ljust(count, b"\0") if isinstance(count, int) else content
        usual = 4 if self.layout.text else 1
        size = self._count(scope, count, usual, MAX_BLOB_BYTES) if length or isinstance(count, int) else usual
        if isinstance(count, Int):
            size = min(size, 256**count.size - 1)
        if self.layout.text:
            stem = "1" if "amount" in words(self.path) else "abcdefghij"[(flavour + self.ordinal) % 10]
            return (stem * size).encode()
        if length == SPARSE or not flavour:
            return bytes(size) if size < 32 or length == SPARSE else shake_128(self.path.encode()).digest(size)
        return bytes((flavour % 16,)) * size if flavour < 128 else shake_128(bytes((flavour,))).digest(size)


class SeqNode(Node):
    layout: types.Seq

    def encode(self, scope: Scope) -> bytes:
        count = self.layout.count
        scope.drawn[self.path] = length = self._count(scope, count, 1, MAX_ITEMS)
        steered = min(length, MAX_ITEMS)
        items = [self._item(index).encode(scope) for index in range(steered)]
        if self._byte(scope) == SPARSE and isinstance(self.layout.item, Int | types.Key):
            items = [item if index % 8 == 7 else bytes(len(item)) for index, item in enumerate(items)]
        if isinstance(count, int):
            return b"".join(items + items[-1:] * min(length - steered, _MAX_LEAVES))
        if self.layout.unique:
            items = sorted(set(items))
        return (encode_int(len(items), count) if count else b"") + b"".join(items)

    def child(self, name: str) -> Node | None:
        return self._item(int(name)) if name.isdigit() else None

    def steering(self) -> Iterator[tuple[str, int]]:
        count = self.layout.count
        if not isinstance(count, int):
            yield "lengths", self.position
        for index in range(min(count, _STEERED_ITEMS) if isinstance(count, int) else _STEERED_ITEMS):
            yield from self._item(index).steering()

    def _item(self, index: int) -> Node:
        position = self.position + 1 + index % _STEERED_ITEMS * width(self.layout.item)
        return self._grow(str(index), self.layout.item, position, index)


class OptionNode(Node):
    layout: types.Option

    def encode(self, scope: Scope) -> bytes:
        prefix, padded = self.layout.prefix, self.layout.padded
        # Roles are usually given, and other options usually not.
        usual = isinstance(self.layout.item, types.Key)
        scope.drawn[self.path] = present = self._decide(scope, usual) & 1 and not self._too_deep
        item = self._some().encode(scope) if present or padded else b""
        return (encode_int(present, prefix) if prefix else b"") + (item if present else bytes(len(item)))

    def child(self, name: str) -> Node | None:
        return self._some() if name == "some" else None

    def steering(self) -> Iterator[tuple[str, int]]:
        yield "selectors", self.position
        yield from self._some().steering()

    def _some(self) -> Node:
        return self._grow("some", self.layout.item, self.position + 1)


class StructNode(Node):
    layout: types.Struct

    def __init__(self, layout: Type, path: str, position: int, ordinal: int = 0) -> None:
        super().__init__(layout, path, position, ordinal)
        self._fields = []
        for field in self.layout.fields:
            self._fields.append(self._grow(field.name, field.type, position))
            position += width(field.type)

    def encode(self, scope: Scope) -> bytes:
        if not self.path and scope.plan.wire_pins:
            return b"".join([_wire_pin(node, scope) for node in self._fields])
        return b"".join([node.encode(scope) for node in self._fields])

    def child(self, name: str) -> Node | None:
        return self._children.get(name)

    def steering(self) -> Iterator[tuple[str, int]]:
        for node in self._fields:
            yield from node.steering()


class EnumNode(Node):
    layout: types.Enum

    def encode(self, scope: Scope) -> bytes:
        variants = self.layout.variants
        if not variants or self.path.count(".") > 4 * _MAX_DEPTH:
            return b""
        scope.drawn[self.path] = choice = self._decide(scope, 0) % len(variants)
        variant = variants[choice]
        body = self._grow(variant.name, variant.body, self.position + 1)
        return encode_int(variant.tag, self.layout.prefix) + body.encode(scope)

    def child(self, name: str) -> Node | None:
        variant = next((variant for variant in self.layout.variants if variant.name == name), None)
        return self._grow(name, variant.body, self.position + 1) if variant else None

    def steering(self) -> Iterator[tuple[str, int]]:
        yield "selectors", self.position
        for variant in self.layout.variants:
            yield from self._grow(variant.name, variant.body, self.position + 1).steering()


class SizedNode(Node):
    layout: types.Sized

    def __init__(self, layout: Type, path: str, position: int, ordinal: int = 0) -> None:
        super().__init__(layout, path, position, ordinal)
        self.item = compile_node(self.layout.item, path, position, ordinal)

    def encode(self, scope: Scope) -> bytes:
        size, content = self.layout.size, self.item.encode(scope)
        return content[:size].ljust(size, b"\0") if isinstance(size, int) else encode_int(len(content), size) + content

    def child(self, name: str) -> Node | None:
        return self.item.child(name)

    def steering(self) -> Iterator[tuple[str, int]]:
        return self.item.steering()


class RecursiveNode(Node):
    """Takes no bytes of the record, so it is always the usual value, and ends."""

    layout: types.Recursive

    def encode(self, scope: Scope) -> bytes:
        if self.path.count(".") > 4 * _MAX_DEPTH:
            return b""
        return self._grow("." * _MAX_DEPTH, self.layout.target, 1 << 30).encode(scope)

    def steering(self) -> Iterator[tuple[str, int]]:
        yield from ()


_NODES: dict[type, type[Node]] = {
    types.Int: IntNode,
    types.Float: FloatNode,
    types.Bool: BoolNode,
    types.Key: KeyNode,
    types.Const: ConstNode,
    types.Blob: BlobNode,
    types.Seq: SeqNode,
    types.Option: OptionNode,
    types.Struct: StructNode,
    types.Enum: EnumNode,
    types.Sized: SizedNode,
    types.Recursive: RecursiveNode,
}


def compile_node(layout: Type, path: str = "", position: int = 0, ordinal: int = 0) -> Node:
    return _NODES[type(layout)](layout, path, position, ordinal)


def _wire_pin(node: Node, scope: Scope) -> bytes:
    pin = scope.plan.pins.get(WIRE + node.path)
    return pin.content if isinstance(pin, Literal) else node.encode(scope)
