from pathlib import Path

import click

from praxis_fuzz.cli import views
from praxis_fuzz.cli.options import Project, console, json_option, project_options, warn


@click.command()
@project_options()
@views.corpus_option
@views.source_root_option
@views.output_dir_option
@click.option(
    "--fail-under",
    type=click.FloatRange(0, 100),
    default=0,
    help="Exit 1 below this percentage of lines, or of branch sides if there are no lines.",
)
@json_option
def coverage(
    project: Project,
    corpora: tuple[Path, ...],
    source_roots: tuple[Path, ...],
    output_dir: Path | None,
    fail_under: float,
    as_json: bool,
) -> None:
    """Show the coverage of the corpus, and write it as LCOV and as annotated HTML."""
    from praxis_fuzz.report.coverage import CoverageMap
    from praxis_fuzz.report.debug_info import DebugInfo
    from praxis_fuzz.report.lcov import lcov, listing
    from praxis_fuzz.report.pages import coverage_page
    from praxis_fuzz.report.replaying import distinct_steps
    from praxis_fuzz.report.terminal import coverage_table, progress_bar

    inputs, target = views.load_inputs(project, corpora), project.target
    reach = CoverageMap(target)
    for visit in distinct_steps(reach.executor, progress_bar(inputs, "Replaying the corpus")):
        reach.add(visit.step)
    measured = reach.coverage(DebugInfo(target, warn, source_roots))
    folder, files, written = views.output_folder(project, output_dir), measured.files, []
    if not files:
        text, stand_in = listing(measured)
        written.append(views.write_view(folder, target.name, "listing.txt", text))
        files = {str(written[0].absolute()): stand_in}
    written.append(views.write_view(folder, target.name, "coverage.lcov", lcov(files)))
    written.append(views.write_view(folder, target.name, "coverage.html", coverage_page(target.name, measured)))

    summary, out = measured.summary(), console(as_json)
    out.print(coverage_table(summary))
    views.tell_written(written, as_json)
    if as_json:
        views.print_json(summary)
    what, ratio = ("lines", summary.lines) if summary.lines else ("branch sides", summary.branches)
    if ratio.percent < fail_under:
        out.print(f"{ratio.percent:g}% of {what} are reached, which is under {fail_under:g}%")
        raise SystemExit(1)
