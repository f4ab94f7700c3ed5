"""Ever fewer tries for what keeps failing, and yet never none."""

from collections import Counter
from collections.abc import Callable, Hashable
from typing import TypeVar

T = TypeVar("T")


class Backoff:
    def __init__(self, free_tries: int) -> None:
        self._free_tries = free_tries
        self._misses: Counter[Hashable] = Counter()  # in a row, by case

    def attempt(self, case: Hashable, work: Callable[[], T | None]) -> T | None:
        """Once the free tries of a case have given None, only its 2^n-th turns do the work."""
        self._misses[case] = turn = self._misses[case] + 1
        outcome = work() if turn <= self._free_tries or turn.bit_count() == 1 else None
        if outcome is not None:
            del self._misses[case]
        return outcome
