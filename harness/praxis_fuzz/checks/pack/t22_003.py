from praxis_fuzz.checks.pack.base import Check

CHECK = Check(
    id="T22-003",
    severity="medium",
    title="A proof about another ciphertext is accepted",
    explanation=(
        "A verified zero-knowledge proof context is accepted although its ciphertext is in none of the call's"
        " accounts. Anyone can prove things about a ciphertext of their own."
    ),
    fix="Compare the public key and the ciphertext in the proof context with those that the account stores.",
)
