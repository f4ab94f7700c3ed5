"""Fuzz one program for a long time, and print the speed and the worker's memory in each period."""

import os
import re
import tempfile
from pathlib import Path

import click
from bench.praxis import project_of

from praxis_fuzz.engine.settings import Settings
from praxis_fuzz.engine.summary import Summary
from praxis_fuzz.engine.supervisor import Supervisor


def workers_peak_megabytes() -> int:
    (worker,) = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{worker}/status").read_text())
    return int(kilobytes) >> 10


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--minutes", default=30, show_default=True)
@click.option("--period", default=5, show_default=True, help="In minutes.")
@click.option("--seed", default=1, show_default=True)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="artifacts/soak", show_default=True)
def main(folder: Path, minutes: int, period: int, seed: int, out: Path) -> None:
    marks = [(0.0, 0, 0)]

    def show(now: Summary) -> None:
        if now.seconds >= 60 * period * len(marks):
            marks.append((now.seconds, now.transactions, now.successful_transactions))
            seconds, transactions, successes = (new - old for old, new in zip(*marks[-2:], strict=True))
            cells = (now.seconds / 60, transactions / seconds, successes / seconds, now.edges, workers_peak_megabytes())
            click.echo("| " + " | ".join(f"{cell:,.0f}" for cell in cells) + " |")

    click.echo("| Minutes | Transactions/s | Successful/s | Edges | Peak MB |\n" + "|---" * 5 + "|")
    out.mkdir(parents=True, exist_ok=True)
    # A folder of its own, since a campaign would resume from an earlier one's corpus.
    project = project_of(folder, Path(tempfile.mkdtemp(prefix=f"{folder.name}-", dir=out)))
    # The last period has to end while the worker still runs.
    summary = Supervisor(project.target, Settings(seed, budget_secs=60 * minutes + 2), project.store).run(show)
    reached = sum(each.reached for each in summary.instructions.values())
    click.echo(f"\n{reached} of {len(summary.instructions)} instructions reached; {summary.restarts} workers replaced.")
    for finding in summary.findings:
        click.echo(
            f"{finding.severity} {finding.kind} in {finding.instruction}: {finding.message}\n  {finding.replay_cmd}"
        )


if __name__ == "__main__":
    main()
