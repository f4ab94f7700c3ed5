from pathlib import Path

import click

from praxis_fuzz.cli.options import PATH, Project, console, json_option, project_options, warn
from praxis_fuzz.cli.views import corpus_option, load_inputs, print_json, tell_written
from praxis_fuzz.errors import InputError

_SUFFIXES = (".svg", ".json", ".folded")


@click.group()
def profile() -> None:
    """Profile compute units, or compare them with a baseline."""


@profile.command()
@project_options(out_flag="--campaign")
@corpus_option
@click.option("--out", "file", type=PATH, help="A flame graph (.svg), a baseline (.json) or call stacks (.folded).")
@json_option
def render(project: Project, corpora: tuple[Path, ...], file: Path | None, as_json: bool) -> None:
    """Profile the successful calls in the corpus. Without --out or --json, the flame graph is printed."""
    from praxis_fuzz.executor.executor import Executor
    from praxis_fuzz.files import write_file
    from praxis_fuzz.report.baseline import make_baseline
    from praxis_fuzz.report.corpus_profile import CorpusProfile
    from praxis_fuzz.report.debug_info import DebugInfo
    from praxis_fuzz.report.replaying import distinct_steps
    from praxis_fuzz.report.terminal import profile_table, progress_bar

    suffix = file.suffix.lower() if file else None if as_json else ".svg"
    if file and suffix not in _SUFFIXES:
        raise InputError(f"{file}: --out is a file that ends in {', '.join(_SUFFIXES)}; the folder is --campaign")
    _choose_backend(project)
    inputs, target = load_inputs(project, corpora), project.target
    measured = CorpusProfile(target, DebugInfo(target, warn).symbols if suffix in (".svg", ".folded") else None)
    for visit in distinct_steps(Executor(target), progress_bar(inputs, "Profiling")):
        measured.add(visit)
    for note in measured.notes:
        warn(note)
    if not measured.samples:
        raise InputError(f"{(*corpora, project.store.corpus.folder)[0]}: no call in it succeeds; nothing to profile")
    profiler = measured.profiler
    console(as_json or not file).print(profile_table(profiler.rows()))
    if file:
        content = {
            ".svg": profiler.svg,
            ".folded": profiler.folded,
            ".json": lambda: make_baseline(target, measured).to_json(),
        }
        write_file(file, content[file.suffix.lower()]())
        tell_written([file], as_json)
    if as_json:
        print_json({"backend": measured.meter.backend, "profile": profiler.rows(), "notes": measured.notes})
    elif not file:
        click.echo(profiler.svg().encode(), nl=False)


@profile.command()
@project_options(out_flag="--campaign")
@click.option(
    "--threshold",
    type=click.FloatRange(0),
    default=5.0,
    show_default=True,
    help="Fail if an instruction's mean or maximum grows by more than this percentage.",
)
@json_option
@click.argument("path", metavar="BASELINE", type=PATH)
def diff(project: Project, threshold: float, as_json: bool, path: Path) -> None:
    """Replay a baseline's inputs on this build. Exit 1 if an instruction costs too much more, or never succeeds."""
    from praxis_fuzz.report.baseline import compare, read_baseline
    from praxis_fuzz.report.terminal import changes_table, progress_bar
    from praxis_fuzz.text import base58

    baseline = read_baseline(path)
    _choose_backend(project)
    target = project.target
    if baseline.program_id != base58(target.program_id):
        warn(f"{path}: made at the address {baseline.program_id}, where finding a PDA has another cost")
    if baseline.backend != project.config.backend.profile:
        warn(f"{path}: made on the {baseline.backend} backend, and replayed on {project.config.backend.profile}")
    changes = compare(target, baseline, path, threshold, progress_bar)
    regressed, out = sum(change.regressed for change in changes), console(as_json)
    out.print(changes_table(changes))
    out.print(f"{regressed} of {len(changes)} instructions regressed, at a threshold of {threshold:g}%")
    if as_json:
        print_json({"threshold": threshold, "instructions": changes})
    raise SystemExit(int(regressed > 0))


def _choose_backend(project: Project) -> None:
    """The cluster's state is loaded with the target, which goes by the backend for fuzzing."""
    if project.config.backend.profile == "fork":
        project.config.backend.fuzz = "fork"
