"""An amount near 2**64 wraps around, so that a payment runs backwards and takes from its recipient."""

from collections.abc import Hashable

from praxis_fuzz.checks.blame import Blame, blame_attack, is_fair_test, slot_of
from praxis_fuzz.checks.court import Court, Oracle, Verdict
from praxis_fuzz.executor.step import Step, Trace
from praxis_fuzz.world.holdings import movements


def alarm(step: Step) -> Hashable | None:
    return step.calls[-1].name if not step.sensible and _robbed(step) else None


def judge(court: Court, trace: Trace) -> Verdict | None:
    step = trace[-1]
    robbed = _robbed(step) if step.success and step.hostile and is_fair_test(trace) else None
    if robbed is None:
        return None
    account, amount = robbed
    slot = slot_of(step, account)
    # A program may clamp a huge amount to a balance that happens to match. Then one less would take the same.
    sent, less = ((2**64 - each).to_bytes(8, "little") for each in (amount, amount - 1))
    control = [each._replace(data=each.data.replace(sent, less)) for each in step.instructions]
    moved = movements(step.start.account, court.executor.machine.run(step.start, control)[0].changes)
    if not any((move.account, move.amount) == (account, 1 - amount) for move in moved):
        return None
    message = f"an amount of 2**64 - {amount:,} wraps around, and takes {amount:,} out of an honest party's {slot}"
    return Verdict("arithmetic", "high", message, trace, step, slot)


def blame_amount_or_attack(court: Court, trace: Trace) -> Blame | None:
    """A backwards payment comes first: it explains any gain or loss after it, and naming its recipient is no flaw."""
    verdict = next(filter(None, (judge(court, trace[: end + 1]) for end in range(len(trace)))), None)
    return Blame(verdict.kind, verdict.culprit, verdict.account, verdict.message) if verdict else blame_attack(trace)


def _robbed(step: Step) -> tuple[bytes, int] | None:
    scope, tainted = step.calls[-1].scope, step.after.index.tainted
    negatives = [
        value - 2**64 for value in scope.drawn.values() if isinstance(value, int) and 2**63 < value < 2**64 - 1
    ]
    moves = step.movements if negatives else []
    for move in moves:
        is_kept = any(other.account in tainted and other.amount == -move.amount for other in moves)
        if move.amount in negatives and move.account not in tainted and is_kept:
            return move.account, -move.amount
    return None


ORACLE = Oracle("negative_amount", alarm, judge, hostile_only=True)
