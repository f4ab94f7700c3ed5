"""Decides which call to solve next, and from where to start."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from random import Random

from praxis_fuzz.actions.guess import creates_cycle
from praxis_fuzz.actions.recipe import Recipe
from praxis_fuzz.actions.sources import Absent, Derived, Literal, Pick, StandIn
from praxis_fuzz.executor.step import Trace, raw_steps
from praxis_fuzz.solver.knowledge import Knowledge
from praxis_fuzz.solver.lab import Attempt, Lab, Steps
from praxis_fuzz.solver.search import Search
from praxis_mutators.record import Record, pack, unpack

_FIRST_BUDGET, _LARGEST_BUDGET = 150, 2400
_STATES_SCREENED = 24
_OWN_TRIES = 4
_MAKING = ("init", "create", "open", "make")


class Solver:
    def __init__(self, lab: Lab, seed: int, wanted: list[str]) -> None:
        self.lab, self.knowledge, self._random = lab, Knowledge(), Random(seed)
        self.furthest: dict[str, Attempt] = {}  # for instructions that have not succeeded
        self.states: list[Steps] = []  # honest sequences that the fuzzer found worth keeping
        self._wanted = sorted(wanted, key=self._needs)
        self._spent: Counter[str] = Counter()
        self._hollow_tries = {
            name: 2 * any(slot.writable for slot in lab.book.instructions[name].slots) for name in wanted
        }
        self._failures: Counter[str] = Counter()
        self._in_reserve: dict[str, Steps] = {}

    @property
    def unsolved(self) -> list[str]:
        """Those that have not succeeded, and for a while those that have only by changing nothing."""
        solved, effective = self.knowledge.solutions, self.knowledge.effective
        return [
            name
            for name in self._wanted
            if name not in solved or (name not in effective and self._hollow_tries[name] > 0)
        ]

    def solve_next(self) -> Attempt | None:
        """Work for a while on one instruction that has not succeeded. Returns the furthest attempt."""
        if not (unsolved := self.unsolved):
            return None
        name = min(unsolved, key=self._cost)
        search = Search(
            self.lab,
            self.knowledge,
            self._random,
            sensible=self._failures[name] % 8 < 6,
            distinct=self._failures[name] < 2,
        )
        budget = min(_FIRST_BUDGET << self._failures[name] // 2, _LARGEST_BUDGET)
        self._spent[name] += budget
        if known := self.knowledge.solutions.get(name):
            self._hollow_tries[name] -= 1
            solved = search.run([*known, *self._with_usual_amounts(known[0])], _FIRST_BUDGET * 2, must_change=True)
            return solved and self.accept(solved)
        if solved := search.run(self._starts(name), budget):
            return self.accept(solved)
        self._failures[name] += 1
        if self._failures[name] >= _OWN_TRIES and name in self._in_reserve:
            return self.accept(self.lab.attempt(self._in_reserve.pop(name)))
        if search.best and (name not in self.furthest or search.best.score >= self.furthest[name].score):
            self.furthest[name] = self.keep(search.best)
        return search.best and self.keep(search.best)

    def repair(self, steps: Steps, budget: int, guessing: bool = False) -> Attempt | None:
        """Get the last call of this sequence to succeed. Returns the furthest attempt."""
        search = Search(self.lab, self.knowledge, self._random, guessing)
        solved = search.run([steps], budget)
        return self.accept(solved) if solved and not solved.last.hostile else search.best and self.keep(search.best)

    def neighbours(self, steps: Steps) -> Iterator[Attempt]:
        """Attempts that each turn one comparison of the last call the other way, whether it failed or not."""
        return Search(self.lab, self.knowledge, self._random, guessing=False).neighbours(steps)

    def accept(self, attempt: Attempt) -> Attempt:
        wrote = len(attempt.last.changes)
        attempt = self.keep(self.pruned(attempt, lambda other: other.last.success and len(other.last.changes) >= wrote))
        self.observe(attempt.trace)
        return attempt

    def overhear(self, trace: Trace) -> None:
        """Take a success from the fuzzer or a corpus. Its odd amounts make poor set-up, so it is a last resort."""
        name = trace[-1].calls[-1].name
        if name in self.knowledge.solutions or self._failures[name] >= _OWN_TRIES:
            self.observe(trace)
        else:
            self._in_reserve.setdefault(name, raw_steps(trace))

    def observe(self, trace: Trace) -> None:
        """Learn from a sequence whose last step succeeded."""
        if not any(step.hostile for step in trace):
            self.knowledge.learn(trace)
            for call in trace[-1].calls:
                self.furthest.pop(call.name, None)

    def pruned(self, attempt: Attempt, still_good: Callable[[Attempt], bool]) -> Attempt:
        for index in reversed(range(len(attempt.trace) - 1)):
            steps = attempt.steps
            if still_good(shorter := self.lab.attempt(steps[:index] + steps[index + 1 :])):
                attempt = shorter
        return attempt

    def keep(self, attempt: Attempt) -> Attempt:
        """Drop the failed steps before the last, and enter the recipes of the rest in the book."""
        kept = [step for step in attempt.trace[:-1] if step.success] + attempt.trace[-1:]
        for step in kept:
            for record in unpack(step.raw):
                if plan := self.lab.book.plan(record.recipe):
                    self.lab.book.add(plan.recipe)
        return attempt._replace(trace=kept)

    def _starts(self, name: str) -> Iterator[Steps]:
        book, random = self.lab.book, self._random
        fresh = [pack(Record(recipe=book.draft(recipe))) for recipe in (book.base[name], *self._remembered(name))]
        furthest = self.furthest.get(name)
        # Going on from the furthest attempt is quick, and starting again escapes a dead end.
        if furthest and self._failures[name] % 2:
            yield furthest.steps
            fresh.append(furthest.last.raw)
        else:
            yield from ((raw,) for raw in fresh)
        if self._failures[name] % 4 in (1, 2):
            states = self.states + [steps for known in self.knowledge.solutions.values() for steps in known]
            for state in random.sample(states, min(len(states), _STATES_SCREENED)):
                yield (*state, random.choice(fresh[-2:]))
        elif self._failures[name] % 4 == 3:
            yield from islice(self._after_twins(name), _STATES_SCREENED)

    def _after_twins(self, name: str) -> Iterator[Steps]:
        """A call may undo another that has the same slots, as thaw does freeze, and need its very accounts."""
        book = self.lab.book
        for steps, *_ in list(self.knowledge.solutions.values()):
            record, recipe = unpack(steps[-1])[-1], book.base[name]
            twin = book.plan(record.recipe)
            if twin and recipe.sources and set(recipe.sources) == set(book.base[twin.instruction.name].sources):
                sources = {slot: twin.sources[slot] for slot in recipe.sources}
                if all(book.fits(name, source) for source in sources.values()):
                    for slot, source in sources.items():
                        recipe = recipe.bound(slot, source)
                    yield (*steps, pack(Record(recipe=book.draft(recipe), actor=record.actor, choices=record.choices)))

    def _with_usual_amounts(self, steps: Steps) -> Iterator[Steps]:
        """A call may have been solved by moving nothing, before it was known how to give it something to move."""
        record = unpack(steps[-1])[-1]
        if plan := self.lab.book.plan(record.recipe):
            usual = replace(plan.recipe, pins=self.lab.book.base[plan.instruction.name].pins, is_base=False)
            raw = pack(Record(recipe=self.lab.book.draft(usual), actor=record.actor))
            yield from ((*known[0], raw) for known in list(self.knowledge.solutions.values())[:_STATES_SCREENED])

    def _remembered(self, name: str) -> Iterator[Recipe]:
        """The base recipe, with what worked for slots of the same names where it is only a guess."""
        base = recipe = self.lab.book.base[name]
        for slot, guess in base.sources.items():
            known = (
                self.knowledge.sources.get(slot)
                or (self.knowledge.new_sources.get(slot) if name.startswith(_MAKING) else None)
                or {}
            )
            usable = [
                each
                for each in known
                if self.lab.book.fits(name, each) and not creates_cycle(recipe.sources, slot, each)
            ]
            if usable and not isinstance(guess, Derived | Literal | StandIn | Absent):
                recipe = recipe.bound(slot, max(usable, key=lambda each: bool(each.slots) + self._random.random()))
        if recipe is not base:
            yield recipe

    def _cost(self, name: str) -> float:
        """The least tried goes next, but one that needs accounts which nothing makes yet mostly waits."""
        makers, makes = self.knowledge.makers, name.startswith(_MAKING)
        picked = {each.kind for each in self.lab.book.base[name].sources.values() if isinstance(each, Pick)}
        lacking = sum(kind in self.lab.world.types and kind not in makers for kind in picked) - makes
        return (self._spent[name] + _FIRST_BUDGET) * (6 if lacking > 0 else 1) / (1 + makes)

    def _needs(self, name: str) -> tuple[bool, int]:
        """Set-up comes first, and then the instructions with the fewest accounts."""
        instruction = self.lab.book.instructions[name]
        return not name.startswith(_MAKING), len(instruction.slots)
