"""Fuzz every program in a folder with no harness, and print how far the fuzzer got.

Each subfolder holds program.so and idl.json. A success counts if honest actors reach it and it replays on the
original binary.
"""

import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import NamedTuple

import click
from differential import Outcome, compare_corpus

from praxis_fuzz.config import Config
from praxis_fuzz.engine.loading import load_target
from praxis_fuzz.engine.summary import Summary
from praxis_fuzz.executor.executor import Executor
from praxis_fuzz.executor.step import is_honest
from praxis_fuzz.findings.store import Store


class Run(NamedTuple):
    summary: Summary
    reached: set[str]
    changed_state: set[str]
    needed_stand_in: set[str]
    differential: Outcome | None


def fuzz(folder: Path, seed: int, seconds: float, out: Path) -> Summary:
    options = ["--program", folder / "program.so", "--idl", folder / "idl.json", "--out", out, "--json"]
    command = [sys.executable, "-m", "praxis_fuzz", "fuzz", *options, "--seed", seed, "--budget-secs", seconds]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if not done.stdout:
        raise click.ClickException(f"{folder}: {done.stderr.strip()}")
    return Summary.model_validate(json.loads(done.stdout))


def replayed(folder: Path, summary: Summary, out: Path, differential: bool) -> Run:
    target = load_target(Config.for_program(folder / "program.so", folder / "idl.json"), out)
    inputs, executor = Store(out).corpus.load(target.book), Executor(target)
    reached, changed, unaided = set[str](), set[str](), set[str]()
    for data in inputs:
        for step in executor.run(data):
            if not is_honest([step]):
                break
            names = {call.name for call in step.calls if call.of_target and step.success}
            reached |= names
            changed |= names if step.changes else set()
            unaided |= names if names - unaided and not step.stand_ins else set()
    return Run(summary, reached, changed, reached - unaided, compare_corpus(target, inputs) if differential else None)


def row(name: str, runs: list[Run]) -> str:
    total = len(runs[0].summary.instructions)
    reached = median(len(run.reached) for run in runs)
    cells = [
        name,
        f"{reached:g} of {total} ({reached / max(total, 1):.0%})",
        f"{median(len(run.changed_state) for run in runs):g}",
        f"{median(len(run.needed_stand_in) for run in runs):g}",
        f"{median(run.summary.edges for run in runs):,.0f} of {runs[0].summary.edges_total:,}",
        f"{median(sum(each.severity != 'info' for each in run.summary.findings) for run in runs):g}",
        f"{median(run.summary.transactions / run.summary.seconds for run in runs):,.0f}",
    ]
    return "| " + " | ".join(cells) + " |"


def details(name: str, runs: list[Run]) -> list[str]:
    lines = []
    for instruction, summary in runs[0].summary.instructions.items():
        if not any(instruction in run.reached for run in runs):
            lines.append(f"{name}: never reached {instruction}: {summary.blocker.error if summary.blocker else '?'}")
    for run in runs:
        for each in run.summary.findings:
            if each.severity != "info":
                what = f"{each.confidence} {each.severity} {each.kind} in {each.instruction}"
                lines.append(f"{name}, seed {run.summary.seed}: {what} after {each.found_after_secs} s: {each.message}")
        if outcome := run.differential:
            counts = (
                f"{outcome.successes} successes, {outcome.failures} failures, {len(outcome.differences)} differences"
            )
            lines += [f"{name}, seed {run.summary.seed}: rewriting: {counts}", *outcome.differences[:3]]
    return lines


@click.command(help=__doc__)
@click.argument("programs", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("names", nargs=-1)
@click.option("--seconds", default=120.0, show_default=True, help="For each run.")
@click.option("--seeds", default=3, show_default=True, help="Figures are medians over this many.")
@click.option("--jobs", default=1, show_default=True, help="Runs at a time, each on one core.")
@click.option("--keep", type=click.Path(path_type=Path), help="Keep the campaigns in this folder.")
@click.option("--differential", is_flag=True, help="Also compare the rewritten binaries with the original.")
def main(
    programs: Path, names: tuple[str, ...], seconds: float, seeds: int, jobs: int, keep: Path | None, differential: bool
) -> None:
    folders = [path.parent for path in sorted(programs.glob("*/program.so")) if not names or path.parent.name in names]
    click.echo(
        "| Program | Instructions reached | Changed state | Needed a stand-in | Edges | Findings | Transactions/s |"
    )
    click.echo("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(jobs) as pool:
        outs = {
            (folder, seed): (keep or Path(scratch)) / f"{folder.name}-{seed}"
            for folder in folders
            for seed in range(1, seeds + 1)
        }
        summaries = dict(zip(outs, pool.map(lambda job: fuzz(job[0], job[1], seconds, outs[job]), outs), strict=True))
        notes = []
        for folder in folders:
            runs = [replayed(folder, summaries[job], outs[job], differential) for job in outs if job[0] == folder]
            click.echo(row(folder.name, runs))
            notes += details(folder.name, runs)
    click.echo("\n".join(["", *notes]))


if __name__ == "__main__":
    main()
