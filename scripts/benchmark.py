"""Run Praxis, its peers and the bare VM on the same binaries, and print the medians as Markdown."""

import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from math import inf
from pathlib import Path
from statistics import median

import click
from bench.edges import edge_times
from bench.peers import PEERS, PLANTED_BUGS, TOKEN, build, embedded_elf, run_peer
from bench.praxis import run_bare, run_praxis
from bench.sample import Sample

EXAMPLES = Path(__file__).parent.parent / "harness" / "targets"
PATH = click.Path(exists=True, path_type=Path)


def programs(work: Path, token_idl: Path | None, anchor: Path | None) -> dict[str, Path]:
    folders = {name: EXAMPLES / name for name in ("escrow", "lending", "maze")}
    if token_idl:
        folders["token"] = work / "token"
        folders["token"].mkdir(parents=True, exist_ok=True)
        (folders["token"] / "program.so").write_bytes(embedded_elf(TOKEN))
        shutil.copy(token_idl, folders["token"] / "idl.json")
    return folders | ({"anchor": anchor} if anchor else {})


def one_round(name: str, folder: Path, seed: int, seconds: float, work: Path) -> list[Sample]:
    """The sides run back to back, so that they meet the same machine."""
    ours = run_praxis(name, folder, seed, seconds, work)
    return [ours, run_bare(ours, folder), *(run_peer(peer, name, folder, seed, seconds, work) for peer in PEERS)]


def rows(name: str, folder: Path, samples: list[Sample]) -> list[str]:
    sides = {fuzzer: [each for each in samples if each.fuzzer == fuzzer] for fuzzer in ("praxis", *PEERS, "bare")}
    times = {fuzzer: [edge_times(each, folder) for each in runs] for fuzzer, runs in sides.items() if fuzzer != "bare"}
    goal = int(max(median(map(len, times[peer])) for peer in PEERS))
    lines = []
    for fuzzer, runs in sides.items():

        def middle(measure: Callable[[Sample], float], runs: list[Sample] = runs) -> float:
            return median(map(measure, runs))

        cells = [name, fuzzer, *(f"{middle(rate):,.0f}" for rate in RATES[: 2 if fuzzer == "bare" else 3])]
        if fuzzer != "bare":
            bugs = (middle(lambda each, bug=bug: time_to(each, bug)) for bug in PLANTED_BUGS[name])  # type: ignore[misc]
            cells += [
                f"{median(map(len, times[fuzzer])):,.0f}",
                shown(median(run[goal - 1] if len(run) >= goal else inf for run in times[fuzzer])),
                ", ".join(map(shown, bugs)),
                shown(middle(lambda each: each.startup_seconds)),
                f"{middle(lambda each: each.peak_rss_bytes) / 2**20:.0f}",
            ]
        lines.append("| " + " | ".join(cells + [""] * (len(COLUMNS) - len(cells))) + " |")
    return lines


RATES: tuple[Callable[[Sample], float], ...] = (
    lambda each: each.transactions / each.seconds,
    lambda each: each.successes / each.seconds,
    lambda each: each.sequences / each.seconds,
)
COLUMNS = (
    "Program",
    "Side",
    "Transactions/s",
    "Successful/s",
    "Sequences/s",
    "Edges",
    "Seconds to the best peer's edges",
    "Seconds to each bug",
    "Start-up, s",
    "Peak MB",
)


def time_to(sample: Sample, bug: str) -> float:
    seconds = sample.bugs.get(bug)
    return inf if seconds is None else seconds + sample.startup_seconds


def shown(seconds: float) -> str:
    return "never" if seconds == inf else f"{seconds:.2g}" if seconds < 10 else f"{seconds:.0f}"


@click.command(help=__doc__)
@click.argument("names", nargs=-1)
@click.option("--seconds", default=60.0, show_default=True, help="For each run.")
@click.option("--seeds", default=5, show_default=True)
@click.option("--jobs", default=1, show_default=True, help="Runs at a time, each on one core.")
@click.option("--work", type=click.Path(path_type=Path), default="artifacts/bench", show_default=True)
@click.option("--token-idl", type=PATH, help="SPL Token's Codama IDL, to include that program.")
@click.option("--anchor", type=PATH, help="A folder with the third-party escrow that scripts/bench/model describes.")
def main(
    names: tuple[str, ...],
    seconds: float,
    seeds: int,
    jobs: int,
    work: Path,
    token_idl: Path | None,
    anchor: Path | None,
) -> None:
    work = work.resolve()
    build(work)
    click.echo("| " + " | ".join(COLUMNS) + " |\n" + "|---" * len(COLUMNS) + "|")
    folders = {name: folder for name, folder in programs(work, token_idl, anchor).items() if name in names or not names}
    with ThreadPoolExecutor(jobs) as pool:
        rounds = {
            name: [pool.submit(one_round, name, folder, seed, seconds, work) for seed in range(1, seeds + 1)]
            for name, folder in folders.items()
        }
    for name, folder in folders.items():
        click.echo("\n".join(rows(name, folder, [sample for each in rounds[name] for sample in each.result()])))
    name, folder = list(folders.items())[-1]
    ratios = []
    for seed in range(1, seeds + 1):
        one, two = (
            RATES[0](run_praxis(name, folder, seed, seconds / 2, work / "scaling", workers)) for workers in (1, 2)
        )
        ratios.append(two / one)
    click.echo(f"\nOn {name}, two workers run {median(ratios):.2f} times the transactions of one.")


if __name__ == "__main__":
    main()
