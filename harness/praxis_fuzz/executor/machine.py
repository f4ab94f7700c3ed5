"""A VM with the world's programs loaded, some of them rewritten."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property

from praxis_fuzz.sbpf.channel import collided
from praxis_fuzz.svm.litesvm import Job, LiteSvm
from praxis_fuzz.svm.protocol import MAX_COMPUTE_UNITS, ExecResult, Instruction, Snapshot, Svm
from praxis_fuzz.world.world import World, stand_in_elf

# Stubs cost compute units, at most about 30 for each instruction of the original.
_REWRITTEN_UNITS = 16 * MAX_COMPUTE_UNITS
Run = tuple[ExecResult, list[str]]  # the result, and the log that holds the rewritten programs' events


class Machine:
    """Outcomes are always those of the original programs: a run that the rewriting may have affected is redone."""

    def __init__(self, world: World, rewritten: Mapping[bytes, bytes] | None = None, svm: Svm | None = None) -> None:
        self._world, self._rewritten = world, bool(rewritten)
        self.svm = svm or LiteSvm(_REWRITTEN_UNITS if rewritten else MAX_COMPUTE_UNITS)
        for address, elf in {**world.programs, **(rewritten or {})}.items():
            self.svm.add_program(address, elf)
        self._stand_ins = 0
        self.transactions = self.successes = 0

    def run(self, start: Snapshot, instructions: Sequence[Instruction]) -> Run:
        return self._checked(self.prepare(start).execute(instructions), start, instructions)

    def run_all(self, jobs: Sequence[Job]) -> list[Run]:
        """Faster than running them one by one. Only for the default backend."""
        assert type(self.svm) is LiteSvm
        self._add_stand_ins()
        return [self._checked(result, *job) for result, job in zip(self.svm.run_all(jobs), jobs, strict=True)]

    def prepare(self, start: Snapshot) -> Svm:
        self._add_stand_ins()
        self.svm.restore(start)
        return self.svm

    def _add_stand_ins(self) -> None:
        stand_ins = self._world.stand_ins
        if len(stand_ins) > self._stand_ins:
            for address in list(stand_ins)[self._stand_ins :]:
                self.svm.add_program(address, stand_in_elf())
            self._stand_ins = len(stand_ins)

    def _checked(self, result: ExecResult, start: Snapshot, instructions: Sequence[Instruction]) -> Run:
        self.transactions += 1
        self.successes += result.success
        if self._rewritten and (result.cu_consumed > MAX_COMPUTE_UNITS or (not result.success and _stopped(result))):
            return self._original.run(start, instructions)[0], result.logs
        return result, result.logs

    @cached_property
    def _original(self) -> Machine:
        return Machine(self._world)


def _stopped(result: ExecResult) -> bool:
    logs = result.logs
    return bool(logs) and "custom program error" not in logs[-1] and collided(logs)
