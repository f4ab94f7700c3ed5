"""A transfer hook tries to call back into the token program, which the runtime refuses."""

from collections.abc import Hashable

from praxis_fuzz.checks.court import Court, Oracle, Verdict
from praxis_fuzz.executor.failures import failure_of
from praxis_fuzz.executor.step import Step, Trace
from praxis_fuzz.world.addresses import TOKEN_2022


def alarm(step: Step) -> Hashable | None:
    logs = step.logs
    return step.calls[-1].name if logs and "reentrancy not allowed" in logs[-1] else None


def judge(court: Court, trace: Trace) -> Verdict | None:
    step = trace[-1]
    if step.success or not alarm(step) or step.instructions[-1].program != TOKEN_2022:
        return None
    if failure_of(step).program != court.world.program_id:
        return None
    message = "the hook calls back into Token-2022 during a transfer of its mint, so that transfer can never succeed"
    return Verdict("transfer-hook", "critical", message, trace, step, check="T22-001", site="re-entry")


ORACLE = Oracle("hook_reentry", alarm, judge, on_failure=True)
