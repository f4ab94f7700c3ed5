"""The program compared a number that it was given with a bound: move the number, or the time, to the other side."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from praxis_fuzz.actions.operations import wait
from praxis_fuzz.actions.sources import MAX_ACCOUNT_BYTES, Actor, Blank, Literal, Mint, Number, Plus, Proof, Source
from praxis_fuzz.idl.types import Int
from praxis_fuzz.solver.evidence import Evidence, Mismatch, Part
from praxis_fuzz.solver.explain import Explainer
from praxis_fuzz.solver.options import Options
from praxis_fuzz.solver.site import Edit, Site
from praxis_fuzz.svm.protocol import WRITABLE
from praxis_fuzz.world import tokens
from praxis_mutators.record import pack

_LONGEST_BLOB = 1024


def number_repairs(explainer: Explainer, options: Options, mismatch: Mismatch) -> Iterator[Edit]:
    site, origin = explainer.site, mismatch.origin
    if origin.part is Part.ARGUMENT:
        yield from _argument(explainer, origin.name, origin.offset < 0, mismatch)
    elif origin.part is Part.LENGTH:
        yield from _length(site, options, origin.name, mismatch)
    elif origin.part is Part.CLOCK:
        yield _wait_until(site, mismatch.theirs - mismatch.ours, in_slots=bool(origin.offset))
    else:
        yield from _stored(site, mismatch)


def shifted_arguments(site: Site, evidence: Evidence) -> Iterator[Edit]:
    """An operand may be an argument plus, times or xor something else. Then the gap says how far to move it."""
    numbers = [(path, site.scope.drawn[path]) for path, node in site.leaves.items() if isinstance(node.layout, Int)]
    for left, right in evidence.near_misses():
        gap = _signed(right) - _signed(left)
        for path, value in numbers[:8]:
            moved = [value ^ left ^ right, value + gap, value - gap] if abs(gap) < 2**48 else []
            if value > 255 and left and right:
                moved = [value * right // left, value * left // right, *moved[1:]]
            yield from (site.pin(path, Number(each)) for each in moved if each > value // 10**4 or value < 256)


def sized_blanks(site: Site, evidence: Evidence) -> Iterator[Edit]:
    """A zero that was compared with a plausible size may be the length of an account that is not there."""
    missing = [slot for slot in site.keys if site.flags(slot) & WRITABLE and not site.account(slot).lamports]
    for pair in evidence.near_misses() if missing else ():
        if 0 in pair and 8 < (size := sum(pair)) <= MAX_ACCOUNT_BYTES:
            yield from (site.bind(slot, Blank(Literal(site.world.program_id), size)) for slot in missing)


def _other_side(mismatch: Mismatch) -> tuple[int, ...]:
    """Offsets from their value that make the comparison come out the other way."""
    if mismatch.ours == mismatch.theirs:
        return (1, -1)
    if mismatch.for_equality:
        return (0,)
    return (0, 1) if _signed(mismatch.ours) < _signed(mismatch.theirs) else (0, -1)


def _signed(value: int) -> int:
    return value - (value >> 63 << 64)


def _argument(explainer: Explainer, path: str, is_length: bool, mismatch: Mismatch) -> Iterator[Edit]:
    site = explainer.site
    value, layout = site.scope.drawn[path], site.leaves[path].layout
    if isinstance(value, int) and not mismatch.for_equality and 1 < mismatch.theirs < 2**32 and value % mismatch.theirs:
        yield site.pin(path, Number(value + -value % mismatch.theirs))  # it may have been a divisor
    for offset in _other_side(mismatch):
        wanted = mismatch.theirs + offset
        if not isinstance(value, bytes):
            is_amount = isinstance(layout, Int) and layout.size >= 8
            if is_amount and 0 <= wanted < min(value // 1000, 1000) and not mismatch.for_equality:
                continue  # moving next to nothing would succeed, and test nothing
            if not is_amount and abs(_signed(mismatch.theirs)) > 256 ** getattr(layout, "size", 1):
                continue
            signed = isinstance(layout, Int) and layout.signed
            for source in islice(explainer.number(_signed(mismatch.theirs) if signed else mismatch.theirs, path), 2):
                yield site.pin(path, _shifted(source, offset))
        elif not is_length:
            yield site.pin(path, Literal((wanted % 256 ** len(value)).to_bytes(len(value), "little")))
        elif 0 <= wanted <= _LONGEST_BLOB:
            yield site.pin(path, Literal(value[:wanted].ljust(wanted, value[:1] or b"a")))


def _shifted(source: Source, offset: int) -> Source:
    if isinstance(source, Number):
        return Number(source.content + offset)
    return Plus(source, offset) if offset else source


def _length(site: Site, options: Options, slot: str, mismatch: Mismatch) -> Iterator[Edit]:
    for offset in _other_side(mismatch) if mismatch.theirs != mismatch.ours else ():
        size = mismatch.theirs + offset + mismatch.origin.offset
        if not 0 < size <= MAX_ACCOUNT_BYTES:
            continue
        for other in (site, *site.earlier):
            for name, key in other.keys.items():
                if key == site.keys[slot] and isinstance(source := other.source(name), Blank | Proof):
                    yield other.bind(name, replace(source, size=size))
        if mismatch.for_equality:
            yield from options.of_size(slot, size)


def _wait_until(site: Site, distance: int, in_slots: bool) -> Edit:
    slots = 1 + (distance if in_slots else distance * 5 // 2 + 1)
    for scale in range(1, 8):
        if 0 < slots <= 256 * 8 ** (scale - 1):
            return site.preceded_by((pack(wait(scale, (slots - 1) // 8 ** (scale - 1))),))
    return None


def _stored(site: Site, mismatch: Mismatch) -> Iterator[Edit]:
    """A stored number can be forged, or changed in the call that stored it."""
    _, slot, at, size = mismatch.origin
    current = site.source(slot)
    for offset in _other_side(mismatch):
        wanted = (mismatch.theirs + offset) % 256**size
        content = Literal(wanted.to_bytes(size, "little"))
        if slot == site.scope.attacked and site.keys[slot] in site.scope.supplies:
            yield site.using(site.recipe.patched(at, content))
        elif (
            (wanted or at != tokens.DECIMALS_AT)
            and tokens.is_mint(site.account(slot))
            and mismatch.for_equality
            and not offset
            and wanted <= (18 if at == tokens.DECIMALS_AT else 0)
        ):
            made = current if isinstance(current, Mint) else Mint(Actor(), program=site.account(slot).owner)
            yield site.bind(slot, replace(made, decimals=wanted) if at == tokens.DECIMALS_AT else made)
        for earlier in site.earlier if mismatch.ours > 1 or mismatch.for_equality else ():
            if site.keys[slot] in earlier.step.changes:
                for path, value in earlier.scope.drawn.items():
                    if isinstance(value, int) and value % 2**64 == mismatch.ours:
                        yield earlier.pin(path, Number(wanted))
                    elif isinstance(value, bytes) and value == mismatch.ours.to_bytes(8, "little") and size == 8:
                        yield earlier.pin(path, content)
