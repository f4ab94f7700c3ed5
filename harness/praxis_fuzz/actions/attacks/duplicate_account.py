from praxis_fuzz.actions.attacks.base import attack, nth
from praxis_fuzz.actions.scope import Scope


@attack(4, "DuplicateAccount", "duplicate-account", (0, 1, 2))
def duplicate_account(scope: Scope, slot: str, honest: bytes, variant: int) -> bytes | None:
    """Pass one account in two places."""
    key = scope[slot]
    account = scope.account(key)
    alike = [
        other
        for other in dict.fromkeys(scope.values())
        if other != key and (found := scope.account(other)).data
        if (found.owner, len(found.data)) == (account.owner, len(account.data))
        or (not account.lamports and found.owner == scope.world.program_id)
    ]
    return nth(alike, variant)
