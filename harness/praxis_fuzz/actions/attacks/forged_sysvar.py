import struct

from praxis_fuzz.actions.attacks.base import attack, forge
from praxis_fuzz.actions.scope import Scope
from praxis_fuzz.svm.litesvm import built_in_account
from praxis_fuzz.world.addresses import CLOCK, INSTRUCTIONS, SYSVARS

_TEN_YEARS = 315_360_000


@attack(11, "ForgedSysvar", "unchecked-address", (0, 1))
def forged_sysvar(scope: Scope, slot: str, honest: bytes, variant: int) -> bytes | None:
    """Pass the attacker's account as a sysvar: a later clock, an earlier instruction, or zeros."""
    if honest not in SYSVARS.values():
        return None
    if honest == CLOCK:
        now = scope.snapshot.clock
        data = struct.pack("<Q24xq", now.slot + _TEN_YEARS * 5 // 2, now.timestamp + _TEN_YEARS)
    elif honest == INSTRUCTIONS:
        # Two instructions with no accounts and blank data, of which the second is running.
        one = struct.pack("<H32xH256x", 0, 256)
        data = struct.pack("<3H", 2, 6, 6 + len(one)) + 2 * one + struct.pack("<H", 1)
    else:
        real = built_in_account(honest)
        data = real.data[:1024] if real else b""
    return forge(scope, slot, bytes(len(data)) if variant % 2 else data)
