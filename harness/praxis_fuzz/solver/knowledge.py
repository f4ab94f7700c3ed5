"""What has worked so far: sequences for each instruction, who makes each kind of account, and sources by slot name."""

from collections import defaultdict

from praxis_fuzz.actions.sources import Source
from praxis_fuzz.executor.step import Trace
from praxis_fuzz.solver.lab import Steps

_KEPT = 6


class Knowledge:
    def __init__(self) -> None:
        self.solutions: dict[str, list[Steps]] = {}
        self.makers: dict[str, list[Steps]] = defaultdict(list)
        self.making: dict[tuple[str, str], bytes] = {}  # the first call of each instruction that made each kind
        self.sources: dict[str, dict[Source, None]] = defaultdict(dict)
        self.new_sources: dict[str, dict[Source, None]] = defaultdict(dict)  # of accounts that the call made
        self.pins: dict[str, dict[Source, None]] = defaultdict(dict)
        self.effective: set[str] = set()  # instructions that have changed the state

    def learn(self, trace: Trace) -> None:
        """Note an honest sequence whose last step succeeded."""
        last, steps = trace[-1], tuple([step.raw for step in trace])
        before, after = last.before.index.kind_of, last.after.index.kind_of
        made = (
            [kind for key, kind in after.items() if before.get(key) != kind and key in last.changes]
            if after is not before
            else []
        )
        for call in last.calls:
            if not call.of_target:
                continue
            known = self.solutions.setdefault(call.name, [])
            if last.changes and call.name not in self.effective:
                self.effective.add(call.name)
                known.clear()
            if len(known) >= _KEPT or steps in known or (known and not last.changes):
                continue
            known.append(steps)
            for kind in dict.fromkeys(made):
                self.makers[kind].append(steps)
                self.making.setdefault((call.name, kind), last.raw)
            for slot, source in call.scope.plan.sources.items():
                key = call.scope[slot]
                if key in after and key not in before and key in last.changes:
                    self.new_sources[slot][source] = None
                elif slot not in call.scope.absent:
                    self.sources[slot][source] = None
            for path, source in call.scope.plan.pins.items():
                self.pins[path][source] = None
