"""The sBPF instruction set, and a small assembler for the routines that passes add."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

INSTRUCTION = np.dtype([("op", "u1"), ("regs", "u1"), ("off", "<i2"), ("imm", "<i4")])
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]

# Immediate forms. Adding REG gives the form whose operand is a register.
REG = 0x08
ADD, OR, AND, LSH, RSH, XOR, MOV = 0x07, 0x47, 0x57, 0x67, 0x77, 0xA7, 0xB7
JA, JEQ, JGT, JGE, JSET, JNE, JLT, JLE = 0x05, 0x15, 0x25, 0x35, 0x45, 0x55, 0xA5, 0xB5
LDDW, MOV32, HOR, CALL, CALLX, EXIT = 0x18, 0xB4, 0xF7, 0x85, 0x8D, 0x95
NO_TARGET = -1

_SIZE_BITS = {1: 0x10, 2: 0x08, 4: 0x00, 8: 0x18}
_V2_SIZE_BITS = {1: 0x20, 2: 0x30, 4: 0x80, 8: 0x90}


def is_branch(ops: NDArray[np.uint8], version: int) -> Mask:
    """Which opcodes are conditional jumps. Class 6 holds 32-bit jumps from v3, and arithmetic before."""
    jump_class = ((ops & 7) == 5) | (((ops & 7) == 6) & (version >= 3))
    return jump_class & ~np.isin(ops & 0xF0, (0x00, 0x80, 0x90))


@dataclass
class Code:
    """Instructions whose jumps and calls name their targets by position, so that code can move."""

    instructions: NDArray[np.void]
    targets: Indices
    syscalls: dict[int, str]

    def __len__(self) -> int:
        return len(self.instructions)


@dataclass(frozen=True)
class Reg:
    number: int


R0, R1, R2, R3, R4, R5, R6, R7, R8, R9, R10 = map(Reg, range(11))


class Assembler:
    """Builds one routine. A jump names a label; a call names a label, or the position of an earlier routine."""

    def __init__(self, version: int) -> None:
        self.version = version
        self._rows: list[tuple[int, int, int, int]] = []
        self._labels: dict[str, int] = {}
        self._references: dict[int, str | int] = {}
        self._syscalls: dict[int, str] = {}

    def raw(self, op: int, dst: int = 0, src: int = 0, off: int = 0, imm: int = 0) -> Self:
        self._rows.append((op, src << 4 | dst, off, (imm + 2**31) % 2**32 - 2**31))
        return self

    def alu(self, op: int, dst: Reg, operand: Reg | int) -> Self:
        if isinstance(operand, Reg):
            return self.raw(op | REG, dst.number, operand.number)
        return self.raw(op, dst.number, imm=operand)

    def mov(self, dst: Reg, operand: Reg | int) -> Self:
        return self.alu(MOV, dst, operand)

    def wide(self, dst: Reg, value: int) -> Self:
        """Load a 64-bit constant."""
        if self.version == 2:
            return self.raw(MOV32, dst.number, imm=value).raw(HOR, dst.number, imm=value >> 32)
        return self.raw(LDDW, dst.number, imm=value).raw(0, imm=value >> 32)

    def load(self, size: int, dst: Reg, base: Reg, off: int = 0) -> Self:
        op = 0x0C | _V2_SIZE_BITS[size] if self.version == 2 else 0x61 | _SIZE_BITS[size]
        return self.raw(op, dst.number, base.number, off)

    def store(self, size: int, base: Reg, off: int, value: Reg | int) -> Self:
        if isinstance(value, Reg):
            op = 0x0F | _V2_SIZE_BITS[size] if self.version == 2 else 0x63 | _SIZE_BITS[size]
            return self.raw(op, base.number, value.number, off)
        op = 0x07 | _V2_SIZE_BITS[size] if self.version == 2 else 0x62 | _SIZE_BITS[size]
        return self.raw(op, base.number, 0, off, value)

    def label(self, name: str) -> Self:
        self._labels[name] = len(self._rows)
        return self

    def branch(self, op: int, left: Reg, right: Reg | int, label: str) -> Self:
        self._references[len(self._rows)] = label
        return self.alu(op, left, right)

    def jump(self, label: str) -> Self:
        return self.branch(JA, R0, 0, label)

    def call(self, routine: str | int) -> Self:
        self._references[len(self._rows)] = routine
        return self.raw(CALL, src=1)

    def syscall(self, name: str) -> Self:
        self._syscalls[len(self._rows)] = name
        return self.raw(CALL)

    def exit(self) -> Self:
        return self.raw(EXIT)

    def assemble(self, position: int = 0) -> Code:
        targets = np.full(len(self._rows), NO_TARGET)
        for index, reference in self._references.items():
            targets[index] = position + self._labels[reference] if isinstance(reference, str) else reference
        syscalls = {position + index: name for index, name in self._syscalls.items()}
        return Code(np.array(self._rows, INSTRUCTION), targets, syscalls)
