"""The program panics, faults or runs out of compute units."""

import re
from collections.abc import Hashable

from praxis_fuzz.actions.arguments import LARGEST_SENSIBLE
from praxis_fuzz.checks.court import Court, Oracle, Verdict, is_wait
from praxis_fuzz.executor.failures import failure_line, name_failure
from praxis_fuzz.executor.step import Step, Trace
from praxis_fuzz.idl.types import Int
from praxis_fuzz.text import printable

_EXHAUSTED = re.compile(r"exceeded CUs|Computational budget exceeded|exceeded maximum number of instructions")
_FAULTED = re.compile(r"[Pp]anicked|Access violation|divi\w+ by zero|divide overflow|call depth|failed to complete")
_ARITHMETIC = re.compile(r"with overflow|by zero|divisor of zero|divide overflow")
_MEMORY = re.compile(r"index out of bounds|out of range for slice|Access violation")
_LOCATION = re.compile(r"([\w./-]+\.(?:rs|c|h))(?: at |:)(\d+)")
_ADDRESSES = re.compile(r"0x[0-9a-f]+|\d+")


def alarm(step: Step) -> Hashable | None:
    logs = step.logs
    if not logs or "custom program error" in logs[-1]:
        return None
    fault = _fault(step)
    return fault and (step.calls[-1].name, fault[1], _is_ordinary(step))


def judge(court: Court, trace: Trace) -> Verdict | None:
    step = trace[-1]
    if step.success or not (fault := _fault(step)):
        return None
    text, site = fault
    kind = "compute" if _EXHAUSTED.search(text) else "arithmetic" if _ARITHMETIC.search(text) else "panic"
    # Many programs refuse an overdraft or a wrong index by letting it panic. That is a fault if the call once worked.
    may_validate = "subtract" in text or _MEMORY.search(text)
    is_fault = _stopped_working(court, trace) if may_validate else kind != "panic"
    if not is_fault or not _follows_ordinary_use(trace):
        return Verdict(kind, "info", text, trace, step, site=site)
    only_later = any(map(is_wait, trace)) and all(each.success for each in court.without_delays(trace))
    return Verdict(kind, "medium", text, trace, step, check="FD-001" if only_later else None, site=site)


def _fault(step: Step) -> tuple[str, str] | None:
    """What the target said as it died, and where that was."""
    line = failure_line(step)
    if not (_FAULTED.search(line) or _EXHAUSTED.search(line)):
        return None
    world = step.calls[0].scope.world
    failure = name_failure(world, line)
    if _EXHAUSTED.search(line):
        return f"the call needs more than 1.4 million compute units: {failure.error}", ""
    if failure.program != world.program_id:
        return None
    said = (each.removeprefix("Program log: ") for each in step.logs[-8:] if each.startswith("Program log: "))
    text = " ".join(
        [*(each for each in said if re.search("panicked|overflow|attempt to|index out|memory", each)), failure.error]
    )
    location = _LOCATION.search(text)
    site = f"{location[1]}:{location[2]}" if location else _ADDRESSES.sub("N", failure.error)
    return printable(text[:300]), printable(site[-120:])


def _stopped_working(court: Court, trace: Trace) -> bool:
    """Whether the call worked before time passed, or before it was last made. An amount can simply run out."""
    if len(trace) < 2:
        return False
    last, previous = trace[-1].calls[-1], trace[-2].calls[-1]
    spends = "subtract" in "".join(trace[-1].logs[-8:])
    is_cause = is_wait(trace[-2]) or (previous.name == last.name and not spends)
    return is_cause and court.run([*trace[:-2], trace[-1]])[-1].success


def _is_ordinary(step: Step) -> bool:
    return step.sensible and all(not call.attack and not any(call.scope.record.choices) for call in step.calls)


def _follows_ordinary_use(trace: Trace) -> bool:
    """Usual values, and accounts of the program's own making, so that the fault is not a wrong account being read."""
    step = trace[-1]
    scope = step.calls[-1].scope
    made = (step.before.account(key).owner == scope.world.program_id for key in scope.values())
    return not step.hostile and any(made) and all(_is_ordinary(each) and not _has_extreme_pin(each) for each in trace)


def _has_extreme_pin(step: Step) -> bool:
    """The solver may have fixed an amount at a value that no client would send."""
    for call in step.calls:
        for path, value in call.scope.drawn.items():
            node = call.scope.plan.arguments.find(path) if path in call.scope.plan.pins else None
            if node and isinstance(node.layout, Int) and node.layout.size >= 4 and not 0 < value <= LARGEST_SENSIBLE:
                return True
    return False


ORACLE = Oracle("fault", alarm, judge, on_failure=True)
