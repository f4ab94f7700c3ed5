from praxis_fuzz.actions.attacks.base import FOLLOW, attack, nth
from praxis_fuzz.actions.scope import Scope


@attack(3, "FakeProgram", "arbitrary-cpi", (0, FOLLOW, 1, 2))
def fake_program(scope: Scope, slot: str, honest: bytes, variant: int) -> bytes | None:
    """In place of a callee, pass the attacker's program, or a loaded one that is not in `checks.allowed_cpi`."""
    world = scope.world
    if not world.is_program(honest) or slot in scope.absent:
        return None
    return nth(
        [key for key in world.programs if key not in (honest, world.program_id, *world.limits.allowed_cpi)], variant
    )
