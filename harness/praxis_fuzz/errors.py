"""Errors that are the user's to fix. The command line prints them as one line and exits with 2."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Bad usage or a bad file. The message names the file and the cause."""


class HarnessError(InputError):
    """A mistake in the user's Python, which is never a finding."""


def unknown(what: str, name: str, choices: Iterable[str]) -> str:
    """Say that `name` is no known `what`, and suggest the nearest choice."""
    by_lower = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(name.lower(), by_lower, n=1)
    hint = f"did you mean {by_lower[nearest[0]]!r}?" if nearest else f"choose from {', '.join(by_lower.values())}"
    return f"unknown {what} {name!r}; {hint}"
