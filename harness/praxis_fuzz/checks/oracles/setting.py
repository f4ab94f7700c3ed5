"""The attacker changes or closes an honest party's account, in the name of an authority that did not sign."""

from collections.abc import Hashable, Iterator

from praxis_fuzz.actions.naming import is_role
from praxis_fuzz.checks import blame
from praxis_fuzz.checks.court import Court, Oracle, Verdict, by_attack
from praxis_fuzz.checks.oracles.loss import has_paid
from praxis_fuzz.checks.roles import is_named_office
from praxis_fuzz.executor.step import Step, Trace
from praxis_fuzz.idl.layout import static_fields
from praxis_fuzz.idl.model import AccountType
from praxis_fuzz.idl.types import Bool, Key


def alarm(step: Step) -> Hashable | None:
    return by_attack(step) if any(_victims(step)) and not has_paid(step) else None


def judge(court: Court, trace: Trace) -> Verdict | None:
    step = trace[-1]
    if not step.success or not step.hostile or has_paid(step) or not blame.is_fair_test(trace):
        return None
    cause = blame.blame_authority([step])
    if not cause or not cause.account or any(each.hostile for each in trace[:-1]):
        return None
    if blame.is_substitution(step.calls[-1]) and not step.calls[-1].scope.unsigned:
        return None
    for account, deed in _deeds(court, step, cause.account):
        cause = blame.blame_remaking(trace, step, account) or cause
        return Verdict(cause.kind, "medium", f"the attacker {deed}: {cause.cause}", trace, step, cause.account)
    return None


def _victims(step: Step) -> Iterator[tuple[bytes, AccountType]]:
    """The honest accounts of the program that a step changed."""
    types, index = step.calls[-1].scope.world.types, step.before.index
    for key in step.changes:
        if key not in index.tainted and (account_type := types.get(index.kind_of.get(key, ""))):
            yield key, account_type


def _deeds(court: Court, step: Step, role: str) -> Iterator[tuple[bytes, str]]:
    """What the step did to each account that is no crank's work, given the role in whose name it was done."""
    call = step.calls[-1]
    # A role that is only named may be there to be paid, and one who pays in is taking part.
    is_order = role in call.scope.plan.signers and not any(
        move.amount < 0 and move.holder in court.world.attacker_keys for move in step.movements
    )
    for key, account_type in _victims(step):
        old, new = step.start.account(key).data, step.changes[key].data
        if is_order and not step.changes[key].lamports:
            yield key, f"closes an honest {account_type.name}"
        for field in static_fields(account_type) if new else ():
            span = slice(field.offset, field.offset + (32 if isinstance(field.type, Key) else field.type.size))
            if old[span] == new[span]:
                continue
            is_argument = not isinstance(field.type, Key) and _is_argument(court, step, old[span], new[span])
            is_appointment = isinstance(field.type, Key) and is_role(field.path) and role in call.scope.plan.signers
            if is_argument or is_appointment or (is_order and is_named_office(step, call, role)):
                yield key, f"sets {account_type.name}.{field.path}"


def _is_argument(court: Court, step: Step, old: bytes, new: bytes) -> bool:
    if len(step.changes) != 1 or step.after.index is not step.before.index:
        return False
    scope, value = step.calls[-1].scope, int.from_bytes(new, "little")
    # A float is drawn as bytes.
    nodes = [scope.plan.arguments.find(path) for path, drawn in scope.drawn.items() if drawn in (value, new)]
    # Anything may be 0 or 1 by chance.
    if not any(node and (value > 1 or (value and isinstance(node.layout, Bool))) for node in nodes):
        return False
    # A counter that was 0 also comes to equal the argument, but it goes on when the call is repeated.
    return any(old) or any(again.success and not again.changes for again in court.resend([step], step.after))


ORACLE = Oracle("setting", alarm, judge, hostile_only=True)
