"""One call of an attempt, and the edits that can be made to it. Each edit gives a new sequence, or None."""

from __future__ import annotations

import re
from functools import cached_property

from praxis_fuzz.actions.arguments import Node
from praxis_fuzz.actions.guess import creates_cycle
from praxis_fuzz.actions.plan import Book
from praxis_fuzz.actions.recipe import EXTRA, Recipe
from praxis_fuzz.actions.sources import Actor, Blank, Fresh, Literal, Multisig, Pick, Source
from praxis_fuzz.idl.types import Blob, Int
from praxis_fuzz.solver.lab import Attempt, Steps
from praxis_fuzz.svm.protocol import Account
from praxis_fuzz.world.world import WALLETS
from praxis_mutators.record import Record, pack

Edit = Steps | None
MAX_EXTRA_SLOTS = 8


class Site:
    def __init__(self, book: Book, attempt: Attempt, index: int = -1, position: int | None = None) -> None:
        self.book, self.attempt, self.index = book, attempt, index % len(attempt.trace)
        self.step = attempt.trace[index]
        self._steps = attempt.steps
        self.position = self._failing_call() if position is None else position
        self.call = self.step.calls[self.position]
        self.scope, self.plan, self.record = self.call.scope, self.call.scope.plan, self.call.scope.record
        self.recipe, self.world = self.plan.recipe, self.scope.world
        self.keys = {slot: self.scope[slot] for slot in self.plan.slots if slot not in self.scope.absent}
        # Under attack, the attacked slot is never repaired, and the others are changed only after the attack.
        self.under_attack = self.scope.attacked is not None

    def account(self, slot: str) -> Account:
        return self.step.start.account(self.scope[slot])

    def kind(self, slot: str) -> str | None:
        return self.step.before.index.kind_of.get(self.scope[slot])

    def source(self, slot: str) -> Source:
        return (
            dict(self.recipe.twists).get(slot, self.plan.sources[slot])
            if self.under_attack
            else self.plan.sources[slot]
        )

    def flags(self, slot: str) -> int:
        return self.plan.flags[self.plan.slots.index(slot)]

    @cached_property
    def leaves(self) -> dict[str, Node]:
        """The arguments that this call drew, by path."""
        return {path: node for path in self.scope.drawn if (node := self.plan.arguments.find(path))}

    @cached_property
    def earlier(self) -> list[Site]:
        """The successful calls before this one, latest first. An attack can change only the attacker's."""
        return [
            Site(self.book, self.attempt, index, position)
            for index, step in reversed(list(enumerate(self.attempt.trace[: self.index])))
            if step.success and step.hostile == self.step.hostile
            for position, call in enumerate(step.calls)
            if call.of_target
        ]

    def bind(self, slot: str, source: Source, flags: int | None = None) -> Edit:
        recipe = self.rebound(self.recipe, slot, source, flags)
        return self.using(recipe) if recipe else None

    def rebound(self, recipe: Recipe, slot: str, source: Source, flags: int | None = None) -> Recipe | None:
        if slot == self.scope.attacked or not source.slots <= set(self.plan.slots):
            return None
        if isinstance(recipe.sources.get(slot), Multisig):  # it is there to be made to work
            return None
        if self.under_attack and slot in recipe.sources:
            # Passing a blank or another kind of account would be a second attack, and not a repair.
            is_blank = isinstance(source, Blank) and isinstance(source.address, Fresh)
            is_other_kind = (
                isinstance(source, Pick)
                and self.kind(slot) != source.kind
                and (self.kind(slot) or slot in self.world.types)
            )
            return None if is_blank or is_other_kind else recipe.twisted(slot, source)
        if slot in source.slots and not source.makes_own_address:
            return None
        for other in sorted(source.slots - {slot}):
            if creates_cycle(recipe.sources, slot, recipe.sources.get(other, source)):
                # Each is worked out from the other, so the other has to stand on its own.
                recipe = recipe.bound(other, self._standing_alone(other))
        return recipe.bound(slot, source, flags)

    def add_slot(self, source: Source, flags: int) -> Edit:
        count = sum(slot.startswith(EXTRA) for slot in self.plan.slots)
        return self.bind(f"{EXTRA}{count}", source, flags) if count < MAX_EXTRA_SLOTS else None

    def pin(self, path: str, source: Source) -> Edit:
        node, args = self.leaves.get(path), self.record.args
        if node is None:
            return None
        end = min(node.position + (2 if isinstance(node.layout, Int | Blob) else 1), len(args))
        args = args[: node.position] + bytes(max(end - node.position, 0)) + args[end:]
        return self.using(self.recipe.pinned(path, source), self.record._replace(args=args))

    def using(self, recipe: Recipe, record: Record | None = None) -> Steps:
        records = [call.scope.record for call in self.step.calls]
        records[self.position] = (record or self.record)._replace(recipe=self.book.draft(recipe))
        return self.with_records(*records)

    def with_records(self, *records: Record) -> Steps:
        return (*self._steps[: self.index], pack(*records), *self._steps[self.index + 1 :])

    def preceded_by(self, steps: Steps) -> Steps:
        return (*self._steps[: self.index], *steps, *self._steps[self.index :])

    def merged_with(self, steps: Steps) -> Edit:
        """Precede this call by those of `steps` that have not run yet."""
        missing = list(steps)
        for raw in self._steps[: self.index]:
            if raw in missing:
                missing.remove(raw)
        return self.preceded_by(tuple(missing)) if missing else None

    def rebased_on(self, steps: Steps) -> Steps:
        """Run `steps` first. Those of the present set-up that clash with them will fail, and drop out."""
        return (*steps, *(raw for raw in self._steps[: self.index] if raw not in steps), *self._steps[self.index :])

    def _standing_alone(self, slot: str) -> Source:
        key, kind = self.scope[slot], self.kind(slot)
        known = self.scope.candidates(kind) if kind else []
        if kind and key in known:
            return Pick(kind, len(known) - 1 - known.index(key))
        return Actor() if key == WALLETS[self.record.actor] else Literal(key)

    def _failing_call(self) -> int:
        if len(self.step.calls) == 1 or not self.step.result:
            return 0
        match = re.search(r"InstructionError\((\d+)", self.step.result.error or "")
        return min(int(match[1]), len(self.step.calls) - 1) if match else 0
