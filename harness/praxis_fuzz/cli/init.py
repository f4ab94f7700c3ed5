"""`praxis init`: a configuration that fuzzes as it is."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from praxis_fuzz.errors import InputError, unknown
from praxis_fuzz.files import MEGABYTE, read_file

if TYPE_CHECKING:
    from praxis_fuzz.config.workspace import Workspace, WorkspaceProgram

_CONFIG = Path("praxis.toml")
_HARNESS = Path("fuzz.py")
_EXAMPLES = ("escrow",)
_PACKAGE = Path(__file__).parent.parent

_STARTER = '''\
"""Set-up and invariants for `praxis fuzz`. Both are optional: it works out valid calls by itself."""

from praxis_fuzz import Ctx


def configure(ctx: Ctx) -> None:
    """Runs once, before fuzzing starts. For example:

    admin = ctx.spawn_signer("admin")
    ctx.call("initialize", fee_bps=30, accounts={"admin": admin})  # the other accounts are solved

    @ctx.invariant
    def solvent(svm):
        for vault in svm.read_all("vault"):
            assert svm.balance(vault.address) >= vault.total_deposits

    @ctx.invariant(after="deposit")
    def deposit_is_booked(svm, result, before):
        old, new = before.read(result.accounts.vault), svm.read(result.accounts.vault)
        assert new.total_deposits == old.total_deposits + result.args.amount
    """
'''


@click.command("init")
@click.option("--example", metavar="NAME", help=f"Copy an example here instead: {', '.join(_EXAMPLES)}.")
@click.option("--program", metavar="NAME", help="The program to fuzz, if the workspace has several.")
def init(example: str | None, program: str | None) -> None:
    """Write praxis.toml and a starter fuzz.py for this Anchor or Cargo workspace."""
    if example is not None and program is not None:
        raise InputError("--example and --program cannot be used together")
    _refuse_to_overwrite([_CONFIG])
    files = _workspace_files(program) if example is None else _example_files(example)
    _refuse_to_overwrite(list(files))
    # The configuration comes last, so that a failed attempt can be repeated.
    for path in sorted(files, key=lambda path: path == _CONFIG):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as stream:
                stream.write(files[path])
        except OSError as error:
            raise InputError(f"{path}: cannot write: {error.strerror}") from error
        click.echo(f"wrote {path}")
    click.echo("next: praxis fuzz")


def _refuse_to_overwrite(paths: list[Path]) -> None:
    for path in paths:
        if os.path.lexists(path):
            raise InputError(f"{path}: already exists; move it away, or run this in another folder")


def _example_files(name: str) -> dict[Path, bytes]:
    if (name := name.strip().lower()) not in _EXAMPLES:
        raise InputError(unknown("example", name, _EXAMPLES))
    for folder in (_PACKAGE / "examples" / name, _PACKAGE.parent / "targets" / name):  # a wheel, a checkout
        if folder.is_dir():
            paths = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]
            kept = [path for path in paths if not any(part.startswith((".", "__")) for part in path.parts)]
            return {path: read_file(folder / path, 16 * MEGABYTE) for path in kept}
    raise InputError(f"this installation lacks the {name} example")


def _workspace_files(name: str | None) -> dict[Path, bytes]:
    from praxis_fuzz.config.workspace import find_workspace

    workspace = find_workspace(Path.cwd())
    target = _choose(workspace, name)
    _require_build(workspace, target)
    files = {}
    if not os.path.lexists(_HARNESS):
        files[_HARNESS] = _STARTER.encode()
    harness = files.get(_HARNESS) or read_file(_HARNESS, 16 * MEGABYTE)
    is_harness = b"def configure(" in harness
    if _HARNESS not in files:
        click.echo(f"kept {_HARNESS}" + ("" if is_harness else ", which has no configure(ctx) and is not used"))
    files[_CONFIG] = _configuration(workspace, target, _HARNESS if is_harness else None).encode(errors="replace")
    return files


def _choose(workspace: "Workspace", name: str | None) -> "WorkspaceProgram":
    programs = {program.name: program for program in workspace.programs}
    if not programs:
        raise InputError(f'{workspace.root}: no program found; its Cargo.toml needs crate-type = ["cdylib"]')
    if name is not None:
        wanted = name.strip().lower().replace("-", "_")
        if chosen := next((program for program in programs.values() if program.name.lower() == wanted), None):
            return chosen
        raise InputError(unknown("program", name, programs))
    ready = [program for program in programs.values() if program.idl and os.path.isfile(program.binary)]
    candidates = ready or list(programs.values())
    if len(candidates) > 1:
        names = ", ".join(program.name for program in candidates)
        raise InputError(f"{workspace.root}: several programs; choose one with --program: {names}")
    return candidates[0]


def _require_build(workspace: "Workspace", program: "WorkspaceProgram") -> None:
    if not os.path.isfile(program.binary):
        command = "anchor build" if workspace.is_anchor else "cargo build-sbf"
        raise InputError(f"{os.path.relpath(program.binary)}: not built yet; run `{command}` first")
    if program.idl is None:
        advice = "run `anchor build`" if workspace.is_anchor else "write it with `shank idl` or Codama"
        expected = workspace.root / ("target/idl" if workspace.is_anchor else "idl") / f"{program.name}.json"
        raise InputError(f"{os.path.relpath(expected)}: no IDL; {advice} first")


def _configuration(workspace: "Workspace", target: "WorkspaceProgram", harness: Path | None) -> str:
    from praxis_fuzz.idl import load_idl

    assert target.idl is not None
    idl_address = load_idl(target.idl).address  # a broken IDL is best reported now
    target_id = target.declared_id or idl_address or target.deployed_id
    tables = [
        _table(
            "[program]",
            name=target.name,
            path=target.binary,
            idl=target.idl,
            id=target_id,
            debug=target.debug,
            harness=harness,
        )
    ]
    siblings = [(_sibling_id(program), program.binary) for program in workspace.programs if program is not target]
    loaded = {target_id}
    for address, path in [*siblings, *workspace.genesis]:
        if address is None:
            _skip(path, "its program id is unknown")
        elif address not in loaded and _exists(path):
            loaded.add(address)
            tables.append(_table("[[programs]]", id=address, path=path))
    tables += [_table("[[accounts]]", path=path, address=key) for key, path in workspace.accounts if _exists(path)]
    if workspace.cloned:
        comment = "# What Anchor.toml clones. To fetch it, set url here or PRAXIS_FORK_URL, and pass --forked."
        tables.append(_table(f"{comment}\n[fork]", accounts=workspace.cloned))
    return "\n".join([*tables, _table("[fuzz]", budget_secs=120)])


def _sibling_id(program: "WorkspaceProgram") -> bytes | None:
    from praxis_fuzz.idl import load_idl

    try:
        return program.declared_id or (load_idl(program.idl).address if program.idl else None) or program.deployed_id
    except InputError:  # only its binary is needed
        return program.deployed_id


def _exists(path: Path) -> bool:
    if not (found := os.path.isfile(path)):
        _skip(path, "no such file")
    return found


def _skip(path: Path, reason: str) -> None:
    from praxis_fuzz.text import printable

    click.echo(f"left out {printable(str(path))}: {reason}", err=True)


def _table(header: str, **values: object) -> str:
    return "".join([f"{header}\n", *(f"{key} = {_toml(value)}\n" for key, value in values.items() if value)])


def _toml(value: object) -> str:
    from praxis_fuzz.text import base58

    match value:
        case list():
            return "".join(["[\n", *(f"    {_toml(item)},\n" for item in value), "]"])
        case bytes():
            value = base58(value)
        case Path():
            value = Path(os.path.relpath(value)).as_posix()
    return json.dumps(value, ensure_ascii=False)  # JSON's strings and integers are TOML's too
