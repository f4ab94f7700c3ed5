"""Anchor before 0.30, whose tags are hashes of names."""

import hashlib
from functools import partial

from praxis_fuzz.idl.anchor import account_type
from praxis_fuzz.idl.document import Node, address, byte_list, children, member
from praxis_fuzz.idl.model import Idl, Instruction
from praxis_fuzz.idl.names import UniqueNames, snake_case
from praxis_fuzz.idl.reading import NotUnderstood, Reading, error_names, version_of
from praxis_fuzz.idl.rust_types import RustTypes
from praxis_fuzz.idl.shank import discriminant
from praxis_fuzz.idl.slots import SlotReader
from praxis_fuzz.idl.types import Blob, Int, Key
from praxis_fuzz.text import key_of

DIALECT = "anchor-legacy"


def recognises(root: Node) -> bool:
    return "instructions" in root


def read(root: Node, reading: Reading) -> Idl:
    types = RustTypes(reading, [*children(root, "types"), *(n for n in children(root, "accounts") if "type" in n)])
    if root.get("state"):
        reading.note("the methods of the 'state' struct are left out")
    instructions, accounts = [], []
    names = UniqueNames()
    for node in children(root, "instructions"):
        name = names.claim(snake_case(member(node, "name", str)))
        with reading.at("instruction", name):
            args = types.arguments(node)
            slots = SlotReader(reading, args, partial(_constant, types), relations_on_holder=True).read(node)
            instructions.append(Instruction(name, _tag(node, f"global:{snake_case(node['name'])}"), slots, args))
    names = UniqueNames()
    for node in children(root, "accounts"):
        name = names.claim(snake_case(member(node, "name", str)))
        with reading.at("account", name):
            # Rust hashes the bare name of the struct, which the IDL may qualify or start in lower case.
            bare = node["name"].rpartition("::")[2].strip()
            tag = _tag(node, f"account:{bare[:1].upper()}{bare[1:]}")
            accounts.append(account_type(name, tag, types.account(node["name"])))
    return Idl(
        snake_case(member(root, "name", str, "")),
        version_of(root),
        DIALECT,
        address(member(root, "metadata", dict, {}), "address") or address(root, "address"),
        tuple(instructions),
        tuple(accounts),
        error_names(root),
    )


def _tag(node: Node, preimage: str) -> bytes:
    """IDLs that were converted or written by hand may state the tag."""
    if "discriminator" in node:
        return byte_list(node["discriminator"], "'discriminator'")
    if "discriminant" in node:
        return discriminant(node)
    return hashlib.sha256(preimage.encode(errors="replace")).digest()[:8]


def _constant(types: RustTypes, seed: Node) -> bytes:
    try:
        match types.read(seed.get("type", "bytes")), seed.get("value"):
            case _, list(numbers):
                return byte_list(numbers, "a seed")
            case Blob(), str(text):
                return text.encode()
            case Key(), str(text):
                return key_of(text)
            case Int(size=size, signed=signed), int(number) | str(number):
                return int(number).to_bytes(size, "little", signed=signed)
    except (ValueError, OverflowError):
        pass
    raise NotUnderstood("a constant does not fit its type")
