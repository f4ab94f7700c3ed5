"""From a file to the model, by way of the first dialect that recognises it."""

import json
from dataclasses import replace
from pathlib import Path

from praxis_fuzz.errors import InputError
from praxis_fuzz.files import MEGABYTE, read_file
from praxis_fuzz.idl import anchor, anchor_legacy, codama, shank
from praxis_fuzz.idl.document import Malformed, Node, expect
from praxis_fuzz.idl.model import Idl
from praxis_fuzz.idl.reading import Reading

MAX_IDL_SIZE = 16 * MEGABYTE

# Legacy Anchor has no mark of its own, so it comes last.
_DIALECTS = (codama, anchor, shank, anchor_legacy)


def load_idl(path: Path) -> Idl:
    return parse_idl(read_file(path, MAX_IDL_SIZE), str(path))


def parse_idl(content: bytes, origin: str = "IDL") -> Idl:
    """Read an IDL of any dialect. `origin` names it in errors."""
    if len(content) > MAX_IDL_SIZE:
        raise InputError(f"{origin}: larger than the limit of {MAX_IDL_SIZE:,} bytes")
    try:
        root = json.loads(content.decode("utf-8-sig"), object_hook=_with_tidy_kind)
    except UnicodeDecodeError as error:
        raise InputError(f"{origin}: not UTF-8 text (byte {error.start}); save it as UTF-8") from None
    except ValueError as error:
        raise InputError(f"{origin}: not valid JSON: {error}") from None
    except RecursionError:
        raise InputError(f"{origin}: the JSON is nested too deeply") from None
    reading = Reading()
    try:
        expect(root, dict, "an IDL")
        dialect = next((dialect for dialect in _DIALECTS if dialect.recognises(root)), None)
        if dialect is None:
            raise Malformed("not an Anchor, Shank or Codama IDL: it has no 'instructions'")
        idl: Idl = dialect.read(root, reading)
    except Malformed as error:
        raise InputError(f"{origin}: {reading.locate(error)}") from None
    if not idl.instructions:
        reading.note("the IDL has no instructions")
    return replace(idl, notes=reading.notes)


def _with_tidy_kind(node: Node) -> Node:
    """Every dialect tells its objects apart by `kind`, which is in lower case but for Codama's nodes."""
    if isinstance(kind := node.get("kind"), str):
        kind = kind.strip()
        node["kind"] = kind[0].lower() + kind[1:] if kind.endswith("Node") else kind.lower()
    return node
