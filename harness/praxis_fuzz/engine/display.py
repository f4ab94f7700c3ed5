"""A campaign's progress and result, for a person: a live table on a terminal, and plain lines elsewhere."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from praxis_fuzz.engine.summary import Summary
from praxis_fuzz.findings.finding import Finding
from praxis_fuzz.text import printable

_LINE_SECS = 5
_COLOURS = {"critical": "bold red", "high": "red", "medium": "yellow", "info": "dim"}


@contextmanager
def progress(console: Console) -> Iterator[Callable[[Summary], None]]:
    if console.is_terminal:
        # With no thread of its own, since workers are forked from this process.
        with Live(
            console=console, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False
        ) as live:
            yield lambda summary: live.update(Group(headline(summary), *_found(summary), _table(summary)), refresh=True)
        return
    told: set[tuple[str, str]] = set()
    next_line = _LINE_SECS

    def show(summary: Summary) -> None:
        nonlocal next_line
        for finding in summary.findings:
            if (finding.id, finding.severity) not in told and finding.severity != "info":
                told.add((finding.id, finding.severity))
                console.print(Text("found: ") + finding_line(finding), soft_wrap=True)
        if summary.seconds >= next_line:
            next_line += _LINE_SECS
            console.print(headline(summary), soft_wrap=True)

    yield show


def print_summary(console: Console, summary: Summary) -> None:
    console.print(_table(summary))
    for name, each in summary.instructions.items():
        if not each.reached:
            blocker = each.blocker
            why = (
                f"{blocker.error}{f' on {blocker.account}' if blocker.account else ''}; {blocker.hint}"
                if blocker
                else None
            )
            console.print(
                Text(printable(f"{name} never succeeded: {why or 'the run ended before it was solved'}")),
                soft_wrap=True,
            )
    for finding in summary.findings:
        console.print(finding_line(finding), soft_wrap=True)
        if finding.severity != "info":
            console.print(
                Text(printable(f"    {finding.actions} actions: {finding.replay_cmd}"), "dim"), soft_wrap=True
            )
    console.print(headline(summary), soft_wrap=True)
    if summary.tested_nothing:
        cause = (
            "no instruction ever succeeded" if summary.instructions else "there is no instruction to call: give an IDL"
        )
        console.print(Text(f"This run tested nothing: {cause}.", "bold red"))


def headline(summary: Summary) -> Text:
    reached = sum(each.reached for each in summary.instructions.values())
    parts = (
        f"{summary.seconds:.0f} s",
        f"{summary.transactions:,} transactions ({summary.transactions / max(summary.seconds, 0.01):,.0f}/s)",
        f"{summary.edges:,} of {summary.edges_total:,} edges",
        f"{reached} of {len(summary.instructions)} instructions",
        f"{sum(finding.severity != 'info' for finding in summary.findings)} findings above info",
    )
    return Text(f"{printable(summary.program)}: {', '.join(parts)}", "bold")


def finding_line(finding: Finding) -> Text:
    labels = [finding.kind, finding.check, finding.confidence, finding.known and "known"]
    where = finding.invariant or finding.instruction or "the program"
    text = f" {finding.id} {where} ({', '.join(filter(None, labels))}): {finding.message}"
    return Text.assemble((finding.severity.upper(), _COLOURS[finding.severity]), printable(text))


def _found(summary: Summary) -> list[Text]:
    return [finding_line(finding) for finding in summary.findings if finding.severity != "info"]


def _table(summary: Summary) -> Table:
    table = Table("instruction", box=None, pad_edge=False)
    table.add_column("attempts", justify="right")
    table.add_column("successes", justify="right")
    table.add_column("commonest errors", overflow="ellipsis", no_wrap=True, max_width=70)
    table.columns[0].no_wrap = True
    for name, each in summary.instructions.items():
        label = Text(printable(name) + " (stand-in)" * each.needed_stand_in, "" if each.reached else "red")
        table.add_row(
            label, f"{each.attempts:,}", f"{each.successes:,}", Text(", ".join(top.error for top in each.top_errors))
        )
    return table
