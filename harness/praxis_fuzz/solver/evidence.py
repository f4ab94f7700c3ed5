"""Trace the operands of a call's comparisons back to its accounts and arguments."""

from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from praxis_fuzz.idl.types import Int
from praxis_fuzz.sbpf.functions import COMMON
from praxis_fuzz.sbpf.isa import JEQ, JNE
from praxis_fuzz.solver.explain import Explainer
from praxis_fuzz.solver.lab import Lab
from praxis_fuzz.svm.protocol import SYSTEM
from praxis_fuzz.world import feeds, tokens
from praxis_fuzz.world.addresses import NATIVE_MINT, PROOF_PROGRAM, WELL_KNOWN
from praxis_fuzz.world.world import WALLETS

_WORD = 2**64
_KEY_LIKE = 2**48  # a smaller operand is hardly ever part of a key
_SEARCHED_BYTES = 2048
_RECENT_NUMBERS = 250
_OWN_CODE = 16  # chains of calls


class Part(IntEnum):
    """What an operand was, in order of how readily it should give way."""

    TOKEN_FIELD = 0
    KEY = 1
    ARGUMENT = 2
    OWNER = 3
    LENGTH = 4
    DATA = 5
    CLOCK = 6


class Origin(NamedTuple):
    part: Part
    name: str  # of the slot or argument
    offset: int = 0
    size: int = 8


class Mismatch(NamedTuple):
    """The program compared `ours`, which came from `origin`, with `theirs`."""

    origin: Origin
    ours: int
    theirs: int
    for_equality: bool


def word(content: bytes, offset: int = 0) -> int:
    return int.from_bytes(content[offset : offset + 8], "little")


def compared_with(rows: np.ndarray, value: int) -> list[int]:
    """The other values that this one met, in order."""
    rows = rows[(rows["left"] == value) != (rows["right"] == value)]
    return np.where(rows["left"] == value, rows["right"], rows["left"]).tolist()


