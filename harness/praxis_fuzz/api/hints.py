"""The accounts and arguments that a user fixes, checked against the IDL and turned into a Hint."""

from collections.abc import Iterator, Mapping
from typing import Any

from solders.pubkey import Pubkey

from praxis_fuzz.actions.arguments import WIRE, compile_node
from praxis_fuzz.actions.plan import Book, Hint
from praxis_fuzz.actions.sources import Absent, Literal, Number, Source
from praxis_fuzz.api.address import AddressLike, raw_key
from praxis_fuzz.errors import HarnessError, unknown
from praxis_fuzz.idl.codec import decode, encode
from praxis_fuzz.idl.model import Instruction
from praxis_fuzz.idl.names import snake_case
from praxis_fuzz.idl.types import Int, Type

Accounts = Mapping[str, AddressLike | None]


def find_instruction(book: Book, name: str) -> Instruction:
    if not book.instructions:
        raise HarnessError(f"there is no IDL to say what {name!r} is; build a solders Instruction instead")
    return book.instructions[_known("instruction", name, book.instructions)]


def make_hint(instruction: Instruction, accounts: Accounts, arguments: Mapping[str, Any]) -> Hint:
    hint = Hint()
    slots = {slot.name: slot for slot in instruction.slots}
    for given, address in accounts.items():
        slot = slots[_known(f"{instruction.name} account", given, slots)]
        if address is None and not slot.optional:
            raise HarnessError(f"{instruction.name}: the account {slot.name} is not optional")
        hint.sources[slot.name] = Absent() if address is None else Literal(raw_key(address))
    fields = {field.name: field.type for field in instruction.args.fields}
    for given, value in arguments.items():
        first, dot, rest = given.partition(".")
        name = _known(f"{instruction.name} argument", first, fields)
        try:
            if dot or isinstance(value, range):
                _bound(hint, instruction, name + dot + rest, value)
            else:
                _fix(hint, name, fields[name], value)
        except ValueError as error:
            raise HarnessError(f"{instruction.name}: {given}: {error}") from None
    return hint


def check_bounds(bounds: range, layout: Int) -> None:
    if not bounds or bounds.step != 1:
        raise ValueError(f"{bounds} must hold a value and have a step of 1")
    encode(layout, bounds[0])
    encode(layout, bounds[-1])


def _known(what: str, name: str, choices: Mapping[str, object]) -> str:
    if name in choices:
        return name
    if snake_case(name) not in choices:
        raise HarnessError(unknown(what, name, choices) if choices else f"unknown {what} {name!r}; it has none")
    return snake_case(name)


def _bound(hint: Hint, instruction: Instruction, path: str, value: Any) -> None:
    node = compile_node(instruction.args).find(path)
    if not node or not isinstance(node.layout, Int) or not isinstance(value, int | range):
        raise ValueError("only an integer can be bounded, or be named by a dotted path")
    hint.bounds[path] = value if isinstance(value, range) else range(value, value + 1)
    check_bounds(hint.bounds[path], node.layout)


def _fix(hint: Hint, name: str, layout: Type, value: Any) -> None:
    wire = encode(layout, value)
    hint.pins[WIRE + name] = Literal(wire)
    # An address that is derived from an argument reads its leaves, not the wire.
    for path, source in _leaves(name, decode(layout, wire)):
        hint.pins[path] = source
        if isinstance(source, Number):
            hint.bounds[path] = range(source.content, source.content + 1)


def _leaves(path: str, value: Any) -> Iterator[tuple[str, Source]]:
    if isinstance(value, int):
        yield path, Number(int(value))
    elif isinstance(value, str | bytes | Pubkey):
        yield path, Literal(value.encode() if isinstance(value, str) else bytes(value))
    elif isinstance(value, Mapping | list):
        for name in value if isinstance(value, Mapping) else range(len(value)):
            yield from _leaves(f"{path}.{name}", value[name])
