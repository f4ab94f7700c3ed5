"""Ctx: one program, its set-up, the user's rules, and the campaigns that check them."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict, TypeVar, Unpack, overload

from pydantic import ValidationError

from praxis_fuzz.actions.plan import Hint
from praxis_fuzz.actions.recipe import name_id
from praxis_fuzz.api import campaign
from praxis_fuzz.api.actions import Action
from praxis_fuzz.api.address import AddressLike, raw_key
from praxis_fuzz.api.caller import Caller
from praxis_fuzz.api.hints import Accounts, find_instruction, make_hint
from praxis_fuzz.api.invariants import Invariant, Rules, parameters_of
from praxis_fuzz.api.loading import run_configure
from praxis_fuzz.api.sandbox import Sandbox
from praxis_fuzz.api.session import number_from, session
from praxis_fuzz.api.spawner import Spawner
from praxis_fuzz.checks.court import SEVERITIES
from praxis_fuzz.config import Config, load_config
from praxis_fuzz.config.schema import Backend, Fuzz, first_problem
from praxis_fuzz.engine.loading import load_target
from praxis_fuzz.engine.settings import Settings
from praxis_fuzz.engine.summary import Summary
from praxis_fuzz.errors import HarnessError, unknown
from praxis_fuzz.executor.machine import Machine
from praxis_fuzz.executor.target import Target
from praxis_fuzz.findings.finding import Finding
from praxis_fuzz.idl.names import snake_case
from praxis_fuzz.svm.backends import make_svm
from praxis_fuzz.svm.protocol import Snapshot, Svm
from praxis_fuzz.world.state import State

Function = TypeVar("Function", bound=Callable[..., Any])


class Options(TypedDict, total=False):
    """The first five override the configuration's [fuzz] table."""

    seed: int
    iterations: int
    budget_secs: float
    parallel: int
    mutations: Sequence[str]
    out: Path | str  # findings go to its findings/
    corpus: Path | str  # seed inputs, which are only read
    backend: str | Svm  # runs set-up, calls and views; campaigns need LiteSVM's probes
    harness: bool | Path | str  # first run this file's configure(ctx); True is the configuration's


