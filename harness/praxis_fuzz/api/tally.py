"""What invariants remember. It belongs to a state, so it goes back whenever the fuzzer does."""

from __future__ import annotations

from copy import deepcopy
from typing import Any

from praxis_fuzz.api.address import Address

_IMMUTABLE = (int, bool, float, str, bytes, Address, type(None))


class Tally(dict[Any, Any]):
    """A missing key reads as 0."""

    broken: frozenset[str] = frozenset()  # the invariants that earlier steps violated

    def __missing__(self, key: Any) -> int:
        return 0

    def copy(self) -> Tally:
        made = Tally({key: value if type(value) in _IMMUTABLE else deepcopy(value) for key, value in self.items()})
        made.broken = self.broken
        return made
