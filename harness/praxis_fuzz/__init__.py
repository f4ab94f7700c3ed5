"""Praxis: a coverage-guided fuzzer, profiler and pre-audit tool for compiled Solana programs.

PYTEST_DONT_REWRITE: `praxis test` imports this package before pytest starts.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Each is imported when first used, so that the command line and pytest start quickly.
_MODULE_OF = {
    "Account": "svm.protocol",
    "Address": "api.address",
    "Ctx": "api.ctx",
    "ExecResult": "svm.protocol",
    "HarnessError": "errors",
    "Outcome": "api.outcome",
    "Profiler": "report.profiler",
    "ReportBuilder": "report.builder",
    "Sandbox": "api.sandbox",
    "Svm": "svm.protocol",
    "invariant_test": "api.testing",
    "is_stale": "checks.pack.fd_002",
    "is_uncertain": "checks.pack.fd_003",
    "property_test": "api.properties",
    "run_static_checks": "checks.static",
    **{f"{sign}{bits}": "api.annotations" for sign in "ui" for bits in (8, 16, 32, 64, 128)},
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
