"""A forged account is accepted and its bytes decide the result, although nobody is shown to lose."""

from collections.abc import Hashable

from praxis_fuzz.checks.blame import is_fair_test
from praxis_fuzz.checks.court import Court, Oracle, Verdict, by_attack
from praxis_fuzz.executor.step import Step, Trace
from praxis_fuzz.svm.protocol import WRITABLE
from praxis_fuzz.world.holdings import movements
from praxis_fuzz.world.world import ATTACKER_PROGRAM

_VARIED_BYTES = 512


def alarm(step: Step) -> Hashable | None:
    return by_attack(step) if _forgery(step) else None


def judge(court: Court, trace: Trace) -> Verdict | None:
    step = trace[-1]
    key = _forgery(step) if step.success and is_fair_test(trace) else None
    # What the attacker does among accounts of its own making is its own affair.
    if key is None or (step.changes and step.after.index.tainted.issuperset(step.changes)):
        return None
    forged, call = step.start.account(key), step.calls[-1]
    for at in range(0, min(len(forged.data), _VARIED_BYTES), 8):
        for filler in (b"\x7f", b"\0"):
            data = (forged.data[:at] + filler * 8 + forged.data[at + 8 :])[: len(forged.data)]
            result = court.rerun_with(step, key, forged._replace(data=data))
            if not result.success or movements(step.start.account, result.changes) != step.movements:
                assert call.attack
                message = f"a forged {call.scope.attacked} is accepted, and its bytes at offset {at} decide the result"
                return Verdict(call.attack.kind, "medium", message, trace, step, call.scope.attacked)
    return None


def _forgery(step: Step) -> bytes | None:
    """The runtime stops a program from changing a forged account, so only those that it just reads count."""
    scope = step.calls[-1].scope
    if not scope.attacked or step.start.account(scope[scope.attacked]).owner != ATTACKER_PROGRAM:
        return None
    return None if scope.plan.flags[scope.plan.slots.index(scope.attacked)] & WRITABLE else scope[scope.attacked]


ORACLE = Oracle("look_alike", alarm, judge, hostile_only=True)
