"""Insert calls into a program without changing what it does.

Every addition is one `call` to a stub. The VM restores r6-r9 when a call returns, so a stub may use those four
freely and must leave r0-r5 alone. Nothing is then assumed about which registers the program keeps live.
"""

from enum import Enum, auto

import numpy as np

from praxis_fuzz.sbpf.isa import (
    ADD,
    CALL,
    CALLX,
    INSTRUCTION,
    JA,
    MOV,
    NO_TARGET,
    R0,
    R6,
    RSH,
    Assembler,
    Code,
    Indices,
    Reg,
)
from praxis_fuzz.sbpf.linker import link, relax
from praxis_fuzz.sbpf.reader import Program
from praxis_fuzz.sbpf.writer import REGION, text_address

_STUB_SLOTS_PER_TAIL = 30000  # keeps each stub's jump within 16 bits


class Place(Enum):
    BEFORE = auto()  # however the instruction is reached
    AFTER = auto()  # when it falls through
    TAKEN = auto()  # when it jumps


class Rewriter:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.version = program.version
        self._data = bytearray(program.rodata)
        self._routines: list[Code] = []
        self._routine_slots = 0
        self._hooks: dict[Place, list[tuple[Indices, Indices]]] = {place: [] for place in Place}
        self._exit_hooks: list[int] = []

    def assembler(self) -> Assembler:
        return Assembler(self.version)

    def add_data(self, data: bytes) -> int:
        """Append read-only data, and return its VM address."""
        self._data += bytes(-len(self._data) % 8)
        self._data += data
        return self.program.rodata_address + len(self._data) - len(data)

    def add_routine(self, routine: Assembler) -> int:
        """Append a routine, and return the position that hooks and other routines call it by."""
        return self._append(routine.assemble(self._routine_slots))

    def add_stubs(self, heads: np.ndarray, tail: Assembler) -> Indices:
        """Append one stub for each row of instructions in `heads`. Each runs its row and then `tail`."""
        width = heads.shape[1] + 1
        positions = [np.empty(0, np.int64)]
        for first in range(0, len(heads), _STUB_SLOTS_PER_TAIL // width):
            rows = heads[first : first + _STUB_SLOTS_PER_TAIL // width]
            block = np.zeros((len(rows), width), INSTRUCTION)
            block[:, :-1] = rows
            block["op"][:, -1] = JA
            targets = np.full(block.shape, NO_TARGET)
            targets[:, -1] = self.add_routine(tail)
            positions.append(self._append(Code(block.ravel(), targets.ravel(), {})) + width * np.arange(len(rows)))
        return np.concatenate(positions)

    def add_numbered_stubs(self, numbers: Indices, tail: Assembler) -> Indices:
        """Append stubs that enter `tail` with their number in r6."""
        heads = np.zeros((len(numbers), 1), INSTRUCTION)
        heads["op"], heads["regs"], heads["imm"][:, 0] = MOV, R6.number, numbers
        return self.add_stubs(heads, tail)

    def hook(self, place: Place, pcs: Indices, routines: Indices | int) -> None:
        """Call routines at these distinct instructions. Hooks at one place run in the order they were added."""
        self._hooks[place].append((pcs, np.broadcast_to(routines, pcs.shape)))

    def hook_exit(self, routine: int) -> None:
        """Call a routine when the program returns to the runtime."""
        self._exit_hooks.append(routine)

    def build(self) -> bytes:
        instructions = self.program.code.instructions.copy()
        table_at = self._redirect_indirect_calls(instructions)
        # The new entry point: its first call is aimed at the old one below.
        start = self.assembler().call(0)
        for routine in self._exit_hooks:
            start.call(routine)
        entry = self.add_routine(start.exit())

        code, starts, routines_at = self._weave(instructions)
        code.targets[routines_at + entry] = starts[self.program.entry]
        code, positions = relax(code, np.append(starts, routines_at + entry))
        if table_at is not None:
            self._data[table_at:] = (8 * positions[:-1]).astype("<u4").tobytes()
        return link(self.version, code, int(positions[-1]), bytes(self._data), self.program.rodata_address % REGION)

    def _append(self, code: Code) -> int:
        self._routines.append(code)
        self._routine_slots += len(code)
        return self._routine_slots - len(code)

    def _redirect_indirect_calls(self, instructions: np.ndarray) -> int | None:
        """Function pointers keep their old values, so each `callx` looks the new address up in a table.

        The result travels in r0: no caller can rely on an unknown callee to preserve it.
        """
        sites = np.flatnonzero(instructions["op"] == CALLX)
        if not len(sites):
            return None
        found = instructions[sites]
        registers = {2: found["regs"] >> 4, 3: found["regs"] & 15}.get(self.version, found["imm"])
        table = self.add_data(bytes(4 * len(instructions)))
        new_text = text_address(self.version, len(self._data), self.program.rodata_address % REGION) | REGION
        for register in np.unique(registers).tolist():
            lookup = self.assembler().mov(R0, Reg(register % 11))
            lookup.wide(R6, -self.program.text_address).alu(ADD, R0, R6).alu(RSH, R0, 1)
            lookup.wide(R6, table).alu(ADD, R0, R6).load(4, R0, R0)
            lookup.wide(R6, new_text).alu(ADD, R0, R6).exit()
            self.hook(Place.BEFORE, sites[registers == register], self.add_routine(lookup))
        instructions[sites] = (CALLX, 0, 0, 0)
        return table - self.program.rodata_address

    def _weave(self, original: np.ndarray) -> tuple[Code, Indices, int]:
        """Expand each instruction to `before*, instruction, after*`, plus `ja next, taken*, ja target` if needed."""
        counts = {place: np.zeros(len(original), np.int64) for place in Place}
        for place, hooks in self._hooks.items():
            for pcs, _ in hooks:
                counts[place][pcs] += 1
        detoured = np.flatnonzero(counts[Place.TAKEN])
        sizes = counts[Place.BEFORE] + 1 + counts[Place.AFTER] + counts[Place.TAKEN]
        sizes[detoured] += 2
        ends = np.cumsum(sizes)
        starts, routines_at = ends - sizes, int(ends[-1])
        own = starts + counts[Place.BEFORE]
        detours = own + counts[Place.AFTER] + 2

        instructions = np.zeros(routines_at, INSTRUCTION)
        instructions["op"] = CALL
        instructions[own] = original
        targets = np.full(routines_at, NO_TARGET)
        old_targets = self.program.code.targets
        targets[own] = np.where(old_targets == NO_TARGET, NO_TARGET, starts[old_targets])
        for jump, target in ((ends[detoured] - 1, targets[own[detoured]]), (detours[detoured] - 1, ends[detoured])):
            instructions["op"][jump], targets[jump] = JA, target
        targets[own[detoured]] = detours[detoured]
        for place, free in ((Place.BEFORE, starts.copy()), (Place.AFTER, own + 1), (Place.TAKEN, detours)):
            for pcs, routines in self._hooks[place]:
                targets[free[pcs]] = routines_at + routines
                free[pcs] += 1

        syscalls = {int(own[pc]): name for pc, name in self.program.code.syscalls.items()}
        syscalls |= {routines_at + pc: name for code in self._routines for pc, name in code.syscalls.items()}
        added = np.concatenate([code.targets for code in self._routines])
        woven = Code(
            np.concatenate([instructions, *(code.instructions for code in self._routines)]),
            np.concatenate([targets, np.where(added == NO_TARGET, NO_TARGET, added + routines_at)]),
            syscalls,
        )
        return woven, starts, routines_at
