"""Best-first search for a sequence whose last call succeeds."""

from collections.abc import Iterable, Iterator
from heapq import heappop, heappush
from itertools import islice, zip_longest
from random import Random

from praxis_fuzz.executor.failures import blamed_slot
from praxis_fuzz.solver import guesses
from praxis_fuzz.solver.evidence import Evidence
from praxis_fuzz.solver.explain import Explainer
from praxis_fuzz.solver.key_repairs import KeyRepairs
from praxis_fuzz.solver.knowledge import Knowledge
from praxis_fuzz.solver.lab import Attempt, Lab, Steps
from praxis_fuzz.solver.log_repairs import log_repairs
from praxis_fuzz.solver.number_repairs import number_repairs
from praxis_fuzz.solver.options import Options
from praxis_fuzz.solver.site import Edit, Site

_BATCH = 12
_PATIENCE = 2.5  # the score that an attempt loses for each batch of edits that got no further
_MAX_STEPS = 40


class Search:
    """Attempts are ranked by how many branches their last call passed. Each way of failing is explored once."""

    def __init__(self, lab: Lab, knowledge: Knowledge, random: Random, guessing: bool = True) -> None:
        self._lab, self._knowledge, self._random, self._guessing = lab, knowledge, random, guessing
        self._open: list[tuple[float, int, Attempt, Iterator[Edit]]] = []
        self._tried: set[Steps] = set()
        self._signatures: set[int] = set()
        self.best: Attempt | None = None

    def run(self, starts: Iterable[Steps], budget: int) -> Attempt | None:
        """Returns an attempt that succeeds, or None. Either way `best` got furthest."""
        deadline = self._lab.work + budget
        for steps in starts:
            if (attempt := self._try(steps)) and attempt.last.success:
                return attempt
        while self._open and self._lab.work < deadline:
            rank, order, parent, edits = heappop(self._open)
            tried = 0
            for steps in edits:
                if not steps or not (attempt := self._try(steps)):
                    continue
                if attempt.last.success:
                    return attempt
                tried += 1
                if tried == _BATCH or (self._open and self._open[0][0] < rank):
                    heappush(self._open, (rank + _PATIENCE * tried / _BATCH, order, parent, edits))
                    break
        return None

    def neighbours(self, steps: Steps) -> Iterator[Attempt]:
        start = self._try(steps)
        for edit in self._edits(start) if start else ():
            known = len(self._signatures)
            if edit and (attempt := self._try(edit)) and len(self._signatures) > known:
                yield attempt

    def _try(self, steps: Steps) -> Attempt | None:
        if steps in self._tried or len(steps) > _MAX_STEPS:
            return None
        self._tried.add(steps)
        attempt = self._lab.attempt(steps)
        if not attempt.last.result:
            return None
        if attempt.last.success or not self.best or attempt.score > self.best.score:
            self.best = attempt
        if attempt.signature not in self._signatures and attempt.last.calls[0].of_target:
            self._signatures.add(attempt.signature)
            heappush(self._open, (-attempt.score, len(self._signatures), attempt, self._edits(attempt)))
        return attempt

    def _edits(self, attempt: Attempt) -> Iterator[Edit]:
        lab, knowledge, random = self._lab, self._knowledge, self._random
        if not all(step.success for step in attempt.trace[:-1]):
            attempt = lab.attempt((*(step.raw for step in attempt.trace[:-1] if step.success), attempt.last.raw))
        site = Site(lab.book, attempt)
        if self._guessing:
            yield guesses.missing_set_up(site, knowledge)
        taps = lab.tap(site.step)
        explainer = Explainer(site, taps.derived, list(lab.probes))
        evidence, options = Evidence(lab, explainer, taps.comparisons), Options(site, knowledge, random)
        repair_key = KeyRepairs(lab, explainer, evidence, options)
        blamed = blamed_slot(site.step)
        mismatches = list(evidence.key_mismatches())
        mismatches.sort(key=lambda mismatch: mismatch.origin.name != blamed or mismatch not in mismatches[:12])
        keys = (edit for mismatch in mismatches for edit in repair_key(mismatch))
        numbers = (edit for each in evidence.number_mismatches() for edit in number_repairs(explainer, options, each))
        keys, numbers = self._untried(keys), self._untried(numbers)
        yield from islice(self._untried(log_repairs(explainer, options)), 30)
        yield from islice(keys, 8)
        if not self._guessing:
            yield from _interleaved(islice(keys, 16), islice(numbers, 16))
            return
        suspects = [slot for slot in site.plan.slots if slot == blamed]
        others = [slot for slot in site.plan.slots if slot != blamed]
        others.sort(key=lambda slot: (bool(site.account(slot).lamports) and slot in site.keys, random.random()))
        yield from _interleaved(
            islice(keys, 60),
            islice(numbers, 80),
            *(self._untried(options.anything(slot)) for slot in suspects),
            self._untried(guesses.other_arguments(site, knowledge, random)),
            self._untried(guesses.other_set_up(site, knowledge, random)),
            self._untried(_interleaved(*(options.anything(slot) for slot in others), options.extra_slots())),
            self._untried(guesses.other_circumstances(site, knowledge)),
            islice(self._untried(guesses.other_history(site, knowledge, random)), 150),
        )

    def _untried(self, edits: Iterable[Edit]) -> Iterator[Steps]:
        return (steps for steps in edits if steps and steps not in self._tried)


def _interleaved(*streams: Iterable[Edit]) -> Iterator[Edit]:
    return (edit for row in zip_longest(*streams) for edit in row if edit)
