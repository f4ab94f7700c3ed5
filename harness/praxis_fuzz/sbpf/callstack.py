"""The call stack: an event at each call, return and syscall, with the original's instructions since the last one.

Instructions are counted block by block, so the stubs' own cost never enters. What a syscall costs is not modelled
but measured: the runtime's meter is logged on both sides of it.
"""

from binascii import a2b_base64
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from praxis_fuzz.sbpf.blocks import block_lengths, block_starts
from praxis_fuzz.sbpf.channel import Channel, line_prefix
from praxis_fuzz.sbpf.isa import ADD, CALL, CALLX, NO_TARGET, R0, R6, R7, R8, RSH, Assembler, Indices, Reg
from praxis_fuzz.sbpf.reader import Program
from praxis_fuzz.sbpf.rewriter import Place, Rewriter

# An event below these is a call of the function at that position. SYSCALL has the syscall's position added.
SYSCALL, RETURN = 1 << 29, 1 << 30
METER_SYSCALL = "sol_log_compute_units_"

_PREFIX = line_prefix(_TOPIC := 32, 0)
_READING = "Program consumption: "
# Between two readings: the rest of one stub (2), the syscall's instruction, the next stub (3), and its reading.
_METERING_UNITS = 2 + 1 + 3 + 100


class Calls(NamedTuple):
    """What one invocation of the program did."""

    events: np.ndarray
    instructions: np.ndarray  # run before each event
    syscall_units: Indices  # for each SYSCALL event; that of a CPI includes the callee


class CallStack:
    """The profiler's pass for one program."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._own_readings = SYSCALL + program.syscall_sites(METER_SYSCALL)

    def build(self) -> bytes:
        program, rewriter = self.program, Rewriter(self.program)
        channel = Channel(rewriter, _TOPIC, 0, scratch_frames=1)
        emit = _emit(rewriter, channel)

        def hook_numbered(pcs: Indices, numbers: Indices, tail: Assembler) -> None:
            distinct, which = np.unique(numbers, return_inverse=True)
            rewriter.hook(Place.BEFORE, pcs, rewriter.add_numbered_stubs(distinct, tail)[which])

        starts = block_starts(program)
        hook_numbered(starts, block_lengths(program, starts), _count(rewriter, channel))
        ops, targets = program.code.instructions["op"], program.code.targets
        direct = np.flatnonzero((ops == CALL) & (targets != NO_TARGET))
        syscalls = np.flatnonzero((ops == CALL) & (targets == NO_TARGET))
        indirect = np.flatnonzero(ops == CALLX)
        hook_numbered(direct, targets[direct], emit)
        hook_numbered(syscalls, SYSCALL + syscalls, emit)
        _hook_indirect_calls(rewriter, indirect, emit)
        leave = rewriter.add_numbered_stubs(np.array([RETURN]), emit).item()
        rewriter.hook(Place.AFTER, np.union1d(direct, indirect), leave)
        rewriter.hook_exit(leave)
        channel.close()
        # Added last, so that no flush falls between a reading and its syscall.
        read_meter = rewriter.add_routine(rewriter.assembler().mov(R6, R0).syscall(METER_SYSCALL).mov(R0, R6).exit())
        for place in (Place.BEFORE, Place.AFTER):
            rewriter.hook(place, syscalls, read_meter)
        return rewriter.build()

    def read(self, lines: Sequence[str]) -> Calls:
        """From the log lines of one invocation that succeeded. Raises ValueError if the program forged some."""
        packed = b"".join([a2b_base64(line[len(_PREFIX) :]) for line in lines if line.startswith(_PREFIX)])
        events, instructions = np.frombuffer(packed, "<u4").reshape(-1, 2).T
        readings = np.array([int(line.split(" ", 3)[2]) for line in lines if line.startswith(_READING)], np.int64)
        syscalls = events[events & SYSCALL != 0]
        # Where the program reads the meter itself, that is a third reading between ours.
        counts = 2 + np.isin(syscalls, self._own_readings) if len(self._own_readings) else np.full(len(syscalls), 2)
        ends = np.cumsum(counts)
        if counts.sum() != len(readings):
            raise ValueError("the readings do not match the syscalls")
        return Calls(events, instructions, readings[ends - counts] - readings[ends - 1] - _METERING_UNITS)


def _count(rewriter: Rewriter, channel: Channel) -> Assembler:
    tail = channel.guard(rewriter.assembler()).wide(R8, channel.scratch)
    return tail.load(8, R7, R8).alu(ADD, R7, R6).store(8, R8, 0, R7).exit()


def _emit(rewriter: Rewriter, channel: Channel) -> Assembler:
    tail = channel.guard(rewriter.assembler()).wide(R8, channel.scratch).load(8, R7, R8).store(8, R8, 0, 0)
    return channel.emit(tail, 4, R6, R7)


def _hook_indirect_calls(rewriter: Rewriter, sites: Indices, emit: Assembler) -> None:
    program, report = rewriter.program, rewriter.add_routine(emit)
    found = program.code.instructions[sites]
    registers = {2: found["regs"] >> 4, 3: found["regs"] & 15}.get(program.version, found["imm"])
    for register in np.unique(registers).tolist():
        stub = rewriter.assembler().mov(R6, Reg(register % 11)).wide(R7, -program.text_address).alu(ADD, R6, R7)
        stub.alu(RSH, R6, 3).call(report).exit()
        rewriter.hook(Place.BEFORE, sites[registers == register], rewriter.add_routine(stub))
