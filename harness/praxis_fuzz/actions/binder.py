"""Turn a record into a call, within the threat model."""

from collections.abc import Callable, Mapping
from itertools import compress
from typing import NamedTuple

from praxis_fuzz.actions import operations
from praxis_fuzz.actions.arguments import compile_node
from praxis_fuzz.actions.attacks.base import Attack, apply
from praxis_fuzz.actions.attacks.duplicate_account import duplicate_account
from praxis_fuzz.actions.plan import Book, Hint, Plan
from praxis_fuzz.actions.recipe import EXTRA, Recipe
from praxis_fuzz.actions.scope import Scope
from praxis_fuzz.idl.model import Instruction as IdlInstruction
from praxis_fuzz.idl.types import Struct
from praxis_fuzz.svm.litesvm import PAYER_KEY
from praxis_fuzz.svm.protocol import SIGNER, Instruction
from praxis_fuzz.world import tokens
from praxis_fuzz.world.state import State
from praxis_fuzz.world.world import ATTACKER_PROGRAM, HOOK_TAG, WALLET, World
from praxis_mutators.record import Kind, Record

_FORWARD = b"forward:"
_SIGNS = bytes(flags & SIGNER for flags in range(256))
_FORWARDED, _new = Kind.FORWARDED, tuple.__new__  # both are slow to reach by their own names


class Call(NamedTuple):
    name: str
    scope: Scope
    instructions: tuple[Instruction, ...] = ()  # none if only time or a price moves
    attack: Attack | None = None

    @property
    def of_target(self) -> bool:
        return self.scope.record.kind <= _FORWARDED


def bare_plan(name: str = "", arguments: Struct | None = None) -> Plan:
    """The plan of an action that has no slots."""
    instruction = IdlInstruction(name, b"", (), arguments or Struct())
    return Plan(Recipe(name), Recipe(name), instruction, compile_node(instruction.args), Hint())


class UserAction(NamedTuple):
    plan: Plan
    weight: float
    bind: Callable[[Scope], Call | None]


class Binder:
    def __init__(self, world: World, book: Book, attacks: Mapping[int, Attack]) -> None:
        self.world, self.book, self.attacks = world, book, attacks
        self.user_actions: dict[bytes, UserAction] = {}  # by the id of their name
        self._bare = bare_plan()

    def bind(self, state: State, record: Record) -> Call | None:
        """None if the action does not apply to this state, or if its actor could not or would not send it."""
        kind = record.kind
        if kind <= _FORWARDED:
            plan = self.book.plan(record.recipe)
            call = plan and self._call(Scope(self.world, state, plan, record))
        elif kind is Kind.USER:
            action = self.user_actions.get(record.recipe)
            call = action and action.bind(Scope(self.world, state, action.plan, record))
        elif kind is Kind.TRANSFER:
            scope = Scope(self.world, state, self._bare, record)
            made = operations.transfer(scope)
            call = made and Call(made[0], scope, made[1:])
        else:
            scope = Scope(self.world, state, self._bare, record._replace(actor=0))
            return Call(operations.move_clock(scope) if kind is Kind.CLOCK else operations.move_price(scope), scope)
        return call if call and self._allowed(call) else None

    def _call(self, scope: Scope) -> Call | None:
        plan, record = scope.plan, scope.record
        keys = plan.keys_in(scope)
        attack = self.attacks.get(record.attack) if record.attack is not None and keys else None
        if attack or scope.hostile:
            if scope.hostile:
                _sign_as_attacker(scope)
            if attack and not apply(attack, scope):
                return None
            keys = plan.keys_in(scope)
        for slot, rival in plan.rivals.items():
            if scope[slot] == scope[rival] and slot not in scope.absent and attack is not duplicate_account:
                return None
        flags = plan.flags
        if scope.absent or scope.unsigned:
            keys, flags = _without_privileges(scope, keys)
        interface = plan.instruction
        instruction = _new(
            Instruction, (self.world.program_id, keys, flags, interface.tag + plan.arguments.encode(scope))
        )
        if interface.tag == HOOK_TAG and not scope.direct:
            if not (transfer := through_token_program(scope, instruction)):
                return None
            instruction = transfer
        if scope.hostile and record.kind is _FORWARDED:
            program, keys, flags, data = instruction
            instruction = Instruction(ATTACKER_PROGRAM, (program, *keys), b"\0" + flags, _FORWARD + data)
        return _new(Call, (interface.name, scope, (instruction, *scope.after), attack))

    def _allowed(self, call: Call) -> bool:
        """The threat model. Every transaction passes through here."""
        scope, world = call.scope, self.world
        hostile, tainted = scope.hostile, scope.state.index.tainted
        for _, keys, flags, data in call.instructions:
            if PAYER_KEY in keys:
                return False
            if not hostile and (not tainted.isdisjoint(keys) or world.attacker_wallet in data):
                return False
            for key in compress(keys, flags.translate(_SIGNS)):
                if hostile:
                    if key not in world.attacker_keys:
                        return False
                elif key not in world.honest_wallets:
                    if not world.honest_can_sign(key):
                        return False
                    if not world.is_fresh(key) and not scope.account(key).lamports:
                        scope.supplies[key] = WALLET  # a hard-coded administrator
        return hostile or tainted.isdisjoint(scope.drawn.values())


def _sign_as_attacker(scope: Scope) -> None:
    """Where the recipe has somebody else sign, the attacker's own call has the attacker."""
    for slot in scope.plan.signers:
        if scope[slot] not in scope.world.attacker_keys and slot not in scope.absent:
            scope[slot] = scope.wallet
            for other in scope.plan.dependents(slot):
                scope.refill(other)


def _without_privileges(scope: Scope, keys: tuple[bytes, ...]) -> tuple[tuple[bytes, ...], bytes]:
    plan, kept = scope.plan, []
    for slot, key, flags in zip(plan.slots, keys, plan.flags, strict=True):
        if slot not in scope.absent or key != scope.world.program_id:
            kept.append((key, flags & ~SIGNER if slot in scope.unsigned else flags))
        elif not plan.instruction.omits_absent and not slot.startswith(EXTRA):
            kept.append((key, 0))
    return tuple([key for key, _ in kept]), bytes([flags for _, flags in kept])


def through_token_program(scope: Scope, execute: Instruction) -> Instruction | None:
    """A transfer hook runs when Token-2022 moves tokens of a mint that names it."""
    program, keys, flags, data = execute
    mint = scope.account(keys[1]) if len(keys) >= 4 and keys[0] != keys[2] else None  # a self-transfer skips it
    if not mint or tokens.extensions_of(mint).get(tokens.Extension.TRANSFER_HOOK, b"")[32:] != program:
        return None
    amount = int.from_bytes(data[len(HOOK_TAG) :][:8], "little")
    return operations.token_transfer(scope, (*keys, program), flags[4:] + b"\0", amount)
