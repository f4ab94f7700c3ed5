"""The attacker sets a number in an honest party's account, in the name of an authority that did not sign."""

from collections.abc import Hashable

from praxis_fuzz.checks import blame
from praxis_fuzz.checks.court import Court, Oracle, Verdict, by_attack
from praxis_fuzz.checks.oracles.loss import has_paid
from praxis_fuzz.executor.step import Step, Trace
from praxis_fuzz.idl.layout import static_fields
from praxis_fuzz.idl.types import Int


def alarm(step: Step) -> Hashable | None:
    return by_attack(step) if _overwritten(step) else None


def judge(court: Court, trace: Trace) -> Verdict | None:
    step = trace[-1]
    if not step.success or not step.hostile or has_paid(step) or not blame.is_fair_test(trace):
        return None
    field, cause = _overwritten(step), blame.blame_authority([step])
    if not field or not cause or any(each.hostile for each in trace[:-1]):
        return None
    if blame.is_substitution(step.calls[-1]) and not step.calls[-1].scope.unsigned:
        return None
    return Verdict(cause.kind, "medium", f"the attacker sets {field}: {cause.cause}", trace, step, cause.account)


def _overwritten(step: Step) -> str | None:
    """A field that now holds exactly an argument. One that held 0 may be a counter, and does not count."""
    scope, index = step.calls[-1].scope, step.before.index
    if step.after.index is not index or len(step.changes) != 1:
        return None
    [(key, new)] = step.changes.items()
    account_type = scope.world.types.get(index.kind_of.get(key, "")) if key not in index.tainted else None
    old = step.start.account(key).data
    for field in static_fields(account_type) if account_type else ():
        span = slice(field.offset, field.offset + field.type.size) if isinstance(field.type, Int) else slice(0)
        value = int.from_bytes(new.data[span], "little")
        if value > 1 and any(old[span]) and old[span] != new.data[span] and value in scope.drawn.values():
            return f"{index.kind_of[key]}.{field.path}"
    return None


ORACLE = Oracle("setting", alarm, judge, hostile_only=True)
