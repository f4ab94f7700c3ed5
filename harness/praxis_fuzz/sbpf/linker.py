"""Turn movable code into an ELF: resolve its jumps, and bridge those that no longer fit in 16 bits."""

import numpy as np

from praxis_fuzz.sbpf.isa import CALL, INSTRUCTION, JA, NO_TARGET, Code, Indices
from praxis_fuzz.sbpf.reader import syscall_hash
from praxis_fuzz.sbpf.writer import RODATA_START, write_elf

_REACH = 32767
_HOP = 24000  # leaves room for the hops that other jumps put in between


def relax(code: Code, positions: Indices) -> tuple[Code, Indices]:
    """Give each far jump a chain of hops. Returns the new code, and where `positions` moved to."""
    while True:
        distances = code.targets - np.arange(1, len(code) + 1)
        jumps = (code.targets != NO_TARGET) & (code.instructions["op"] != CALL)
        far = np.flatnonzero(jumps & (np.abs(distances) > _REACH))
        if not len(far):
            return code, positions
        # Rounding the place lets jumps to one target share a hop.
        places = (far + np.sign(distances[far]) * _HOP) & ~1023
        places += code.instructions["op"][places] == 0  # never between the halves of lddw
        hops, hop_of = np.unique(np.stack([places, code.targets[far]], axis=1), axis=0, return_inverse=True)
        moved = np.arange(len(code)) + 2 * np.searchsorted(hops[:, 0], np.arange(len(code)), side="right")
        starts = hops[:, 0] + 2 * np.arange(len(hops))

        instructions = np.zeros(len(code) + 2 * len(hops), INSTRUCTION)
        instructions["op"] = JA
        instructions[moved] = code.instructions
        targets = np.empty(len(instructions), np.int64)
        targets[moved] = np.where(code.targets == NO_TARGET, NO_TARGET, moved[code.targets])
        targets[starts], targets[starts + 1] = starts + 2, moved[hops[:, 1]]
        targets[moved[far]] = starts[hop_of] + 1
        code = Code(instructions, targets, {int(moved[pc]): name for pc, name in code.syscalls.items()})
        positions = moved[positions]


def link(version: int, code: Code, entry: int, rodata: bytes = b"", rodata_start: int = RODATA_START) -> bytes:
    instructions = code.instructions.copy()
    distances = code.targets - np.arange(1, len(code) + 1)
    calls = (code.targets != NO_TARGET) & (instructions["op"] == CALL)
    jumps = (code.targets != NO_TARGET) & ~calls
    instructions["off"][jumps] = distances[jumps]
    instructions["imm"][calls] = distances[calls]
    instructions["regs"][calls] = 0x10
    sites = list(code.syscalls)
    instructions["imm"][sites] = [syscall_hash(name) for name in code.syscalls.values()] if version >= 3 else -1
    syscalls = list(code.syscalls.items())
    return write_elf(version, rodata, instructions.tobytes(), entry, syscalls, rodata_start=rodata_start)
