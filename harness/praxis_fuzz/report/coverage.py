"""Which branches, functions and lines a corpus reaches, and whether any successful transaction reaches them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
from pydantic import BaseModel

from praxis_fuzz.executor.executor import Executor
from praxis_fuzz.executor.machine import Machine
from praxis_fuzz.executor.step import Step
from praxis_fuzz.executor.target import Target
from praxis_fuzz.report.debug_info import DebugInfo, shown_path
from praxis_fuzz.sbpf.blocks import block_starts
from praxis_fuzz.sbpf.dwarf import Lines


class Reach(IntEnum):
    NEVER = 0
    FAILING = 1  # only by transactions that failed
    SUCCEEDING = 2


class Ratio(BaseModel):
    total: int
    reached: int
    only_failing: int  # of those reached
    percent: float

    @classmethod
    def of(cls, reaches: Iterable[int]) -> "Ratio":
        never, failing, succeeding = np.bincount(np.fromiter(reaches, np.int64), minlength=len(Reach)).tolist()
        total, reached = never + failing + succeeding, failing + succeeding
        # Rounded down, so that 100 means all.
        return cls(total=total, reached=reached, only_failing=failing, percent=10_000 * reached // max(total, 1) / 100)


class CoverageSummary(BaseModel):
    branches: Ratio
    functions: Ratio
    lines: Ratio | None  # None without DWARF and sources
    files: dict[str, Ratio]


@dataclass
class Function:
    name: str
    address: int
    reach: int
    branches: dict[int, tuple[int, int]]  # by address: how its two sides were reached
    place: tuple[str, int] | None  # file and line

    @property
    def sides(self) -> Ratio:
        return Ratio.of(side for sides in self.branches.values() for side in sides)


@dataclass
class SourceFile:
    lines: dict[int, int] = field(default_factory=dict)  # how each line that has code was reached
    branches: dict[int, list[int]] = field(default_factory=dict)  # by line: how each side was reached
    functions: list[tuple[int, Function]] = field(default_factory=list)  # each with its line


@dataclass
class Coverage:
    functions: list[Function]
    files: dict[str, SourceFile]  # by absolute path

    def summary(self) -> CoverageSummary:
        lines = [reach for file in self.files.values() for reach in file.lines.values()]
        return CoverageSummary(
            branches=Ratio.of(side for each in self.functions for sides in each.branches.values() for side in sides),
            functions=Ratio.of(function.reach for function in self.functions),
            lines=Ratio.of(lines) if lines else None,
            files={shown_path(path): Ratio.of(file.lines.values()) for path, file in self.files.items()},
        )


class CoverageMap:
    """Run inputs on `executor`, and `add` its steps.

    Blocks are probed as well as edges: after a call that did not return, an edge would vouch for lines that never ran.
    """

    def __init__(self, target: Target) -> None:
        self._target, self._blocks = target, block_starts(target.program)
        probes = target.probes
        machine = Machine(target.world, {target.program_id: probes.build(marks=self._blocks.tolist())})
        self.executor = Executor(target, machine, probes.events)
        self._reach = np.zeros(probes.edge_count + len(self._blocks), np.uint8)

    def add(self, step: Step) -> None:
        reached = np.asarray(step.events, np.int64)
        reached = reached[reached < len(self._reach)]  # a program can log what looks like an event
        self._reach[reached] = np.maximum(self._reach[reached], Reach.SUCCEEDING if step.success else Reach.FAILING)

    def coverage(self, debug: DebugInfo) -> Coverage:
        program, symbols = self._target.program, debug.symbols
        edges, blocks = np.split(self._reach, [self._target.probes.edge_count])
        by_pc = blocks[np.searchsorted(self._blocks, np.arange(len(program.code)), side="right") - 1]
        places = _places(debug.lines, len(program.code))
        starts = symbols.function_starts()
        functions = [
            Function(symbols.function(start), symbols.address(start), reach, {}, places[start])
            for start, reach in zip(starts.tolist(), np.maximum.reduceat(by_pc, starts).tolist(), strict=True)
        ]
        files: dict[str, SourceFile] = defaultdict(SourceFile)
        for file, line, start, end in (*debug.lines.own, *debug.lines.inlined):
            lines = files[file].lines
            lines[line] = max(lines.get(line, Reach.NEVER), int(by_pc[start:end].max()))
        owners = np.searchsorted(starts, program.branches, side="right") - 1
        for pc, owner, sides in zip(program.branches.tolist(), owners, edges.reshape(-1, 2).tolist(), strict=True):
            functions[owner].branches[symbols.address(pc)] = tuple(sides)
            if place := places[pc]:
                files[place[0]].branches.setdefault(place[1], []).extend(sides)
        for function in functions:
            if function.place:
                files[function.place[0]].functions.append((function.place[1], function))
        return Coverage(functions, dict(sorted(files.items())))


def _places(lines: Lines, length: int) -> list[tuple[str, int] | None]:
    """For each instruction, the innermost of its lines that is in the project. Inlined calls come outermost first."""
    places: list[tuple[str, int] | None] = [None] * length
    for file, line, start, end in (*lines.inlined, *lines.own):
        places[start:end] = [(file, line)] * (end - start)
    return places