class Evidence:
    def __init__(self, lab: Lab, explainer: Explainer, comparisons: np.ndarray) -> None:
        self._lab, self._explainer, self._site = lab, explainer, explainer.site
        self._comparisons = comparisons
        site = self._site
        self._data = {slot: site.account(slot).data[:_SEARCHED_BYTES] for slot in site.keys}
        self._blobs = {path: value for path, value in site.scope.drawn.items() if isinstance(value, bytes)}

    def key_mismatches(self) -> Iterator[Mismatch]:
        """Unequal 8-byte pieces of keys, tags and hashes, latest first."""
        rows = self._comparisons
        left, right = rows["left"], rows["right"]
        unequal = _is_equality(rows) & (left != right)
        large = [(side >= _KEY_LIKE) & (side < _WORD - _KEY_LIKE) for side in (left, right)]
        for first, second in _latest(rows[unequal & (large[0] | large[1])], 80):
            if max(len(set(side.to_bytes(8, "little"))) for side in (first, second)) < 4:
                continue  # a sentinel, such as Rust's None
            if not (first and second) and (first | second).to_bytes(8, "little").count(0) > 2:
                continue  # a number's test for zero, as in the floating point that works out rent
            found = [(origin, first, second) for origin in self._key_origins(first, second)]
            found += [(origin, second, first) for origin in self._key_origins(second, first)]
            yield from (Mismatch(*each, True) for each in sorted(found, key=lambda each: each[0].part))

    def number_mismatches(self) -> Iterator[Mismatch]:
        """Comparisons of arguments, lengths, stored numbers and the time, latest first."""
        origins = self._number_origins()
        rows = self._comparisons[self._lab.paths_to(self._comparisons) < COMMON]
        known = np.fromiter(origins, np.uint64, len(origins))
        rows = rows[np.isin(rows["left"], known) | np.isin(rows["right"], known)]
        equalities = set(rows[_is_equality(rows)][["left", "right"]].tolist())
        pairs = _latest(rows, _RECENT_NUMBERS)
        # A value that could be anything's is weak evidence, and waits.
        for is_telling in (True, False):
            for pair in pairs:
                for ours, theirs in (pair, pair[::-1]):
                    if (8 < ours < _WORD - 1) == is_telling and not _is_pointer(theirs):
                        yield from (
                            Mismatch(origin, ours, theirs, pair in equalities) for origin in origins.get(ours, ())
                        )

    def near_misses(self) -> list[tuple[int, int]]:
        """The last unequal operands in the instruction's own code, wherever they came from."""
        rows = self._comparisons
        rows = rows[(self._lab.paths_to(rows) <= _OWN_CODE) & (rows["source"] == 0) & (rows["left"] != rows["right"])]
        return [pair for pair in _latest(rows, 24) if not any(map(_is_pointer, pair)) and pair not in ((0, 1), (1, 0))][
            :8
        ]

    def whole_key(self, piece: int, offset: int | None) -> tuple[bytes, int] | None:
        """The key that has these 8 bytes, and where it has them."""
        needle, site = piece.to_bytes(8, "little"), self._site
        known = (
            *self._explainer.derived,
            *site.keys.values(),
            *WELL_KNOWN,
            *WALLETS,
            *(site.world.program_id, NATIVE_MINT, PROOF_PROGRAM, feeds.PYTH, feeds.PYTH_RECEIVER),
            *site.step.before.index.kind_of,
        )
        for key in known:
            if (at := key.find(needle)) >= 0 and at == (at // 8 * 8 if offset is None else offset):
                return key, at
        offset = offset or 0
        text = self._lab.target.program.code.instructions.nbytes
        for haystack in (*self._blobs.values(), *self._data.values(), self._lab.target.program.rodata):
            at = haystack.find(needle, text * (len(haystack) > text > _SEARCHED_BYTES)) - offset
            if at >= 0 and len(key := haystack[at : at + 32]) == 32:
                return key, offset
        return None

    def _key_origins(self, ours: int, theirs: int) -> Iterator[Origin]:
        site, needle = self._site, ours.to_bytes(8, "little")
        if ours == 0:  # the system program's address, or an account that is not there, or a blank one
            missing_first = sorted(site.keys, key=lambda slot: bool(site.account(slot).lamports))
            yield from (Origin(Part.KEY, slot) for slot, key in site.keys.items() if key == SYSTEM)
            yield from (Origin(Part.OWNER, slot) for slot in missing_first if site.account(slot).owner == SYSTEM)
            yield from (Origin(Part.DATA, slot) for slot, data in self._data.items() if data.startswith(needle))
            return
        for slot, key in site.keys.items():
            account = site.account(slot)
            if (at := key.find(needle)) % 8 == 0:
                yield Origin(Part.KEY, slot, at)
            if (at := account.owner.find(needle)) % 8 == 0:
                yield Origin(Part.OWNER, slot, at)
            if (at := self._data[slot].find(needle)) >= 0:
                yield Origin(Part.TOKEN_FIELD if tokens.is_token_account(account) and at < 64 else Part.DATA, slot, at)
        for path, content in self._blobs.items():
            if (at := content.find(needle)) >= 0:
                yield Origin(Part.ARGUMENT, path, at)

    def _number_origins(self) -> dict[int, list[Origin]]:
        site, origins = self._site, defaultdict(list)
        for path, node in site.leaves.items():
            value = site.scope.drawn[path]
            if isinstance(value, bytes):
                origins[len(value)].append(Origin(Part.ARGUMENT, path, -1))
                if 0 < len(value) <= 8:
                    origins[word(value)].append(Origin(Part.ARGUMENT, path, 0, len(value)))
            else:
                bits = 8 * node.layout.size if isinstance(node.layout, Int) else 64
                for seen_as in {value % _WORD, value % 2 ** min(bits, 64)}:
                    origins[seen_as].append(Origin(Part.ARGUMENT, path))
        for slot in site.keys:
            if (size := len(site.account(slot).data)) and not site.world.is_program(site.keys[slot]):
                origins[size].append(Origin(Part.LENGTH, slot))
                origins[max(size - 8, 1)].append(Origin(Part.LENGTH, slot, 8))  # without an Anchor tag
        for _, field, value in self._explainer.fields:
            origins[value % _WORD].append(Origin(Part.DATA, field.slot, field.offset, field.size))
        for in_slots, now in enumerate(reversed(site.step.start.clock)):
            origins[now % _WORD].append(Origin(Part.CLOCK, "", in_slots))
        return origins


def _is_equality(rows: np.ndarray) -> np.ndarray:
    operation = rows["op"] & 0xF0
    return (operation == JEQ & 0xF0) | (operation == JNE & 0xF0)


def _latest(rows: np.ndarray, count: int) -> list[tuple[int, int]]:
    recent = rows[::-1][: 20 * count]
    return list(dict.fromkeys(zip(recent["left"].tolist(), recent["right"].tolist(), strict=True)))[:count]


def _is_pointer(value: int) -> bool:
    return 1 <= value >> 32 <= 4 and value & 0xFFFFFFFF < 1 << 24
