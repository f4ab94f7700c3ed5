"""Check that rewriting changes nothing: run transactions on the original, the probed and the tapped binaries."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from praxis_fuzz.executor.executor import Executor
from praxis_fuzz.executor.target import Target
from praxis_fuzz.sbpf.probes import Probes
from praxis_fuzz.sbpf.reader import read_program
from praxis_fuzz.sbpf.taps import tap, without_taps
from praxis_fuzz.svm.litesvm import LiteSvm
from praxis_fuzz.svm.protocol import MAX_COMPUTE_UNITS, ExecResult, Instruction, Snapshot
from praxis_fuzz.world.world import stand_in_elf

# Stubs cost compute units and move code and stack frames, and these show in the log.
_INCIDENTAL = re.compile(r"consumed \d+ of \d+|consumption: \d+|0x2[0-9a-f]{8}|(?:frame|instruction #?) ?\d+")


@dataclass
class Outcome:
    successes: int = 0
    failures: int = 0
    with_cpi: int = 0
    differences: list[str] = field(default_factory=list)


class Differential:
    def __init__(self, programs: Mapping[bytes, bytes], unchanged: Mapping[bytes, bytes] | None = None) -> None:
        """All of `programs` are rewritten, so callers and callees are both under test."""
        self.outcome = Outcome()
        self._vms = {
            "original": LiteSvm(),
            "probed": LiteSvm(40 * MAX_COMPUTE_UNITS),
            "tapped": LiteSvm(40 * MAX_COMPUTE_UNITS),
        }
        for source, (address, elf) in enumerate(programs.items()):
            probes = Probes(read_program(elf), source)
            builds = (elf, probes.build(loops=np.ones(len(probes.loops), bool)), tap(probes.program, source))
            for vm, build in zip(self._vms.values(), builds, strict=True):
                vm.add_program(address, build)
        for address, elf in (unchanged or {}).items():
            for vm in self._vms.values():
                vm.add_program(address, elf)

    def run(self, start: Snapshot, instructions: Sequence[Instruction]) -> Snapshot:
        """Returns the state after the original."""
        original, *rewritten = self._vms.items()
        original[1].restore(start)
        expected = original[1].execute(instructions)
        if any("exceeded CUs" in line or "budget exceeded" in line for line in expected.logs[-2:]):
            return start  # the limit is the one thing that is meant to differ
        self.outcome.successes += expected.success
        self.outcome.failures += not expected.success
        self.outcome.with_cpi += expected.success and bool(expected.inner_instructions)
        for name, vm in rewritten:
            vm.restore(start)
            for (aspect, wanted), found in zip(
                _aspects(expected).items(), _aspects(vm.execute(instructions)).values(), strict=True
            ):
                if wanted != found:
                    self.outcome.differences.append(f"{name} {aspect}: {wanted!r:.300} became {found!r:.300}")
        return original[1].snapshot()


def _aspects(result: ExecResult) -> dict[str, object]:
    return {
        "result": result.error,
        "logs": [_INCIDENTAL.sub("", line) for line in without_taps(result.logs)],
        "return data": result.return_data,
        "accounts": result.changes,
        "inner instructions": result.inner_instructions,
    }


def compare_corpus(target: Target, inputs: Iterable[bytes], callees: Mapping[bytes, bytes] | None = None) -> Outcome:
    executor, world = Executor(target), target.world
    steps = {
        (hash(tuple(step.start.changed.items())), step.raw): step
        for data in inputs
        for step in executor.run(data)
        if step.result
    }
    others = {key: elf for key, elf in world.programs.items() if key != target.program_id}
    differential = Differential(
        {**(callees or {}), target.program_id: target.elf}, others | dict.fromkeys(world.stand_ins, stand_in_elf())
    )
    for step in steps.values():
        differential.run(step.start, step.instructions)
    return differential.outcome
