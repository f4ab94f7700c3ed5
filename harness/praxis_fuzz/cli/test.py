from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from praxis_fuzz.cli.options import Integer
from praxis_fuzz.errors import InputError

if TYPE_CHECKING:
    import pytest

_FILE = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)
_FAILED, _MISTAKE, _TESTED_NOTHING = 1, 2, 3


class _Verdicts:
    """A pytest plugin that tells a broken rule from a mistake in the test."""

    def __init__(self) -> None:
        self.codes: set[int] = set()

    def pytest_exception_interact(self, call: pytest.CallInfo[Any]) -> None:
        import pytest

        from praxis_fuzz.api.mistakes import NothingTested

        error = call.excinfo and call.excinfo.value
        broke = call.when == "call" and isinstance(error, AssertionError | pytest.fail.Exception)
        self.codes.add(_FAILED if broke else _TESTED_NOTHING if isinstance(error, NothingTested) else _MISTAKE)


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--config", type=_FILE, help="The configuration.  [default: the praxis.toml nearest to each test]")
@click.option("--seed", type=Integer(), help="The seed of every campaign and property.")
@click.option("--iterations", type=Integer(), help="Inputs for each campaign.")
@click.option("--cases", type=click.IntRange(1), help="Cases for each property.  [default: 1000]")
@click.option("--replay", type=_FILE, metavar="BUNDLE", help="Run this finding in place of each campaign.")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="[PATHS AND PYTEST OPTIONS]")
def test(arguments: tuple[str, ...], **settings: object) -> None:
    """Run the @invariant_test and @property_test functions through pytest."""
    import pytest

    os.environ.update({f"PRAXIS_{name.upper()}": str(value) for name, value in settings.items() if value is not None})
    verdicts = _Verdicts()
    options = ["-p", "praxis_fuzz.api.plugin", "-m", "invariant_test or property_test", "--tb=short"]
    code = pytest.main([*options, *arguments], [verdicts])
    if code == pytest.ExitCode.NO_TESTS_COLLECTED:
        raise InputError("no test is marked @invariant_test or @property_test; pytest looks in test_*.py")
    if code == pytest.ExitCode.TESTS_FAILED:
        raise SystemExit(_MISTAKE if _MISTAKE in verdicts.codes else min(verdicts.codes, default=_FAILED))
    raise SystemExit(_MISTAKE if code else 0)
