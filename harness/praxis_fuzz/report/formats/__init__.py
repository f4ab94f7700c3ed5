"""The report's formats. Each is one file here, which is named for it and defines `FORMAT`."""

import re
from collections.abc import Callable, Iterable
from importlib import import_module
from pkgutil import iter_modules
from typing import NamedTuple

from praxis_fuzz.errors import InputError, unknown
from praxis_fuzz.report.model import Report


class Format(NamedTuple):
    extension: str
    render: Callable[[Report], str]


def select_formats(names: Iterable[str]) -> list[Format]:
    """Each by its name or by its extension."""
    known = {each.name: import_module(f"{__name__}.{each.name}").FORMAT for each in iter_modules(__path__)}
    by_either = {each.extension: each for each in known.values()} | known
    wanted = [name.strip().lower() for name in names if name.strip()]
    for name in wanted:
        if name not in by_either:
            raise InputError(unknown("format", name, known))
    return list(dict.fromkeys(by_either[name] for name in wanted))


def file_stem(name: str) -> str:
    """A program's name comes from its IDL, and must not choose where a file goes."""
    return re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_-")[:64] or "program"
