"""Basic blocks: runs of instructions that are entered only at the top. A call ends one, since it may not return."""

import numpy as np

from praxis_fuzz.sbpf.functions import function_starts
from praxis_fuzz.sbpf.isa import CALL, CALLX, EXIT, NO_TARGET, Indices
from praxis_fuzz.sbpf.reader import Program


def block_starts(program: Program) -> Indices:
    ops, targets = program.code.instructions["op"], program.code.targets
    ends = np.flatnonzero((targets != NO_TARGET) | np.isin(ops, (CALL, CALLX, EXIT)))
    starts = np.unique(np.concatenate([function_starts(program), targets[targets != NO_TARGET], ends + 1]))
    starts = starts[starts < len(ops)]
    return starts[ops[starts] != 0]  # data that looks like a function pointer may aim between the halves of lddw


def block_lengths(program: Program, starts: Indices) -> Indices:
    """In compute units: one for each instruction, lddw included, though it fills two slots."""
    return np.add.reduceat((program.code.instructions["op"] != 0).astype(np.int64), starts)
