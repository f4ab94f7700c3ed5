from praxis_fuzz.checks.pack.base import Check

CHECK = Check(
    id="AC-001",
    severity="high",
    title="An authority is not required to sign",
    explanation=(
        "An instruction acts for an authority without that authority's signature: the key is only named, or "
        "any signer is taken for it. Confirmed when the attacker thereby gains funds, takes a role, or leaves"
        " honest parties with less to withdraw. It is medium when the attacker only changes a setting or closes "
        "an account."
    ),
    fix=(
        "Require the account to sign, and compare its key with the stored authority. In Anchor: "
        "`Signer<'info>` together with `has_one`."
    ),
    kinds=("missing-signer",),
)
