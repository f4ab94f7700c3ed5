"""A cache for functions of a type."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

Argument = TypeVar("Argument")
Result = TypeVar("Result")

_MAX_ENTRIES = 1 << 17


def cached_by_identity(function: Callable[[Argument], Result]) -> Callable[[Argument], Result]:
    """Like `functools.cache`, but without hashing: types share their parts, and a hash walks every copy."""
    entries: dict[int, tuple[Argument, Result]] = {}

    @wraps(function)
    def cached(argument: Argument) -> Result:
        entry = entries.get(id(argument))
        if entry is None:
            if len(entries) >= _MAX_ENTRIES:
                entries.clear()
            # Holding the argument keeps its id from being reused.
            entry = entries[id(argument)] = (argument, function(argument))
        return entry[1]

    return cached
