from praxis_fuzz.actions.attacks.base import attack, nth
from praxis_fuzz.actions.scope import Scope


@attack(10, "DiscriminatorCollision", "type-confusion", (0, 1, 2))
def discriminator_collision(scope: Scope, slot: str, honest: bytes, variant: int) -> bytes | None:
    """Pass an account of the program that has another type. The attacker's own, then the nearest in size, go first."""
    index, program, account = scope.state.index, scope.world.program_id, scope.account(scope[slot])
    if account.owner != program and (account.lamports or scope.world.is_program(honest)):
        return None
    named = scope.world.type_named(slot)
    kind = index.kind_of.get(scope[slot]) or (named and named.name)
    others = [
        keys[-1] for other, keys in index.hostile.items() if other != kind and scope.account(keys[-1]).owner == program
    ]
    others.sort(key=lambda key: (key not in index.tainted, abs(len(scope.account(key).data) - len(account.data))))
    return nth(others, variant)
