"""The attacker takes an honest party's place in an account, at no cost, and that party is then refused."""

from collections.abc import Hashable, Iterator

from praxis_fuzz.checks import blame
from praxis_fuzz.checks.court import Court, Oracle, Verdict, as_actor, by_attack
from praxis_fuzz.checks.oracles.loss import has_paid
from praxis_fuzz.executor.step import Step, Trace
from praxis_fuzz.world.world import ATTACKER, HONEST

_SEARCHED_BYTES = 4096


def alarm(step: Step) -> Hashable | None:
    return by_attack(step) if _takeovers(step) and not has_paid(step) else None


def extend(court: Court, trace: Trace) -> Iterator[Trace]:
    trace = blame.attacker_last(court, trace)
    for raw in (as_actor(raw, actor) for known in court.accepted.values() for raw in known for actor in HONEST):
        yield court.run([*trace, raw])


def judge(court: Court, trace: Trace) -> Verdict | None:
    if not _usurpation(court, trace):
        return None
    trace = blame.essential(court, trace, lambda control: _usurpation(court, control))
    found = _usurpation(court, trace)
    assert found
    step, account, party = found
    slot = blame.slot_of(step, account)
    cause = blame.blame_attack(trace) or blame.blame_remaking(trace, step, account)
    cause = cause or blame.blame_authority([step]) or blame.Blame("missing-signer", step, slot, "nobody has to agree")
    message = f"the attacker takes {court.world.name(party)}'s place in {slot}: {cause.cause}"
    return Verdict(cause.kind, "high", message, trace, cause.step, cause.account)


def _takeovers(step: Step) -> list[tuple[bytes, bytes]]:
    """(account, honest party) wherever the attacker's key replaced that party's."""
    world, found = step.calls[0].scope.world, []
    for key, new in step.changes.items():
        at = new.data.find(world.attacker_wallet, 0, _SEARCHED_BYTES) if key not in step.before.index.tainted else -1
        while at >= 0:
            if (old := step.start.account(key).data[at : at + 32]) in world.honest_wallets:
                found.append((key, old))
            at = new.data.find(world.attacker_wallet, at + 32, _SEARCHED_BYTES)
    return found


def _usurpation(court: Court, trace: Trace) -> tuple[Step, bytes, bytes] | None:
    """The last step is the honest party's call. It works without the attacker's steps, and fails after them."""
    if len(trace) < 2 or trace[-1].hostile or trace[-1].success or has_paid(trace[-1]) or not blame.is_fair_test(trace):
        return None
    control = court.run(step for step in trace if not step.hostile)[-1]
    if not control.success or not control.result:
        return None
    if court.resend([control], trace[-1].before)[0].success:
        return None
    passed = {key for instruction in control.instructions for key in instruction.keys}
    # A call that anyone may make, such as a higher bid, shows no privilege.
    anyones = court.executor.step(control.before, as_actor(control.raw, ATTACKER))
    public = {key for each in anyones.instructions for key in each.keys} if anyones.success else set()
    for step in trace:
        for account, party in _takeovers(step) if step.hostile and step.success else ():
            if account in passed - public and party in passed:
                return step, account, party
    return None


ORACLE = Oracle("role", alarm, judge, extend, hostile_only=True)
