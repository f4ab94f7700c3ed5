"""Leads from the IDL alone: places where it departs from its own habits or from what the names promise.

An IDL shows few of a program's checks, so a lead is a suspicion, and each rule would rather miss than nag.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from praxis_fuzz.idl.model import AccountSeed, Idl, Instruction, Slot
from praxis_fuzz.idl.names import snake_case
from praxis_fuzz.idl.types import Struct
from praxis_fuzz.world.world import HOOK_TAG


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_AUTHORITIES = _words("admin authority owner manager governor")
_PAYERS = _words("payer funder")
_PRIVILEGED = _words(
    "withdraw cancel close refund reclaim set update change transfer pause unpause freeze thaw burn sweep drain unstake"
)
_CREATING = _words("init initialize create new open make register")
_CREATED_BY_KEYPAIR = _words("mint vault account")  # these sign once, to be created
_NOT_YET_IN_CHARGE = _words("new next pending proposed")
_PRICES = _words("oracle pyth switchboard price")
_VALUED = _words("borrow liquidate withdraw swap mint redeem trade settle buy sell")
_FRESHNESS = _words("stale staleness age old expired outdated fresh")
_CONFIDENCE = _words("conf confidence uncertain deviation")
# Programs that Anchor has a checked type for. An interface accepts several, so it shows no address.
_STANDARD_PROGRAMS = _words("system token memo stake metadata vote")


@dataclass(frozen=True)
class Lead:
    check: str
    kind: str
    instruction: str
    account: str
    message: str


@dataclass(frozen=True)
class _Habits:
    """What the IDL does elsewhere. The maps give the first instruction that does it to a slot of that name."""

    signs: dict[str, str]
    pins: dict[str, str]
    relations: dict[str, dict[str, str]]  # by the slot that stores the address
    own_names: frozenset[str]  # what the program may call itself
    stored: frozenset[str]  # names of the accounts' fields
    vocabulary: frozenset[str]  # words of errors, fields and arguments


def find_leads(idl: Idl) -> list[Lead]:
    habits = _habits(idl)
    rules = (_unsigned_authority, _dropped_relation, _open_program, _unguarded_price, _open_hook_list, _unbound_proof)
    return [lead for instruction in idl.instructions for rule in rules for lead in rule(instruction, habits)]


def _habits(idl: Idl) -> _Habits:
    signs: dict[str, str] = {}
    pins: dict[str, str] = {}
    relations: dict[str, dict[str, str]] = {}
    for instruction in idl.instructions:
        for slot in instruction.slots:
            if slot.signer:
                signs.setdefault(slot.name, instruction.name)
            if _is_pinned(slot):
                pins.setdefault(slot.name, instruction.name)
            for holder in slot.relations:
                relations.setdefault(holder, {}).setdefault(slot.name, instruction.name)
    layouts = [account.layout for account in idl.accounts if isinstance(account.layout, Struct)]
    stored = frozenset(field.name for layout in layouts for field in layout.fields)
    arguments = (field.name for instruction in idl.instructions for field in instruction.args.fields)
    names = (*stored, *arguments, *map(snake_case, idl.errors.values()))
    return _Habits(
        signs,
        pins,
        relations,
        frozenset((idl.name, *idl.name.split("_"))),
        stored,
        frozenset(word for name in names for word in name.split("_")),
    )


def _is_pinned(slot: Slot) -> bool:
    return bool(slot.address or slot.pda or slot.relations)


def _is_open(slot: Slot) -> bool:
    return not (_is_pinned(slot) or slot.signer or slot.may_sign)


def _says(name: str, words: frozenset[str]) -> bool:
    return not words.isdisjoint(name.split("_"))


def _unsigned_authority(instruction: Instruction, habits: _Habits) -> Iterator[Lead]:
    """A privileged instruction names who is in charge, and nobody but a payer signs."""
    signers = [slot for slot in instruction.slots if slot.signer or slot.may_sign]
    if not _says(instruction.name, _PRIVILEGED) or any(not _says(slot.name, _PAYERS) for slot in signers):
        return
    for slot in instruction.slots:
        if slot.pda or slot.address or _says(slot.name, _PAYERS | _NOT_YET_IN_CHARGE):
            continue
        elsewhere = habits.signs.get(slot.name)
        is_role = slot.name in _AUTHORITIES or (slot.name.rpartition("_")[2] in _AUTHORITIES and elsewhere)
        if is_role or (elsewhere and slot.relations and not _says(slot.name, _CREATED_BY_KEYPAIR)):
            habit = f", though it signs {elsewhere}" if elsewhere else ""
            message = f"{slot.name} does not sign {instruction.name}{habit}"
            yield Lead("AC-001", "missing-signer", instruction.name, slot.name, message)


def _dropped_relation(instruction: Instruction, habits: _Habits) -> Iterator[Lead]:
    """Two accounts are tied together in another instruction, and not in this one.

    If nothing else vouches for the one that stores the address, it may be a forgery, unless it is written:
    the runtime lets a program write only to its own accounts.
    """
    if _says(instruction.name, _CREATING):
        return
    holders = {holder for slot in instruction.slots for holder in slot.relations}
    loose = [slot.name for slot in instruction.slots if not _is_pinned(slot)]
    can_create = any(slot.name == "system_program" for slot in instruction.slots)
    for holder in instruction.slots:
        if can_create and holder.writable and (holder.pda or holder.signer):
            continue  # it may be new, and hold nothing yet
        usual = habits.relations.get(holder.name, {})
        seeds = {seed.slot for seed in holder.pda.seeds if isinstance(seed, AccountSeed)} if holder.pda else set()
        dropped = [(name, usual[name]) for name in loose if name in usual and name not in seeds]
        if dropped and _is_open(holder) and not (holder.writable or holder.account_type or holder.name in holders):
            message = f"{holder.name} shows no sign of a check in {instruction.name}, though it does in {dropped[0][1]}"
            yield Lead("AC-002", "missing-owner", instruction.name, holder.name, message)
            continue
        for name, other in dropped:
            message = f"{name} is not tied to {holder.name} in {instruction.name}, though it is in {other}"
            yield Lead("AC-002", "unchecked-address", instruction.name, name, message)


def _open_program(instruction: Instruction, habits: _Habits) -> Iterator[Lead]:
    """A program that has no address, in an IDL that gives addresses, and is not named in any account."""
    pins_programs = any(slot.address and slot.name.endswith("_program") for slot in instruction.slots)
    for slot in instruction.slots:
        is_callee = slot.name.endswith("_program") and not _says(slot.name, _STANDARD_PROGRAMS)
        is_known = slot.name in habits.stored or slot.name.removesuffix("_program") in habits.own_names
        if is_callee and _is_open(slot) and not is_known and (pins_programs or slot.name in habits.pins):
            message = f"the caller may choose {slot.name}: the IDL gives it no address"
            yield Lead("CPI-001", "arbitrary-cpi", instruction.name, slot.name, message)


def _unguarded_price(instruction: Instruction, habits: _Habits) -> Iterator[Lead]:
    """A price is read to move value, and no error, field or argument speaks of its age or confidence."""
    if not _says(instruction.name, _VALUED):
        return
    for slot in instruction.slots:
        if _says(slot.name, _PRICES) and not (
            slot.writable or slot.signer or slot.pda or slot.name.endswith("program")
        ):
            for check, words, what in (("FD-002", _FRESHNESS, "age"), ("FD-003", _CONFIDENCE, "confidence")):
                if habits.vocabulary.isdisjoint(words):
                    message = f"{slot.name} looks like a price feed, and nothing in the IDL speaks of its {what}"
                    yield Lead(check, "oracle", instruction.name, slot.name, message)
            return


def _open_hook_list(instruction: Instruction, habits: _Habits) -> Iterator[Lead]:
    """A transfer hook whose list of extra accounts, the fifth account of the interface, has no seeds."""
    if instruction.tag == HOOK_TAG and len(instruction.slots) > 4 and habits.pins:
        slot = instruction.slots[4]
        if _is_open(slot):
            message = f"the transfer hook does not derive {slot.name} from the mint"
            yield Lead("T22-002", "transfer-hook", instruction.name, slot.name, message)


def _unbound_proof(instruction: Instruction, habits: _Habits) -> Iterator[Lead]:
    """A proof context is taken, and the program has no word for one that does not match."""
    if habits.vocabulary.isdisjoint(("mismatch", "ciphertext")):
        for slot in instruction.slots:
            if {"proof", "context"} <= set(slot.name.split("_")) and _is_open(slot) and not slot.writable:
                message = f"nothing in the IDL ties {slot.name} to an expected ciphertext"
                yield Lead("T22-003", "proof-mismatch", instruction.name, slot.name, message)