class Ctx(Spawner):
    def __init__(
        self,
        program: Path | str | Config | Target,
        idl: Path | str | None = None,
        program_id: AddressLike | None = None,
        **options: Unpack[Options],
    ) -> None:
        for name in options.keys() - Options.__annotations__.keys():
            raise HarnessError(unknown("option", name, Options.__annotations__))
        if isinstance(program, Path | str):
            program = Config.for_program(program, idl, None if program_id is None else raw_key(program_id))
        if isinstance(program, Config):
            program = load_target(_configured(program, options), Path(options.get("out", ".praxis")), warnings.warn)
        self.target = target = program
        machine = Machine(target.world, svm=_backend(options.get("backend", target.config.backend.default)))
        super().__init__(target.world, Caller(target, machine), target.world.start)
        self.summary: Summary | None = None  # of the latest campaign
        self._options, self._configuring = options, False
        self._rules = Rules(target.world, self, machine, keeps_tally=True)
        self._final_rules = Rules(target.world, self, machine, keeps_tally=False)
        session.contexts.add(self)
        if harness := options.get("harness"):
            path = target.config.program.harness if harness is True else Path(harness)
            if path is None:
                raise HarnessError(f"{target.config.source or 'the configuration'} names no harness")
            self._configuring = True
            run_configure(path, self)
            self._configuring = False
            self._publish()

    @classmethod
    def from_config(cls, path: Path | str | None = None, **options: Unpack[Options]) -> Ctx:
        return cls(load_config(Path(path) if path else session.default_config()), **options)

    @property
    def svm(self) -> Sandbox:
        return self

    @overload
    def invariant(self, check: Function, /) -> Function: ...
    @overload
    def invariant(
        self,
        /,
        *,
        after: str | Iterable[str] = (),
        at_end: bool = False,
        name: str | None = None,
        severity: str | None = None,
    ) -> Callable[[Function], Function]: ...
    def invariant(
        self,
        check: Any = None,
        /,
        *,
        after: str | Iterable[str] = (),
        at_end: bool = False,
        name: str | None = None,
        severity: str | None = None,
    ) -> Any:
        """Declare a rule, which takes any of `svm`, `result` and `before`. A failed assert or False violates it.

        It is checked after every step, or only `after` a successful lone call of these names, or `at_end` of an input.
        """
        if severity is not None and severity not in SEVERITIES:
            raise HarnessError(unknown("severity", severity, SEVERITIES))
        names = frozenset(map(self._action_name, [after] if isinstance(after, str) else after))
        if names and at_end:
            raise HarnessError("an invariant is checked either `after` calls or `at_end`")

        def declare(check: Function) -> Function:
            taken = [each.name for rules in (self._rules, self._final_rules) for each in rules.invariants]
            title = name or getattr(check, "__name__", "<lambda>").replace("<lambda>", f"invariant_{len(taken) + 1}")
            if title in taken:
                raise HarnessError(f"there is already an invariant named {title}; pass another `name`")
            rules = self._final_rules if at_end else self._rules
            rules.add(Invariant(title, check, parameters_of(check), names, severity))
            if session.unchecked is not None and not self._configuring:
                session.unchecked.add(self)
            return check

        return declare if check is None else declare(check)

    @overload
    def action(self, function: Function, /) -> Function: ...
    @overload
    def action(
        self, /, *, weight: float = 1, when: Callable[[], object] | None = None, name: str | None = None
    ) -> Callable[[Function], Function]: ...
    def action(
        self,
        function: Any = None,
        /,
        *,
        weight: float = 1,
        when: Callable[[], object] | None = None,
        name: str | None = None,
    ) -> Any:
        """Declare an action, which takes `actor` and annotated values, and returns one transaction's instructions.

        Each of the IDL's instructions has a weight of 1. The action is skipped where `when()` is false.
        """
        if not 0 < weight < math.inf:
            raise HarnessError(f"an action's weight must be positive, not {weight}")

        def declare(function: Function) -> Function:
            title = snake_case(name or function.__name__)
            if title in self._action_names():
                raise HarnessError(f"there is already an instruction or action named {title}; pass another `name`")
            self.target.binder.user_actions[name_id(title)] = Action(self, title, function, when).weighted(weight)
            return function

        return declare if function is None else declare(function)

    def hint(
        self, name: str, /, accounts: Accounts | None = None, args: Mapping[str, Any] | None = None, **arguments: Any
    ) -> None:
        """Fix accounts or arguments in the fuzzer's calls of an instruction. A `range` bounds an integer."""
        book = self.target.book
        instruction = find_instruction(book, name)
        old, new = book.hints[instruction.name], make_hint(instruction, accounts or {}, {**(args or {}), **arguments})
        replaced = {path.partition(".")[0] for path in new.bounds}
        pins = {path: pin for path, pin in old.pins.items() if path.lstrip("=").partition(".")[0] not in replaced}
        book.set_hint(instruction.name, Hint(old.sources | new.sources, pins | new.pins, old.bounds | new.bounds))

    def run(self, iterations: int | None = None, seed: int | None = None) -> list[Finding]:
        """Fuzz from the current state, which stays as it is. Returns the new, confirmed findings above info."""
        return self.fuzz_instructions(iterations=iterations, seed=seed)

    def fuzz_instructions(self, *names: str, iterations: int | None = None, seed: int | None = None) -> list[Finding]:
        """Like `run`, but aimed at these instructions or actions. The others run only to set them up."""
        if self._configuring:
            raise HarnessError("configure(ctx) only sets up; `praxis fuzz` runs the campaign")
        aimed_at = tuple(map(self._action_name, names))
        self._publish()
        if session.unchecked is not None:
            session.unchecked.discard(self)
        findings = campaign.replay_requested(self.target)
        if findings is None:
            out = Path(self._options.get("out") or campaign.default_out())
            self.summary = campaign.run_campaign(self.target, self._settings(aimed_at, iterations, seed), out)
            findings = campaign.worth_failing(self.summary, aimed_at)
        if session.findings is not None:
            session.findings += findings
        return findings

    def _settings(self, aimed_at: tuple[str, ...], iterations: int | None, seed: int | None) -> Settings:
        given = {"iterations": iterations, "seed": seed}
        forced = {"iterations": number_from("PRAXIS_ITERATIONS"), "seed": number_from("PRAXIS_SEED")}
        limits = {name: value for each in (given, forced) for name, value in each.items() if value is not None}
        settings = replace(Settings.of(_configured(self.target.config, limits)), instructions=aimed_at)
        corpus = self._options.get("corpus")
        return settings.with_libfuzzer([str(Path(corpus).absolute())]) if corpus else settings

    def _publish(self) -> None:
        """Make the set-up the state from which every input starts."""
        target, (base, changed, clock) = self.target, self.state.snapshot
        # Each step copies what has changed, so that begins empty.
        target.world.start = State(Snapshot({**base, **changed}, {}, clock), self.state.index, {}, self.tally.copy())
        for checks, rules in ((target.invariants, self._rules), (target.final_invariants, self._final_rules)):
            if rules.invariants and rules not in checks:
                checks.append(rules)

    def _action_names(self) -> list[str]:
        actions = self.target.binder.user_actions.values()
        return [*self.target.book.instructions, *(action.plan.instruction.name for action in actions)]

    def _action_name(self, name: str) -> str:
        if snake_case(name) not in self._action_names():
            raise HarnessError(unknown("instruction or action", name, self._action_names()))
        return snake_case(name)


def _configured(config: Config, options: Mapping[str, Any]) -> Config:
    try:
        given = {name: value for name, value in options.items() if name in Fuzz.model_fields}
        changes: dict[str, Any] = {"fuzz": Fuzz.model_validate(config.fuzz.model_dump() | given)}
        if isinstance(name := options.get("backend"), str):
            changes["backend"] = Backend.model_validate({"default": name})
    except ValidationError as error:
        raise HarnessError(first_problem(error)) from None
    return config.model_copy(update=changes)


def _backend(backend: str | Svm) -> Svm:
    if isinstance(backend, str):
        return make_svm(backend)
    if not isinstance(backend, Svm):
        raise HarnessError(f"a backend is a name or fits the Svm protocol, and {type(backend).__name__} does not")
    return backend
