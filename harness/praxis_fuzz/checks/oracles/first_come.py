"""Anyone may be the first to initialize an account of which there is only one."""

from collections.abc import Hashable

from praxis_fuzz.actions.sources import Derived, Literal
from praxis_fuzz.checks.court import Court, Oracle, Verdict
from praxis_fuzz.executor.step import Step, Trace


def alarm(step: Step) -> Hashable | None:
    return step.calls[-1].name if step.after.index is not step.before.index and _singleton(step) else None


def judge(court: Court, trace: Trace) -> Verdict | None:
    step = trace[-1]
    slot = _singleton(step) if step.success and step.hostile else None
    message = f"whoever is first to initialize {slot} is recorded in it; do so in the deployment's own transaction"
    return Verdict("missing-signer", "info", message, trace, step, slot, site="first come") if slot else None


def _singleton(step: Step) -> str | None:
    call = step.calls[-1]
    for slot, source in call.scope.plan.sources.items() if not call.attack else ():
        key = call.scope[slot]
        is_new = key in step.changes and not step.start.account(key).data
        is_single = isinstance(source, Derived) and all(isinstance(seed, Literal) for seed in source.seeds)
        if is_new and is_single and call.scope.wallet in step.changes[key].data:
            return slot
    return None


ORACLE = Oracle("first_come", alarm, judge, hostile_only=True)
