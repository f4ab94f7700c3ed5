from pathlib import Path

import click

from praxis_fuzz.cli.options import PATH, Project, project_options

folders_argument = click.argument(
    "folders", nargs=-1, type=click.Path(exists=True, path_type=Path), metavar="[CORPUS]..."
)


@click.group()
def corpus() -> None:
    """Work on a corpus: the campaign's own, unless folders are given."""


@corpus.command()
@project_options()
@click.option("--min-inputs", default=1, show_default=True, help="Fail with fewer valid inputs than this.")
@click.option("--harmless", is_flag=True, help="Also refuse inputs that trigger a finding.")
@folders_argument
def check(project: Project, min_inputs: int, harmless: bool, folders: tuple[Path, ...]) -> None:
    """List each invalid input, and why. Exit 1 if there is one."""
    from praxis_fuzz.engine.minimize import Screen
    from praxis_fuzz.errors import InputError
    from praxis_fuzz.files import read_file
    from praxis_fuzz.findings.corpus import MAX_INPUT_FILE_BYTES, MAX_RECIPE_BYTES, Corpus, add_recipes, problem_with
    from praxis_fuzz.text import printable

    target, problems, valid = project.target, [], {}
    for each in map(Corpus, folders or (project.store.corpus.folder,)):
        for path in (*each.recipe_files(), *each.input_files()):
            try:
                if path.parent != each.folder:
                    add_recipes(target.book, [read_file(path, MAX_RECIPE_BYTES)], path)
                elif problem := problem_with(target, data := read_file(path, MAX_INPUT_FILE_BYTES)):
                    problems.append(f"{path}: {problem}")
                else:
                    valid[path] = data
            except InputError as error:
                problems.append(str(error))
    if harmless:
        screen = Screen(target)
        for path, trace in [(path, screen.run(data)) for path, data in valid.items()]:
            if harm := screen.first_harm(trace):
                problems.append(f"{path}: step {harm[0] + 1} triggers a {harm[1]} finding")
                del valid[path]
    for line in problems:
        click.echo(printable(line))
    click.echo(
        f"{len(valid)} valid inputs, {len(problems)} problems"
        + f"; {min_inputs} are required" * (len(valid) < min_inputs)
    )
    raise SystemExit(bool(problems) or len(valid) < min_inputs)


@corpus.command()
@project_options()
@click.option("--logs", is_flag=True, help="Print the program logs too.")
@folders_argument
def show(project: Project, logs: bool, folders: tuple[Path, ...]) -> None:
    """Print inputs as actions. Takes files as well as folders."""
    from praxis_fuzz.engine.ledger import load_entries
    from praxis_fuzz.executor.executor import Executor
    from praxis_fuzz.findings.corpus import input_name
    from praxis_fuzz.findings.story import story_lines, tell

    target = project.target
    executor = Executor(target)
    for data, _ in load_entries(target, folders or (project.store.corpus.folder,)):
        click.echo("\n".join([input_name(data), *story_lines(tell(target.world, executor.run(data)), logs), ""]))


@corpus.command()
@project_options()
@click.option("--into", type=PATH, help="The corpus to replace with the result.  [default: the campaign's]")
@click.option("--min-inputs", default=0, help="Keep at least this many.")
@folders_argument
def minimize(project: Project, into: Path | None, min_inputs: int, folders: tuple[Path, ...]) -> None:
    """Merge corpora into the smallest set with the same coverage, leaving out what triggers a finding."""
    from praxis_fuzz.engine.ledger import load_entries
    from praxis_fuzz.engine.minimize import replace_corpus, smallest_cover
    from praxis_fuzz.files import locked
    from praxis_fuzz.findings.corpus import Corpus

    target, destination = project.target, Corpus(into) if into else project.store.corpus
    sources = [
        folder for folder in (*(folders or (project.store.corpus.folder,)), destination.folder) if folder.exists()
    ]
    with locked(destination.folder, refusal="a campaign is using this corpus, and would lose its recipes"):
        # In byte order, inputs that begin alike run together, while their steps are still cached.
        inputs = sorted({data for data, _ in load_entries(target, sources)})
        chosen = smallest_cover(target, inputs, min_inputs)
        replace_corpus(target, destination, chosen)
    click.echo(f"{destination.folder}: {len(chosen)} inputs, from {len(inputs)}")


@corpus.command()
@project_options()
@click.argument("archive", type=PATH)
@folders_argument
def export(project: Project, archive: Path, folders: tuple[Path, ...]) -> None:
    """Write the inputs and their recipes to one file. The same inputs always give the same bytes."""
    from praxis_fuzz.errors import InputError
    from praxis_fuzz.files import read_file, write_file
    from praxis_fuzz.findings.archive import canonical, pack_archive
    from praxis_fuzz.findings.corpus import MAX_INPUT_FILE_BYTES, MAX_RECIPE_BYTES, Corpus, checked_recipe

    corpora = [Corpus(folder) for folder in folders] or [project.store.corpus]
    # Inputs first: a campaign that is still running has written their recipes by then.
    inputs = [read_file(path, MAX_INPUT_FILE_BYTES) for each in corpora for path in each.input_files()]
    paths = [path for each in corpora for path in each.recipe_files()]
    if not inputs:
        raise InputError(f"{corpora[0].folder}: the corpus is empty")
    content = canonical(inputs, (checked_recipe(read_file(path, MAX_RECIPE_BYTES), path).serialized for path in paths))
    write_file(archive, pack_archive(content))
    click.echo(f"{archive}: {len(content.inputs)} inputs, {len(content.recipes)} recipes")


@corpus.command("import")
@project_options()
@click.option("--into", type=PATH, help="The corpus to add to.  [default: the campaign's]")
@click.argument("archive", type=PATH)
def import_(project: Project, into: Path | None, archive: Path) -> None:
    """Add an archive's inputs and recipes to a corpus. Nothing is written unless all of it is sound."""
    from praxis_fuzz.files import read_file
    from praxis_fuzz.findings.archive import MAX_ARCHIVE_BYTES, parse_archive
    from praxis_fuzz.findings.corpus import Corpus

    content = parse_archive(read_file(archive, MAX_ARCHIVE_BYTES), archive)
    destination = Corpus(into) if into else project.store.corpus
    destination.add_recipes(content.recipes)
    for data in content.inputs:
        destination.add(data, ())
    click.echo(f"{destination.folder}: {len(content.inputs)} inputs imported")
