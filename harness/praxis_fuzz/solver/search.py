"""Best-first search for a sequence whose last call succeeds."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest
from random import Random

from praxis_fuzz.actions.sources import Pick, SameAs
from praxis_fuzz.executor.failures import blamed_slot, failure_line
from praxis_fuzz.executor.step import Step, mistyped_slot
from praxis_fuzz.solver import guesses
from praxis_fuzz.solver.evidence import Evidence, Mismatch, Part
from praxis_fuzz.solver.explain import Explainer
from praxis_fuzz.solver.key_repairs import KeyRepairs
from praxis_fuzz.solver.knowledge import Knowledge, is_effective
from praxis_fuzz.solver.lab import Attempt, Lab, Steps
from praxis_fuzz.solver.log_repairs import log_repairs
from praxis_fuzz.solver.number_repairs import number_repairs, shifted_arguments, sized_blanks
from praxis_fuzz.solver.options import Options
from praxis_fuzz.solver.site import Edit, Site

_BATCH = 8
# What an attempt loses in rank: for each edit of it that was tried, for each such edit of any attempt that fails with
# the same error, and for each edit that led to it, so that needless ones do not pile up.
_PATIENCE, _FATIGUE, _EDIT_COST = 0.03, 1.3, 0.4
_SAME_ERROR_COST = 2.5
_MAX_STEPS = 40
_VALUES = re.compile(r"\w{30,}|\d{5,}")


@dataclass(eq=False)
class _Lead:
    merit: float
    handicap: float
    error: str
    edits: Iterator[Edit]


class Search:
    """Attempts are ranked by how many branches their last call passed. Each way of failing is explored once.

    An error's own path adds branches, so a call that got further may score less. Tiring of each error makes up for it.
    """

    def __init__(
        self,
        lab: Lab,
        knowledge: Knowledge,
        random: Random,
        guessing: bool = True,
        sensible: bool = False,
        distinct: bool = True,
    ) -> None:
        self._lab, self._knowledge, self._random, self._guessing = lab, knowledge, random, guessing
        self._sensible = sensible  # whether to keep to amounts that a client would send
        self._distinct = distinct  # whether two slots of one type must get two accounts
        self._open: list[_Lead] = []
        self._tries: Counter[str] = Counter()  # by error
        self._tried: set[Steps] = set()
        self._signatures: set[int] = set()
        self.best: Attempt | None = None

    def run(self, starts: Iterable[Steps], budget: int, must_change: bool = False) -> Attempt | None:
        """Returns an attempt that succeeds, or None. Either way `best` got furthest."""
        try:
            return self._run(starts, budget, must_change)
        finally:
            self._open.clear()  # its edits refer back to this search, which would wait for the collector

    def _run(self, starts: Iterable[Steps], budget: int, must_change: bool) -> Attempt | None:
        def is_done(attempt: Attempt) -> bool:
            return is_effective(attempt.last) if must_change else attempt.last.success

        deadline = self._lab.work + budget
        for steps in starts:
            if (attempt := self._try(steps)) and is_done(attempt):
                return attempt
        while self._open and self._lab.work < deadline:
            lead = max(self._open, key=lambda each: each.merit - _FATIGUE * self._tries[each.error] ** 0.5)
            tried = 0
            for edit in lead.edits:
                if not edit or not (attempt := self._try(edit, lead)):
                    continue
                if is_done(attempt):
                    return attempt
                tried += 1
                if tried == _BATCH or (self._open[-1].merit > lead.merit and self._open[-1].error != lead.error):
                    break
            else:
                self._open.remove(lead)
            lead.merit -= _PATIENCE * tried
            self._tries[lead.error] += tried
        return None

    def neighbours(self, steps: Steps) -> Iterator[Attempt]:
        start = self._try(steps)
        for edit in self._edits(start) if start else ():
            known = len(self._signatures)
            if edit and (attempt := self._try(edit)) and len(self._signatures) > known:
                yield attempt
        self._open.clear()

    def _try(self, steps: Steps, parent: _Lead | None = None) -> Attempt | None:
        if steps in self._tried or len(steps) > _MAX_STEPS:
            return None
        self._tried.add(steps)
        attempt = self._lab.attempt(steps)
        last = attempt.last
        if not last.result or (last.success and not last.hostile and mistyped_slot(last, last.calls[-1])):
            return None  # that it works is for an attack to find: no honest client sends it
        if last.success and self._distinct and _repeats_an_account(last):
            return None
        if self._sensible and not all(step.sensible for step in attempt.trace):
            return None
        if attempt.last.success or not self.best or attempt.score > self.best.score:
            self.best = attempt
        if attempt.signature not in self._signatures and attempt.last.calls[0].of_target:
            self._signatures.add(attempt.signature)
            error, handicap = _error_of(attempt), parent.handicap + _EDIT_COST if parent else 0
            if parent and parent.error == error:  # it may only have taken a longer way to the same place
                handicap += _SAME_ERROR_COST
            self._open.append(_Lead(attempt.score - handicap, handicap, error, self._edits(attempt)))
        return attempt

    def _edits(self, attempt: Attempt) -> Iterator[Edit]:
        lab, knowledge, random = self._lab, self._knowledge, self._random
        if not all(step.success for step in attempt.trace[:-1]):
            attempt = lab.attempt((*(step.raw for step in attempt.trace[:-1] if step.success), attempt.last.raw))
        site = Site(lab.book, attempt)
        if self._guessing and (prepared := guesses.missing_set_up(site, knowledge)):
            yield prepared
            if (same := lab.attempt(prepared)).signature == attempt.signature and all(
                step.success for step in same.trace[:-1]
            ):
                site = Site(lab.book, same)  # it fails before it needs them, but it will
        if not self._distinct:
            yield from (site.bind(slot, SameAs(rival)) for slot, rival in site.plan.rivals.items())
        taps = lab.tap(site.step)
        explainer = Explainer(site, taps.derived, list(lab.probes))
        evidence, options = Evidence(lab, explainer, taps.comparisons), Options(site, knowledge, random)
        repair_key = KeyRepairs(lab, explainer, evidence, options)
        blamed = blamed_slot(site.step)
        mismatches = list(evidence.key_mismatches())
        if site.under_attack and _is_refused(site, mismatches):
            return
        mismatches[:24] = sorted(mismatches[:24], key=lambda mismatch: mismatch.origin.name != blamed)
        keys = self._untried(edit for mismatch in mismatches for edit in repair_key(mismatch))
        numbers = self._untried(
            edit for each in evidence.number_mismatches() for edit in number_repairs(explainer, options, each)
        )
        shifts = self._untried(shifted_arguments(site, evidence))
        yield from islice(self._untried(log_repairs(explainer, options)), 30)
        yield from islice(keys, 8)
        if not self._guessing:
            yield from _interleaved(islice(keys, 16), islice(numbers, 16), islice(shifts, 24))
            return
        yield from guesses.companions(site, knowledge, self._lab)
        unfilled = [
            slot for slot in site.keys if isinstance(site.source(slot), Pick) and not site.account(slot).lamports
        ]
        suspects = [blamed] if blamed and blamed in site.plan.slots else unfilled[:2]
        others = [slot for slot in site.plan.slots if slot not in suspects]
        others.sort(key=lambda slot: (bool(site.account(slot).lamports) and slot in site.keys, random.random()))
        yield from _interleaved(
            islice(keys, 60),
            islice(numbers, 80),
            islice(shifts, 60),
            sized_blanks(site, evidence),
            *(self._untried(options.anything(slot)) for slot in suspects),
            *[self._untried(guesses.other_arguments(site, knowledge, random))] * (1 if blamed else 3),
            self._untried(guesses.other_set_up(site, knowledge, random)),
            self._untried(_interleaved(*(options.anything(slot) for slot in others), options.extra_slots())),
            self._untried(guesses.other_circumstances(site)),
            islice(self._untried(guesses.other_history(site, knowledge, random)), 150),
        )

    def _untried(self, edits: Iterable[Edit]) -> Iterator[Steps]:
        return (steps for steps in edits if steps and steps not in self._tried)


def _repeats_an_account(step: Step) -> bool:
    """Whether a slot was simply given the program's account that another one has. That is an attack, too."""
    scope = step.calls[-1].scope
    sources = (scope.plan.sources | dict(scope.plan.recipe.twists)).values()
    repeated = (scope[source.slot] for source in sources if isinstance(source, SameAs))
    return any(key in step.changes and step.start.account(key).owner == scope.world.program_id for key in repeated)


def _is_refused(site: Site, mismatches: list[Mismatch]) -> bool:
    """Whether the program last objected to the attacked account itself, which no other slot can make up for."""
    last = [
        each.origin for each in mismatches if {each.ours, each.theirs} == {mismatches[0].ours, mismatches[0].theirs}
    ]
    attacked = site.scope.attacked
    follows = any(each.name != attacked and each.part in (Part.TOKEN_FIELD, Part.OWNER) for each in last)
    return not follows and any(each.name == attacked and each.part in (Part.KEY, Part.OWNER) for each in last)


def _interleaved(*streams: Iterable[Edit]) -> Iterator[Edit]:
    return (edit for row in zip_longest(*streams) for edit in row if edit)


def _error_of(attempt: Attempt) -> str:
    """What the program said, without the keys and amounts in it."""
    said = [line for line in attempt.last.logs[-10:] if line.startswith("Program log:")]
    return _VALUES.sub("", " ".join(said[-5:])) + failure_line(attempt.last)
