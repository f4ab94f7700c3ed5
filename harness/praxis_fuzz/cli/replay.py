from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from praxis_fuzz.cli.options import PATH, Project, json_option, project_options, warn
from praxis_fuzz.errors import InputError

if TYPE_CHECKING:
    from praxis_fuzz.findings.bundle import Bundle


@click.command()
@project_options()
@click.option("--seed", "finding_id", metavar="ID", help="A finding's id, or the start of it.")
@json_option
@click.argument("arguments", nargs=-1, type=PATH, metavar="[FILE]")
def replay(project: Project, finding_id: str | None, as_json: bool, arguments: tuple[Path, ...]) -> None:
    """Rerun a finding, bundle or crash file. Exit 0 if it reproduces, and 1 with the differences if not."""
    from praxis_fuzz.findings import replay as replaying
    from praxis_fuzz.findings.story import story_lines, tell
    from praxis_fuzz.text import printable

    files = [path for path in arguments if not str(path).startswith("-")]  # an input is run once, whatever -runs says
    if len(files) + bool(finding_id) != 1:
        raise click.UsageError("give either --seed ID or one FILE")
    bundle = project.store.bundle(finding_id) if finding_id else _bundle_of(project, files[0])
    target = project.target
    if bundle:
        result = replaying.replay(target, bundle)
        what = f"{bundle.finding.severity} {bundle.finding.kind}: {bundle.finding.message}"
    else:
        trace, _, verdict = replaying.verdict_on(target, _bare_input(project, files[0]))
        result = replaying.Replay(
            trace, verdict, verdict is not None, [] if verdict else ["it triggers no finding"], []
        )
        what = f"{verdict.severity} {verdict.kind}: {verdict.message}" if verdict else str(files[0])
    steps = tell(target.world, result.trace)
    for message in result.warnings:
        warn(message)
    outcome = f"{'reproduced' if result.reproduced else 'not reproduced'}: {what}"
    for line in (*story_lines(steps, logs=True), *result.differences, outcome):
        click.echo(printable(line), err=as_json)
    if as_json:
        finding = bundle and bundle.finding.model_dump(mode="json", exclude={"steps"})
        told = [step.model_dump(mode="json") for step in steps]
        document = {"reproduced": result.reproduced, "differences": result.differences, "warnings": result.warnings}
        click.echo(json.dumps(document | {"finding": finding, "steps": told}, indent=2))
    raise SystemExit(not result.reproduced)


def _bundle_of(project: Project, path: Path) -> Bundle | None:
    """A bundle, or the one that goes with a finding's JSON or with a crash file."""
    from praxis_fuzz.files import read_file
    from praxis_fuzz.findings.bundle import MAX_BUNDLE_BYTES, Bundle
    from praxis_fuzz.findings.store import read_bundle

    content = read_file(path, MAX_BUNDLE_BYTES)
    if path.suffix.lower() == ".json" and path.with_suffix(".bundle").exists():
        return read_bundle(path.with_suffix(".bundle"))
    if path.suffix.lower() in (".bundle", ".json"):
        return Bundle.from_bytes(content, path)
    beside = (*sorted(path.parent.glob("*.bundle")), *sorted(project.store.findings_folder.glob("*.bundle")))
    matching = [bundle for bundle in map(read_bundle, dict.fromkeys(beside)) if bundle.input == content]
    return max(matching, key=lambda bundle: bundle.finding.rank, default=None)


def _bare_input(project: Project, path: Path) -> bytes:
    from praxis_fuzz.engine.ledger import load_entries
    from praxis_fuzz.findings.corpus import problem_with

    project.store.corpus.load_recipes(project.target.book)
    [(data, _)] = load_entries(project.target, [path])
    if problem := problem_with(project.target, data):
        raise InputError(f"{path}: {problem}")
    return data
