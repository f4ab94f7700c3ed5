"""Find a program's functions without symbols."""

import numpy as np

from praxis_fuzz.sbpf.isa import CALL, HOR, LDDW, NO_TARGET, Indices
from praxis_fuzz.sbpf.reader import Program

COMMON = 4096
_DEEPEST_CALL = 24


def wide_constants(program: Program) -> tuple[Indices, np.ndarray]:
    """Where the code loads 64-bit constants, and their values."""
    ops, halves = program.code.instructions["op"], program.code.instructions["imm"].view("<u4").astype(np.uint64)
    pcs = np.flatnonzero(ops[1:] == HOR) if program.version == 2 else np.flatnonzero(ops[:-1] == LDDW)
    return pcs, halves[pcs] | halves[pcs + 1] << np.uint64(32)


def pointed_to(program: Program) -> Indices:
    """Functions whose address is taken, in code or in data."""
    stored = np.frombuffer(program.rodata, "<u8", len(program.rodata) // 8)
    offsets = np.concatenate([wide_constants(program)[1], stored]) - np.uint64(program.text_address)
    return np.unique(offsets[(offsets < 8 * len(program.code)) & (offsets % 8 == 0)] // 8).astype(np.int64)


def function_starts(program: Program) -> Indices:
    called = program.code.targets[_direct_calls(program)]
    return np.unique(np.concatenate([[0, program.entry], called, pointed_to(program)]))


def call_paths(program: Program) -> np.ndarray:
    """For each instruction, roughly how many chains of calls lead to it, up to COMMON.

    A handler has one. Code that formats text, builds errors or frees memory has very many, or is reached through
    function pointers. If most of the program is reached that way, pointers are how it dispatches.
    """
    starts = function_starts(program)
    function_of = np.searchsorted(starts, np.arange(len(program.code)), side="right") - 1
    calls = _direct_calls(program)
    callers, callees = function_of[calls], function_of[program.code.targets[calls]]
    callers, callees = callers[callers != callees], callees[callers != callees]
    for pointer_paths in (COMMON, 1):
        roots = np.zeros(len(starts))
        roots[function_of[pointed_to(program)]] = pointer_paths
        roots[function_of[program.entry]] = 1
        paths = roots
        for _ in range(_DEEPEST_CALL):
            paths = np.minimum(roots + np.bincount(callees, paths[callers], len(starts)), COMMON)
        if np.mean(paths[function_of] == COMMON) < 0.7:
            break
    return np.where(paths, paths, COMMON)[function_of]


def _direct_calls(program: Program) -> Indices:
    return np.flatnonzero((program.code.instructions["op"] == CALL) & (program.code.targets != NO_TARGET))
