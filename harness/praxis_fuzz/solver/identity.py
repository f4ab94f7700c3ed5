"""Find the address that a program was built for. Under any other, an Anchor program refuses every call."""

import numpy as np

from praxis_fuzz.executor.machine import Machine
from praxis_fuzz.executor.target import Target
from praxis_fuzz.sbpf.taps import read_taps, tap
from praxis_fuzz.solver.evidence import compared_with, word
from praxis_fuzz.solver.key_repairs import complete_key
from praxis_fuzz.svm.protocol import Instruction


def declared_id(target: Target) -> bytes | None:
    """The key that the program compares its own address with before it looks at any account, if that differs."""
    tapped = tap(target.program, 0)
    machine = Machine(target.world, {target.program_id: tapped})
    data = next((instruction.tag for instruction in target.idl.instructions), bytes(8))

    def comparisons(address: bytes) -> np.ndarray:
        svm = machine.prepare(target.world.start.snapshot)
        if address != target.program_id:
            svm.add_program(address, tapped)
        logs = svm.execute([Instruction(address, (), b"", data)]).logs
        return read_taps(logs).comparisons

    wanted, *_ = compared_with(comparisons(target.program_id), word(target.program_id)) or [0]
    return complete_key(wanted, comparisons) if wanted >= 2**40 else None
