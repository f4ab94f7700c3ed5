"""Runs a harness file."""

import sys
from pathlib import Path
from types import ModuleType

from praxis_fuzz.api.mistakes import as_mistake, shown
from praxis_fuzz.errors import HarnessError
from praxis_fuzz.files import MEGABYTE, read_file

_MODULE = "praxis_harness"


def run_configure(path: Path, ctx: object) -> None:
    source, file = read_file(path, 16 * MEGABYTE), str(path.absolute())
    module = sys.modules[_MODULE] = ModuleType(_MODULE)  # dataclasses look their module up
    module.__file__ = file
    # It may import its neighbours, which must not shadow anything that is installed.
    if (folder := str(path.absolute().parent)) not in sys.path:
        sys.path.append(folder)
    try:
        # Invariants are asserts, so they stay even under `python -O`.
        exec(compile(source, file, "exec", dont_inherit=True, optimize=0), vars(module))
        if callable(configure := getattr(module, "configure", None)):
            configure(ctx)
            return
    except (Exception, SystemExit) as error:
        raise as_mistake(error, "in the harness") from error
    raise HarnessError(f"{shown(path)}: it defines no configure(ctx)")
