"""Honest parties can withdraw less than they could before the attacker's steps, which cost the attacker nothing."""

from collections.abc import Hashable, Iterator

from praxis_fuzz.checks import blame
from praxis_fuzz.checks.court import Court, Oracle, Verdict, by_attack
from praxis_fuzz.checks.exits import honest_exit
from praxis_fuzz.checks.oracles.profit import asset_name, is_ahead, others_changes, takes_back_more
from praxis_fuzz.checks.trades import gives_away, is_trade
from praxis_fuzz.executor.step import Step, Trace
from praxis_fuzz.world.holdings import LAMPORTS, MORE_THAN_RENT, added

_DUST = 1000  # a loss below one part in this many is rounding


def alarm(step: Step) -> Hashable | None:
    tainted = step.after.index.tainted
    return by_attack(step) if not tainted.issuperset(step.changes) and not has_paid(step) else None


def has_paid(step: Step) -> bool:
    """Whoever pays for what it does is trading, liquidating or bidding. A token's worth is not a payment."""
    return any(amount < -_DUST for amount in step.after.gains.values())


def extend(court: Court, trace: Trace) -> Iterator[Trace]:
    trace = blame.attacker_last(court, trace)
    honest = [step for step in trace if not step.hostile]
    if honest and (before := honest_exit(court, honest[-1].after)):
        trace = court.run([*trace, *before])
        yield trace + honest_exit(court, trace[-1].after)  # there may be another way out now


def judge(court: Court, trace: Trace) -> Verdict | None:
    if not _shortfall(court, trace):
        return None
    trace = blame.essential(court, trace, lambda control: _shortfall(court, control))
    shortfall = _shortfall(court, trace)
    # A refund of rent that now needs one more call first, such as collecting a fee, is not lost.
    is_rent = set(shortfall) == {LAMPORTS} and shortfall[LAMPORTS] <= MORE_THAN_RENT
    cause = blame.blame_attack(trace) or _without_attack(trace)
    if cause and cause.kind == "locked-funds" and is_rent:
        return None
    if cause is None:
        return None
    lost = " and ".join(f"{amount:,} {asset_name(court, asset)}" for asset, amount in shortfall.items())
    return Verdict(
        cause.kind, "high", f"honest parties can withdraw {lost} less: {cause.cause}", trace, cause.step, cause.account
    )


def _shortfall(court: Court, trace: Trace) -> dict[bytes, int]:
    """The attacker's steps must be one run, followed by the honest withdrawals."""
    hostile = [index for index, step in enumerate(trace) if step.hostile]
    if not hostile or hostile[-1] - hostile[0] >= len(hostile) or has_paid(trace[-1]) or not blame.is_fair_test(trace):
        return {}
    if gives_away(court, trace) or not all(step.calls for step in trace):
        return {}  # a party that gives its money away, or keeps away from the attacker's accounts, has not been robbed
    first = hostile[0]
    control = court.run(step for step in trace if not step.hostile)
    due, paid = court.honest_gains(control[first:]), court.honest_gains(trace[first:])
    # The same records may now mean other amounts, so the very same transactions have to fall short as well.
    resent = court.resend(control[first:], trace[hostile[-1]].after)
    advanced = court.honest_gains(trace[first : hostile[-1] + 1])
    if not is_ahead(trace[-1]) and any(advanced.get(asset, 0) > 0 for asset in _short_of(due, paid)):
        return {}  # a crank has paid them a part, so that their old withdrawal asks too much
    paid_again = added(advanced, court.honest_gains(resent))
    return _short_of(due, paid_again) and _short_of(due, paid)


def _short_of(due: dict[bytes, int], paid: dict[bytes, int]) -> dict[bytes, int]:
    short = added(due, {asset: -amount for asset, amount in paid.items()})
    if any(amount < 0 for amount in short.values()):
        return {}
    return {asset: amount for asset, amount in short.items() if amount * _DUST > abs(due.get(asset, 0)) > 0}


def _without_attack(trace: Trace) -> blame.Blame | None:
    hostile = [step for step in trace if step.hostile and step.success]
    changes = others_changes(trace)
    is_paid_for = is_ahead(trace[-1]) and any(amount > 0 for amount in changes.values())
    if not hostile or is_paid_for or any(map(is_trade, hostile)):
        return None  # somebody was paid, so it was a trade
    if is_ahead(trace[-1]):
        # Taking out more than one put in is no tip.
        if takes_back_more(trace):
            return blame.blame_wrap(trace) or blame.Blame(
                "fund-loss", hostile[-1], None, "the attacker takes out more than it put in"
            )
        return None
    if any(amount < 0 for amount in changes.values()):
        return None  # funds moved, which the profit oracle judges
    # A crank takes no arguments, and does what the program has decided. Here the attacker decides.
    is_blocked = any(not step.success for step in trace if not step.hostile)
    hostile = [step for step in hostile if not step.after.index.tainted.issuperset(step.changes)]
    steered = [step for step in hostile if any(call.scope.drawn for call in step.calls)]
    authority = blame.blame_authority(hostile if is_blocked and not any(changes.values()) else steered)
    if authority or not (is_blocked and steered):
        return authority
    return blame.Blame("locked-funds", steered[-1], None, "the attacker's call makes their withdrawal fail")


ORACLE = Oracle("loss", alarm, judge, extend, hostile_only=True)
