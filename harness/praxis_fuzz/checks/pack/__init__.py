"""The check pack, one check to a file. docs/checks.md is generated from these."""

from collections.abc import Sequence
from importlib import import_module
from pkgutil import iter_modules

from praxis_fuzz.checks.pack.base import Check
from praxis_fuzz.errors import InputError, unknown

_MODULES = (import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__) if module.name != "base")
CHECKS: dict[str, Check] = {module.CHECK.id: module.CHECK for module in _MODULES}
CHECK_OF_KIND = {kind: check for check in CHECKS.values() for kind in check.kinds}


def select_checks(ids: Sequence[str] | None) -> frozenset[str]:
    """These ids, or all of them."""
    for each in ids or ():
        if each.upper() not in CHECKS:
            raise InputError(unknown("check", each, CHECKS))
    return frozenset(CHECKS if ids is None else (each.upper() for each in ids))
