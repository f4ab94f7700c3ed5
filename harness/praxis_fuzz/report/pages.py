"""The coverage page and the dashboard. Each is one file, which loads nothing."""

import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from praxis_fuzz.engine.summary import Summary
from praxis_fuzz.errors import InputError
from praxis_fuzz.files import MEGABYTE, read_file
from praxis_fuzz.report.coverage import Coverage, Ratio, SourceFile
from praxis_fuzz.report.debug_info import shown_path
from praxis_fuzz.report.flame import flame_markup
from praxis_fuzz.report.results import Results
from praxis_fuzz.report.templating import render_page

_MAX_RUNS, _SPEED_POINTS, _TICKS = 50, 40, 4


class Source(NamedTuple):
    path: str
    text: list[str]
    file: SourceFile
    ratio: Ratio


class Chart(NamedTuple):
    title: str
    points: list[tuple[float, float]]
    x_ticks: list[float]  # the last is the axis's end
    y_ticks: list[float]


def coverage_page(name: str, coverage: Coverage) -> str:
    return render_page("coverage.html", ["page.js"], name=name, **_coverage_values(coverage))


def dashboard_page(results: Results) -> str:
    return render_page(
        "dashboard.html",
        ["page.js", "flame.js"],
        report=results.builder.build(),
        runs=[(run, _charts(run)) for run in reversed(results.runs[-_MAX_RUNS:])],
        flame=flame_markup(results.profile.profiler.root()),
        **_coverage_values(results.coverage),
    )


def _coverage_values(coverage: Coverage) -> dict[str, Any]:
    sources = []
    for path, file in coverage.files.items():
        with suppress(InputError):  # its figures are still in the summary
            text = read_file(Path(path), 4 * MEGABYTE).decode(errors="replace").expandtabs(4)
            lines = [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")]
            sources.append(Source(shown_path(path), lines, file, Ratio.of(file.lines.values())))
    functions = [(function, function.sides) for function in coverage.functions]
    functions.sort(key=lambda each: each[1].reached - each[1].total)
    return {"coverage": coverage.summary(), "sources": sources, "functions": functions}


def _charts(run: Summary) -> list[Chart]:
    samples = run.timeline[:1]
    for sample in run.timeline:  # workers report in bursts, so speed is taken over longer spans
        if sample.seconds - samples[-1].seconds > run.seconds / _SPEED_POINTS:
            samples.append(sample)
    speeds = [(b.seconds, (b.transactions - a.transactions) / (b.seconds - a.seconds)) for a, b in pairwise(samples)]
    edges = [(sample.seconds, float(sample.edges)) for sample in run.timeline]
    return [
        _chart("Branch sides reached", edges, run.seconds),
        _chart("Transactions a second", [(0.0, speeds[0][1]), *speeds] if speeds else [], run.seconds),
    ]


def _chart(title: str, points: Sequence[tuple[float, float]], seconds: float) -> Chart:
    return Chart(title, list(points), _ticks(seconds), _ticks(max((y for _, y in points), default=0)))


def _ticks(largest: float) -> list[float]:
    """Round numbers from 0 to at least `largest`."""
    largest = max(largest, 1)
    magnitude = 10 ** math.floor(math.log10(largest / _TICKS))
    step = next(size * magnitude for size in (1, 2, 5, 10) if size * magnitude * (_TICKS + 1) >= largest)
    return [round(step * number, 2) for number in range(math.ceil(largest / step) + 1)]
