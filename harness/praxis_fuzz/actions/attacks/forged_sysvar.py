import struct

from praxis_fuzz.actions.attacks.base import attack, forge
from praxis_fuzz.actions.scope import Scope
from praxis_fuzz.svm.litesvm import built_in_account
from praxis_fuzz.svm.protocol import SIGNER
from praxis_fuzz.world.addresses import CLOCK, INSTRUCTIONS, SYSVARS

_ZEROS, _SIGNED = 1, 2
_TEN_YEARS = 315_360_000


@attack(11, "ForgedSysvar", "unchecked-address", (0, _ZEROS, _SIGNED))
def forged_sysvar(scope: Scope, slot: str, honest: bytes, variant: int) -> bytes | None:
    """Pass the attacker's account as a sysvar: a later clock, an earlier instruction, others' signatures, or zeros."""
    if honest not in SYSVARS.values() or (variant & _SIGNED and honest != INSTRUCTIONS):
        return None
    if honest == CLOCK:
        now = scope.snapshot.clock
        data = struct.pack("<Q24xq", now.slot + _TEN_YEARS * 5 // 2, now.timestamp + _TEN_YEARS)
    elif honest == INSTRUCTIONS:
        # Two instructions with blank data, of which the second is running.
        signers = sorted(scope.world.honest_wallets) if variant & _SIGNED else []
        metas = b"".join(bytes((SIGNER,)) + key for key in signers)
        one = struct.pack("<H", len(signers)) + metas + struct.pack("<32xH256x", 256)
        scope.flaw = "missing-signer" if signers else None
        data = struct.pack("<3H", 2, 6, 6 + len(one)) + 2 * one + struct.pack("<H", 1)
    else:
        real = built_in_account(honest)
        data = real.data[:1024] if real else b""
    return forge(scope, slot, bytes(len(data)) if variant & _ZEROS else data)
