"""Checked access to the JSON of an IDL."""

import reprlib
from typing import Any, TypeVar

from praxis_fuzz.text import key_of

Node = dict[str, Any]
Value = TypeVar("Value")

_KINDS = {dict: "an object", list: "a list", str: "a string", int: "an integer", bool: "true or false"}


class Malformed(Exception):
    """The IDL is broken or past a limit. The loader adds the file's name."""


def expect(value: Any, kind: type[Value], what: str) -> Value:
    if type(value) is not kind:
        found = "missing" if value is None else reprlib.repr(value)
        raise Malformed(f"{what} must be {_KINDS[kind]}, but is {found}")
    return value


def member(node: Node, key: str, kind: type[Value], default: Value | None = None) -> Value:
    """`node[key]`, which may be absent or null only if it has a default."""
    value = node.get(key)
    return default if value is None and default is not None else expect(value, kind, repr(key))


def children(node: Node, key: str) -> list[Node]:
    """A list of objects. Generators leave out empty lists."""
    return [expect(child, dict, f"each of {key!r}") for child in member(node, key, list, [])]


def flag(node: Node, *spellings: str) -> bool:
    return any(member(node, key, bool, False) for key in spellings)


def byte_list(value: Any, what: str) -> bytes:
    try:
        return bytes(expect(value, list, what))
    except (TypeError, ValueError):
        raise Malformed(f"{what} must hold numbers from 0 to 255, but is {reprlib.repr(value)}") from None


def address(node: Node, key: str) -> bytes | None:
    text = member(node, key, str, "")
    try:
        return key_of(text) if text.strip() else None
    except ValueError:
        raise Malformed(f"{key!r} must be a base58 address, but is {reprlib.repr(text)}") from None
