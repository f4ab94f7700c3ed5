"""Praxis: a coverage-guided fuzzer, profiler and pre-audit tool for compiled Solana programs.

PYTEST_DONT_REWRITE: `praxis test` imports this package before pytest starts.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from praxis_fuzz.api.address import Address as Address
    from praxis_fuzz.api.annotations import i8 as i8
    from praxis_fuzz.api.annotations import i16 as i16
    from praxis_fuzz.api.annotations import i32 as i32
    from praxis_fuzz.api.annotations import i64 as i64
    from praxis_fuzz.api.annotations import i128 as i128
    from praxis_fuzz.api.annotations import u8 as u8
    from praxis_fuzz.api.annotations import u16 as u16
    from praxis_fuzz.api.annotations import u32 as u32
    from praxis_fuzz.api.annotations import u64 as u64
    from praxis_fuzz.api.annotations import u128 as u128
    from praxis_fuzz.api.ctx import Ctx as Ctx
    from praxis_fuzz.api.outcome import Outcome as Outcome
    from praxis_fuzz.api.properties import property_test as property_test
    from praxis_fuzz.api.sandbox import Sandbox as Sandbox
    from praxis_fuzz.api.testing import invariant_test as invariant_test
    from praxis_fuzz.checks.pack.fd_002 import is_stale as is_stale
    from praxis_fuzz.checks.pack.fd_003 import is_uncertain as is_uncertain
    from praxis_fuzz.checks.static import run_static_checks as run_static_checks
    from praxis_fuzz.errors import HarnessError as HarnessError
    from praxis_fuzz.report.builder import ReportBuilder as ReportBuilder
    from praxis_fuzz.report.profiler import Profiler as Profiler
    from praxis_fuzz.svm.protocol import Account as Account
    from praxis_fuzz.svm.protocol import ExecResult as ExecResult
    from praxis_fuzz.svm.protocol import Svm as Svm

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
