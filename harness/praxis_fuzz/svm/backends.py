"""The backends by name."""

from praxis_fuzz.errors import InputError, unknown
from praxis_fuzz.svm.isolated import IsolatedSvm
from praxis_fuzz.svm.litesvm import MAX_HEAP_BYTES, LiteSvm
from praxis_fuzz.svm.protocol import MAX_COMPUTE_UNITS, Svm

# A fork is LiteSVM too: its accounts and programs are loaded into it like any others.
BACKENDS = {"litesvm": LiteSvm, "isolated": IsolatedSvm, "mollusk": IsolatedSvm, "fork": LiteSvm, "surfpool": LiteSvm}


def make_svm(name: str = "litesvm", compute_units: int = MAX_COMPUTE_UNITS, heap_bytes: int = MAX_HEAP_BYTES) -> Svm:
    backend = BACKENDS.get(name.strip().lower())
    if backend is None:
        raise InputError(unknown("backend", name, BACKENDS))
    return backend(compute_units, heap_bytes)
