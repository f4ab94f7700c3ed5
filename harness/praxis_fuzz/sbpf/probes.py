"""Branch coverage: each side of each conditional jump reports itself the first time it runs."""

from array import array
from binascii import a2b_base64
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from praxis_fuzz.sbpf.channel import FRAME, Channel, line_prefix
from praxis_fuzz.sbpf.functions import COMMON, call_paths
from praxis_fuzz.sbpf.isa import (
    ADD,
    AND,
    CALL,
    JEQ,
    JSET,
    LSH,
    NO_TARGET,
    OR,
    R6,
    R7,
    R8,
    R9,
    RSH,
    Assembler,
    Indices,
    Mask,
)
from praxis_fuzz.sbpf.reader import Program
from praxis_fuzz.sbpf.rewriter import Place, Rewriter

_TOPIC = 0
# An event below this is an edge. Above, it is LOOP | loop << 8 | laps, for 2, 4, 8 ... 128 laps.
LOOP = 1 << 30


class Probes:
    """The coverage pass for one program. `source` tells its events from those of other probed programs."""

    def __init__(self, program: Program, source: int = 0) -> None:
        self.program, self._source = program, source
        self.edge_count = 2 * len(program.branches)
        self.prefix = line_prefix(_TOPIC, source)

    @cached_property
    def paths(self) -> np.ndarray:
        return call_paths(self.program)

    @cached_property
    def loops(self) -> Indices:
        """Backward jumps, but for those whose laps only measure a message."""
        code = self.program.code
        backward = (code.targets != NO_TARGET) & (code.targets <= np.arange(len(code)))
        return np.flatnonzero(backward & (code.instructions["op"] != CALL) & (self.paths < COMMON))

    def build(self, edges: Mask | None = None, loops: Mask | None = None, marks: Sequence[int] = ()) -> bytes:
        """The program with probes on the chosen edges (all by default) and lap counters on the chosen loops.

        The instructions at `marks` report themselves too, numbered on from the last edge.
        """
        rewriter = Rewriter(self.program)
        # The first scratch frame holds lap counters, and the rest one bit for each edge.
        channel = Channel(rewriter, _TOPIC, self._source, 2 + (self.edge_count + len(marks)) // (8 * FRAME))
        numbers = np.arange(self.edge_count) if edges is None else np.flatnonzero(edges)
        stubs = rewriter.add_numbered_stubs(numbers, _report_once(rewriter, channel))
        for side, place in enumerate((Place.AFTER, Place.TAKEN)):
            chosen = numbers % 2 == side
            rewriter.hook(place, self.program.branches[numbers[chosen] // 2], stubs[chosen])
        stubs = rewriter.add_numbered_stubs(self.edge_count + np.arange(len(marks)), _report_once(rewriter, channel))
        rewriter.hook(Place.BEFORE, np.array(marks, np.int64), stubs)
        if loops is not None:
            numbers = np.flatnonzero(loops)
            stubs = rewriter.add_numbered_stubs(numbers, _count_laps(rewriter, channel))
            rewriter.hook(Place.TAKEN, self.loops[numbers], stubs)
        channel.close()
        return rewriter.build()

    def events(self, logs: Sequence[str]) -> Sequence[int]:
        """The edges and lap counts in a transaction's log, in the order they first ran."""
        prefix = self.prefix
        if prefix not in "".join(logs):
            return ()
        lines = [a2b_base64(line[len(prefix) :]) for line in logs if line.startswith(prefix)]
        return array("I", b"".join(lines)) if lines else ()


def _report_once(rewriter: Rewriter, channel: Channel) -> Assembler:
    tail = channel.guard(rewriter.assembler()).mov(R8, R6).alu(RSH, R8, 3)
    if channel.stride != FRAME:
        tail.mov(R7, R8).alu(AND, R7, -FRAME).alu(ADD, R8, R7)
    tail.wide(R7, channel.scratch + channel.stride).alu(ADD, R8, R7)
    tail.mov(R7, R6).alu(AND, R7, 7).mov(R9, 1).alu(LSH, R9, R7)
    tail.load(1, R7, R8).branch(JSET, R7, R9, "emitted").alu(OR, R7, R9).store(1, R8, 0, R7)
    return channel.emit(tail, 4, R6)


def _count_laps(rewriter: Rewriter, channel: Channel) -> Assembler:
    tail = channel.guard(rewriter.assembler()).mov(R8, R6).alu(AND, R8, FRAME - 1)
    tail.wide(R7, channel.scratch).alu(ADD, R8, R7).load(1, R7, R8).branch(JEQ, R7, 128, "emitted")
    tail.mov(R9, R7).alu(ADD, R7, 1).store(1, R8, 0, R7)
    tail.branch(JEQ, R9, 0, "emitted").branch(JSET, R7, R9, "emitted")  # only at powers of two
    tail.alu(LSH, R6, 8).alu(OR, R6, R7).alu(OR, R6, LOOP)
    return channel.emit(tail, 4, R6)
