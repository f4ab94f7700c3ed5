"""Taps: the operands of each comparison, and the seeds of each derived address or hash."""

from binascii import a2b_base64
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from praxis_fuzz.sbpf.channel import MARK, Channel, without_events
from praxis_fuzz.sbpf.isa import (
    ADD,
    INSTRUCTION,
    JA,
    JEQ,
    JGE,
    JGT,
    JLE,
    JNE,
    LSH,
    MOV,
    R0,
    R1,
    R2,
    R3,
    R4,
    R5,
    R6,
    R7,
    R8,
    R9,
    REG,
    XOR,
    Assembler,
)
from praxis_fuzz.sbpf.reader import DERIVATIONS, HASHES, INVOKES, Program
from praxis_fuzz.sbpf.rewriter import Place, Rewriter

# `op` is the opcode of the jump or division. A comparison by xor or by sol_memcmp_ counts as JEQ.
COMPARISON = np.dtype([("left", "<u8"), ("right", "<u8"), ("op", "u1"), ("pc", "<u4"), ("source", "<u2"), ("", "u1")])
_DIVISIONS = (0x34, 0x37, 0x94, 0x97)  # a divisor tells what an argument has to be aligned to
_COMPARED_BYTES = 128
_MAX_SLICES = 32


class Topic(IntEnum):
    COMPARISONS = 1
    FOUND = 2  # an address, with the bump left out of its seeds
    CREATED = 3  # an address, with the bump as its last seed
    SIGNED = 4  # the seeds that a CPI signs with
    HASHED = 5  # and so on, for each of HASHES


@dataclass(frozen=True)
class Derived:
    topic: int
    source: int
    seeds: tuple[bytes, ...]
    result: bytes  # empty for SIGNED, since only the runtime derives it
    program: bytes


@dataclass(frozen=True)
class Taps:
    comparisons: np.ndarray
    derived: list[Derived]


def tap(program: Program, source: int) -> bytes:
    rewriter = Rewriter(program)
    channel = Channel(rewriter, Topic.COMPARISONS, source)
    emit = channel.emit(channel.guard(rewriter.assembler()), 8, R6, R7, R8)
    _tap_comparisons(rewriter, emit)
    rewriter.hook(Place.BEFORE, program.syscall_sites("sol_memcmp_"), _memcmp_tap(rewriter, emit))
    for topic, name in zip((Topic.FOUND, Topic.CREATED), DERIVATIONS, strict=True):
        rewriter.hook(Place.AFTER, program.syscall_sites(name), _result_tap(rewriter, channel, topic))
    for number, name in enumerate(HASHES):
        rewriter.hook(Place.AFTER, program.syscall_sites(name), _result_tap(rewriter, channel, Topic.HASHED + number))
    rewriter.hook(Place.BEFORE, program.syscall_sites(*INVOKES), _signer_tap(rewriter, channel))
    channel.close()
    return rewriter.build()


