"""Charge each unit of an invocation to the function, syscall or callee that spent it."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from praxis_fuzz.report.call_tree import CallTree
from praxis_fuzz.report.invocations import Invocation
from praxis_fuzz.sbpf.callstack import RETURN, SYSCALL, CallStack
from praxis_fuzz.sbpf.isa import Indices
from praxis_fuzz.sbpf.reader import INVOKES
from praxis_fuzz.sbpf.symbols import Symbols


class _Walk(NamedTuple):
    running: Indices  # the frame that ran up to each event
    syscalls: Indices  # the frame of each syscall
    invokes: list[int]  # which of those are CPIs


class Attribution:
    """Totals come from the original's log. A traced run only divides them, and only if its parts add up exactly."""

    def __init__(self, tree: CallTree, name_of: Callable[[str], str]) -> None:
        self._tree, self._name_of = tree, cache(name_of)
        self._address: str | None = None
        self.untraced = 0  # invocations of the traced program that have no functions under them
        # Many calls take the same path through the same functions.
        self._walk = lru_cache(512)(self._walk_events)

    def trace(self, address: str, stack: CallStack, symbols: Symbols) -> None:
        self._address, self._stack, self._symbols = address, stack, symbols
        self._function, self._syscall = cache(symbols.function), cache(symbols.syscall)

    def charge(self, parent: int, original: Invocation, traced: Invocation | None = None, top: bool = False) -> None:
        tree, is_target = self._tree, original.program == self._address
        if traced and [each.program for each in traced.callees] != [each.program for each in original.callees]:
            traced = None
        frame = parent if top and is_target else tree.frame(parent, self._name_of(original.program), "program")
        if original.heap_units:
            tree.charge(tree.frame(frame, "heap", "syscall"), original.heap_units)
        own = original.units - original.heap_units - sum(callee.units for callee in original.callees)
        callers = self._divide(frame, own, traced) if is_target and traced else None
        if callers is None:
            if is_target:
                self.untraced += 1
                frame = tree.frame(frame, "entrypoint (not traced)", "function")
            tree.charge(frame, own)
            callers = [frame] * len(original.callees)
        for number, (caller, callee) in enumerate(zip(callers, original.callees, strict=True)):
            self.charge(caller, callee, traced.callees[number] if traced else None)

    def _divide(self, frame: int, own: int, traced: Invocation) -> list[int] | None:
        """Returns the frame that made each CPI, or None if nothing was charged."""
        try:
            events, instructions, syscall_units = self._stack.read(traced.lines)
            running, syscalls, invokes = self._walk(frame, events.tobytes())
            for position, callee in zip(invokes, traced.callees, strict=True):
                syscall_units[position] -= callee.units
        except (ValueError, IndexError):
            return None
        if instructions.sum() + syscall_units.sum() != own:
            return None
        self._tree.charge(running, instructions)
        self._tree.charge(syscalls, syscall_units)
        return syscalls[invokes].tolist()

    def _walk_events(self, parent: int, events: bytes) -> _Walk:
        frame_of, function = self._tree.frame, self._function
        stack = [parent, frame_of(parent, function(self._symbols.program.entry), "function")]
        running, syscalls, invokes = list[int](), list[int](), list[int]()
        for event in memoryview(events).cast("I"):
            running.append(current := stack[-1])
            if event == RETURN:
                stack.pop()
            elif event < SYSCALL:
                stack.append(frame_of(current, function(event), "function"))
            else:
                if (name := self._syscall(event - SYSCALL)) in INVOKES:
                    invokes.append(len(syscalls))
                syscalls.append(frame_of(current, name, "syscall"))
        return _Walk(np.array(running, np.int64), np.array(syscalls, np.int64), invokes)
