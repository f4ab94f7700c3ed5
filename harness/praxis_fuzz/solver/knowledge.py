"""What has worked so far: sequences for each instruction, who makes each kind of account, and sources by slot name."""

from collections import defaultdict

from praxis_fuzz.actions.sources import Source
from praxis_fuzz.executor.step import Step, Trace, raw_steps
from praxis_fuzz.solver.lab import Steps
from praxis_fuzz.svm.protocol import WRITABLE
from praxis_fuzz.world.tokens import is_token_account

_KEPT = 6


def is_effective(step: Step) -> bool:
    """Whether a step changed something, and moved tokens if it has two token accounts to move them between."""
    written = {
        key for each in step.instructions for key, flags in zip(each.keys, each.flags, strict=True) if flags & WRITABLE
    }
    holdings = [key for key in written if is_token_account(step.start.account(key))]
    if len(holdings) < 2 or not step.changes:
        return bool(step.changes)
    return any(move.account in holdings for move in step.movements)


class Knowledge:
    def __init__(self) -> None:
        self.solutions: dict[str, list[Steps]] = {}
        self.makers: dict[str, list[Steps]] = defaultdict(list)
        self.making: dict[tuple[str, str], bytes] = {}  # the first call of each instruction that made each kind
        self.sources: dict[str, dict[Source, None]] = defaultdict(dict)
        self.new_sources: dict[str, dict[Source, None]] = defaultdict(dict)  # of accounts that the call made
        self.pins: dict[str, dict[Source, None]] = defaultdict(dict)
        self._extreme: set[str] = set()  # solved so far only with amounts that no client would send
        self.changing: set[str] = set()  # instructions that have changed the state
        self.effective: set[str] = set()

    def learn(self, trace: Trace) -> None:
        """Note an honest sequence whose last step succeeded."""
        last, steps = trace[-1], raw_steps(trace)
        before, after = last.before.index.kind_of, last.after.index.kind_of
        made = (
            [kind for key, kind in after.items() if before.get(key) != kind and key in last.changes]
            if after is not before
            else []
        )
        is_plain = all(step.sensible for step in trace)
        for call in last.calls:
            if not call.of_target:
                continue
            known = self.solutions.setdefault(call.name, [])
            if last.changes:
                self.changing.add(call.name)
            if is_effective(last) and call.name not in self.effective:
                self.effective.add(call.name)
                known.clear()
            if is_plain and last.changes and call.name in self._extreme:
                self._extreme.remove(call.name)
                known.clear()
            elif not is_plain and not known:
                self._extreme.add(call.name)
            if len(known) >= _KEPT or steps in known or (known and not (last.changes and is_plain)):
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
