"""The tree of program invocations in a transaction's log. A program cannot forge these lines: its own get a prefix."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

_EVENT = re.compile(r"Program (\w{32,44}) (?:(invoke) \[|consumed (\d+) of |success$|failed: )")
_PROGRAMS_OWN = ("Program consumption:", "Program data:", "Program log:")
# Built-in programs log no cost. One that is not here stays in the cost of whatever called it.
_BUILT_IN_UNITS = {"11111111111111111111111111111111": 150, "ComputeBudget111111111111111111111111111111": 150}


@dataclass
class Invocation:
    program: str
    units: int  # with its callees and its heap
    heap_units: int = 0
    lines: list[str] = field(default_factory=list)  # its own
    callees: list["Invocation"] = field(default_factory=list)


def read_invocations(logs: Sequence[str], heap_units: int = 0) -> list[Invocation]:
    """The top-level ones. `heap_units` is what the runtime charges each sBPF program for its heap, and does not log."""
    stack = [Invocation("", 0)]
    for line in logs:
        if line.startswith(_PROGRAMS_OWN):
            stack[-1].lines.append(line)
        elif not (match := _EVENT.match(line)):
            continue
        elif match[2]:
            stack[-1].callees.append(Invocation(match[1], _BUILT_IN_UNITS.get(match[1], 0)))
            stack.append(stack[-1].callees[-1])
        elif match[3]:
            stack[-1].units, stack[-1].heap_units = int(match[3]) + heap_units, heap_units
        elif len(stack) > 1:
            stack.pop()
    return stack[0].callees
