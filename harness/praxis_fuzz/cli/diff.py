from pathlib import Path

import click

from praxis_fuzz.cli.options import PATH, Project, json_option, project_options
from praxis_fuzz.cli.views import corpus_option, load_inputs, print_json
from praxis_fuzz.errors import InputError


@click.command()
@project_options()
@corpus_option
@json_option
@click.argument("old", type=PATH)
@click.argument("new", type=PATH)
def diff(project: Project, corpora: tuple[Path, ...], as_json: bool, old: Path, new: Path) -> None:
    """Run the corpus on two builds, and show the shortest sequences on which they differ. Exit 1 if there is one."""
    from praxis_fuzz.files import read_file
    from praxis_fuzz.findings.story import story_lines
    from praxis_fuzz.report.divergence import Comparison
    from praxis_fuzz.report.terminal import progress_bar
    from praxis_fuzz.sbpf.reader import MAX_PROGRAM_BYTES, read_program

    new_elf = read_file(new, MAX_PROGRAM_BYTES)
    read_program(new_elf, new)
    project.config.program.path = old.absolute()
    inputs = load_inputs(project, corpora)
    try:
        comparison = Comparison(project.target, new_elf)
    except ValueError as error:
        raise InputError(f"{new}: not a Solana program: {error}") from None
    found = comparison.divergences(inputs, progress_bar)
    for each in found:
        lines = [f"{each.instruction} differs in {each.count:,} of the transactions. The shortest, on the old build:"]
        lines += story_lines(each.steps)
        lines += [f"   {change.what}\n     old: {change.old}\n     new: {change.new}" for change in each.differences]
        click.echo("\n".join(lines) + "\n", err=as_json)
    click.echo(f"{len(found)} kinds of difference in {comparison.compared:,} transactions", err=as_json)
    if as_json:
        print_json({"transactions": comparison.compared, "differences": found})
    raise SystemExit(int(bool(found)))
