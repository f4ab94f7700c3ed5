"""What the commands that show results share."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from praxis_fuzz.cli.options import PATH, Project, warn
from praxis_fuzz.errors import InputError

if TYPE_CHECKING:
    from praxis_fuzz.report.results import Results

EXISTING = click.Path(exists=True, path_type=Path)
corpus_option = click.option(
    "--corpus", "corpora", type=EXISTING, multiple=True, help="Use this corpus, not the campaign's. May be repeated."
)
output_dir_option = click.option("--output-dir", type=PATH, help="Where the files go.  [default: OUT/reports]")
source_root_option = click.option(
    "--source-root", "source_roots", type=EXISTING, multiple=True, help="Count the sources in this folder too."
)


def load_inputs(project: Project, corpora: Iterable[Path] = (), required: bool = True) -> list[bytes]:
    """In byte order: inputs that begin alike then run together, while their steps are still cached."""
    from praxis_fuzz.engine.ledger import load_entries

    target, own = project.target, project.store.corpus.folder
    folders = list(corpora) or [own]
    inputs = {data for data, _ in load_entries(target, [folder for folder in folders if folder.exists()])}
    if required and not inputs:
        raise InputError(f"{folders[0]}: the corpus is empty; run `praxis fuzz` first")
    return sorted(inputs)


def gather_results(
    project: Project, source_roots: tuple[Path, ...], stacks: bool, seeds: Iterable[Path] = ()
) -> Results:
    """A campaign that found no input still has a report, which says so."""
    from praxis_fuzz.engine.runs import run_files
    from praxis_fuzz.report.debug_info import DebugInfo
    from praxis_fuzz.report.results import gather
    from praxis_fuzz.report.terminal import progress_bar

    inputs = load_inputs(project, [project.store.corpus.folder, *seeds], required=not run_files(project.store))
    debug = DebugInfo(project.target, warn, source_roots)
    return gather(project.target, project.store, inputs, debug, stacks, progress_bar)


def output_folder(project: Project, given: Path | None) -> Path:
    return given or project.config.report.output_dir or project.store.reports_folder


def write_view(folder: Path, name: str, suffix: str, content: str) -> Path:
    from praxis_fuzz.files import write_file
    from praxis_fuzz.report.formats import file_stem

    path = folder / f"{file_stem(name)}-{suffix}"
    write_file(path, content)
    return path


def tell_written(paths: Iterable[Path], to_stderr: bool = False) -> None:
    from praxis_fuzz.report.debug_info import shown_path
    from praxis_fuzz.text import printable

    for path in paths:
        click.echo(f"wrote {printable(shown_path(path))}", err=to_stderr)


def print_json(document: object) -> None:
    from pydantic_core import to_jsonable_python

    click.echo(json.dumps(to_jsonable_python(document), indent=2))
