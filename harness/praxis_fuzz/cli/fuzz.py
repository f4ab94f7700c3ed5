from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from praxis_fuzz.cli.options import Integer, Project, console, json_option, project_options
from praxis_fuzz.errors import InputError

if TYPE_CHECKING:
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
    return replace(Settings.of(project.config), **given).with_libfuzzer(flags)


def run_campaign(project: Project, settings: Settings, as_json: bool) -> Summary:
    from praxis_fuzz.engine.display import progress
    from praxis_fuzz.engine.supervisor import Supervisor

    supervisor = Supervisor(project.target, settings, project.store)
    with progress(console(as_json)) as show:
        return supervisor.run(show)


@click.command()
@project_options()
@campaign_options
@click.option("--instruction", "names", multiple=True, help="Aim at this instruction. May be repeated.")
@click.option("--no-feedback", is_flag=True, help="Mutate blindly, to measure what feedback is worth.")
@json_option
@click.argument("flags", nargs=-1, metavar="[-- LIBFUZZER FLAGS AND CORPORA]")
def fuzz(
    project: Project, names: tuple[str, ...], no_feedback: bool, as_json: bool, flags: tuple[str, ...], **limits: Any
) -> None:
    """Run a campaign. It goes on after a finding, and resumes from --out."""
    from praxis_fuzz.engine.display import print_summary
    from praxis_fuzz.idl.names import snake_case

    instructions = tuple(snake_case(name.strip()) for name in names)
    settings = settings_for(project, flags, instructions=instructions, guided=not no_feedback, **limits)
    if settings.flags.get("merge", "0") != "0":
        return _merge(project, settings.seeds)
    if settings.flags.get("minimize_crash", "0") != "0":
        return _minimize_crash(project, settings)
    summary = run_campaign(project, settings, as_json)
    print_summary(console(as_json), summary)
    if as_json:
        click.echo(summary.model_dump_json(indent=2))
    raise SystemExit(summary.exit_code(project.config.report.fail_on))


def _merge(project: Project, folders: tuple[Path, ...]) -> None:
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
    click.echo(f"{len(chosen)} inputs added to {folders[0]}")


def _minimize_crash(project: Project, settings: Settings) -> None:
    from praxis_fuzz.checks.court import Court
    from praxis_fuzz.checks.oracles import ORACLES
    from praxis_fuzz.engine.ledger import load_entries
    from praxis_fuzz.executor.executor import Executor
    from praxis_fuzz.executor.step import input_of
    from praxis_fuzz.files import write_file
    from praxis_fuzz.findings.confirm import shrunk
    from praxis_fuzz.findings.corpus import input_name
    from praxis_fuzz.findings.replay import verdict_on

    if len(settings.seeds) != 1 or not settings.seeds[0].is_file():
        raise InputError("-minimize_crash=1 takes one crash file")
    target, path = project.target, settings.seeds[0]
    project.store.corpus.load_recipes(target.book)
    [(data, _)] = load_entries(target, [path])
    court = Court(Executor(target))
    _, oracle, verdict = verdict_on(target, data, court)
    if verdict is None:
        raise InputError(f"{path}: it triggers no finding")
    smaller = input_of(shrunk(court, ORACLES[oracle], verdict).trace)
    result = Path(settings.flags.get("exact_artifact_path") or path.with_name(f"minimized-from-{input_name(data)}"))
    write_file(result, smaller)
    click.echo(f"{result}: {len(smaller)} bytes, from {len(data)}")
