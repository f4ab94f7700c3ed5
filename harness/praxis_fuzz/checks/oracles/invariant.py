"""One of the user's invariants breaks."""

from collections.abc import Hashable

from praxis_fuzz.checks.court import Court, Oracle, Verdict
from praxis_fuzz.executor.step import Step, Trace
from praxis_mutators.record import Kind


def alarm(step: Step) -> Hashable | None:
    return step.violations[0].invariant if step.violations else None


def judge(court: Court, trace: Trace) -> Verdict | None:
    step = trace[-1]
    court.executor.finish(trace)
    if not step.violations:
        return None
    name, message, severity = step.violations[0]
    kinds = [each.calls[0].scope.record.kind if each.calls else None for each in trace]
    if Kind.CLOCK in kinds[-2:] and Kind.PRICE not in kinds:
        timeless = court.without_delays(trace)
        if not court.executor.finish(timeless) and all(each.success and not each.violations for each in timeless):
            skipped = step.after.snapshot.clock.slot - court.executor.start.snapshot.clock.slot
            message = f"{message} (after {skipped:,} skipped slots)"
            return Verdict("invariant", severity or "medium", message, trace, step, check="FD-001", invariant=name)
    return Verdict("invariant", severity or "high", message, trace, step, invariant=name)


ORACLE = Oracle("invariant", alarm, judge)
