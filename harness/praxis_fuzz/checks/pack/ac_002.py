from praxis_fuzz.checks.pack.base import Check

CHECK = Check(
    id="AC-002",
    severity="high",
    title="An account's owner or address is not checked",
    explanation=(
        "The program believes an account that the caller chose: a copy under another program, another user's "
        "PDA, an account of another type, a forged sysvar, or a look-alike mint. It is high when somebody "
        "loses, and medium when the forged bytes only decide the result."
    ),
    fix=(
        "Check the owner and the type tag of every account that is read, and tie each to the others by seeds "
        "or by a stored key. In Anchor: `Account<'info, T>` with `seeds`, `has_one` or `address`."
    ),
    kinds=("missing-owner", "unchecked-address", "type-confusion", "token-mismatch"),
)
