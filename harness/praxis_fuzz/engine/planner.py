"""The deliberate part of a campaign: solving, exploring and besieging, between the random inputs.

Each kind of work earns its turns by the count of inputs, so a campaign does not depend on the clock.
"""

from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from praxis_fuzz.engine.siege_queue import SiegeQueue, Sieges
from praxis_fuzz.executor.executor import Observer
from praxis_fuzz.executor.step import Trace, is_honest, raw_steps
from praxis_fuzz.executor.target import Target
from praxis_fuzz.solver.lab import Attempt, Lab, Steps
from praxis_fuzz.solver.solver import Solver
from praxis_fuzz.solver.variations import Variations

# In attempts for each input. One input costs about as much as two attempts.
_SOLVING, _LEAST_SOLVING, _URGENT_SIEGES, _LATER_SIEGES, _EXPLORING = 24.0, 0.02, 24.0, 4.0, 2.0
_SOLVER_PATIENCE = 600  # fruitless attempts, for each instruction that is left
_HEAD_START = 2000
_SLICE = 200
_MAX_UNEXPLORED = 2000
_VARIED_PATHS = 3  # for each instruction


@dataclass
class _Job:
    take_turn: Callable[[], None]
    credit: float = 0  # in attempts


class Planner:
    def __init__(
        self,
        target: Target,
        seed: int,
        aimed_at: Sequence[str],
        observers: Sequence[Observer],
        offer: Callable[[Attempt, bool], None],
    ) -> None:
        """`offer` is given each attempt that may be of interest, and whether it is one of the systematic attacks."""
        self.lab = Lab(target, observers)
        self.solver = Solver(self.lab, seed, list(target.book.base))
        self.sieges = SiegeQueue(self.solver)
        self._aimed_at, self._offer = aimed_at, offer
        self._unexplored: deque[Steps] = deque(maxlen=_MAX_UNEXPLORED)
        self._variations = Variations(self.solver)
        self._unvaried: deque[Steps] = deque()
        self._varied: Counter[tuple[str, bool]] = Counter()
        self._solving = _Job(self._solve, _HEAD_START)
        self._exploring = _Job(self._explore)
        self._urgent_sieges = _Job(partial(self._besiege, self.sieges.urgent), _HEAD_START)
        self._later_sieges = _Job(partial(self._besiege, self.sieges.later))
        self._fruitless = self._inputs = 0

    def note(self, trace: Trace, new_edges: bool, new_recipe: bool) -> None:
        """Take up an input that the fuzzer has kept."""
        last, solver = trace[-1], self.solver
        if not last.calls[-1].of_target:
            return
        name, honest = last.calls[-1].name, is_honest(trace)
        if last.success and honest and name not in solver.knowledge.effective:  # else the solver's own way is plainer
            unsolved = len(solver.unsolved)
            solver.overhear(trace)
            if len(solver.unsolved) < unsolved:
                self._fruitless = 0
        is_ordinary = last.success and honest and all(step.sensible for step in trace)
        if is_ordinary:
            solver.states.append(raw_steps(trace))
        if self._aimed_at and name not in self._aimed_at:
            return
        if new_edges and (honest or last.success):
            self._unexplored.append(raw_steps(trace))
        if is_ordinary:
            self.sieges.add(trace, new_edges or new_recipe)
            way = name, bool(last.changes)
            if not self._varied[way] or (new_edges and new_recipe and self._varied[way] < _VARIED_PATHS):
                self._varied[way] += 1
                self._unvaried.append(raw_steps(trace))

    def work(self, inputs: int, flawed: set[str]) -> None:
        """Do one turn of whatever has earned it since the last call."""
        sieges, unsolved = self.sieges, len(self.solver.unsolved)
        sieges.refill(flawed)
        elapsed, self._inputs = inputs - self._inputs, inputs
        solving = max(_SOLVING / (1 + self._fruitless / (_SOLVER_PATIENCE * (unsolved + 4))) ** 2, _LEAST_SOLVING)
        for job, is_waiting, rate in (
            (self._solving, unsolved, solving),
            (self._urgent_sieges, sieges.urgent, _URGENT_SIEGES / (1 + solving / 10 * bool(unsolved))),
            (self._exploring, self._unvaried or self._unexplored, _EXPLORING),
            (self._later_sieges, sieges.later and not sieges.urgent, _LATER_SIEGES / (1 + sieges.round) ** 1.5),
        ):
            if is_waiting:
                job.credit = min(job.credit + rate * elapsed, _HEAD_START)
                if job.credit > 0:
                    before = self.lab.work
                    job.take_turn()
                    job.credit -= self.lab.work - before + 1
                    self.lab.book.forget_drafts()

    @property
    def is_behind(self) -> bool:
        """Whether work is waiting that has its turn already."""
        can_solve = self._solving.credit > 0 and self.solver.unsolved
        return bool(can_solve or (self._urgent_sieges.credit > 0 and self.sieges.urgent))

    def _solve(self) -> None:
        before = self.lab.work
        if attempt := self.solver.solve_next():
            self._fruitless = 0 if attempt.last.success else self._fruitless + self.lab.work - before
            self._offer(attempt, False)

    def _besiege(self, sieges: Sieges) -> None:
        siege, enough = sieges.popleft(), self.lab.work + _SLICE
        for attempt in siege:
            self._offer(attempt, True)
            if self.lab.work >= enough:
                sieges.append(siege)
                return

    def _explore(self) -> None:
        solver, unvaried = self.solver, self._unvaried
        for attempt in self._variations(unvaried.popleft()) if unvaried else solver.neighbours(self._unexplored.pop()):
            self._offer(attempt, False)
