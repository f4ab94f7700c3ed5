"""From a verdict to a finding: shrink it, and get it again on the original binary in a fresh VM."""

from praxis_fuzz.checks.court import Court, Oracle, Verdict
from praxis_fuzz.checks.pack import CHECK_OF_KIND
from praxis_fuzz.executor.executor import Executor
from praxis_fuzz.executor.target import Target
from praxis_fuzz.findings.bundle import Bundle, make_bundle
from praxis_fuzz.findings.finding import Finding, signature
from praxis_fuzz.findings.shrink import shrink
from praxis_fuzz.findings.story import tell
from praxis_fuzz.svm.litesvm import LiteSvm
from praxis_fuzz.text import printable
from praxis_mutators.record import MAX_INPUT, unpack


def classified(verdict: Verdict | None) -> Verdict | None:
    """Give a verdict its check, and that check's severity where harm was shown."""
    if verdict is None or verdict.check or verdict.severity == "info" or verdict.kind not in CHECK_OF_KIND:
        return verdict
    check = CHECK_OF_KIND[verdict.kind]
    return verdict._replace(check=check.id, severity=check.severity if verdict.severity == "high" else verdict.severity)


def shrunk(court: Court, oracle: Oracle, verdict: Verdict) -> Verdict:
    """The shrunk sequence may show that the harm has another cause than it first seemed to."""

    def judge(steps: list[bytes]) -> Verdict | None:
        trace = court.run(steps)
        other = classified(oracle.judge(court, trace)) if all(step.calls for step in trace) else None
        is_alike = other and (other.site, other.invariant) == (verdict.site, verdict.invariant)
        # A needless step can hide that passing time alone breaks an invariant, which decides its severity.
        return other if other and is_alike and (other.invariant or other.severity == verdict.severity) else None

    return shrink(verdict, judge)


def confirm(target: Target, oracle: Oracle, verdict: Verdict, seed: int, seconds: float) -> Bundle:
    court = Court(Executor(target))
    trace = court.run(verdict.trace)
    again = classified(oracle.judge(court, trace))
    fits = sum(len(step.raw) for step in trace) <= MAX_INPUT
    confirmed = again is not None and again.key == verdict.key and fits and _attacker_can_send(court, again)
    verdict = again if again and confirmed else verdict
    culprit, call = verdict.culprit, verdict.call
    steps = tell(target.world, verdict.trace)
    stand_ins = any(step.stand_ins for step in steps)
    finding = Finding(
        id=signature(verdict.key),
        kind=verdict.kind,
        check=verdict.check,
        severity=verdict.severity,  # type: ignore[arg-type]
        confidence="confirmed" if confirmed else "suspected",
        instruction=printable(call.name),
        account=verdict.account and printable(verdict.account),
        message=printable(verdict.message) + stand_ins * " (a do-nothing stand-in took the place of a callee)",
        mutation=call.attack.name if call.attack else None,
        invariant=verdict.invariant,
        seed=seed,
        cu_consumed=culprit.result.cu_consumed if culprit.result else 0,
        logs=[printable(line) for line in culprit.logs],
        actions=sum(len(unpack(step.raw)) for step in verdict.trace),
        found_after_secs=round(seconds, 2),
        steps=steps,
    )
    return make_bundle(target, finding, oracle.name, verdict.trace)


def _attacker_can_send(court: Court, verdict: Verdict) -> bool:
    """With signatures verified and only its own keys, within mainnet's limits of size and compute."""
    for step in verdict.trace:
        if step.hostile and step.result:
            svm = court.executor.machine.prepare(step.start)
            assert isinstance(svm, LiteSvm)
            result = svm.verify(step.instructions, court.world.attacker_keys)
            if (result.error, result.changes) != (step.result.error, step.result.changes):
                return False
    return True
