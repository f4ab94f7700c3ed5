from praxis_fuzz.checks.pack.base import Check

CHECK = Check(
    id="FD-001",
    severity="medium",
    title="A rule breaks after slots are skipped",
    explanation=(
        "One of your invariants, or the built-in rule that ordinary calls do not fault, holds for a sequence "
        "and breaks once slots are skipped in it. Slots are skipped on mainnet, and an account may go "
        "untouched for months."
    ),
    fix="Bound whatever grows with elapsed time, and do not assume that a crank ran in every slot.",
)
