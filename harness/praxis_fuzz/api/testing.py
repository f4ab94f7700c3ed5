"""@invariant_test: a pytest test that runs campaigns, and whose failure tells what they found."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

import pytest

from praxis_fuzz.api.session import session
from praxis_fuzz.errors import HarnessError
from praxis_fuzz.findings.finding import Finding
from praxis_fuzz.findings.story import story_lines
from praxis_fuzz.text import printable

Test = TypeVar("Test", bound=Callable[..., Any])


def invariant_test(test: Test) -> Test:
    @wraps(test)
    def run(*arguments: Any, **fixtures: Any) -> Any:
        __tracebackhide__ = True
        outer = session.findings, session.unchecked
        findings = session.findings = []
        unchecked = session.unchecked = set()
        try:
            returned = test(*arguments, **fixtures)
        except AssertionError as error:
            for finding in findings:
                error.add_note(describe(finding))
            raise
        finally:
            session.findings, session.unchecked = outer
        if unchecked:
            raise HarnessError(f"{test.__name__} never checks its invariants; end it with `assert ctx.run() == []`")
        return returned

    return pytest.mark.invariant_test(run)


def describe(finding: Finding) -> str:
    what = finding.invariant or f"{finding.kind} in {finding.instruction}"
    head = [f"property: {what} ({finding.severity}, finding {finding.id})", f"failure:  {finding.message}"]
    head += [f"seed:     {finding.seed}", "steps:"]
    lines = ("", *head, *(f"  {line}" for line in story_lines(finding.steps)), f"replay:   {finding.replay_cmd}")
    return "\n".join(map(printable, lines))
