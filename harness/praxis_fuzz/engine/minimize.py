"""Merge corpora into the fewest harmless inputs that keep their coverage."""

from collections.abc import Iterable
from heapq import heapify, heappop, heappush

from praxis_fuzz.executor.executor import Executor
from praxis_fuzz.executor.step import Trace, input_of
from praxis_fuzz.executor.target import Target
from praxis_fuzz.findings.corpus import Corpus, input_name
from praxis_fuzz.findings.docket import Docket


class Screen:
    """Runs inputs on the fully probed binary, and asks the oracles about each."""

    def __init__(self, target: Target) -> None:
        self._docket = Docket(target, 0, float)
        self.executor = Executor.probed(target, [self._docket.watch])
        self._verdicts: dict[bytes, str | None] = {}

    def run(self, data: bytes) -> Trace:
        trace = self.executor.run(data)
        for step in trace:
            if step.success and not step.digested:
                step.digested = True
                self._docket.court.learn(step)
        return trace

    def first_harm(self, trace: Trace) -> tuple[int, str] | None:
        """The first step that raises a finding above info, and its kind."""
        for index, step in enumerate(trace):
            if step.alarms:
                prefix = trace[: index + 1]
                if (data := input_of(prefix)) not in self._verdicts:
                    verdicts = (self._docket.judge(oracle, prefix) for oracle, _ in step.alarms)
                    self._verdicts[data] = next(
                        (each.kind for each in verdicts if each and each.severity != "info"), None
                    )
                if kind := self._verdicts[data]:
                    return index, kind
        return None


def features_of(trace: Trace) -> set[int]:
    """Edges, and, as negative numbers, the edges of calls that succeeded."""
    return {
        feature for step in trace for edge in step.events for feature in ((edge, ~edge) if step.success else (edge,))
    }


def smallest_cover(
    target: Target, inputs: Iterable[bytes], at_least: int = 0, given: Iterable[bytes] = ()
) -> list[bytes]:
    """Inputs that cover all that `given` does not. One that triggers a finding counts only up to the step before it."""
    screen, inputs = Screen(target), list(inputs)
    for data in inputs:
        screen.run(data)  # the oracles first need to know how honest parties withdraw
    candidates = {}
    for data in inputs:
        trace = screen.run(data)
        harm = screen.first_harm(trace)
        if trace := trace[: harm[0]] if harm else trace:
            candidates[input_of(trace)] = features_of(trace)
    heap = [(-len(features), len(data), data) for data, features in candidates.items()]
    heapify(heap)
    covered = {feature for data in given for feature in features_of(screen.run(data))}
    chosen: list[bytes] = []
    while heap:
        promised, size, data = heappop(heap)
        gain = len(candidates[data] - covered)
        if gain < -promised:
            heappush(heap, (-gain, size, data))
        elif gain or len(chosen) < at_least:
            chosen.append(data)
            covered |= candidates[data]
    return chosen


def replace_corpus(target: Target, corpus: Corpus, inputs: list[bytes]) -> None:
    """The new files are all written before any old one is removed, and only files named as inputs are removed."""
    recipes = {data: target.book.recipes_of(data) for data in inputs}
    for data in inputs:
        corpus.add(data, recipes[data])
    names, needed = {input_name(data) for data in inputs}, {recipe for each in recipes.values() for recipe in each}
    for path in corpus.input_files():
        if path.name not in names and path.name == input_name(path.read_bytes()):
            path.unlink()
    for path in corpus.recipe_files():
        if path.read_bytes() not in needed:
            path.unlink()
