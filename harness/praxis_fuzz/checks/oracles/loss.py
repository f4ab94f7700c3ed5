"""Honest parties can withdraw less than they could before the attacker's steps, which cost the attacker nothing."""

from collections.abc import Hashable, Iterator

from praxis_fuzz.checks import blame
from praxis_fuzz.checks.court import Court, Oracle, Verdict, by_attack
from praxis_fuzz.checks.exits import honest_exit, honest_moves
from praxis_fuzz.checks.oracles.negative_amount import blame_amount_or_attack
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
    if not (cause := blame_amount_or_attack(court, trace)):
        cause = _without_attack(trace)
        if not cause or (_may_be_ordinary_use(cause) and _has_way_round(court, trace, shortfall)):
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


def _may_be_ordinary_use(cause: blame.Blame) -> bool:
    """A signer who pays, however little, takes part. One who only signs gives an order, even if it can be undone."""
    own = cause.step.calls[0].scope.world.attacker_keys
    pays = any(move.holder in own and move.amount < 0 for move in cause.step.movements)
    return cause.kind == "locked-funds" or (cause.kind == "missing-signer" and pays)


def _has_way_round(court: Court, trace: Trace, shortfall: dict[bytes, int]) -> bool:
    """Whether the honest parties get their due after one more call, such as collecting a fee or outvoting."""
    refused = [step.raw for step in trace if not step.hostile and not step.success]
    control = court.run(step for step in trace if not step.hostile)[-1].after
    for move in honest_moves(court, trace[-1].after):
        steps = [move, *court.executor.run_steps(refused, move.after)]
        rent = min(max(-court.honest_gains([move]).get(LAMPORTS, 0), 0), MORE_THAN_RENT)
        paid = added(court.honest_gains(steps), {LAMPORTS: rent})
        due = court.honest_gains(court.resend(steps, control))  # what they would have had on top, in any case
        if all((lost + due.get(asset, 0) - paid.get(asset, 0)) * _DUST <= lost for asset, lost in shortfall.items()):
            return True
    return False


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
