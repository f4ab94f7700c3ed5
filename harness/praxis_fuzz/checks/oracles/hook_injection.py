"""A transfer hook writes to somebody else's account, passed where its seeds give another."""

from collections.abc import Hashable

from praxis_fuzz.checks.court import Court, Oracle, Verdict, by_attack
from praxis_fuzz.executor.step import Step, Trace


def alarm(step: Step) -> Hashable | None:
    return by_attack(step) if step.calls[-1].scope.direct else None


def judge(court: Court, trace: Trace) -> Verdict | None:
    step = trace[-1]
    if not step.success or not step.calls[-1].scope.direct:
        return None
    scope = step.calls[-1].scope
    slot = scope.attacked or ""
    rightful = scope.plan.sources[slot].key(scope, slot)
    if scope[slot] == rightful or scope[slot] not in step.changes or scope[slot] in step.before.index.tainted:
        return None
    message = f"the hook does not check the seeds of {slot}, and changes an honest party's account for the attacker"
    return Verdict("transfer-hook", "high", message, trace, step, slot, "T22-002", site="seeds")


ORACLE = Oracle("hook_injection", alarm, judge, hostile_only=True)
