"""The record of a campaign: what `praxis fuzz --json` prints and runs/ keeps."""

from collections import Counter, defaultdict
from typing import Literal

from pydantic import BaseModel

from praxis_fuzz.engine.tally import Tally
from praxis_fuzz.executor.failures import name_failure
from praxis_fuzz.executor.target import Target
from praxis_fuzz.findings.finding import Finding

CLEAN, FOUND, TESTED_NOTHING = 0, 1, 3
_TOP_ERRORS = 3


class ErrorCount(BaseModel):
    error: str
    count: int


class Blocker(BaseModel):
    error: str
    account: str | None
    hint: str


class InstructionSummary(BaseModel):
    attempts: int
    successes: int
    top_errors: list[ErrorCount]
    reached: bool  # by honest actors alone
    besieged: bool  # every attack was tried on every slot of one of its paths
    changed_state: bool
    needed_stand_in: bool
    blocker: Blocker | None


class Sample(BaseModel):
    seconds: float
    edges: int
    transactions: int


class Totals(BaseModel):
    """Over this run and those that it resumed."""

    runs: int = 0
    seconds: float = 0
    inputs: int = 0
    transactions: int = 0


class Summary(BaseModel):
    format: Literal[1] = 1
    program: str
    program_id: str
    program_sha256: str
    started_at: str
    finished: bool
    seed: int
    workers: int
    restarts: int
    timeout_secs: float
    seconds: float
    inputs: int
    actions: int
    transactions: int
    successful_transactions: int
    edges: int
    edges_total: int
    corpus: int
    instructions: dict[str, InstructionSummary]
    attacks: dict[str, int]
    findings: list[Finding]
    timeline: list[Sample]
    totals: Totals

    @property
    def tested_nothing(self) -> bool:
        return not any(each.successes for each in self.instructions.values())

    def exit_code(self, fail_on: str) -> int:
        if any(finding.confidence == "confirmed" and finding.fails(fail_on) for finding in self.findings):
            return FOUND
        return TESTED_NOTHING if self.tested_nothing else CLEAN


def summarize_instructions(target: Target, tally: Tally) -> dict[str, InstructionSummary]:
    errors: dict[str, Counter[str]] = defaultdict(Counter)
    for (name, line), count in tally.outcomes.items():
        if line:
            errors[name][name_failure(target.world, line).error] += count
    names = [*target.book.base, *(action.plan.instruction.name for action in target.binder.user_actions.values())]
    summaries = {}
    for name in names:
        successes, reached = tally.outcomes[name, ""], name in tally.reached
        changed, stand_in = tally.reached.get(name, (False, False))
        summaries[name] = InstructionSummary(
            attempts=successes + errors[name].total(),
            successes=successes or int(reached),  # it may have succeeded only ahead of another in its transaction
            top_errors=[ErrorCount(error=error, count=count) for error, count in errors[name].most_common(_TOP_ERRORS)],
            reached=reached,
            besieged=name in tally.besieged,
            changed_state=changed,
            needed_stand_in=stand_in,
            blocker=Blocker.model_validate(tally.blockers[name]) if not reached and name in tally.blockers else None,
        )
    return summaries
