"""The attacker gains in some asset and loses in none, at an honest party's cost."""

from collections import Counter
from collections.abc import Hashable, Iterator

from praxis_fuzz.checks import blame
from praxis_fuzz.checks.court import Court, Oracle, Verdict, by_attack
from praxis_fuzz.checks.exits import attacker_exit
from praxis_fuzz.checks.oracles.negative_amount import blame_amount_or_attack
from praxis_fuzz.checks.trades import gives_away
from praxis_fuzz.executor.step import Step, Trace
from praxis_fuzz.svm.protocol import rent_exempt
from praxis_fuzz.world.holdings import LAMPORTS
from praxis_fuzz.world.tokens import amount_of, is_token_account

_SMALLEST_CHOSEN_AMOUNT = 1000


def alarm(step: Step) -> Hashable | None:
    gains = step.after.gains
    if gains is not step.before.gains and gains != step.before.gains and is_ahead(step):
        return by_attack(step), True
    # The gain may be a balance that has yet to be withdrawn.
    return (by_attack(step), False) if step.changes and step.calls[-1].of_target else None


def extend(court: Court, trace: Trace) -> Iterator[Trace]:
    yield trace
    for step in attacker_exit(court, trace[-1].after):
        trace = [*trace, step]
        yield trace


def is_ahead(step: Step) -> bool:
    gains = step.after.gains
    return bool(gains) and min(gains.values()) > 0


def judge(court: Court, trace: Trace) -> Verdict | None:
    def harms(candidate: Trace) -> bool:
        if (
            not candidate
            or not is_ahead(candidate[-1])
            or not blame.is_fair_test(candidate)
            or gives_away(court, candidate)
        ):
            return False
        # Tokens come from others' accounts or from a real mint, but lamports may be the attacker's own rent.
        lost = (asset for (_, asset), amount in others_changes(candidate).items() if amount < 0)
        return set(candidate[-1].after.gains) != {LAMPORTS} or LAMPORTS in lost

    if not harms(trace):
        return None
    reordered = blame.attacker_last(court, trace)
    if harms(reordered):
        trace = blame.essential(court, reordered, harms)
        cause = blame_amount_or_attack(court, trace) or _without_attack(trace)
    else:
        # Others acted in between. The attack is still to blame if the same calls without it work and gain nothing.
        trace = blame.essential(court, trace, harms)
        control = next(blame.controls(court, trace), None)
        is_like_for_like = control and all(new.success == old.success for new, old in zip(control, trace, strict=True))
        needs_attack = control and is_like_for_like and not is_ahead(control[-1])
        cause = blame_amount_or_attack(court, trace) if needs_attack else None
    if cause is None:
        return None
    loot = " and ".join(f"{amount:,} {asset_name(court, asset)}" for asset, amount in trace[-1].after.gains.items())
    return Verdict(cause.kind, "high", f"the attacker gains {loot}: {cause.cause}", trace, cause.step, cause.account)


def asset_name(court: Court, asset: bytes) -> str:
    return "lamports" if asset == LAMPORTS else f"of {court.world.name(asset)}"


def others_changes(trace: Trace) -> Counter[tuple[bytes, bytes]]:
    """How the attacker's steps changed the balances that are not its own, by account and asset."""
    tainted, totals = trace[-1].after.index.tainted, Counter[tuple[bytes, bytes]]()
    for step in trace:
        closed = (step.start.account(key) for key, new in step.changes.items() if not new.lamports)
        rent = sum(rent_exempt(len(account.data)) for account in closed)
        for account, holder, asset, amount in step.movements if step.hostile else ():
            if asset == LAMPORTS and 0 < amount <= rent:
                continue  # getting rent back is not being paid
            if holder not in step.calls[0].scope.world.attacker_keys and asset not in tainted:
                totals[account, asset] += amount
    return totals


def _without_attack(trace: Trace) -> blame.Blame | None:
    """A gain from calls that anyone may make is a trade if somebody was paid, and else usually a tip or a reward."""
    changes, tainted = others_changes(trace), trace[-1].after.index.tainted
    if any(amount > 0 and account not in tainted for (account, _), amount in changes.items()):
        return None
    for step in reversed(trace):
        for account, _, asset, amount in step.movements if step.hostile else ():
            if amount >= 0 or changes[account, asset] >= 0 or account in tainted:
                continue
            victim = step.start.account(account)
            is_most = -2 * amount >= (amount_of(victim) if is_token_account(victim) else victim.lamports)
            is_chosen = -amount >= _SMALLEST_CHOSEN_AMOUNT and any(
                -amount in call.scope.drawn.values() for call in step.calls
            )
            authority = blame.blame_authority([step]) if is_most or is_chosen else None
            if authority or is_chosen:
                return blame.blame_wrap(trace) or authority or _other_cause(trace, step)
    return None


def _other_cause(trace: Trace, payout: Step) -> blame.Blame | None:
    earlier = [step for step in trace if step is not payout]
    cause = (
        blame.blame_type(payout)
        or blame.blame_duplicate(trace)
        or blame.blame_vault(trace)
        or blame.blame_authority(earlier)
    )
    # One who paid in first may be drawing a reward that nobody else has a claim to. The loss oracle can tell.
    if cause or takes_back_more(trace):
        return cause
    return blame.Blame("fund-loss", payout, None, "it may name the amount")


def takes_back_more(trace: Trace) -> bool:
    """Whether the attacker paid into an account that is not its own, and took more out of it."""
    changes = others_changes(trace)
    return any(
        move.amount > 0 > changes[move.account, move.asset] for step in trace if step.hostile for move in step.movements
    )


ORACLE = Oracle("profit", alarm, judge, extend, hostile_only=True)
