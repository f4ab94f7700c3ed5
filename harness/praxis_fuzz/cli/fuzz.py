from __future__ import annotations

import json
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from praxis_fuzz.cli.options import Integer, Project, console, json_option, project_options, warn
from praxis_fuzz.errors import InputError

if TYPE_CHECKING:
    from praxis_fuzz.engine.processes import Launcher
    from praxis_fuzz.engine.settings import Settings
    from praxis_fuzz.engine.summary import Summary


def campaign_options(command: Any) -> Any:
    """The limits of a campaign, which reach the command as keywords for `settings_for`."""
    for option in (
        click.option("--parallel", type=click.IntRange(1, 1024), help="How many workers."),
        click.option("--iterations", type=Integer(), help="Stop after this many inputs."),
        click.option(
            "--budget-secs", type=click.FloatRange(0, min_open=True), help="Stop after this long.  [default: 60]"
        ),
        click.option("--seed", type=Integer(), help="The seed of every random choice."),
    ):
        command = option(command)
    return command


def settings_for(project: Project, flags: tuple[str, ...] = (), **options: Any) -> Settings:
    from praxis_fuzz.engine.settings import Settings

    given = {name: value for name, value in options.items() if value is not None}
    return replace(Settings.of(project.config), **given).with_libfuzzer(flags, warn)


def run_campaign(project: Project, settings: Settings, as_json: bool, launcher: Launcher | None = None) -> Summary:
    from praxis_fuzz.engine.display import progress
    from praxis_fuzz.engine.supervisor import Supervisor

    supervisor = Supervisor(project.target, settings, project.store, launcher)
    with progress(console(as_json)) as show:
        return supervisor.run(show)


@click.command()
@project_options()
@campaign_options
@click.option("--instruction", "names", multiple=True, help="Aim at this instruction. May be repeated.")
@click.option("--no-feedback", is_flag=True, help="Mutate blindly, to measure what feedback is worth.")
@click.option("--cluster", metavar="ADDRESS", help="Run the workers on this Ray cluster, by default one for each core.")
@json_option
@click.argument("flags", nargs=-1, metavar="[-- LIBFUZZER FLAGS AND CORPORA]")
def fuzz(
    project: Project,
    names: tuple[str, ...],
    no_feedback: bool,
    cluster: str | None,
    as_json: bool,
    flags: tuple[str, ...],
    **limits: Any,
) -> None:
    """Run a campaign. It goes on after a finding, and resumes from --out."""
    from praxis_fuzz.engine.display import print_summary
    from praxis_fuzz.idl.names import snake_case

    instructions = tuple(snake_case(name.strip()) for name in names)
    settings = settings_for(project, flags, instructions=instructions, guided=not no_feedback, **limits)
    if settings.flags.get("merge", "0") != "0":
        return _merge(project, settings.seeds, as_json)
    if settings.flags.get("minimize_crash", "0") != "0":
        return _minimize_crash(project, settings, as_json)
    if cluster is None:
        summary = run_campaign(project, settings, as_json)
    else:
        is_sized = limits["parallel"] or settings.parallel > 1 or "parallel" in project.config.fuzz.model_fields_set
        summary = _run_on_cluster(project, settings, as_json, cluster, bool(is_sized))
    print_summary(console(as_json), summary)
    if as_json:
        click.echo(summary.model_dump_json(indent=2))
    raise SystemExit(summary.exit_code(project.config.report.fail_on))


def _run_on_cluster(project: Project, settings: Settings, as_json: bool, address: str, is_sized: bool) -> Summary:
    if find_spec("ray") is None:
        raise InputError("--cluster needs Ray, here and on every node: install Praxis with its `cluster` extra")
    from praxis_fuzz.api.harness import apply_harness
    from praxis_fuzz.engine.cluster import Parcel, connected

    with connected(address, Parcel.of(project.target, apply_harness)) as launcher:
        if not is_sized:
            settings = replace(settings, parallel=min(max(launcher.cores, 1), 1024))
        if settings.parallel > launcher.cores:
            warn(f"the cluster has {launcher.cores} cores for {settings.parallel} workers, so some will wait")
        return run_campaign(project, settings, as_json, launcher)


def _merge(project: Project, folders: tuple[Path, ...], as_json: bool) -> None:
    """libFuzzer's own merge would leave the recipes behind. Like it, this only adds to the first folder."""
    from praxis_fuzz.engine.ledger import load_entries
    from praxis_fuzz.engine.minimize import smallest_cover
    from praxis_fuzz.findings.corpus import Corpus

    if len(folders) < 2 or not folders[0].is_dir():
        raise InputError("-merge=1 takes the folder to merge into, and then one or more to merge")
    target, into = project.target, Corpus(folders[0])
    present = into.load(target.book)
    chosen = smallest_cover(target, (data for data, _ in load_entries(target, folders[1:])), given=present)
    for data in chosen:
        into.add(data, target.book.recipes_of(data))
    click.echo(json.dumps({"added": len(chosen)}) if as_json else f"{len(chosen)} inputs added to {folders[0]}")


def _minimize_crash(project: Project, settings: Settings, as_json: bool) -> None:
    from praxis_fuzz.checks.court import Court
    from praxis_fuzz.checks.oracles import ORACLES
    from praxis_fuzz.engine.ledger import load_entries
    from praxis_fuzz.executor.executor import Executor
    from praxis_fuzz.executor.step import input_of
    from praxis_fuzz.files import write_file
    from praxis_fuzz.findings.confirm import shrunk
    from praxis_fuzz.findings.corpus import input_name
    from praxis_fuzz.findings.replay import run_limited, verdict_on

    if len(settings.seeds) != 1 or not settings.seeds[0].is_file():
        raise InputError("-minimize_crash=1 takes one crash file")
    target, path = project.target, settings.seeds[0]
    project.store.corpus.load_recipes(target.book)
    [(data, _)] = load_entries(target, [path])
    court = Court(Executor(target))
    if run_limited(court.executor, data, settings.timeout_secs)[1]:
        raise InputError(f"{path}: it times out, and a timeout is not minimized")
    _, oracle, verdict = verdict_on(target, data, court)
    if verdict is None:
        raise InputError(f"{path}: it triggers no finding")
    smaller = input_of(shrunk(court, ORACLES[oracle], verdict).trace)
    result = Path(settings.flags.get("exact_artifact_path") or path.with_name(f"minimized-from-{input_name(data)}"))
    write_file(result, smaller)
    document = json.dumps({"path": str(result), "bytes": len(smaller)})
    click.echo(document if as_json else f"{result}: {len(smaller)} bytes, from {len(data)}")
