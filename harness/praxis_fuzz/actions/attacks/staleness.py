from praxis_fuzz.actions.attacks.base import attack
from praxis_fuzz.actions.scope import Scope
from praxis_fuzz.world import feeds


@attack(9, "StalenessSimulation", "oracle", (0, 1), hostile=False)
def staleness(scope: Scope, slot: str, honest: bytes, variant: int) -> bytes | None:
    """The feed's publishers have stopped, or they disagree."""
    feed, limits = scope.account(honest), scope.world.limits
    if not feeds.is_feed(feed):
        return None
    price = feeds.price_of(feed)
    if variant % 2:
        price = price._replace(confidence=int(abs(price.value) * max(2 * limits.max_confidence_pct, 50) / 100) % 2**63)
    else:
        price = feeds.aged(price, scope.snapshot.clock, 10 * limits.max_price_age_slots + 1)
    scope.supplies[honest] = feeds.with_price(feed, price)
    return honest
