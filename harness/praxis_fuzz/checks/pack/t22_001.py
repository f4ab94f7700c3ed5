from praxis_fuzz.checks.pack.base import Check

CHECK = Check(
    id="T22-001",
    severity="critical",
    title="A transfer hook calls back into a transfer",
    explanation=(
        "During a transfer of its mint the hook calls Token-2022 again. The runtime refuses re-entry, so "
        "every transfer that takes this path fails."
    ),
    fix=("Move no tokens through Token-2022 from the hook. Record what is owed, and settle it in another instruction."),
)
