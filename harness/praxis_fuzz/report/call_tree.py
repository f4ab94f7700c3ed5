"""Compute units by call stack."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

Kind = Literal["instruction", "function", "syscall", "program"]
ROOT = 0


@dataclass
class Frame:
    name: str
    kind: Kind
    own: int  # without its children
    total: int
    children: list["Frame"] = field(default_factory=list)

    def stacks(self, above: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], "Frame"]]:
        """Each frame below this one, with the names that lead to it, its own included."""
        for child in self.children:
            yield (*above, child.name), child
            yield from child.stacks((*above, child.name))


class CallTree:
    """Frames are numbers while they are charged, so that a whole trace is charged at once."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[int, str, Kind], int] = {}
        self._own = np.zeros(1024, np.int64)

    def frame(self, parent: int, name: str, kind: Kind) -> int:
        number = self._numbers.setdefault((parent, name, kind), len(self._numbers) + 1)
        if number == len(self._own):
            self._own = np.concatenate([self._own, np.zeros_like(self._own)])
        return number

    def charge(self, frames: ArrayLike, units: ArrayLike) -> None:
        np.add.at(self._own, np.asarray(frames, np.int64), np.asarray(units, np.int64))

    def root(self, name: str) -> Frame:
        """Children are in the order of their names, so that two graphs can be compared. Free frames are left out."""
        own = self._own.tolist()
        frames = [Frame(name, "instruction", 0, 0)]
        frames += [Frame(title, kind, own[number], own[number]) for (_, title, kind), number in self._numbers.items()]
        for (parent, _, _), number in reversed(self._numbers.items()):  # a child is newer than its parent
            if frames[number].total:
                frames[parent].total += frames[number].total
                frames[parent].children.append(frames[number])
        for frame in frames:
            frame.children.sort(key=lambda child: child.name)
        return frames[ROOT]
