from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from praxis_fuzz.cli import views
from praxis_fuzz.cli.options import Project, console, json_option, project_options

if TYPE_CHECKING:
    from praxis_fuzz.report.builder import ReportBuilder
    from praxis_fuzz.report.model import Report


def report_options(command: Any) -> Any:
    """They reach the command as `formats`, `fail_on`, `output_dir` and `source_roots`."""
    for option in (
        views.source_root_option,
        views.output_dir_option,
        click.option(
            "--fail-on",
            type=click.Choice(["info", "medium", "high", "critical"], case_sensitive=False),
            help="Exit 1 on a finding this grave that is not listed as known.  [default: high]",
        ),
        click.option("--formats", help="Some of markdown,json,sarif,html.  [default: markdown,json]"),
    ):
        command = option(command)
    return command


def chosen_formats(project: Project, formats: str | None) -> list[str]:
    """Checked now, not after the work."""
    from praxis_fuzz.engine.loading import check_names
    from praxis_fuzz.report.formats import select_formats

    check_names(project.config)
    names = formats.split(",") if formats else list(map(str, project.config.report.formats))
    select_formats(names)
    return names


def publish(builder: ReportBuilder, folder: Path, formats: list[str], fail_on: str, as_json: bool) -> Report:
    from praxis_fuzz.engine.display import finding_line

    made, out = builder.build(), console(as_json)
    for finding in made.findings:
        out.print(finding_line(finding), soft_wrap=True)
    for note in made.not_tested:
        out.print(f"not tested: {note}", soft_wrap=True)
    views.tell_written(builder.write(folder, formats), as_json)
    out.print(f"{made.summary.total} findings; {len(made.failing(fail_on))} fail the run, at {fail_on} or above")
    if made.tested_nothing:
        out.print("This run tested nothing: no instruction ever succeeded.")
    if as_json:
        views.print_json(made)
    return made


@click.command()
@project_options()
@report_options
@json_option
def report(
    project: Project,
    formats: str | None,
    fail_on: str | None,
    output_dir: Path | None,
    source_roots: tuple[Path, ...],
    as_json: bool,
) -> None:
    """Write the pre-audit report of a campaign. With only an IDL, it covers the leads."""
    from praxis_fuzz.report.results import leads_report

    config, names = project.config, chosen_formats(project, formats)
    has_binary, fail_on = config.program.path is not None, fail_on or config.report.fail_on
    builder = views.gather_results(project, source_roots, stacks=False).builder if has_binary else leads_report(config)
    made = publish(builder, views.output_folder(project, output_dir), names, fail_on, as_json)
    raise SystemExit(made.exit_code(fail_on))
