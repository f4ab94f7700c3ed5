"""The pytest plugin. Every pytest run imports it, so the rest of Praxis waits until a fixture is used."""

from __future__ import annotations

from collections.abc import Generator
from typing import TYPE_CHECKING

import pytest

from praxis_fuzz.api.session import session

if TYPE_CHECKING:
    from praxis_fuzz.api.ctx import Ctx
    from praxis_fuzz.api.sandbox import Sandbox


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "invariant_test: a test that runs Praxis campaigns")
    config.addinivalue_line("markers", "property_test: a Praxis property, checked on values that Hypothesis draws")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    outer = session.test_file, session.test_name
    session.test_file, session.test_name = item.path, item.nodeid.partition("::")[2]
    try:
        return (yield)
    finally:
        session.test_file, session.test_name = outer


@pytest.fixture
def ctx() -> Ctx:
    """A new Praxis Ctx for the nearest praxis.toml."""
    from praxis_fuzz.api.ctx import Ctx

    return Ctx.from_config()


@pytest.fixture
def svm(ctx: Ctx) -> Sandbox:
    """The chain state of the `ctx` fixture."""
    return ctx.svm
