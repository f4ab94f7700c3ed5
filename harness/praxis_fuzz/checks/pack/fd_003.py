from praxis_fuzz.checks.pack.base import Check

CHECK = Check(
    id="FD-003",
    severity="medium",
    title="An uncertain price is accepted",
    explanation=(
        "A call succeeds with a price whose confidence interval is over `checks.max_confidence_pct` of the "
        "price, and another price would have changed its result."
    ),
    fix=("Refuse a price whose confidence interval is wide, or use the end of the interval that favours the protocol."),
)


def is_uncertain(price: int, confidence: int, max_percent: float = 10) -> bool:
    return confidence * 100 > abs(price) * max_percent
