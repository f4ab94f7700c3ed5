"""The deliberate part of a campaign: solving, exploring and besieging, between the random inputs.

Each kind of work earns its turns by the count of inputs, so a campaign does not depend on the clock.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from heapq import heappop, heappush

from praxis_fuzz.engine.siege import Siege
from praxis_fuzz.executor.executor import Observer
from praxis_fuzz.executor.step import Trace
from praxis_fuzz.executor.target import Target
from praxis_fuzz.solver.lab import Attempt, Lab, Steps
from praxis_fuzz.solver.solver import Solver
from praxis_fuzz.world.holdings import LAMPORTS

# In attempts for each input. One input costs about as much as two attempts.
_SOLVING, _LEAST_SOLVING, _FIRST_SIEGES, _LATER_SIEGES, _EXPLORING = 24.0, 0.02, 24.0, 4.0, 2.0
_FRUITLESS_HALF_LIFE = 600  # attempts, for each instruction that is left
_HEAD_START = 2000
_SLICE = 200
_SHORT_PATH = 6
_JOBS_PER_INSTRUCTION = 4
_MAX_WAITING = 2000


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
        self._aimed_at, self._offer = aimed_at, offer
        self.siege = Siege(self.solver)
        self._besieged: set[tuple[str, frozenset[str]]] = set()
        self._waiting: Counter[str] = Counter()
        self._later_paths: list[tuple[int, int, Steps]] = []  # a heap, in which instructions take turns
        self._first_sieges: deque[Iterator[Attempt]] = deque()
        self._later_sieges: deque[Iterator[Attempt]] = deque()
        self._unexplored: deque[Steps] = deque(maxlen=_MAX_WAITING)
        self._credit = [_HEAD_START, _HEAD_START, 0.0, 0.0]
        self._first_paths: dict[tuple[str, bool, bool], Steps] = {}
        self._known_at_siege = self._flawed_at_siege = self._later_round = 0
        self._fruitless = 0
        self._inputs = 0

    def note(self, trace: Trace, new_edges: bool, new_recipe: bool) -> None:
        """Take up an input that the fuzzer has kept."""
        last, steps = trace[-1], tuple([step.raw for step in trace])
        if not last.calls[-1].of_target:
            return
        name, is_honest = last.calls[-1].name, not any(step.hostile or step.calls[-1].attack for step in trace)
        if last.success and is_honest:
            unsolved = len(self.solver.unsolved)
            if name not in self.solver.knowledge.effective:  # the solver's own sequences are plainer
                self.solver.observe(trace)
            self._fruitless *= unsolved == len(self.solver.unsolved)
            self.solver.states += [steps] if all(step.sensible for step in trace) else []
        if self._aimed_at and name not in self._aimed_at:
            return
        if new_edges and (is_honest or last.success):
            self._unexplored.append(steps)
        if last.success and is_honest and all(step.sensible for step in trace):
            self._besiege_later(trace, steps, new_edges or new_recipe)

    def _besiege_later(self, trace: Trace, steps: Steps, is_new: bool) -> None:
        """A path is new if its code is, or its short list of calls. The first that moves funds goes ahead of those."""
        last = trace[-1]
        name, moves_funds = (
            last.calls[-1].name,
            any(move.asset != LAMPORTS or abs(move.amount) > 10**7 for move in last.movements),
        )
        calls = frozenset(step.calls[-1].name for step in trace)
        if (name, moves_funds, bool(last.changes)) not in self._first_paths:
            self._first_paths[name, moves_funds, bool(last.changes)] = steps
            self._first_sieges.append(self.siege(steps))
        elif is_new or (len(trace) <= _SHORT_PATH and (name, calls) not in self._besieged):
            heappush(self._later_paths, (self._waiting[name], len(steps), steps))
            self._waiting[name] += 1
        self._besieged.add((name, calls))

    def _around(self, flawed: set[str]) -> Iterator[Attempt]:
        """A known bug in a path's set-up hides those after it, so solve again without it and besiege the result."""
        book, run = self.lab.book, self.lab.executor.run_steps
        spoilt = {
            name
            for (name, *_), steps in self._first_paths.items()
            if any(step.calls[-1].name in flawed for step in run(steps[:-1]) if step.calls)
        }
        solver = Solver(self.lab, len(flawed), [name for name in book.base if name not in flawed])
        for _ in range(_JOBS_PER_INSTRUCTION * len(book.base) if spoilt - flawed else 0):
            if attempt := solver.solve_next():
                yield attempt
        for name, known in solver.knowledge.solutions.items():
            if name in spoilt:
                yield from self.siege(known[0])

    def work(self, inputs: int, flawed: set[str]) -> None:
        """Do one turn of whatever has earned it since the last call."""
        if not self._first_sieges and len(flawed) > self._flawed_at_siege:
            self._flawed_at_siege = len(flawed)
            self._first_sieges.append(self._around(flawed))
        elapsed, self._inputs = inputs - self._inputs, inputs
        unsolved, known = len(self.solver.unsolved), len(self.solver.knowledge.changing)
        if not self._first_sieges and self._first_paths and known > self._known_at_siege * 1.2:
            # The first sieges began before it was known how to make other accounts, or how to withdraw.
            self._first_sieges.extend(map(self.siege, self._first_paths.values()))
            self._known_at_siege = known
        if self._later_paths and not self._later_sieges:
            self._later_round, _, steps = heappop(self._later_paths)
            self._later_sieges.append(self.siege(steps))
        solving = max(_SOLVING / (1 + self._fruitless / (_FRUITLESS_HALF_LIFE * (unsolved + 4))) ** 2, _LEAST_SOLVING)
        jobs = (
            (unsolved, solving, self._solve),
            (
                self._first_sieges,
                _FIRST_SIEGES / (1 + solving / 4 * bool(unsolved)),
                lambda: self._besiege(self._first_sieges),
            ),
            (self._unexplored, _EXPLORING, self._explore),
            (
                self._later_sieges,
                _LATER_SIEGES / (1 + self._later_round) ** 1.5,
                lambda: self._besiege(self._later_sieges),
            ),
        )
        for number, (is_waiting, rate, job) in enumerate(jobs):
            if is_waiting:
                self._credit[number] = min(self._credit[number] + rate * elapsed, _HEAD_START)
                if self._credit[number] > 0:
                    before = self.lab.work
                    job()
                    self._credit[number] -= self.lab.work - before + 1
                    self.lab.book.forget_drafts()

    @property
    def is_behind(self) -> bool:
        """Whether work is waiting that has its turn already."""
        return bool((self._credit[0] > 0 and self.solver.unsolved) or (self._credit[1] > 0 and self._first_sieges))

    def _solve(self) -> None:
        before = self.lab.work
        if attempt := self.solver.solve_next():
            self._fruitless = 0 if attempt.last.success else self._fruitless + self.lab.work - before
            self._offer(attempt, False)

    def _besiege(self, sieges: deque[Iterator[Attempt]]) -> None:
        siege, enough = sieges.popleft(), self.lab.work + _SLICE
        for attempt in siege:
            self._offer(attempt, True)
            if self.lab.work >= enough:
                sieges.append(siege)
                return

    def _explore(self) -> None:
        for attempt in self.solver.neighbours(self._unexplored.pop()):
            self._offer(attempt, False)
