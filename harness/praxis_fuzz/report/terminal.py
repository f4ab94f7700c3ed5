"""The result views on a terminal. Cells are Text, so nothing in them is read as markup."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rich.console import Console
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

from praxis_fuzz.report.baseline import Change
from praxis_fuzz.report.coverage import CoverageSummary
from praxis_fuzz.report.profiler import ProfileRow
from praxis_fuzz.text import printable


def progress_bar(items: Sequence[Any], description: str) -> Iterator[Any]:
    """A `Track` that draws on standard error, if that is a terminal."""
    console = Console(stderr=True)
    with Progress(console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal) as progress:
        yield from progress.track(items, description=description)


def profile_table(rows: Sequence[ProfileRow]) -> Table:
    return _table(
        ("instruction", ">calls", ">min", ">mean", ">max", ">share", "costliest input"),
        (
            (row.name, row.count, row.min_cu, row.avg_cu, row.max_cu, f"{row.pct_of_total:.1f}%", row.costliest)
            for row in rows
        ),
    )


def changes_table(changes: Sequence[Change]) -> Table:
    def cells(change: Change) -> tuple[object, ...]:
        if not change.samples:
            return change.name, 0, *[None] * 6, "NO LONGER SUCCEEDS"
        notes = ["REGRESSED"] * change.regressed + [f"{change.broken:,} no longer succeed"] * bool(change.broken)
        means = change.before, change.after, f"{change.delta:+,}", f"{change.percent:+.2f}%"
        return change.name, change.samples, *means, change.max_before, change.max_after, "; ".join(notes)

    titles = ("instruction", ">calls", ">before", ">after", ">delta", ">percent", ">max before", ">max after", "")
    return _table(titles, map(cells, changes))


def coverage_table(summary: CoverageSummary) -> Table:
    ratios = [("branch sides", summary.branches), ("functions", summary.functions), ("lines", summary.lines)]
    ratios += [(f"  {path}", ratio) for path, ratio in summary.files.items()]
    return _table(
        ("", ">reached", ">total", ">percent", ">only by failing calls"),
        ((name, each.reached, each.total, f"{each.percent:.2f}%", each.only_failing) for name, each in ratios if each),
    )


def _table(titles: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """A title that starts with ">" is that of a column of figures."""
    table = Table(box=None, pad_edge=False)
    for title in titles:
        figures = title.startswith(">")
        table.add_column(title.lstrip(">"), justify="right" if figures else "left", no_wrap=figures, overflow="fold")
    for row in rows:
        table.add_row(*(Text(f"{cell:,}" if isinstance(cell, int) else printable(str(cell or ""))) for cell in row))
    return table
