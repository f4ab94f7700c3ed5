from praxis_fuzz.checks.pack.base import Check

CHECK = Check(
    id="FD-002",
    severity="high",
    title="A stale price is accepted",
    explanation=(
        "A call succeeds with a price older than `checks.max_price_age_slots`, and another price would have "
        "changed its result. A program that treats a stale price as absent is not reported."
    ),
    fix="Compare the price's publish slot or time with the clock, and refuse an old one.",
)


def is_stale(published_slot: int, current_slot: int, max_age_slots: int = 100) -> bool:
    return current_slot - published_slot > max_age_slots
