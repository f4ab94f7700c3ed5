"""Errors in the user's Python, as one line that says where."""

import os
import sysconfig
from pathlib import Path
from traceback import walk_tb
from types import FrameType

from praxis_fuzz.errors import HarnessError, InputError

_NOT_THE_USERS = (
    str(Path(__file__).parent.parent) + os.sep,
    *(sysconfig.get_path(name) + os.sep for name in ("stdlib", "purelib", "platlib")),
    "<frozen ",
)


class NothingTested(HarnessError):
    """No instruction ever succeeded, so the lack of findings means nothing."""


def users_frames(error: BaseException) -> list[tuple[FrameType, int]]:
    """Outermost first, each with its line."""
    return [each for each in walk_tb(error.__traceback__) if not each[0].f_code.co_filename.startswith(_NOT_THE_USERS)]


def as_mistake(error: BaseException, doing: str) -> HarnessError:
    place = ""
    if isinstance(error, SyntaxError) and error.filename:
        place, cause = f"{shown(error.filename)}:{error.lineno}: ", f"{type(error).__name__}: {error.msg}"
    else:
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}".removesuffix(": ")
        for frame, line in users_frames(error)[-1:]:
            place = f"{shown(frame.f_code.co_filename)}:{line}: "
    return HarnessError(f"{place}{doing}: {' '.join(cause.split())}")


def shown(file: str | Path) -> Path:
    path, here = Path(file), Path.cwd()
    return path.relative_to(here) if path.is_relative_to(here) else path
