"""@property_test: Hypothesis draws the values, and every case starts from the same chain state."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, overload

import hypothesis
import pytest
from hypothesis import strategies as st

from praxis_fuzz.api.address import address_of
from praxis_fuzz.api.annotations import Values, annotated_values
from praxis_fuzz.api.assertions import explain
from praxis_fuzz.api.invariants import check_plain
from praxis_fuzz.api.session import number_from, session
from praxis_fuzz.errors import HarnessError, unknown
from praxis_fuzz.executor.step import Step
from praxis_fuzz.findings.story import story_lines, tell
from praxis_fuzz.idl.types import Blob, Int, Key
from praxis_fuzz.world.world import WALLETS

DEFAULT_CASES = 1000
Test = Callable[..., None]
# Each case is shrunk and reported once. Explaining would rerun it hundreds of times for little.
_PHASES = (hypothesis.Phase.generate, hypothesis.Phase.shrink)


@overload
def property_test(test: Test, /) -> Test: ...
@overload
def property_test(*, cases: int = ..., seed: int = ..., **strategies: Any) -> Callable[[Test], Test]: ...
def property_test(test: Any = None, /, *, cases: int = DEFAULT_CASES, seed: int = 0, **strategies: Any) -> Any:
    """Parameters that have a strategy here, or an annotation such as u64, are drawn. The others are fixtures."""

    def decorate(test: Test) -> Test:
        check_plain(test)
        signature = inspect.signature(test)
        for name in strategies.keys() - signature.parameters.keys():
            raise HarnessError(f"{test.__name__}: {unknown('parameter', name, signature.parameters)}")
        drawn = {name: _strategy(values) for name, values in annotated_values(test).items() if values} | strategies
        if not drawn:
            raise HarnessError(f"{test.__name__} draws nothing; annotate a parameter with a type such as u64")

        @wraps(test)
        def run(*arguments: Any, **fixtures: Any) -> None:
            __tracebackhide__ = True
            forced_seed = number_from("PRAXIS_SEED")
            _check(
                test.__name__,
                lambda values: test(*arguments, **fixtures, **values),
                st.fixed_dictionaries(drawn),
                number_from("PRAXIS_CASES", least=1) or cases,
                seed if forced_seed is None else forced_seed,
            )

        kept = [parameter for name, parameter in signature.parameters.items() if name not in drawn]
        run.__signature__ = signature.replace(parameters=kept)  # type: ignore[attr-defined]
        return pytest.mark.property_test(run)

    return decorate if test is None else decorate(test)


def _check(name: str, test: Callable[[Any], Any], values: st.SearchStrategy[Any], cases: int, seed: int) -> None:
    __tracebackhide__ = True
    saved = [(ctx, ctx.snapshot()) for ctx in session.contexts]
    histories: list[list[Step]] = [[] for _ in saved]

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=cases,
        deadline=None,
        database=None,
        derandomize=False,
        print_blob=False,
        phases=_PHASES,
        report_multiple_bugs=False,
        suppress_health_check=[hypothesis.HealthCheck.too_slow, hypothesis.HealthCheck.nested_given],
    )
    @hypothesis.given(values)
    def case(drawn: dict[str, Any]) -> None:
        __tracebackhide__ = True
        for (ctx, snapshot), history in zip(saved, histories, strict=True):
            ctx.restore(snapshot)
            history.clear()
            ctx.history = history
        try:
            if test(drawn) is False:
                raise AssertionError(f"{name} returns False")
        except AssertionError as error:
            if hypothesis.control.current_build_context().is_final:
                error.add_note(f"\nproperty: {name}\nfailure:  {explain(error)}")
            raise

    try:
        case()
    except Exception as error:
        # The shrunk case is the last one that Hypothesis runs.
        told = (tell(ctx.target.world, history) for (ctx, _), history in zip(saved, histories, strict=True))
        steps = [f"  {line}" for each in told for line in story_lines(each)]
        command = session.test_command("--seed", seed, "--cases", cases) or f"PRAXIS_SEED={seed} PRAXIS_CASES={cases}"
        error.add_note("\n".join([f"seed:     {seed}", "steps:", *steps, f"replay:   {command}"]))
        raise
    finally:
        for ctx, snapshot in saved:
            ctx.restore(snapshot)
            ctx.history = None


def _strategy(values: Values) -> st.SearchStrategy[Any]:
    layout, bounds = values.layout, values.bounds
    if values.choices:
        return st.sampled_from(list(values.choices.values()))
    if isinstance(layout, Int):
        half = 1 << 8 * layout.size - 1
        bounds = bounds or (range(-half, half) if layout.signed else range(2 * half))
        return st.integers(bounds[0], bounds[-1])
    if isinstance(layout, Blob):
        return st.text() if layout.text else st.binary()
    return st.sampled_from(WALLETS).map(address_of) if isinstance(layout, Key) else st.booleans()
