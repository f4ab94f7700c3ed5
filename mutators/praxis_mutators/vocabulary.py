"""What the mutators are told about a target. The engine replaces it as it learns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from praxis_mutators.scheduler import Weighted


@dataclass(frozen=True)
class Shape:
    """Which bytes of a record mean something. Positions count from the start of its arguments."""

    numbers: tuple[int, ...] = ()  # two bytes each: how to draw, and a parameter
    selectors: tuple[int, ...] = ()  # one byte each: a variant, an option, a flag or a key
    lengths: tuple[int, ...] = ()  # one byte each: the size of a vector, string or map
    choices: int = 0
    slots: int = 0


@dataclass(frozen=True)
class Vocabulary:
    templates: Weighted[bytes]  # transactions worth inserting
    shapes: Mapping[bytes, Shape] = field(default_factory=dict)  # by recipe
    attacks: tuple[int, ...] = ()
