from __future__ import annotations

import os
from pathlib import Path

import click

from praxis_fuzz.cli.options import PATH, Project, project_options
from praxis_fuzz.errors import InputError


@click.command("export-test")
@project_options()
@click.option("--output", "-o", type=PATH, help="The file to write, or - to print it.  [default: test_<kind>_<id>.py]")
@click.argument("finding", metavar="ID|BUNDLE")
def export_test(project: Project, finding: str, output: Path | None) -> None:
    """Write a finding as a pytest regression test that needs only solders. It never overwrites."""
    from praxis_fuzz.api.regression import regression_name, regression_test
    from praxis_fuzz.files import write_file
    from praxis_fuzz.findings.store import read_bundle

    is_file = finding.endswith((".bundle", ".json")) or os.path.isfile(finding)
    bundle = read_bundle(Path(finding)) if is_file else project.store.bundle(finding)
    path = output or Path(f"{regression_name(bundle)}.py")
    source = regression_test(bundle, project.target, path.absolute().parent)
    if str(path) == "-":
        click.echo(source, nl=False)
        return
    if os.path.lexists(path):
        raise InputError(f"{path}: already exists; move it away, or give another --output")
    write_file(path, source)
    click.echo(f"wrote {path}")
