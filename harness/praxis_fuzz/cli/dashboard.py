import sys
from pathlib import Path

import click

from praxis_fuzz.cli import views
from praxis_fuzz.cli.options import Project, project_options


@click.command()
@project_options()
@views.source_root_option
@views.output_dir_option
@click.option("--open/--no-open", "launch", default=None, help="Open it in a browser.  [default: on a terminal]")
def dashboard(project: Project, source_roots: tuple[Path, ...], output_dir: Path | None, launch: bool | None) -> None:
    """Write runs, findings, replays, coverage and the profile as one page that works offline."""
    from praxis_fuzz.report.pages import dashboard_page

    page = dashboard_page(views.gather_results(project, source_roots, stacks=True))
    path = views.write_view(views.output_folder(project, output_dir), project.target.name, "dashboard.html", page)
    views.tell_written([path])
    if sys.stdout.isatty() if launch is None else launch:
        click.launch(path.absolute().as_uri())
