from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from praxis_fuzz.cli import views
from praxis_fuzz.cli.fuzz import campaign_options, run_campaign, settings_for
from praxis_fuzz.cli.options import Project, console, json_option, project_options, warn
from praxis_fuzz.cli.report import chosen_formats, publish, report_options

if TYPE_CHECKING:
    from praxis_fuzz.report.model import Report

_MAX_STEP_SUMMARY_BYTES = 1_000_000  # GitHub drops one of over 1 MiB


@click.command()
@project_options()
@campaign_options
@report_options
@click.option("--corpus", "corpora", type=views.EXISTING, multiple=True, help="Start from these seed inputs too.")
@json_option
def ci(
    project: Project,
    formats: str | None,
    fail_on: str | None,
    output_dir: Path | None,
    source_roots: tuple[Path, ...],
    corpora: tuple[Path, ...],
    as_json: bool,
    **limits: Any,
) -> None:
    """Check, fuzz, profile and report in one bounded run. With only an IDL, it covers the leads."""
    from praxis_fuzz.engine.display import headline
    from praxis_fuzz.report.pages import dashboard_page
    from praxis_fuzz.report.results import leads_report

    config, names = project.config, chosen_formats(project, formats)
    folder, fail_on = views.output_folder(project, output_dir), fail_on or config.report.fail_on
    if config.program.path is None:
        builder = leads_report(config)
    else:
        summary = run_campaign(project, settings_for(project, seeds=corpora, **limits), as_json)
        console(as_json).print(headline(summary), soft_wrap=True)
        results = views.gather_results(project, source_roots, stacks=True, seeds=corpora)
        builder, name = results.builder, project.target.name
        pages = {"dashboard.html": dashboard_page(results), "profile.svg": results.profile.profiler.svg()}
        views.tell_written([views.write_view(folder, name, *page) for page in pages.items()], as_json)
    made = publish(builder, folder, names, fail_on, as_json)
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        _append_step_summary(Path(path), made)
    raise SystemExit(made.exit_code(fail_on))


def _append_step_summary(path: Path, report: Report) -> None:
    """The file is the runner's, and may hold what other commands of the step wrote."""
    from praxis_fuzz.report.formats.markdown import render

    text = render(report, brief=True).encode()[:_MAX_STEP_SUMMARY_BYTES].rpartition(b"\n")[0]
    try:
        with path.open("ab") as stream:
            stream.write(text + b"\n\n")
    except OSError as error:
        warn(f"{path}: cannot write the step summary: {error.strerror}")
