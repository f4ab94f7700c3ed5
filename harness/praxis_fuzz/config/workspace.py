"""The programs of an Anchor or Cargo workspace, and what its tests load beside them."""

import glob
import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from praxis_fuzz.config.loader import MAX_TOML_SIZE, parse_toml
from praxis_fuzz.errors import InputError
from praxis_fuzz.files import MEGABYTE, read_file
from praxis_fuzz.text import key_of

_MAX_SOURCE_SIZE = 16 * MEGABYTE
_DECLARE_ID = re.compile(rb'^[ \t]*(?:\w+::)*declare_id!\s*\(\s*"(\w{32,44})"', re.MULTILINE)
_CRATE_NAME = re.compile(r"\w+")


@dataclass(frozen=True)
class WorkspaceProgram:
    name: str
    binary: Path  # where the build puts it, whether or not it has
    idl: Path | None
    debug: Path | None
    declared_id: bytes | None  # what the source says, which is what the binary checks
    deployed_id: bytes | None  # from Anchor.toml or the deploy keypair


@dataclass(frozen=True)
class Workspace:
    root: Path
    is_anchor: bool
    programs: list[WorkspaceProgram]
    genesis: list[tuple[bytes, Path]]
    accounts: list[tuple[bytes | None, Path]]
    cloned: list[bytes]  # addresses that the test validator copies from a cluster


def find_workspace(start: Path) -> Workspace:
    """The workspace that `start` is in."""
    root = _root(start.absolute())
    anchor, cargo = _manifest(root / "Anchor.toml"), _manifest(root / "Cargo.toml")
    target = root / (os.environ.get("CARGO_TARGET_DIR") or "target")
    crates = _crates(root, anchor, cargo)
    listed_ids = _listed_ids(anchor)
    built = (path.stem for path in sorted((target / "deploy").glob("*.so")))
    names = [name for name in dict.fromkeys([*crates, *listed_ids, *built]) if _CRATE_NAME.fullmatch(name)]
    validator = _at(anchor, dict, "test", "validator")
    account_folders = [root / _at(entry, str, "directory") for entry in _at(validator, list, "account_dir")]
    return Workspace(
        root,
        is_anchor=os.path.isfile(root / "Anchor.toml"),
        programs=[
            _program(name, root, target, crates.get(name), listed_ids.get(name), len(names) == 1) for name in names
        ],
        genesis=[
            (address, root / _at(entry, str, "program"))
            for entry in _at(anchor, list, "test", "genesis")
            if (address := _address(_at(entry, str, "address")))
        ],
        accounts=[
            *(
                (_address(_at(entry, str, "address")), root / _at(entry, str, "filename"))
                for entry in _at(validator, list, "account")
            ),
            *((None, path) for folder in account_folders for path in _matches(folder, "*.json")),
        ],
        cloned=[key for entry in _at(validator, list, "clone") if (key := _address(_at(entry, str, "address")))],
    )


def _root(start: Path) -> Path:
    package = None
    for folder in (start, *start.parents):
        if os.path.isfile(folder / "Anchor.toml") or "workspace" in _manifest(folder / "Cargo.toml"):
            return folder
        if package is None and (os.path.isfile(folder / "Cargo.toml") or os.path.isdir(folder / "target/deploy")):
            package = folder
    if package is None:
        raise InputError(
            f"{start}: no Anchor.toml or Cargo.toml here or above; "
            "try `praxis init --example escrow`, or `praxis fuzz --program X.so --idl X.json`"
        )
    return package


def _manifest(path: Path) -> dict[str, Any]:
    return parse_toml(read_file(path, MAX_TOML_SIZE), path) if os.path.isfile(path) else {}


def _at(table: Any, kind: type, *keys: str) -> Any:
    """The value at `keys`, or an empty one. These files are for Cargo and Anchor to validate."""
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, kind) else kind()


