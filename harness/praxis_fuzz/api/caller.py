"""One call by name: the user fixes some accounts and arguments, and the solver finds the rest."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property
from random import Random
from typing import Any, NamedTuple

from solders.instruction import AccountMeta

from praxis_fuzz.actions.binder import Binder
from praxis_fuzz.actions.plan import Book, Hint
from praxis_fuzz.actions.recipe import EXTRA, Recipe
from praxis_fuzz.actions.sources import Literal
from praxis_fuzz.api.hints import Accounts, find_instruction, make_hint
from praxis_fuzz.errors import HarnessError
from praxis_fuzz.executor.executor import Executor
from praxis_fuzz.executor.machine import Machine
from praxis_fuzz.executor.step import Step
from praxis_fuzz.executor.target import Target
from praxis_fuzz.solver.knowledge import Knowledge
from praxis_fuzz.solver.lab import Attempt, Lab, Steps
from praxis_fuzz.solver.search import Search
from praxis_fuzz.svm.litesvm import LiteSvm
from praxis_fuzz.svm.protocol import SIGNER, WRITABLE
from praxis_fuzz.world.state import State
from praxis_fuzz.world.world import ATTACKER, WALLETS
from praxis_mutators.record import Kind, Record, pack, unpack

_BUDGET, _HOPEFUL_BUDGET = 1500, 200  # in attempts
_HOPEFUL_SEARCHES = 3  # for each instruction
_KEPT_WAYS = 4


def flags_of(meta: AccountMeta) -> int:
    return SIGNER * meta.is_signer | WRITABLE * meta.is_writable


class _Way(NamedTuple):
    recipe: Recipe
    record: Record


class _Request(NamedTuple):
    name: str
    hint: Hint
    extra_flags: dict[str, int]
    actor: int | None  # None leaves it to the solver

    def is_kept_by(self, step: Step) -> bool:
        if len(step.calls) != 1 or step.calls[0].name != self.name or step.calls[0].scope.record.kind is not Kind.CALL:
            return False
        scope = step.calls[0].scope
        given = ((slot, source.content) for slot, source in self.hint.sources.items() if isinstance(source, Literal))
        return scope.hostile == (self.actor == ATTACKER) and all(scope[slot] == key for slot, key in given)


class _OneCallLab(Lab):
    """The search may not add calls or waits of its own, nor change what the user gave."""

    request: _Request

    def attempt(self, steps: Steps) -> Attempt:
        if len(steps) == 1 and self.request.is_kept_by((attempt := super().attempt(steps)).last):
            return attempt
        self.work += 1
        return Attempt([Step(steps[-1], self.executor.start)], -1, 0)


class Caller:
    def __init__(self, target: Target, machine: Machine) -> None:
        # A book of its own, since an invariant may make a call in the middle of the fuzzer's work.
        self._target = own = copy(target)
        own.book, own.invariants, own.final_invariants = Book(target.world), [], []
        own.binder = Binder(target.world, own.book, {})
        self.machine = machine
        self._executor = Executor(own, machine, cache_bytes=0)
        self._proven: dict[str, list[_Way]] = defaultdict(list)  # the latest first
        self._furthest: dict[str, _Way] = {}
        self._searches: Counter[str] = Counter()

    def call(
        self,
        state: State,
        name: str,
        accounts: Accounts,
        arguments: Mapping[str, Any],
        remaining: Sequence[AccountMeta],
        insist: bool,
    ) -> Step:
        """The step that succeeded or got furthest. Unless told to insist, a failure of proven accounts is final."""
        request = self._request(state, name, accounts, arguments, remaining)
        name, book = request.name, self._target.book
        book.set_hint(name, request.hint)
        base = _Way(book.base[name], Record())
        learned = self._proven[name] or [self._furthest.get(name, base)]
        failures = {}
        for way in dict.fromkeys((base, *learned)):
            if step := self._send(state, request, way):
                if step.success:
                    return self._worked(name, way, step)
                failures[way] = step
        furthest = next((failures[way] for way in (*learned, base) if way in failures), None)
        if insist or not furthest or (not self._proven[name] and self._searches[name] < _HOPEFUL_SEARCHES):
            self._searches[name] += 1
            found = self._search(state, request, (base, *learned), _BUDGET if insist else _HOPEFUL_BUDGET)
            if found and (step := self._send(state, request, found)):
                if step.success:
                    return self._worked(name, found, step)
                if not furthest or not self._proven[name]:
                    self._furthest[name], furthest = found, step
        if furthest is None:
            raise HarnessError(
                f"nobody would send this {name}: a signer has no private key, or an honest signer would deal with "
                "the attacker; `execute` sends any transaction"
            )
        return furthest

    def add_program(self, key: bytes, elf: bytes) -> None:
        try:
            LiteSvm().add_program(key, elf)  # a refusal spoils the VM
        except ValueError as error:
            raise HarnessError(f"not a Solana program: {error}") from None
        self.machine.svm.add_program(key, elf)
        self._target.world.programs[key] = self._target.chain.programs[key] = elf
        vars(self).pop("_lab", None)

    def _request(
        self, state: State, name: str, accounts: Accounts, arguments: Mapping[str, Any], extra: Sequence[AccountMeta]
    ) -> _Request:
        instruction = find_instruction(self._target.book, name)
        hint = make_hint(instruction, accounts, arguments)
        hint.sources |= {f"{EXTRA}{number}": Literal(bytes(meta.pubkey)) for number, meta in enumerate(extra)}
        keys = {slot: source.content for slot, source in hint.sources.items() if isinstance(source, Literal)}
        signers = (keys.get(slot.name) for slot in instruction.slots if slot.signer or slot.may_sign)
        actor = next((WALLETS.index(key) for key in signers if key in WALLETS), None)
        if actor is None and not state.index.tainted.isdisjoint(keys.values()):
            actor = ATTACKER  # nobody else touches its accounts
        flags = {f"{EXTRA}{number}": flags_of(meta) for number, meta in enumerate(extra)}
        return _Request(instruction.name, hint, flags, actor)

    def _raw(self, request: _Request, way: _Way) -> bytes:
        recipe, record = way
        for slot, flags in request.extra_flags.items():
            recipe = recipe.bound(slot, request.hint.sources[slot], flags)
        actor = record.actor % ATTACKER if request.actor is None else request.actor
        return pack(record._replace(recipe=self._target.book.draft(recipe), actor=actor))

    def _send(self, state: State, request: _Request, way: _Way) -> Step | None:
        step = self._executor.step(_uncached(state), self._raw(request, way))
        return step if request.is_kept_by(step) else None

    def _search(self, state: State, request: _Request, starts: Sequence[_Way], budget: int) -> _Way | None:
        lab = self._lab
        lab.executor.forget()
        lab.request, lab.executor.start = request, _uncached(state)
        search = Search(lab, Knowledge(), Random(0))
        best = search.run([(self._raw(request, way),) for way in starts], budget) or search.best
        return best and _Way(best.last.calls[0].scope.plan.recipe, unpack(best.last.raw)[0])

    def _worked(self, name: str, way: _Way, step: Step) -> Step:
        self._proven[name] = list(dict.fromkeys((way, *self._proven[name])))[:_KEPT_WAYS]
        return step

    @cached_property
    def _lab(self) -> _OneCallLab:
        return _OneCallLab(self._target)


def _uncached(state: State) -> State:
    """The same record is another call under another hint, so no cached step applies."""
    return State(state.snapshot, state.index, state.gains, state.tallies)