def read_taps(logs: Sequence[str]) -> Taps:
    blocks, sources, derived = [], [], []
    lines = iter(logs)
    for line in lines:
        if not line.startswith(MARK):
            continue
        header, *fields = _fields(line)
        topic, source = header[-3], int.from_bytes(header[-2:], "little")
        if topic == Topic.COMPARISONS:
            blocks.append(fields[0])
            sources.append(source)
        elif (seeds := next(lines, "")).startswith("Program data:"):
            result, program = (*fields, b"", b"")[:2]
            derived.append(Derived(topic, source, tuple(_fields(seeds)), result, program))
    comparisons = np.frombuffer(bytearray().join(blocks), COMPARISON)
    comparisons["source"] = np.repeat(sources, [len(block) // COMPARISON.itemsize for block in blocks])
    return Taps(comparisons, derived)


def without_taps(logs: Sequence[str]) -> list[str]:
    """Seeds are logged straight from the program's own slices, so their line is known only by the one before it."""
    seeds = {
        at + 1 for at, line in enumerate(logs) if line.startswith(MARK) and _fields(line)[0][-3] > Topic.COMPARISONS
    }
    return without_events([line for at, line in enumerate(logs) if at not in seeds])


def _fields(line: str) -> list[bytes]:
    return list(map(a2b_base64, line.split(" ")[2:]))


def _tap_comparisons(rewriter: Rewriter, emit: Assembler) -> None:
    program = rewriter.program
    ops = program.code.instructions["op"]
    divides = np.isin(ops & ~np.uint8(REG), _DIVISIONS) & (program.version != 2)
    sites = np.union1d(program.branches, np.flatnonzero((ops == XOR | REG) | divides))
    found = program.code.instructions[sites]
    left = found["regs"] & 15
    spare = np.where(left == R8.number, R9.number, R8.number)
    # mov spare, right; mov r6, left; mov r7, spare; mov r8, pc; lsh r8, 8; add r8, op
    heads = np.zeros((len(sites), 6), INSTRUCTION)
    heads["op"] = MOV, MOV | REG, MOV | REG, MOV, LSH, ADD
    heads["op"][:, 0] |= found["op"] & REG
    heads["regs"] = R8.number
    heads["regs"][:, 0] = found["regs"] & 0xF0 | spare
    heads["regs"][:, 1] = left << 4 | R6.number
    heads["regs"][:, 2] = spare << 4 | R7.number
    heads["imm"][:, 0], heads["imm"][:, 3], heads["imm"][:, 4] = found["imm"], sites, 8
    heads["imm"][:, 5] = np.where(found["op"] == XOR | REG, JEQ | REG, found["op"])
    rewriter.hook(Place.BEFORE, sites, rewriter.add_stubs(heads, emit))


def _memcmp_tap(rewriter: Rewriter, emit: Assembler) -> int:
    """Report the buffers as a run of 8-byte comparisons, up to the first that differs."""
    report = rewriter.add_routine(emit)
    routine = rewriter.assembler().mov(R9, 0).label("next")
    routine.mov(R6, R9).alu(ADD, R6, 8).branch(JGT, R6, R3, "done").branch(JGT, R6, _COMPARED_BYTES, "done")
    for value, buffer in ((R6, R1), (R7, R2)):
        routine.mov(value, buffer).alu(ADD, value, R9).load(8, value, value)
    routine.mov(R8, JEQ | REG).call(report).alu(ADD, R9, 8).branch(JEQ, R6, R7, "next")
    return rewriter.add_routine(routine.label("done").exit())


def _result_tap(rewriter: Rewriter, channel: Channel, topic: int) -> int:
    """After a syscall that takes slices in r1 and r2: log its result, then the slices."""
    routine = channel.guard(rewriter.assembler()).branch(JNE, R0, 0, "done").branch(JGT, R2, _MAX_SLICES, "done")
    routine.mov(R7, R1).mov(R8, R2)
    channel.log(routine, topic, *(((R3, 32),) if topic >= Topic.HASHED else ((R4, 32), (R3, 32))))
    routine.mov(R1, R7).mov(R2, R8).syscall("sol_log_data")
    return rewriter.add_routine(routine.label("done").exit())


def _signer_tap(rewriter: Rewriter, channel: Channel) -> int:
    one = rewriter.assembler().mov(R7, R1).mov(R8, R2)  # r6 points at one signer's slices
    channel.log(one, Topic.SIGNED).load(8, R1, R6).load(8, R2, R6, 8).syscall("sol_log_data")
    log_signer = rewriter.add_routine(one.mov(R1, R7).mov(R2, R8).exit())
    routine = channel.guard(rewriter.assembler()).mov(R6, R4).mov(R7, 0).mov(R8, R0).label("next")
    routine.branch(JGE, R7, R5, "done").branch(JLE, R7, _MAX_SLICES, "log").label("done").mov(R0, R8).exit()
    routine.label("log").call(log_signer).alu(ADD, R6, 16).alu(ADD, R7, 1).branch(JA, R0, 0, "next")
    return rewriter.add_routine(routine)
