"""What counts as new: branch edges, loop laps, and what succeeded after what, leaving which ranges of values."""

import struct
from collections.abc import Hashable

import numpy as np

from praxis_fuzz.executor.step import Step
from praxis_fuzz.executor.target import Target
from praxis_fuzz.idl.layout import static_fields
from praxis_fuzz.idl.model import AccountType
from praxis_fuzz.idl.types import Bool, Int
from praxis_fuzz.sbpf.probes import LOOP

_FORMATS = {1: "B", 2: "H", 4: "I", 8: "Q", 16: "Q"}
_MAX_FIELDS = 48
# A field's range, by its bit length: small values matter one by one, and large ones by order of magnitude.
_RANGES = bytes(bits if bits <= 3 else 4 + bits // 12 for bits in range(256))


class Feedback:
    """Features only accumulate, so showing it a step twice is the same as showing it once."""

    def __init__(self, target: Target) -> None:
        self._probes = target.probes
        self.reached: set[int] = set()  # edges and lap counts
        self.edges: list[int] = []  # in the order found
        self._in_success: set[int] = set()
        self._facts: set[Hashable] = set()
        self._readers = {name: _reader(each) for name, each in target.world.types.items()}
        self._live_loops = np.ones(len(self._probes.loops), bool)
        self._counted_loops: set[int] = set()
        self._retired = 0

    def first_build(self) -> bytes:
        return self._probes.build(loops=self._live_loops)

    def new_events(self, step: Step) -> bool:
        """An edge counts again when it is first part of a call that succeeds."""
        seen = self._in_success if step.success else self.reached
        if seen.issuperset(step.events):
            return False
        self.edges += [event for event in dict.fromkeys(step.events) if event < LOOP and event not in self.reached]
        self.reached.update(step.events)
        seen.update(step.events)
        return True

    def new_state(self, step: Step, previous: str) -> bool:
        """For a step that succeeded. `previous` names the last one that changed anything."""
        facts, call = self._facts, step.calls[-1]
        count = len(facts)
        facts.add((previous, call.name, step.hostile) if step.after is not step.before else call.name)
        kind_of = step.after.index.kind_of
        for key, account in step.changes.items():
            reader = self._readers.get(kind := kind_of.get(key, ""))
            if reader and len(account[1]) >= reader.size:
                ranges = bytes(map(int.bit_length, reader.unpack_from(account[1]))).translate(_RANGES)
                if (kind, ranges) not in facts:
                    facts.update([(kind, *each) for each in enumerate(ranges)])
                    facts.add((kind, ranges))
                    count += 1  # a new combination of known ranges is not news
        return len(facts) > count

    def retire(self) -> bytes | None:
        """A build without the probes that have nothing more to tell, or None if that is the current one."""
        loops = {(event - LOOP) >> 8 for event in self.reached if event >= LOOP}
        live_loops = self._live_loops.copy()
        live_loops[list(self._counted_loops)] = False  # a loop gets one more period to show more laps
        self._counted_loops = loops
        if len(self.edges) == self._retired and live_loops.sum() == self._live_loops.sum():
            return None
        self._retired, self._live_loops = len(self.edges), live_loops
        self._in_success |= self.reached
        live = np.ones(self._probes.edge_count, bool)
        live[self.edges] = False
        return self._probes.build(live, live_loops)


def _reader(account_type: AccountType) -> struct.Struct | None:
    layout, at = "<", 0
    numbers = [
        field
        for field in static_fields(account_type)
        if isinstance(field.type, Int | Bool) and "bump" not in field.path
    ]
    for field in numbers[:_MAX_FIELDS]:
        if field.offset >= at and (code := _FORMATS.get(field.type.size)):  # type: ignore[union-attr]
            layout += f"{field.offset - at}x{code}"
            at = struct.calcsize(layout)
    return struct.Struct(layout) if at else None
