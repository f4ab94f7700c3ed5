"""The oracles, one to a file. Each proves one kind of harm."""

from importlib import import_module
from pkgutil import iter_modules

from praxis_fuzz.checks.court import Oracle

ORACLES: dict[str, Oracle] = {
    module.name: import_module(f"{__name__}.{module.name}").ORACLE for module in iter_modules(__path__)
}
