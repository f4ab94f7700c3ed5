# The names that __init__.py imports lazily, for type checkers and editors.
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

__version__: str
