"""A transfer hook writes to somebody else's account, passed where its seeds give another."""

from collections.abc import Hashable

from praxis_fuzz.actions.binder import through_token_program
from praxis_fuzz.checks.court import Court, Oracle, Verdict, by_attack
from praxis_fuzz.executor.step import Step, Trace
from praxis_fuzz.world.addresses import TOKEN_2022, associated_token_address
from praxis_fuzz.world.world import BOB, WALLETS


def alarm(step: Step) -> Hashable | None:
    return by_attack(step) if step.calls[-1].scope.direct else None


def judge(court: Court, trace: Trace) -> Verdict | None:
    step = trace[-1]
    if not step.success or not step.calls[-1].scope.direct or step.instructions[-1].program != court.world.program_id:
        return None
    scope = step.calls[-1].scope
    slot = scope.attacked or ""
    if scope[slot] not in step.changes or scope[slot] in step.before.index.tainted:
        return None
    # Token-2022 resolves the seeds itself, so a real transfer shows whether this account is the right one.
    execute = step.instructions[-1]
    source, mint, _, *rest = execute.keys
    to_another = associated_token_address(WALLETS[BOB], mint, TOKEN_2022)
    transfer = through_token_program(scope, execute._replace(keys=(source, mint, to_another, *rest)))
    if not transfer or scope[slot] in court.executor.machine.run(step.start, [transfer])[0].changes:
        return None
    message = f"the hook does not check the seeds of {slot}, and changes an honest party's account for the attacker"
    return Verdict("transfer-hook", "high", message, trace, step, slot, "T22-002", site="seeds")


ORACLE = Oracle("hook_injection", alarm, judge, hostile_only=True)