def _address(text: str) -> bytes | None:
    try:
        return key_of(text)
    except ValueError:
        return None


def _matches(folder: Path, pattern: str) -> list[Path]:
    try:
        return [folder / match for match in sorted(glob.glob(pattern, root_dir=folder))]
    except ValueError:
        return []


def _crates(root: Path, anchor: dict[str, Any], cargo: dict[str, Any]) -> dict[str, Path]:
    """The folder of each crate that builds a program, by the name of its library."""
    members = [*_at(anchor, list, "workspace", "members"), *_at(cargo, list, "workspace", "members"), "programs/*"]
    folders = [root, *(path for member in members if isinstance(member, str) for path in _matches(root, member))]
    crates = {}
    for folder in dict.fromkeys(folders):
        manifest = _manifest(folder / "Cargo.toml")
        if "cdylib" in _at(manifest, list, "lib", "crate-type"):
            name = _at(manifest, str, "lib", "name") or _at(manifest, str, "package", "name")
            crates[name.replace("-", "_")] = folder
    return crates


def _listed_ids(anchor: dict[str, Any]) -> dict[str, bytes]:
    """Tests run on localnet, so its ids come first."""
    clusters = _at(anchor, dict, "programs")
    preferred = ("localnet", _at(anchor, str, "provider", "cluster").lower())
    ids: dict[str, bytes] = {}
    for cluster in (*preferred, *clusters):
        for name, entry in _at(clusters, dict, cluster).items():
            if address := _address(_at(entry, str) or _at(entry, str, "address")):
                ids.setdefault(name.replace("-", "_"), address)
    return ids


def _program(
    name: str, root: Path, target: Path, crate: Path | None, listed_id: bytes | None, alone: bool
) -> WorkspaceProgram:
    homes = [root, crate] if crate else [root]
    idl_folders = [target / "idl", *(home / folder for home in homes for folder in ("idl", "idls"))]
    idls = [folder / f"{stem}.json" for folder in idl_folders for stem in (name, name.replace("_", "-"))]
    idls += [home / "idl.json" for home in homes if alone or home != root]
    binary = target / "deploy" / f"{name}.so"
    return WorkspaceProgram(
        name,
        binary=_first_file([binary, target / "verifiable" / binary.name]) or binary,
        idl=_first_file(idls),
        debug=_unstripped(name, target),
        declared_id=_declared_id(crate) if crate else None,
        deployed_id=listed_id or _public_half(target / "deploy" / f"{name}-keypair.json"),
    )


def _first_file(paths: Iterable[Path]) -> Path | None:
    return next((path for path in paths if os.path.isfile(path)), None)


def _unstripped(name: str, target: Path) -> Path | None:
    """Each toolchain has its own folder; the newest build is the one that was deployed."""
    patterns = (f"*bf*-*/release/{name}.so", f"*bpf*-*/release/{name}.so", f"deploy/{name}.debug")
    builds = [path for pattern in patterns for path in _matches(target, pattern) if os.path.isfile(path)]
    return max(builds, key=os.path.getmtime, default=None)


def _declared_id(crate: Path) -> bytes | None:
    """None if there are several, as with one for each cluster. The crate's root speaks first."""
    for sources in ([crate / "src/lib.rs"], sorted((crate / "src").rglob("*.rs"))):
        ids = {
            _address(match.decode())
            for source in sources
            if os.path.isfile(source)
            for match in _DECLARE_ID.findall(read_file(source, _MAX_SOURCE_SIZE).removeprefix(b"\xef\xbb\xbf"))
        }
        if ids:
            return ids.pop() if len(ids) == 1 else None
    return None


def _public_half(keypair: Path) -> bytes | None:
    try:
        numbers = json.loads(read_file(keypair, 4096))
        return bytes(numbers[32:]) if isinstance(numbers, list) and len(numbers) == 64 else None
    except (InputError, ValueError, TypeError, RecursionError):
        return None
