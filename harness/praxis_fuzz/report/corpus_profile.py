"""Profile a corpus: each distinct transaction that succeeds and does nothing but call the program directly."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from praxis_fuzz.executor.machine import Machine
from praxis_fuzz.executor.step import Step
from praxis_fuzz.executor.target import Target
from praxis_fuzz.findings.corpus import input_name
from praxis_fuzz.report.attribution import Attribution
from praxis_fuzz.report.invocations import Invocation, read_invocations
from praxis_fuzz.report.profiler import Profiler
from praxis_fuzz.report.replaying import Visit, machine_with
from praxis_fuzz.sbpf.callstack import CallStack
from praxis_fuzz.sbpf.symbols import Symbols
from praxis_fuzz.svm.backends import make_svm
from praxis_fuzz.svm.litesvm import MAX_HEAP_BYTES
from praxis_fuzz.svm.protocol import MAX_COMPUTE_UNITS
from praxis_fuzz.text import base58, key_of, printable
from praxis_fuzz.world.world import ATTACKER_PROGRAM
from praxis_mutators.record import Kind

DEFAULT_HEAP_BYTES = 32 * 1024  # what a transaction gets unless it asks for more
_UNITS_PER_EXTRA_HEAP = 8
# A run of the cheapest syscall, at 11 units, costs about 25 times as much when traced.
_TRACED_UNITS = 64 * MAX_COMPUTE_UNITS


class CallCost(NamedTuple):
    name: str
    units: int
    invocations: list[Invocation]


class Cost(NamedTuple):
    heap_bytes: int
    calls: list[CallCost]


def is_profiled(step: Step) -> bool:
    return step.success and all(
        call.instructions
        and call.scope.record.kind is not Kind.TRANSFER
        and not call.scope.after
        and call.instructions[0].program != ATTACKER_PROGRAM
        for call in step.calls
    )


class Meter:
    """What the original binary consumes, on the backend that the configuration names for profiling."""

    def __init__(self, target: Target) -> None:
        self.backend = target.config.backend.profile
        self._machine = cache(lambda heap: Machine(target.world, svm=make_svm(self.backend, heap_bytes=heap)))

    def measure(self, step: Step) -> Cost | None:
        """With the default heap, or with the largest if it fails without. None if it fails on this backend."""
        for heap_bytes in (DEFAULT_HEAP_BYTES, MAX_HEAP_BYTES):
            result = self._machine(heap_bytes).run(step.start, step.instructions)[0]
            if result.success:
                invocations = read_invocations(result.logs, _heap_units(heap_bytes))
                if unlogged := [invocation for invocation in invocations if not invocation.units]:
                    unlogged[0].units = result.cu_consumed - sum(invocation.units for invocation in invocations)
                return Cost(heap_bytes, list(_by_call(step, invocations)))
        return None


class CorpusProfile:
    def __init__(self, target: Target, symbols: Symbols | None) -> None:
        """Without `symbols` nothing is traced, which is enough for the table."""
        self.profiler, self.meter = Profiler(target.name), Meter(target)
        self.samples: list[tuple[bytes, list[tuple[str, int]]]] = []  # a shortest input, and its last step's calls
        self._refused, self._traces = 0, symbols is not None
        self._attribution = Attribution(self.profiler.tree, lambda address: _program_name(target, address))
        if symbols:
            stack = CallStack(target.program)
            self._attribution.trace(base58(target.program_id), stack, symbols)
            elf, backend = cache(stack.build), self.meter.backend
            self._traced = cache(lambda heap: machine_with(target, elf(), make_svm(backend, _TRACED_UNITS, heap)))

    def add(self, visit: Visit) -> None:
        step = visit.step
        if not is_profiled(step):
            return
        cost = self.meter.measure(step)
        if cost is None:
            self._refused += 1
            return
        self.samples.append((b"".join(visit.path), [call[:2] for call in cost.calls]))
        traced = iter(self._trace(step, cost.heap_bytes))
        for name, units, invocations in cost.calls:
            frame = self.profiler.count(name, units, f"{input_name(visit.source)} step {visit.number}")
            for invocation in invocations:
                self._attribution.charge(frame, invocation, next(traced, None), top=True)

    @property
    def notes(self) -> list[str]:
        """What the profile lacks."""
        notes = []
        if self._refused:
            notes.append(f"{self._refused:,} transactions fail on the {self.meter.backend} backend, and are left out")
        if untraced := self._attribution.untraced:
            notes.append(f"{untraced:,} calls could not be traced, so their units are not divided among functions")
        return notes

    def _trace(self, step: Step, heap_bytes: int) -> list[Invocation]:
        if not self._traces:
            return []
        result = self._traced(heap_bytes).run(step.start, step.instructions)[0]
        return read_invocations(result.logs, _heap_units(heap_bytes)) if result.success else []


def _heap_units(heap_bytes: int) -> int:
    return (heap_bytes // DEFAULT_HEAP_BYTES - 1) * _UNITS_PER_EXTRA_HEAP


def _program_name(target: Target, address: str) -> str:
    key = key_of(address)
    if key == target.program_id:
        return printable(target.name)
    return printable(target.world.name(key)) + " (stand-in)" * (key in target.world.stand_ins)


def _by_call(step: Step, invocations: Sequence[Invocation]) -> Iterator[CallCost]:
    left = list(invocations)
    for call in step.calls:
        # A precompile logs nothing and costs nothing.
        own = [left.pop(0) for each in call.instructions if left and left[0].program == base58(each.program)]
        yield CallCost(call.name, sum(invocation.units for invocation in own), own)
