"""Runs the user's invariants on the fuzzer's steps."""

import inspect
from collections.abc import Callable
from copy import copy
from typing import Any, NamedTuple

from praxis_fuzz.api.assertions import explain
from praxis_fuzz.api.mistakes import as_mistake
from praxis_fuzz.api.outcome import Outcome
from praxis_fuzz.api.sandbox import Sandbox
from praxis_fuzz.api.tally import Tally
from praxis_fuzz.errors import HarnessError
from praxis_fuzz.executor.machine import Machine
from praxis_fuzz.executor.step import Step
from praxis_fuzz.executor.target import Violation
from praxis_fuzz.text import printable
from praxis_fuzz.world.state import State
from praxis_fuzz.world.world import World

_GIVEN = ("svm", "result", "before")


class Invariant(NamedTuple):
    name: str
    check: Callable[..., Any]
    wants: tuple[int, ...]  # for each parameter, its place in _GIVEN
    after: frozenset[str]
    severity: str | None


def check_plain(function: Callable[..., Any]) -> None:
    lazy = (inspect.isgeneratorfunction, inspect.iscoroutinefunction, inspect.isasyncgenfunction)
    if any(test(function) for test in lazy):
        raise HarnessError(f"{function.__name__} is async or a generator, so its body would never run")


def parameters_of(check: Callable[..., Any]) -> tuple[int, ...]:
    """Parameters are filled by name, or failing that by position."""
    check_plain(check)
    wants = []
    for position, parameter in enumerate(inspect.signature(check).parameters.values()):
        if parameter.default is not parameter.empty:
            break
        place = _GIVEN.index(parameter.name) if parameter.name in _GIVEN else position
        if place in wants or place >= len(_GIVEN) or parameter.kind > parameter.POSITIONAL_OR_KEYWORD:
            raise HarnessError(f"an invariant takes any of {', '.join(_GIVEN)}, and not {parameter}")
        wants.append(place)
    return tuple(wants)


class Rules:
    """An executor's check. While it runs, the user's Ctx shows the state after the step."""

    def __init__(self, world: World, sandbox: Sandbox, original: Machine, keeps_tally: bool) -> None:
        self._world, self._sandbox, self._original, self._keeps_tally = world, sandbox, original, keeps_tally
        self._before = copy(sandbox)
        self.invariants: list[Invariant] = []
        self._on_any_step: list[Invariant] = []

    def add(self, invariant: Invariant) -> None:
        self.invariants.append(invariant)
        # Most steps fail. Only a rule that looks at the result can learn anything from those.
        if _GIVEN.index("result") in invariant.wants:
            self._on_any_step.append(invariant)

    def __call__(self, step: Step, machine: Machine) -> None:
        alone = step.calls[0].name if step.success and len(step.calls) == 1 else None
        due = self.invariants if step.success else self._on_any_step
        due = [each for each in due if not each.after or alone in each.after]
        if not due:
            return
        sandbox, before = self._sandbox, self._before
        outer = sandbox.state, sandbox.own_tally
        sandbox.own_tally = before.own_tally = None
        given = sandbox, Outcome(self._world, step, self._original), before
        violations = []
        try:
            for invariant in due:
                sandbox.state, before.state = step.after, step.before
                if message := _failure(invariant, given):
                    violations.append(Violation(invariant.name, message, invariant.severity))
            if violations or sandbox.own_tally is not None:
                self._record(step, violations, sandbox.own_tally)
        finally:
            sandbox.state, sandbox.own_tally = outer

    def _record(self, step: Step, violations: list[Violation], tally: Tally | None) -> None:
        old: Tally = Tally() if step.before.tallies is None else step.before.tallies
        if violations:
            # The first is the one reported, and an invariant that stays broken must not hide another.
            step.violations = sorted(violations, key=lambda each: each.invariant in old.broken)
        broken = old.broken.union([each.invariant for each in violations])
        tally = old if tally is None else tally
        if self._keeps_tally and step.success and (broken != old.broken or tally != old):
            kept, after = tally.copy(), step.after
            kept.broken = broken
            step.after = State(after.snapshot, after.index, after.gains, kept)


def _failure(invariant: Invariant, given: tuple[object, ...]) -> str | None:
    try:
        if invariant.check(*[given[place] for place in invariant.wants]) is not False:
            return None
        told = f"{invariant.name} returns False"
    except AssertionError as error:
        told = explain(error)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # sys.exit and pytest.fail raise no Exception
        raise as_mistake(error, f"in the invariant {invariant.name}") from error
    return printable(told)
