from praxis_fuzz.checks.pack.base import Check

CHECK = Check(
    id="CPI-001",
    severity="critical",
    title="A CPI reaches a program of the caller's choosing",
    explanation=(
        "The callee's address comes from the caller and is not in `checks.allowed_cpi`. Confirmed when a PDA "
        "that controls honest assets signs for the attacker's program, or when replacing the callee lets the "
        "attacker gain."
    ),
    fix=(
        "Compare the callee's address with the expected one before the call. In Anchor: `Program<'info, T>` "
        "or `Interface<'info, T>`."
    ),
    kinds=("arbitrary-cpi",),
)
