"""Which records the mutator inserts, and how often."""

from collections.abc import Collection, Iterator

from praxis_fuzz.actions.operations import wait
from praxis_fuzz.executor.step import Step
from praxis_fuzz.executor.target import Target
from praxis_fuzz.world.addresses import CLOCK
from praxis_mutators import Shape, Vocabulary
from praxis_mutators.record import Kind, Record, pack, unpack
from praxis_mutators.scheduler import Weighted

_RECIPES_PER_INSTRUCTION = 6
_UNPROVEN_WEIGHT, _OFF_TARGET_WEIGHT = 0.25, 0.15
_TIMELESS_WEIGHT = 0.1  # of waiting, if only a callee could notice it
_CLOCK_SYSCALLS = ("sol_get_clock_sysvar", "sol_get_sysvar")
_OPERATION = Shape(numbers=(0,), choices=1)


class Repertoire:
    def __init__(self, target: Target, aimed_at: Collection[str]) -> None:
        self._target, self._aimed_at = target, aimed_at
        self._proven: dict[str, dict[bytes, bytes]] = {}
        self._furthest = {name: pack(Record(recipe=recipe.id)) for name, recipe in target.book.base.items()}
        self._shapes = {bytes(4): _OPERATION}
        self._reads_prices = False
        self._reads_clock = target.runs_user_code or len(target.program.syscall_sites(*_CLOCK_SYSCALLS)) > 0
        self.changed = True

    def note(self, step: Step) -> bool:
        """Learn from a step that was worth keeping. True if it is a new way for honest actors to succeed."""
        call, record = step.calls[-1], step.calls[-1].scope.record
        if not call.of_target:
            return False
        self._shapes[record.recipe] = call.scope.plan.shape
        if step.hostile or call.attack or not step.success or not step.sensible:
            return False
        known = self._proven.setdefault(call.name, {})
        if record.recipe in known or (len(step.calls) > 1 and known):
            return False
        known[record.recipe] = step.raw
        if len(known) > _RECIPES_PER_INSTRUCTION:
            del known[list(known)[1]]  # the first is the plainest, and stays
        self._reads_prices |= not self._target.world.feeds.isdisjoint(call.scope.values())
        self._reads_clock |= self._reads_prices or CLOCK in call.scope.values()
        self.changed = True
        return True

    def note_furthest(self, name: str, raw: bytes) -> None:
        self.changed |= self._furthest.get(name) != raw
        self._furthest[name] = raw

    def vocabulary(self) -> Vocabulary:
        self.changed = False
        templates = list(self._templates())
        book, actions = self._target.book, self._target.binder.user_actions
        for raw, _ in templates:
            record = unpack(raw)[0]
            if record.kind is Kind.USER:
                self._shapes[record.recipe] = actions[record.recipe].plan.shape
            elif record.kind <= Kind.FORWARDED and (plan := book.plan(record.recipe)):
                self._shapes[record.recipe] = plan.shape
        return Vocabulary(Weighted(templates), self._shapes, tuple(self._target.binder.attacks))

    def _templates(self) -> Iterator[tuple[bytes, float]]:
        total = 0.0
        for name, furthest in self._furthest.items():
            known = list(self._proven.get(name, {}).values())
            weight = (1 if known else _UNPROVEN_WEIGHT) * self._interest(name)
            total += weight
            yield from ((raw, weight / len(known or "1")) for raw in known or [furthest])
        for name_id, action in self._target.binder.user_actions.items():
            weight = action.weight * self._interest(action.plan.instruction.name)
            total += weight
            yield pack(Record(Kind.USER, name_id)), weight
        total = total or 1
        waiting = total if self._reads_clock else total * _TIMELESS_WEIGHT
        yield pack(wait(0, 0)), waiting * 0.03
        yield pack(wait(4, 0)), waiting * 0.02
        yield pack(Record(Kind.PRICE)), total * 0.08 * self._reads_prices
        yield pack(Record(Kind.PRICE, variant=15)), total * 0.005 * self._reads_prices
        yield from ((pack(Record(Kind.TRANSFER, variant=operation)), total * 0.005) for operation in range(4))

    def _interest(self, name: str) -> float:
        return 1 if not self._aimed_at or name in self._aimed_at else _OFF_TARGET_WEIGHT
