"""Decides which alarms are worth judging. Most are harmless and recur, so each kind waits ever longer."""

from collections.abc import Callable, Hashable, Iterable

from praxis_fuzz.checks.court import SEVERITIES, Court, Oracle, Verdict
from praxis_fuzz.checks.oracles import ORACLES
from praxis_fuzz.checks.pack import select_checks
from praxis_fuzz.executor.executor import Executor
from praxis_fuzz.executor.step import Step, Trace, input_of
from praxis_fuzz.executor.target import Target
from praxis_fuzz.findings.bundle import Bundle
from praxis_fuzz.findings.confirm import classified, confirm, shrunk
from praxis_fuzz.findings.finding import Finding, signature

_FREE_HEARINGS = 4
_CACHE_BYTES = 8 << 20
_NEVER = float("inf")
# These kinds say only that harm was done. If a flaw is known in one of the calls, it is the likelier cause.
_VAGUE = ("fund-loss", "locked-funds")


class Docket:
    def __init__(self, target: Target, seed: int, elapsed: Callable[[], float], known: Iterable[Finding] = ()) -> None:
        self._target, self._seed, self._elapsed = target, seed, elapsed
        self._enabled = select_checks(target.config.checks.enabled)
        self.court = Court(Executor(target, cache_bytes=_CACHE_BYTES))
        self.findings = {finding.id: finding for finding in known}
        self._hearings: dict[Hashable, tuple[int, float]] = {}  # how many so far, and when the next may be
        self._heard: set[int] = set()
        oracles = [oracle for oracle in ORACLES.values() if oracle.name != "invariant"]
        rules = [ORACLES["invariant"]] if target.invariants or target.final_invariants else []
        oracles.sort(key=lambda oracle: oracle.name != "profit")  # its reproducers are the shortest
        # A broken invariant comes first, as it may explain a loss.
        self._on_failure = rules + [oracle for oracle in oracles if oracle.on_failure]
        self._on_hostile = rules + [oracle for oracle in oracles if not oracle.on_failure]
        self._on_honest = [oracle for oracle in self._on_hostile if not oracle.hostile_only]

    def watch(self, step: Step) -> None:
        """An observer: leaves on the step the alarms that it raises."""
        for oracle in self._on_failure if not step.success else self._on_hostile if step.hostile else self._on_honest:
            if (alarm := oracle.alarm(step)) is not None:
                step.alarms = (*step.alarms, (oracle, (oracle.name, alarm)))

    def hear(self, trace: Trace, index: int, now: int, eagerly: bool = False) -> list[Bundle]:
        """Judge the alarms of one step that are due. `now` counts inputs, so nothing here depends on time."""
        bundles = []
        for oracle, alarm in trace[index].alarms:
            count, due = self._hearings.get(alarm, (0, 0))
            if due > now and not (eagerly and due < _NEVER):
                continue
            sequence = [step for step in trace[:index] if step.success] + [trace[index]]
            case = hash((oracle.name, input_of(sequence), len(self.court.payouts), len(self.court.accepted)))
            if case in self._heard:
                continue
            self._heard.add(case)
            self._hearings[alarm] = count + 1, now + (0 if count < _FREE_HEARINGS else 16 * count**2)
            if verdict := self.judge(oracle, sequence):
                bundles += self._file(oracle, verdict)
                # Another sequence may yet show a panic to be a fault, or show a cause that this one hid.
                may_be_graver = oracle.name == "fault" and verdict.severity == "info" and alarm[1][-1]
                if (
                    signature(verdict.key) in self.findings
                    and not may_be_graver
                    and verdict.culprit is verdict.trace[-1]
                ):
                    self._hearings[alarm] = count, _NEVER
        return bundles

    def flawed(self) -> set[str]:
        """The instructions through which the attacker is known to do harm."""
        return {
            each.instruction for each in self._grave() if each.instruction and each.kind not in ("oracle", "invariant")
        }

    def judge(self, oracle: Oracle, sequence: Trace) -> Verdict | None:
        court = self.court
        verdicts = (classified(oracle.judge(court, trace)) for trace in oracle.extend(court, court.run(sequence)))
        return next((each for each in verdicts if each and each.check in (None, *self._enabled)), None)

    def _file(self, oracle: Oracle, verdict: Verdict) -> list[Bundle]:
        if not self._is_news(verdict):
            return []
        verdict = shrunk(self.court, oracle, verdict)
        if not self._is_news(verdict) or verdict.check not in (None, *self._enabled):
            return []
        bundle = confirm(self._target, oracle, verdict, self._seed, self._elapsed())
        finding = bundle.finding
        known = self.findings.get(finding.id)
        if known and known.rank >= finding.rank:
            return []
        if known and known.rank[:2] == finding.rank[:2]:
            finding.found_after_secs = known.found_after_secs  # only its reproducer is new
        self.findings[finding.id] = finding
        if oracle.name == "profit" and verdict.culprit.movements and finding.instruction:
            self.court.flawed.add(finding.instruction)
        return [bundle]

    def _is_news(self, verdict: Verdict) -> bool:
        known = self.findings.get(signature(verdict.key))
        if known and known.rank >= (True, SEVERITIES.index(verdict.severity), -len(verdict.trace)):
            return False
        return known is not None or not any(_explains(finding, verdict) for finding in self._grave())

    def _grave(self) -> list[Finding]:
        high = (True, SEVERITIES.index("high"))
        return [each for each in self.findings.values() if each.rank >= high]


def _explains(finding: Finding, verdict: Verdict) -> bool:
    """Whether a verdict is probably another view of a bug that is known to do harm."""
    if finding.invariant:
        broken = (violation.invariant for step in verdict.trace for violation in step.violations)
        return verdict.kind in _VAGUE and finding.invariant in broken
    if verdict.severity == "medium" and verdict.check == "AC-002":
        return (finding.instruction, finding.account) == (verdict.call.name, verdict.account)
    # A role that was taken through one flaw is also "an authority that anyone may sign for".
    is_vague = verdict.kind in _VAGUE or (verdict.kind == "missing-signer" and not verdict.call.scope.unsigned)
    return is_vague and any(
        call.name == finding.instruction for step in verdict.trace if step.hostile for call in step.calls
    )
