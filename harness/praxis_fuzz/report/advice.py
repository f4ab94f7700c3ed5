"""A title and a fix for every finding: those of its check, or else those of its kind."""

from praxis_fuzz.checks.pack import CHECK_OF_KIND, CHECKS
from praxis_fuzz.findings.finding import Finding

_BY_KIND = {
    "duplicate-account": (
        "One account is accepted in two places",
        "Refuse the call if the two keys are equal, or read the account again after each write to it.",
    ),
    "reinitialization": (
        "An account can be initialized again, or by anybody",
        "Refuse an account that is already initialized, and check who may be first. On closing one, clear its data "
        "and hand it back to the System program.",
    ),
    "fund-loss": (
        "An attacker gains at another's cost",
        "Follow the balance changes to the step that pays too much, and check its amounts, accounts and authority.",
    ),
    "locked-funds": (
        "An attacker can lock another's funds",
        "Let no withdrawal depend on state that a stranger can change.",
    ),
    "arithmetic": (
        "Arithmetic faults",
        "Use checked arithmetic and wider intermediate values, and handle an empty pool or a zero divisor.",
    ),
    "panic": ("The program panics", "Check the input first, and return an error that says what is wrong."),
    "oracle": ("A bad price is accepted", "Check the feed's address, age and confidence before using its price."),
    "transfer-hook": ("A transfer hook can be abused", "Check the hook's accounts, and that a transfer is under way."),
    "proof-mismatch": ("A proof about other data is accepted", "Compare the proof's context with the stored data."),
    "compute": (
        "A call runs out of compute units",
        "Bound each loop by a constant, or spread its work over several transactions.",
    ),
    "timeout": (
        "An input ran past the time limit",
        "Replay it, and look for a slow invariant or a very large account.",
    ),
    "invariant": (
        "An invariant breaks",
        "Make the last step keep the invariant; its account changes show what it did.",
    ),
}


def advice_for(finding: Finding) -> tuple[str, str]:
    if check := CHECKS.get(finding.check or "") or CHECK_OF_KIND.get(finding.kind):
        return check.title, check.fix
    return _BY_KIND.get(finding.kind, (finding.kind, "Replay the steps, and refuse the last of them."))
