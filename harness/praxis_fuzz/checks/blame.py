"""Given that the attacker's steps did harm, find which flaw let them, or that the program means to allow it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from praxis_fuzz.actions import naming
from praxis_fuzz.actions.attacks.base import OWN_BITS
from praxis_fuzz.actions.attacks.missing_signer import ANOTHER_SIGNER, missing_signer
from praxis_fuzz.actions.attacks.wrong_pda_seeds import LOWER_BUMP, wrong_pda_seeds
from praxis_fuzz.actions.binder import Call
from praxis_fuzz.checks.court import Court
from praxis_fuzz.checks.roles import is_anothers
from praxis_fuzz.checks.trades import pays_somebody
from praxis_fuzz.executor.step import Step, Trace, mistyped_slot
from praxis_fuzz.svm.protocol import SIGNER
from praxis_fuzz.world.state import TOKEN_ACCOUNTS
from praxis_fuzz.world.tokens import is_mint, is_token_account
from praxis_fuzz.world.world import ATTACKER
from praxis_mutators.record import Record, pack


class Blame(NamedTuple):
    kind: str
    step: Step
    account: str | None
    cause: str


def attacker_last(court: Court, trace: Trace) -> Trace:
    """With nothing between the attacker's steps, no trade of others, price move or passing time can explain them."""
    done = [step for step in trace if step.success]
    return [step for step in court.run(sorted(done, key=lambda step: step.hostile)) if step.success]


def is_fair_test(trace: Trace) -> bool:
    """Honest parties behaved sensibly, and the attacker owes nothing to a stand-in's indifference."""
    return all(not step.stand_ins if step.hostile else step.sensible for step in trace)


def is_substitution(call: Call) -> bool:
    """Whether the call is attacked with more than the attacker's own signature."""
    if not call.attack or not call.attack.hostile:
        return False
    return call.attack is not missing_signer or bool(call.scope.unsigned)


def without_attack(call: Call) -> Iterator[Record]:
    """The victim's call with only the attacker's signature, and the attacker's own call."""
    record, plan = call.scope.record, call.scope.plan
    if record.actor != ATTACKER and plan.signers:
        variant = record.variant & ~OWN_BITS | ANOTHER_SIGNER
        yield record._replace(attack=missing_signer.number, slot=plan.slots.index(plan.signers[-1]), variant=variant)
    yield record._replace(actor=ATTACKER, attack=None)


def controls(court: Court, trace: Trace) -> Iterator[Trace]:
    """The same sequence with one attack taken out."""
    for index, step in enumerate(trace):
        for call in filter(is_substitution, step.calls):
            for record in without_attack(call):
                raw = pack(*(record if each is call else each.scope.record for each in step.calls))
                yield court.run([*trace[:index], raw, *trace[index + 1 :]])


def essential(court: Court, trace: Trace, harms: Callable[[Trace], object]) -> Trace:
    """Take out every attack, and every step of the attacker's, that the harm does not need."""
    for _ in range(2 * len(trace)):
        simpler = next(filter(harms, _with_less_hostility(court, trace)), None)
        if simpler is None:
            break
        trace = [step for step in simpler if step.success or not step.hostile]  # a refused call is not to blame
    return trace


def _with_less_hostility(court: Court, trace: Trace) -> Iterator[Trace]:
    unattacked = list(controls(court, trace))
    yield from unattacked
    for index, step in enumerate(trace):
        if not step.hostile or len(trace) == 1:
            continue
        shorter = court.run(trace[:index] + trace[index + 1 :])
        # A step that adds to the gain stays, or any tip in the same sequence would excuse a theft.
        if any(map(is_substitution, step.calls)) or _gains_as_much(shorter[-1], trace[-1]):
            yield shorter
        # An attack may only get round this step, whose account the recipe would pick as the newest.
        if step.after.index is not step.before.index:
            yield from (court.run(control[:index] + control[index + 1 :]) for control in unattacked)


def _gains_as_much(new: Step, old: Step) -> bool:
    return all(new.after.gains.get(asset, 0) >= amount for asset, amount in old.after.gains.items())


def blame_attack(trace: Trace) -> Blame | None:
    """An attack that the harm needs, and that no caller could make in good faith."""
    for step in trace:
        for call in filter(is_substitution, step.calls) if step.success else ():
            assert call.attack
            scope = call.scope
            key = scope[scope.attacked or ""]
            is_real = key not in scope.supplies and key not in step.before.index.tainted and not scope.unsigned
            if is_real and (is_mint(step.start.account(key)) or pays_somebody(step)):
                continue  # the attack may only have hit on the accounts that a fair trade needs
            is_a_choice = call.attack is wrong_pda_seeds and scope.record.variant & OWN_BITS < LOWER_BUMP
            # Naming somebody's real account is what a crank does. Pairing it with one's own state is not.
            if is_a_choice:
                theirs = _states(step, call, tainted=False)
                is_free = scope.plan.sources[scope.attacked or ""].has_choice
                if is_free or not theirs or not _states(step, call, tainted=True):
                    continue
                return _somebody_elses(step, scope.attacked if scope.attacked in theirs else theirs[0])
            if step.after.index is not step.before.index and not _states(step, call, tainted=False):
                # This only set up something of the attacker's own. The flaw is where that is believed.
                if mixed := _mixed(step, trace[trace.index(step) + 1 :]):
                    return Blame(call.attack.kind, *mixed, f"the attacker's own {mixed[1]} is accepted")
                continue
            return Blame(
                scope.flaw or call.attack.kind, step, scope.attacked, f"{call.attack.name} on {scope.attacked}"
            )
    return None


