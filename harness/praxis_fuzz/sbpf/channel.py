"""How a pass gets events out of the VM: a buffer in the deepest stack frames, flushed through the program log.

The heap is left alone, since some allocators use all of it. A program that calls deep enough to reach these frames
is stopped before any of its data is touched; see `collided`.
"""

import struct
from base64 import b64encode
from collections.abc import Sequence

from praxis_fuzz.sbpf.isa import ADD, JEQ, JGT, JLE, JLT, R0, R1, R2, R6, R7, R8, R9, R10, Assembler, Reg
from praxis_fuzz.sbpf.reader import INVOKES
from praxis_fuzz.sbpf.rewriter import Place, Rewriter
from praxis_fuzz.sbpf.writer import REGION

FRAME = 4096
_STACK, _FRAMES = 2 * REGION, 64
# The control frame holds a cursor, room for the slices that sol_log_data takes, and then the buffer.
_SLICES, _BUFFER = 8, 72
_LARGEST_EVENT = 32
_CAPACITY = FRAME - _BUFFER - _LARGEST_EVENT

_MAGIC = b"\xfa\xceprax"
_COLLISION = "praxis: the stack reached the probes' frames"
MARK = "Program data: " + b64encode(_MAGIC).decode()


def line_prefix(topic: int, source: int) -> str:
    """How the log lines of one topic, from one program, begin. Their fields follow, in base64."""
    return f"Program data: {b64encode(_header(topic, source)).decode()} "


def without_events(logs: Sequence[str]) -> list[str]:
    return [line for line in logs if not line.startswith(MARK)]


def collided(logs: Sequence[str]) -> bool:
    """Whether a failed run may have failed for want of the call depth that stubs take."""
    return any(_COLLISION in line or "max BPF to BPF call depth" in line for line in logs[-8:])


def _header(topic: int, source: int) -> bytes:
    return _MAGIC + struct.pack("<BH", topic, source)


class Channel:
    """Add it before the hooks whose events should be flushed after a CPI, and `close` it after the others."""

    def __init__(self, rewriter: Rewriter, topic: int, source: int, scratch_frames: int = 0) -> None:
        self._rewriter, self._source = rewriter, source
        self._grows_down = rewriter.version in (1, 2)
        self.stride = 2 * FRAME if rewriter.version == 0 else FRAME
        reserved = scratch_frames + 1
        if self._grows_down:
            self._control, self.scratch = _STACK, _STACK + FRAME
            self._limit = _STACK + (reserved + 1) * FRAME
        else:
            self.scratch = _STACK + (_FRAMES - reserved) * self.stride
            self._control = _STACK + (_FRAMES - 1) * self.stride
            self._limit = self.scratch - FRAME
        message = rewriter.add_data(_COLLISION.encode())
        stop = rewriter.assembler().wide(R1, message).mov(R2, len(_COLLISION)).syscall("sol_log_")
        self._stop = rewriter.add_routine(stop.syscall("abort").exit())
        self.flush = rewriter.add_routine(self._flush(topic))

    def close(self) -> None:
        """Flush wherever the program may end. A failed CPI never returns."""
        last_chances = self._rewriter.program.syscall_sites("abort", "sol_panic_", *INVOKES)
        self._rewriter.hook(Place.BEFORE, last_chances, self.flush)
        self._rewriter.hook_exit(self.flush)

    def guard(self, routine: Assembler) -> Assembler:
        """Stop unless the reserved frames are free. Uses r9."""
        routine.wide(R9, self._limit).branch(JLT if self._grows_down else JGT, R9, R10, "room")
        return routine.call(self._stop).label("room")

    def emit(self, routine: Assembler, size: int, *values: Reg) -> Assembler:
        """Append registers out of r6-r8 to the buffer, `size` bytes of each, and return from the routine."""
        # One register must carry the address, and one the cursor, so the first value waits in the control frame.
        first, rest = values[0], values[1:]
        routine.wide(R9, self._control)
        cursor = first if len(values) == 3 else next(reg for reg in (R6, R7, R8) if reg not in values)
        if cursor == first:
            routine.store(8, R9, _SLICES, first)
        routine.load(8, cursor, R9).branch(JLE, cursor, _CAPACITY, "fits").call(self._stop).label("fits")
        routine.alu(ADD, cursor, size * len(values)).store(8, R9, 0, cursor).alu(ADD, cursor, R9)
        start = _BUFFER - size * len(values)
        for index, value in enumerate(rest, 1):
            routine.store(size, cursor, start + size * index, value)
        if cursor == first:
            first = rest[0]
            routine.load(8, first, R9, _SLICES)
        routine.store(size, cursor, start, first).alu(ADD, R9, _CAPACITY).branch(JLE, cursor, R9, "emitted")
        return routine.call(self.flush).label("emitted").exit()

    def log(self, routine: Assembler, topic: int, *fields: tuple[Reg, Reg | int]) -> Assembler:
        """Log up to three (address, length) fields on a line of their own. Uses r0-r2 and r9."""
        header = _header(topic, self._source)
        routine.wide(R9, self._control)
        for index, (address, length) in enumerate(fields, 1):
            routine.store(8, R9, _SLICES + 16 * index, address).store(8, R9, _SLICES + 16 * index + 8, length)
        routine.wide(R1, self._rewriter.add_data(header)).store(8, R9, _SLICES, R1)
        routine.store(8, R9, _SLICES + 8, len(header)).mov(R1, R9).alu(ADD, R1, _SLICES)
        return routine.mov(R2, len(fields) + 1).syscall("sol_log_data")

    def _flush(self, topic: int) -> Assembler:
        routine = self.guard(self._rewriter.assembler())
        routine.wide(R9, self._control).load(8, R6, R9).branch(JEQ, R6, 0, "done")
        routine.branch(JLE, R6, _CAPACITY + _LARGEST_EVENT, "sane").call(self._stop).label("sane")
        routine.mov(R7, R1).mov(R8, R2).mov(R2, R6).mov(R6, R0).store(8, R9, 0, 0).mov(R1, R9).alu(ADD, R1, _BUFFER)
        self.log(routine, topic, (R1, R2))
        return routine.mov(R0, R6).mov(R1, R7).mov(R2, R8).label("done").exit()
