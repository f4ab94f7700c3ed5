"""A stale or uncertain price is accepted, and changes the result."""

from collections.abc import Hashable, Iterator, Mapping

from praxis_fuzz.checks.court import Court, Oracle, Verdict
from praxis_fuzz.checks.pack.fd_002 import is_stale
from praxis_fuzz.checks.pack.fd_003 import is_uncertain
from praxis_fuzz.executor.step import Step, Trace
from praxis_fuzz.svm.protocol import Account
from praxis_fuzz.world import feeds


def alarm(step: Step) -> Hashable | None:
    scope = step.calls[-1].scope
    if step.hostile or not step.result or scope.world.feeds.isdisjoint(scope.values()):
        return None
    return next(((step.calls[-1].name, check) for check, *_ in _doubtful(step)), None)


def judge(court: Court, trace: Trace) -> Verdict | None:
    step = trace[-1]
    for check, slot, key, doubt in _doubtful(step) if step.success and step.result and not step.hostile else ():
        feed = step.start.account(key)
        price = feeds.price_of(feed)
        for factor in (0.5, 2, 1 / 64, 64):
            other = price._replace(
                value=int(price.value * factor) % 2**63, confidence=int(price.confidence * factor) % 2**63
            )
            result = court.rerun_with(step, key, feeds.with_price(feed, other))
            if not result.success or _effects(result.changes, key) != _effects(step.changes, key):
                message = f"a price that {doubt} is accepted from {slot}, and changes the result"
                return Verdict(
                    "oracle", "high" if check == "FD-002" else "medium", message, trace, step, slot, check, site=check
                )
    return None


def _effects(changes: Mapping[bytes, Account], feed: bytes) -> dict[bytes, Account]:
    """A feed that is paid is among the changes, where the price that was put into it would pass for a result."""
    return {key: account._replace(data=b"") if key == feed else account for key, account in changes.items()}


def _doubtful(step: Step) -> Iterator[tuple[str, str, bytes, str]]:
    scope = step.calls[-1].scope
    limits, now = scope.world.limits, step.start.clock.slot
    for slot, key in scope.items():
        if feeds.is_feed(feed := step.start.account(key)):
            value, confidence, published = feeds.price_of(feed)
            if is_stale(published.slot, now, limits.max_price_age_slots):
                yield "FD-002", slot, key, f"is {now - published.slot:,} slots old"
            elif is_uncertain(value, confidence, limits.max_confidence_pct):
                yield "FD-003", slot, key, f"is uncertain by {100 * confidence // max(abs(value), 1)}%"


ORACLE = Oracle("price", alarm, judge)
