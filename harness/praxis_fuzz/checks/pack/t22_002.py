from praxis_fuzz.checks.pack.base import Check

CHECK = Check(
    id="T22-002",
    severity="high",
    title="A transfer hook does not validate its extra accounts",
    explanation=(
        "Anyone can call a hook directly, without the token program to resolve its extra accounts. Confirmed "
        "when such a call changes an honest party's account that the seeds do not give."
    ),
    fix="Derive each extra account again in the hook, and require the source account's `transferring` flag.",
)
