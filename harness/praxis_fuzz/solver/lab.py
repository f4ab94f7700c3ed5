"""The solver's instruments: one VM that measures how far a call got, and one that taps it."""

from binascii import a2b_base64
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from praxis_fuzz.executor.executor import Executor, Observer
from praxis_fuzz.executor.failures import failure_line
from praxis_fuzz.executor.machine import Machine
from praxis_fuzz.executor.step import Step, Trace, raw_steps
from praxis_fuzz.executor.target import Target
from praxis_fuzz.sbpf.functions import COMMON
from praxis_fuzz.sbpf.probes import Probes
from praxis_fuzz.sbpf.reader import read_program
from praxis_fuzz.sbpf.taps import Taps, read_taps, tap
from praxis_fuzz.solver.backoff import Backoff
from praxis_fuzz.svm.litesvm import embedded_program
from praxis_fuzz.svm.protocol import Instruction
from praxis_fuzz.world.addresses import ASSOCIATED_TOKEN, TOKEN_PROGRAMS
from praxis_fuzz.world.world import WALLETS

Steps = tuple[bytes, ...]
_CALLEE_WEIGHT = 0.05
_NO_EDGES = np.empty(0, np.intp)
_CACHE_BYTES = 16 << 20


class Attempt(NamedTuple):
    """A sequence whose last step is the one to get right."""

    trace: Trace
    score: float
    signature: int  # tells one way of failing from another

    @property
    def steps(self) -> Steps:
        return raw_steps(self.trace)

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
        # Passing a check of this very instruction is progress. Running code that everything runs is not.
        paths = np.concatenate([np.repeat(each.paths[each.program.branches], 2) for each in self.probes.values()])
        self._weights = paths**-0.7
        self._weights[self._first_edge[1] :] *= _CALLEE_WEIGHT
        self._hashes = np.random.default_rng(0).integers(0, 2**62, len(self._weights))
        machine = Machine(
            self.world,
            {
                key: probes.build(paths[first : first + probes.edge_count] < COMMON)
                for (key, probes), first in zip(self.probes.items(), self._first_edge, strict=False)
            },
        )
        self.executor = Executor(target, machine, self._edges, observers, _CACHE_BYTES)
        if not target.binder.user_actions:  # whose preconditions may read the invariants' tallies
            self.executor.invariants = []
        self._weights[self._entry_edges(machine)] = 0
        self.spellings = Backoff(free_tries=1)  # of keys out of the code, which most large operands are not
        self.work = 0  # in attempts, which unlike transactions do not depend on what was cached

    def attempt(self, steps: Steps) -> Attempt:
        self.work += 1
        trace = self.executor.run_steps(steps)
        last = trace[-1]
        if not last.result:
            return Attempt(trace, -1, 0)
        edges = np.asarray(last.events)
        returned = sum([line.endswith(" success") for line in last.logs])
        score = float(self._weights[edges].sum())
        return Attempt(trace, score, hash((int(self._hashes[edges].sum()), returned, failure_line(last))))

    def own_edges(self, step: Step) -> list[int]:
        """The target's edges, without its callees'."""
        edges = np.asarray(step.events, np.intp)
        return edges[edges < self._first_edge[1]].tolist()

    def tap(self, step: Step) -> Taps:
        self.work += 8
        return read_taps(self.tapped.prepare(step.start).execute(step.instructions).logs)

    def paths_to(self, comparisons: np.ndarray) -> np.ndarray:
        return self._paths[self._first_pc[comparisons["source"]] + comparisons["pc"]]

    @cached_property
    def tapped(self) -> Machine:
        return Machine(self.world, {key: tap(each.program, n) for n, (key, each) in enumerate(self.probes.items())})

    @cached_property
    def _paths(self) -> np.ndarray:
        return np.concatenate([probes.paths for probes in self.probes.values()])

    @cached_property
    def _first_pc(self) -> np.ndarray:
        return np.cumsum([0, *(len(probes.program.code) for probes in self.probes.values())])

    def _entry_edges(self, machine: Machine) -> list[int]:
        """Those that read the accounts in, and so depend on how many there are and not on what they are."""
        edges = []
        for keys in (
            shape[:count] for count in range(12) for shape in (WALLETS[:1] * 12, (*WALLETS, *TOKEN_PROGRAMS) * 2)
        ):
            for flags in (bytes(len(keys)), b"\3" * len(keys)):
                call = Instruction(self.target.program_id, keys, flags, b"\xfe" * 8)
                edges += self._edges(machine.prepare(self.world.start.snapshot).execute([call]).logs).tolist()
        return edges

    def _edges(self, logs: Sequence[str]) -> Any:
        """As an array: a call passes thousands, and only their weights are summed."""
        parts = [_NO_EDGES]
        for line in logs:
            if (first := self._offsets.get(line[: self._prefix_length])) is not None:
                parts.append(np.frombuffer(a2b_base64(line[self._prefix_length :]), np.uint32) + first)
        return np.concatenate(parts)
