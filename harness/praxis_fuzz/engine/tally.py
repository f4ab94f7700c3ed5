"""A worker's counts."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from praxis_fuzz.executor.failures import failure_line
from praxis_fuzz.executor.step import Step

_MAX_OUTCOMES = 20_000  # a program may put anything into its errors


@dataclass
class Tally:
    inputs: int = 0
    actions: int = 0
    transactions: int = 0
    successful_transactions: int = 0
    outcomes: Counter[tuple[str, str]] = field(default_factory=Counter)  # by instruction and failure; "" succeeded
    attacks: Counter[str] = field(default_factory=Counter)
    # Instructions that honest actors got to succeed, and whether they changed the state and needed a stand-in.
    reached: dict[str, tuple[bool, bool]] = field(default_factory=dict)
    besieged: set[str] = field(default_factory=set)
    blockers: dict[str, dict[str, str | None]] = field(default_factory=dict)

    def count(self, step: Step) -> None:
        """An observer."""
        if step.result is None:
            return
        call = step.calls[-1]
        outcome = call.name, "" if step.success else failure_line(step)
        if len(self.outcomes) < _MAX_OUTCOMES or outcome in self.outcomes or step.success:
            self.outcomes[outcome] += 1
        if call.attack:
            self.attacks[call.attack.name] += 1

    def note_reached(self, step: Step) -> None:
        for call in step.calls:
            self._reach(call.name, bool(step.changes), bool(step.stand_ins))

    def add(self, other: Tally) -> None:
        self.inputs += other.inputs
        self.actions += other.actions
        self.transactions += other.transactions
        self.successful_transactions += other.successful_transactions
        self.outcomes += other.outcomes
        self.attacks += other.attacks
        self.besieged |= other.besieged
        self.blockers |= other.blockers
        for name, how in other.reached.items():
            self._reach(name, *how)

    def _reach(self, name: str, changed: bool, stand_in: bool) -> None:
        old = self.reached.get(name, (False, True))
        self.reached[name] = old[0] or changed, old[1] and stand_in
