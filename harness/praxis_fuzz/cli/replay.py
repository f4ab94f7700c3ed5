from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from praxis_fuzz.cli.options import PATH, Project, json_option, project_options, warn
from praxis_fuzz.errors import InputError

if TYPE_CHECKING:
    from praxis_fuzz.findings.bundle import Bundle
    from praxis_fuzz.findings.replay import Replay


@click.command()
@project_options()
@click.option("--seed", "finding_id", metavar="ID", help="A finding's id, or the start of it.")
@click.option("--convert", type=PATH, metavar="FILE", help="Only write its bundle to this .json or .bundle file.")
@json_option
@click.argument("arguments", nargs=-1, metavar="[FILE]")
def replay(
    project: Project, finding_id: str | None, convert: Path | None, as_json: bool, arguments: tuple[str, ...]
) -> None:
    """Rerun a finding, bundle or crash file. Exit 0 if it reproduces, and 1 with the differences if not."""
    from praxis_fuzz.engine.settings import Settings
    from praxis_fuzz.findings.replay import replay as replay_bundle
    from praxis_fuzz.findings.story import story_lines, tell
    from praxis_fuzz.text import printable

    files = Settings().with_libfuzzer(arguments, warn).seeds  # an input is run once, whatever -runs says
    if len(files) + bool(finding_id) != 1:
        raise click.UsageError("give either --seed ID or one FILE")
    bundle = project.store.bundle(finding_id) if finding_id else _bundle_of(project, files[0])
    if convert:
        return _convert(bundle, convert, as_json)
    target = project.target
    if bundle:
        result = replay_bundle(target, bundle)
        what = f"{bundle.finding.severity} {bundle.finding.kind}: {bundle.finding.message}"
        if bundle.program_sha256 != target.digest:
            what += f"; the bug is {'still in' if result.reproduced else 'gone from'} this build"
    else:
        result, what = _replay_input(project, files[0], arguments)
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
    raise SystemExit(int(not result.reproduced))


def _bundle_of(project: Project, path: Path) -> Bundle | None:
    """A bundle, or the one that goes with a finding's JSON or with a crash file."""
    from praxis_fuzz.files import read_file
    from praxis_fuzz.findings.bundle import MAX_BUNDLE_BYTES, Bundle
    from praxis_fuzz.findings.store import read_bundle

    content = read_file(path, MAX_BUNDLE_BYTES)
    try:
        return Bundle.from_bytes(content, path)
    except InputError:
        if path.suffix.lower() == ".json" and (beside := path.with_suffix(".bundle")).exists():
            bundle = read_bundle(beside)
            if path.stem == bundle.finding.id:
                return bundle
        if path.suffix.lower() in (".bundle", ".json"):
            raise
    matching = []
    for beside in (*sorted(path.parent.glob("*.bundle")), *sorted(project.store.findings_folder.glob("*.bundle"))):
        with suppress(InputError):  # a damaged neighbour is no reason to refuse this file
            matching += [bundle for bundle in [read_bundle(beside)] if bundle.input == content]
    return max(matching, key=lambda bundle: bundle.finding.rank, default=None)


def _convert(bundle: Bundle | None, path: Path, as_json: bool) -> None:
    from praxis_fuzz.files import write_file

    if bundle is None or path.suffix.lower() not in (".bundle", ".json"):
        raise InputError("--convert takes a finding that has a bundle, and writes a .json or .bundle file")
    write_file(path, bundle.to_json() if path.suffix.lower() == ".json" else bundle.to_bytes())
    click.echo(json.dumps({"path": str(path)}) if as_json else f"wrote {path}")


def _replay_input(project: Project, path: Path, flags: tuple[str, ...]) -> tuple[Replay, str]:
    """An input with no bundle reproduces if it triggers any finding."""
    from praxis_fuzz.checks.court import Court
    from praxis_fuzz.engine.ledger import load_entries
    from praxis_fuzz.engine.settings import Settings
    from praxis_fuzz.executor.executor import Executor
    from praxis_fuzz.findings.corpus import problem_with
    from praxis_fuzz.findings.replay import Replay, run_limited, verdict_on

    target, limit = project.target, Settings.of(project.config).with_libfuzzer(flags).timeout_secs
    project.store.corpus.load_recipes(target.book)
    [(data, _)] = load_entries(target, [path])
    if problem := problem_with(target, data):
        raise InputError(f"{path}: {problem}")
    court = Court(Executor(target))
    trace, timed_out = run_limited(court.executor, data, limit)
    if timed_out:
        return Replay(trace, None, True, [], []), f"medium timeout: a call ran for more than {limit:g} s"
    trace, _, verdict = verdict_on(target, data, court)
    if verdict is None:
        return Replay(trace, None, False, ["it triggers no finding"], []), str(path)
    return Replay(trace, verdict, True, [], []), f"{verdict.severity} {verdict.kind}: {verdict.message}"
