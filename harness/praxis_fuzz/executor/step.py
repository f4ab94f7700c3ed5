"""One transaction of an input, and what came of it."""

from collections.abc import Mapping, Sequence
from typing import Any

from praxis_fuzz.actions.binder import Call
from praxis_fuzz.svm.protocol import Account, ExecResult, Instruction, Snapshot
from praxis_fuzz.world.holdings import Movement, movements
from praxis_fuzz.world.state import State

_NONE: Mapping[bytes, Account] = {}


class Step:
    """A step that fails, or that its actor would not send, leaves the state as it was."""

    __slots__ = (
        "after",
        "alarms",
        "before",
        "calls",
        "changes",
        "digested",
        "events",
        "hostile",
        "instructions",
        "is_waiting",
        "raw",
        "result",
        "start",
        "success",
        "supplies",
        "violations",
    )

    def __init__(self, raw: bytes, before: State, calls: Sequence[Call] = ()) -> None:
        self.raw, self.before, self.after, self.calls = raw, before, before, calls
        self.start: Snapshot = before.snapshot  # with what the world supplied for the calls
        self.result: ExecResult | None = None
        self.success = self.hostile = self.digested = self.is_waiting = False
        self.instructions: Sequence[Instruction] = ()
        self.supplies = self.changes = _NONE
        self.events: Sequence[int] = ()
        self.alarms: Sequence[Any] = ()  # left by observers
        self.violations: Sequence[Any] = ()  # of the user's invariants

    @property
    def movements(self) -> list[Movement]:
        return movements(self.start.account, self.changes)

    @property
    def sensible(self) -> bool:
        calls = self.calls
        return calls[0].scope.sensible if len(calls) == 1 else all(call.scope.sensible for call in calls)

    @property
    def logs(self) -> list[str]:
        return self.result.logs if self.result else []

    @property
    def stand_ins(self) -> list[bytes]:
        """The do-nothing programs that this step called in place of real ones."""
        known = self.calls[0].scope.world.stand_ins if self.calls else {}
        if not known or not self.result or not any(key in known for each in self.instructions for key in each.keys):
            return []
        return list({inner.program: None for inner in self.result.inner_instructions if inner.program in known})


Trace = list[Step]


def input_of(steps: Sequence[Step]) -> bytes:
    return b"".join([step.raw for step in steps])


def raw_steps(steps: Sequence[Step]) -> tuple[bytes, ...]:
    return tuple([step.raw for step in steps])


def is_honest(steps: Sequence[Step]) -> bool:
    return not any(step.hostile or any(call.attack for call in step.calls) for step in steps)


def mistyped_slot(step: Step, call: Call) -> str | None:
    """A slot that is named exactly as one account type, and holds an account of another."""
    types, kind_of = call.scope.world.types, step.before.index.kind_of
    for slot, key in call.scope.items():
        if slot in types and (kind := kind_of.get(key)) in types and kind != slot and types[slot].tag:
            return slot
    return None
