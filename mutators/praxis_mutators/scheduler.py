"""Weighted choice at the cost of one list index."""

from collections.abc import Iterable
from random import Random
from typing import Generic, TypeVar

T = TypeVar("T")
_RESOLUTION = 1024


class Weighted(Generic[T]):
    """Each item of positive weight gets its share of a table, and at least one place in it."""

    def __init__(self, weighted: Iterable[tuple[T, float]]) -> None:
        pairs = [(item, weight) for item, weight in weighted if weight > 0]
        total = sum(weight for _, weight in pairs)
        places = max(_RESOLUTION, 4 * len(pairs))
        self._table = [item for item, weight in pairs for _ in range(max(1, round(places * weight / total)))]

    def __bool__(self) -> bool:
        return bool(self._table)

    def pick(self, random: Random) -> T:
        return self._table[int(random.random() * len(self._table))]
