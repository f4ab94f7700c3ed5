"""Anchor 0.30 and later."""

from praxis_fuzz.idl.document import Node, address, byte_list, children, member
from praxis_fuzz.idl.layout import fixed_size
from praxis_fuzz.idl.model import AccountType, Idl, Instruction
from praxis_fuzz.idl.names import UniqueNames, snake_case
from praxis_fuzz.idl.reading import Reading, error_names, version_of
from praxis_fuzz.idl.rust_types import RustTypes
from praxis_fuzz.idl.slots import SlotReader
from praxis_fuzz.idl.types import Type

DIALECT = "anchor"


def recognises(root: Node) -> bool:
    return "spec" in member(root, "metadata", dict, {})


def read(root: Node, reading: Reading) -> Idl:
    metadata = member(root, "metadata", dict)
    types = RustTypes(reading, children(root, "types"))
    instructions, accounts = [], []
    names = UniqueNames()
    for node in children(root, "instructions"):
        name = names.claim(snake_case(member(node, "name", str)))
        with reading.at("instruction", name):
            args = types.arguments(node)
            slots = SlotReader(reading, args, lambda seed: byte_list(seed.get("value"), "a seed")).read(node)
            instructions.append(Instruction(name, _tag(node), slots, args))
    names = UniqueNames()
    for node in children(root, "accounts"):
        name = names.claim(snake_case(member(node, "name", str)))
        with reading.at("account", name):
            accounts.append(account_type(name, _tag(node), types.account(node["name"])))
    return Idl(
        snake_case(member(metadata, "name", str, "")),
        version_of(metadata),
        DIALECT,
        address(root, "address"),
        tuple(instructions),
        tuple(accounts),
        error_names(root),
    )


def account_type(name: str, tag: bytes, layout: Type) -> AccountType:
    size = fixed_size(layout)
    return AccountType(name, tag, layout, None if size is None else len(tag) + size)


def _tag(node: Node) -> bytes:
    return byte_list(node.get("discriminator"), "'discriminator'")
