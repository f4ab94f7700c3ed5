"""A PDA that controls honest assets signs for the attacker's program."""

from collections.abc import Hashable

from praxis_fuzz.checks.blame import is_fair_test
from praxis_fuzz.checks.court import Court, Oracle, Verdict, by_attack
from praxis_fuzz.executor.step import Step, Trace
from praxis_fuzz.svm.protocol import SYSTEM, rent_exempt
from praxis_fuzz.text import base58
from praxis_fuzz.world import tokens
from praxis_fuzz.world.addresses import on_curve
from praxis_fuzz.world.world import ATTACKER_PROGRAM

_ENTERED, _LEFT = (f"Program {base58(ATTACKER_PROGRAM)} {word}" for word in ("invoke", "success"))


def alarm(step: Step) -> Hashable | None:
    return by_attack(step) if ATTACKER_PROGRAM in step.calls[-1].scope.values() and _signers(step) else None


def judge(court: Court, trace: Trace) -> Verdict | None:
    step = trace[-1]
    if not step.success or not step.hostile or not is_fair_test(trace[:-1]):
        return None
    for signer in _signers(step):
        if asset := _controlled_by(step, signer):
            slots = {key: slot for call in step.calls for slot, key in call.scope.items()}
            message = f"{slots.get(signer, 'a PDA')}, which controls {asset}, signs for the attacker's program"
            return Verdict("arbitrary-cpi", "critical", message, trace, step, slots.get(ATTACKER_PROGRAM))
    return None


def _signers(step: Step) -> list[bytes]:
    """The attacker's program logs each key that it is given as a signer."""
    logged, inside = set(), False
    for line in step.logs:
        if line.startswith((_ENTERED, _LEFT)):
            inside = line.startswith(_ENTERED) and not line.endswith("[1]")
        elif inside:
            logged.add(line.removeprefix("Program log: "))
    passed = dict.fromkeys(key for instruction in step.instructions for key in instruction.keys) if logged else ()
    return [key for key in passed if base58(key) in logged and not on_curve(key)]


def _controlled_by(step: Step, signer: bytes) -> str | None:
    index, own = step.before.index, step.before.account(signer)
    if own.owner == SYSTEM and own.lamports > rent_exempt(0) and _funded_by_others(step):
        return "lamports of others"
    for key in (key for key in index.kind_of if key not in index.tainted):
        account = step.before.account(key)
        if tokens.is_token_account(account) and account.data[32:64] == signer and tokens.amount_of(account):
            if _funded_by_others(step) and account.data[:32] not in index.tainted:
                return "tokens of others"
        elif tokens.is_mint(account) and account.data[tokens.AUTHORITY_AT : tokens.SUPPLY_AT] == signer:
            return "a mint that others use"
    return None


def _funded_by_others(step: Step) -> bool:
    return not any(amount < 0 for amount in step.before.gains.values())


ORACLE = Oracle("signed_cpi", alarm, judge, hostile_only=True)
