"""A valid proof about some other ciphertext is accepted, and the state changes."""

from collections.abc import Hashable

from praxis_fuzz.actions.sources import own_ciphertext
from praxis_fuzz.checks.court import Court, Oracle, Verdict
from praxis_fuzz.executor.step import Step, Trace
from praxis_fuzz.world.addresses import PROOF_PROGRAM

# By proof type, which 32 bytes of the context begin the ciphertext that the proof is about.
_CIPHERTEXT_PART = {1: 1, 2: 2, 3: 1}
_TYPE_AT = 32


def alarm(step: Step) -> Hashable | None:
    return step.calls[-1].name if step.calls[-1].scope.supplies and _unrelated_proof(step) else None


def judge(court: Court, trace: Trace) -> Verdict | None:
    step = trace[-1]
    slot = _unrelated_proof(step) if step.success else None
    if slot is None:
        return None
    key = step.calls[-1].scope[slot]
    proof = step.start.account(key)
    if court.rerun_with(step, key, proof._replace(owner=bytes(32))).success:
        return None  # the program does not rely on it
    message = f"{slot} proves something of a ciphertext that is in none of the call's accounts, and is accepted"
    return Verdict("proof-mismatch", "medium", message, trace, step, slot, "T22-003")


def _unrelated_proof(step: Step) -> str | None:
    scope = step.calls[-1].scope
    for slot, key in scope.items() if step.changes else ():
        proof = scope.supplies.get(key)
        if proof and proof.owner == PROOF_PROGRAM and (part := _CIPHERTEXT_PART.get(sum(proof.data[_TYPE_AT:][:1]))):
            ciphertext = own_ciphertext(key, part)
            # A program that stores the ciphertext is being given it, and has nothing to compare it with.
            if ciphertext in proof.data and not any(ciphertext in account.data for account in step.changes.values()):
                return slot
    return None


ORACLE = Oracle("proof", alarm, judge)
