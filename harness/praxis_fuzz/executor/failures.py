"""Why a step failed, read from its log."""

import re
from typing import NamedTuple

from praxis_fuzz.executor.step import Step
from praxis_fuzz.idl.error_names import error_name
from praxis_fuzz.idl.names import snake_case
from praxis_fuzz.text import key_of, printable
from praxis_fuzz.world.world import World

_FAILED = re.compile(r"Program (\w{32,44}) failed: (.*)", re.DOTALL)
_BLAMED = re.compile(r"Program log: AnchorError caused by account: (\w+)")
_CUSTOM = "custom program error: 0x"


class Failure(NamedTuple):
    program: bytes | None  # the innermost that failed
    error: str
    account: str | None = None


def failure_line(step: Step) -> str:
    """A cheap key for a failure: the line with which the innermost program failed."""
    logs = step.logs
    if not logs or " failed: " not in logs[-1]:
        return re.sub(r"\d{3,}", "N", step.result.error or "") if step.result else ""
    # Each caller repeats its callee's error, after a line on compute units.
    at = len(logs) - 1
    while at >= 2 and " failed: " in logs[at - 2] and _FAILED.match(logs[at - 2]):
        at -= 2
    return logs[at]


def name_failure(world: World, line: str) -> Failure:
    if not (match := _FAILED.match(line)):
        return Failure(None, printable(line[:120]))
    try:
        program, error = key_of(match[1]), match[2]
    except ValueError:
        return Failure(None, printable(line[:120]))
    if error.startswith(_CUSTOM):
        error = error_name(world.idl, program, program == world.program_id, int(error.removeprefix(_CUSTOM), 16))
    return Failure(program, printable(error[:120]))


def blamed_slot(step: Step) -> str | None:
    """The account that an Anchor error names."""
    for line in step.logs[-12:]:
        if match := _BLAMED.match(line):
            return snake_case(match[1])
    return None


def failure_of(step: Step) -> Failure:
    return name_failure(step.calls[0].scope.world, failure_line(step))._replace(account=blamed_slot(step))
