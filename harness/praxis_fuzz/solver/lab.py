"""The solver's instruments: one VM that measures how far a call got, and one that taps it."""

from array import array
from binascii import a2b_base64
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from praxis_fuzz.executor.executor import Executor, Observer
from praxis_fuzz.executor.failures import failure_line
from praxis_fuzz.executor.machine import Machine
from praxis_fuzz.executor.step import Step, Trace
from praxis_fuzz.executor.target import Target
from praxis_fuzz.sbpf.probes import Probes
from praxis_fuzz.sbpf.reader import read_program
from praxis_fuzz.sbpf.taps import Taps, read_taps, tap
from praxis_fuzz.svm.litesvm import embedded_program
from praxis_fuzz.world.addresses import ASSOCIATED_TOKEN, TOKEN_PROGRAMS

Steps = tuple[bytes, ...]
_FORMATTING_WEIGHT = 0.02
_CALL_WEIGHT = 20  # for each program that ran to its end
_CACHE_BYTES = 64 << 20


class Attempt(NamedTuple):
    """A sequence whose last step is the one to get right."""

    trace: Trace
    score: float
    signature: int  # tells one way of failing from another

    @property
    def steps(self) -> Steps:
        return tuple([step.raw for step in self.trace])

    @property
    def last(self) -> Step:
        return self.trace[-1]


class Lab:
    def __init__(self, target: Target, observers: Sequence[Observer] = ()) -> None:
        self.target, self.world, self.book = target, target.world, target.book
        # Many checks happen in a callee, so callees are probed and tapped too.
        callees = {key: embedded_program(key) for key in (*TOKEN_PROGRAMS, ASSOCIATED_TOKEN)} | target.chain.programs
        callees.pop(target.program_id, None)
        self.probes = {target.program_id: target.probes}
        self.probes |= {key: Probes(read_program(elf), number) for number, (key, elf) in enumerate(callees.items(), 1)}
        self._first_edge = np.cumsum([0, *(probes.edge_count for probes in self.probes.values())]).tolist()
        self._offsets = {
            each.prefix: first for each, first in zip(self.probes.values(), self._first_edge, strict=False)
        }
        self._prefix_length = len(target.probes.prefix)
        formatting = [np.repeat(each.formatting[each.program.branches], 2) for each in self.probes.values()]
        self._weights = np.where(np.concatenate(formatting), _FORMATTING_WEIGHT, 1.0)
        self._hashes = np.random.default_rng(0).integers(0, 2**62, len(self._weights)) * (self._weights == 1)
        machine = Machine(self.world, {key: probes.build() for key, probes in self.probes.items()})
        self.executor = Executor(target, machine, self._edges, observers, _CACHE_BYTES)
        if not target.binder.user_actions:  # whose preconditions may read the invariants' tallies
            self.executor.invariants = []
        self.work = 0  # in attempts, which unlike transactions do not depend on what was cached

    def attempt(self, steps: Steps) -> Attempt:
        self.work += 1
        trace = self.executor.run_steps(steps)
        last = trace[-1]
        if not last.result:
            return Attempt(trace, -1, 0)
        edges = np.asarray(last.events, np.intp)
        returned = sum([line.endswith(" success") for line in last.logs])
        score = float(self._weights[edges].sum()) + _CALL_WEIGHT * returned
        return Attempt(trace, score, hash((int(self._hashes[edges].sum()), returned, failure_line(last))))

    def own_edges(self, step: Step) -> list[int]:
        """The target's edges, without its callees'."""
        return [edge for edge in step.events if edge < self._first_edge[1]]

    def tap(self, step: Step) -> Taps:
        self.work += 8
        return read_taps(self.tapped.prepare(step.start).execute(step.instructions).logs)

    def is_formatting(self, comparisons: np.ndarray) -> np.ndarray:
        return self._formatting[self._first_pc[comparisons["source"]] + comparisons["pc"]]

    @cached_property
    def tapped(self) -> Machine:
        return Machine(self.world, {key: tap(each.program, n) for n, (key, each) in enumerate(self.probes.items())})

    @cached_property
    def _formatting(self) -> np.ndarray:
        return np.concatenate([probes.formatting for probes in self.probes.values()])

    @cached_property
    def _first_pc(self) -> np.ndarray:
        return np.cumsum([0, *(len(probes.program.code) for probes in self.probes.values())])

    def _edges(self, logs: Sequence[str]) -> list[int]:
        edges: dict[int, None] = {}
        for line in logs:
            if (first := self._offsets.get(line[: self._prefix_length])) is not None:
                found = array("I", a2b_base64(line[self._prefix_length :]))
                edges.update(dict.fromkeys([first + edge for edge in found] if first else found))
        return list(edges)
