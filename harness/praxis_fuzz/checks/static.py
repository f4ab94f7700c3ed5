"""The check pack on an IDL alone."""

from pathlib import Path

from praxis_fuzz.checks.leads import Lead, find_leads
from praxis_fuzz.idl import load_idl
from praxis_fuzz.idl.model import Idl


def run_static_checks(idl: Idl | Path | str) -> list[Lead]:
    """Leads, which are suspicions until the fuzzer confirms them on the binary."""
    return find_leads(idl if isinstance(idl, Idl) else load_idl(Path(idl)))
