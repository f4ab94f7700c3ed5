"""Which paths to besiege, and in what order."""

from collections import Counter, deque
from collections.abc import Iterator
from heapq import heappop, heappush

from praxis_fuzz.engine.siege import Siege
from praxis_fuzz.executor.step import Trace, raw_steps
from praxis_fuzz.solver.lab import Attempt, Steps
from praxis_fuzz.solver.solver import Solver
from praxis_fuzz.world.holdings import LAMPORTS, MORE_THAN_RENT

Sieges = deque[Iterator[Attempt]]
_SHORT_PATH = 6
_JOBS_PER_INSTRUCTION = 4
_NOTABLE_GROWTH = 1.2


class SiegeQueue:
    """An instruction's first path, and its first that moves funds, are urgent. Its other paths wait their round."""

    def __init__(self, solver: Solver) -> None:
        self._solver, self._lab = solver, solver.lab
        self.siege = Siege(solver)
        self.urgent: Sieges = deque()
        self.later: Sieges = deque()
        self.round = 0
        self._first_paths: dict[tuple[str, bool, bool], Steps] = {}
        self._other_paths: list[tuple[int, int, Steps]] = []  # a heap, by round and length
        self._rounds: Counter[str] = Counter()
        self._call_lists: set[tuple[str, frozenset[str]]] = set()
        self._known_instructions = self._known_flaws = 0

    def add(self, trace: Trace, is_new: bool) -> None:
        """Take an honest path. It `is_new` by its code or recipe, and a short one also by its list of calls."""
        last, steps = trace[-1], raw_steps(trace)
        name = last.calls[-1].name
        moves_funds = any(move.asset != LAMPORTS or abs(move.amount) > MORE_THAN_RENT for move in last.movements)
        sort, calls = (name, moves_funds, bool(last.changes)), (name, frozenset(step.calls[-1].name for step in trace))
        if sort not in self._first_paths:
            self._first_paths[sort] = steps
            self.urgent.appendleft(self.siege(steps))  # a siege opens with the attacks that most often work
        elif is_new or (len(trace) <= _SHORT_PATH and calls not in self._call_lists):
            heappush(self._other_paths, (self._rounds[name], len(steps), steps))
            self._rounds[name] += 1
        self._call_lists.add(calls)

    def refill(self, flawed: set[str]) -> None:
        if not self.urgent and len(flawed) > self._known_flaws:
            self._known_flaws = len(flawed)
            self.urgent.append(self._around(flawed))
        known = len(self._solver.knowledge.changing)
        if not self.urgent and self._first_paths and known > self._known_instructions * _NOTABLE_GROWTH:
            # The first sieges began before it was known how to make other accounts, or how to withdraw.
            self._known_instructions = known
            self.urgent.extend(map(self.siege, self._first_paths.values()))
        if self._other_paths and not self.later:
            self.round, _, steps = heappop(self._other_paths)
            self.later.append(self.siege(steps))

    def _around(self, flawed: set[str]) -> Iterator[Attempt]:
        """A known bug in a path's set-up hides those after it, so solve again without it and besiege the result."""
        book, run = self._lab.book, self._lab.executor.run_steps
        spoilt = {
            name
            for (name, *_), steps in self._first_paths.items()
            if any(step.calls[-1].name in flawed for step in run(steps[:-1]) if step.calls)
        }
        solver = Solver(self._lab, len(flawed), [name for name in book.base if name not in flawed])
        for _ in range(_JOBS_PER_INSTRUCTION * len(book.base) if spoilt - flawed else 0):
            if attempt := solver.solve_next():
                yield attempt
        for name, known in solver.knowledge.solutions.items():
            if name in spoilt:
                yield from self.siege(known[0])