def blame_duplicate(trace: Trace) -> Blame | None:
    """One account of the program that a call changed through two slots."""
    for step in trace:
        for call in step.calls if step.hostile else ():
            keys = list(call.scope.values())
            for slot, key in reversed(call.scope.items()):
                if (
                    keys.count(key) > 1
                    and key in step.changes
                    and step.start.account(key).owner == call.scope.world.program_id
                ):
                    return Blame("duplicate-account", step, slot, f"{slot} may be an account that the call already has")
    return None


def blame_vault(trace: Trace) -> Blame | None:
    """Somebody else's token account, paid out on the word of the attacker's own state and nothing else."""
    for step in trace:
        for call in step.calls if step.hostile else ():
            theirs = _states(step, call, tainted=False)
            drained = {move.account for move in step.movements if move.amount < 0}
            if (
                theirs
                and _states(step, call, tainted=True)
                and all(
                    call.scope[slot] in drained and is_token_account(step.start.account(call.scope[slot]))
                    for slot in theirs
                )
            ):
                return _somebody_elses(step, theirs[0])
    return None


def _somebody_elses(step: Step, slot: str) -> Blame:
    return Blame("unchecked-address", step, slot, f"somebody else's {slot} is accepted with the attacker's state")


def blame_type(step: Step) -> Blame | None:
    """An account that is not what its slot's name says."""
    for call in step.calls:
        if slot := mistyped_slot(step, call):
            return Blame("type-confusion", step, slot, f"an account of another type is accepted as {slot}")
        for slot, key in call.scope.items():
            is_empty = not any(step.start.account(key).data) and key not in step.changes
            if slot in call.scope.world.types and slot not in call.scope.absent and is_empty:
                return Blame("unchecked-address", step, slot, f"an uninitialized {slot} is accepted")
    return None


def blame_authority(trace: Trace) -> Blame | None:
    """An authority that did not sign: it was only named, or the attacker signed in its place."""
    for step in reversed(trace):
        for call in step.calls if step.hostile and step.success else ():
            scope, plan = call.scope, call.scope.plan
            for slot, flags in zip(plan.slots, plan.flags, strict=True):
                if not naming.is_role(slot) or slot in scope.absent:
                    continue
                if scope[slot] in scope.world.honest_wallets and (slot in scope.unsigned or not flags & SIGNER):
                    return Blame("missing-signer", step, slot, f"{slot} is not required to sign")
                if scope[slot] == scope.wallet and is_anothers(step, call, slot):
                    return Blame("missing-signer", step, slot, f"anyone may sign as {slot}")
    return None


def blame_remaking(trace: Trace, step: Step, account: bytes) -> Blame | None:
    """The instruction with which an honest party made this account, run on it again."""
    earlier = (each for each in trace if account in each.changes and not each.hostile)
    if any(
        each.calls[-1].name == step.calls[-1].name and not any(each.start.account(account).data) for each in earlier
    ):
        slot = slot_of(step, account)
        return Blame("reinitialization", step, slot, f"{slot} can be initialized again")
    return None


def slot_of(step: Step, account: bytes) -> str | None:
    return next((slot for slot, key in step.calls[-1].scope.items() if key == account), None)


def blame_wrap(trace: Trace) -> Blame | None:
    """A stored number that went below zero."""
    for step in trace:
        for call in step.calls if step.hostile else ():
            for slot, key in call.scope.items():
                old, new = step.start.account(key).data, step.changes[key].data if key in step.changes else b""
                for at in range(min(len(old), len(new), 1024) - 7):
                    if new[at + 6 : at + 8] == b"\xff\xff" and old[at + 6 : at + 8] == b"\0\0":
                        return Blame("arithmetic", step, slot, f"a number in {slot} wraps around")
    return None


def _states(step: Step, call: Call, tainted: bool) -> list[str]:
    """The slots that hold accounts of the program which the attacker made, or which it did not."""
    index, program = step.before.index, call.scope.world.program_id
    return [
        slot
        for slot, key in call.scope.items()
        if (key in index.tainted) == tainted
        and (
            step.before.account(key).owner == program
            or (not tainted and key in step.changes and index.kind_of.get(key) == TOKEN_ACCOUNTS)
        )
    ]


def _mixed(set_up: Step, later: Trace) -> tuple[Step, str] | None:
    """Where something that came of the attacker's set-up is used together with the state of others."""
    spoilt = _own_changes(set_up)
    for step in later:
        for call in step.calls if step.hostile and step.success else ():
            if not spoilt.isdisjoint(call.scope.values()):
                spoilt |= _own_changes(step)
                if (own := _states(step, call, tainted=True)) and _states(step, call, tainted=False):
                    return step, own[0]
    return None


def _own_changes(step: Step) -> set[bytes]:
    """The attacker's wallet and its first token accounts are in nearly every call, and carry no trace of one."""
    world = step.calls[0].scope.world
    return set(step.changes).intersection(step.after.index.tainted) - world.start.index.tainted
