"""Shank, the IDL of native programs. It gives no seeds and no account tags."""

from praxis_fuzz.idl.anchor import account_type
from praxis_fuzz.idl.document import Malformed, Node, address, byte_list, children, flag, member
from praxis_fuzz.idl.model import Idl, Instruction
from praxis_fuzz.idl.names import UniqueNames, snake_case
from praxis_fuzz.idl.reading import Reading, error_names, version_of
from praxis_fuzz.idl.rust_types import RustTypes
from praxis_fuzz.idl.slots import SlotReader

DIALECT = "shank"

_TAG_SIZES = {"u8": 1, "u16": 2, "u32": 4, "u64": 8}


def recognises(root: Node) -> bool:
    return member(member(root, "metadata", dict, {}), "origin", str, "").strip().lower() == "shank"


def read(root: Node, reading: Reading) -> Idl:
    types = RustTypes(reading, [*children(root, "types"), *(n for n in children(root, "accounts") if "type" in n)])
    instructions, accounts = [], []
    names = UniqueNames()
    for node in children(root, "instructions"):
        name = names.claim(snake_case(member(node, "name", str)))
        with reading.at("instruction", name):
            args = types.arguments(node)
            slots = SlotReader(reading, args, lambda seed: byte_list(seed.get("value"), "a seed")).read(node)
            omits_absent = flag(node, "legacyOptionalAccountsStrategy")
            instructions.append(Instruction(name, discriminant(node), slots, args, omits_absent))
    names = UniqueNames()
    for node in children(root, "accounts"):
        name = names.claim(snake_case(member(node, "name", str)))
        with reading.at("account", name):
            tag = byte_list(node.get("discriminator", []), "'discriminator'")
            accounts.append(account_type(name, tag, types.account(node["name"])))
    return Idl(
        snake_case(member(root, "name", str, "")),
        version_of(root),
        DIALECT,
        address(member(root, "metadata", dict), "address") or address(root, "address"),
        tuple(instructions),
        tuple(accounts),
        error_names(root),
    )


def discriminant(instruction: Node) -> bytes:
    match member(instruction, "discriminant", dict):
        case {"value": list(numbers)}:
            return byte_list(numbers, "'discriminant'")
        case {"type": str(name), "value": int(value)} if name in _TAG_SIZES and 0 <= value < 256 ** _TAG_SIZES[name]:
            return value.to_bytes(_TAG_SIZES[name], "little")
    raise Malformed("'discriminant' must have an unsigned 'type' and a 'value' that fits it")
