"""Given a value that the program wanted, find sources that give it here and will give its like elsewhere."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice, product

from praxis_fuzz.actions.guess import likeness
from praxis_fuzz.actions.naming import is_role
from praxis_fuzz.actions.sources import (
    Actor,
    Argument,
    BumpOf,
    Created,
    Derived,
    Digest,
    Encoded,
    Literal,
    Now,
    Number,
    OwnerOf,
    Pick,
    Plus,
    SameAs,
    Source,
    Stored,
    TokenAccount,
)
from praxis_fuzz.idl.layout import static_fields
from praxis_fuzz.idl.types import Bool, Int
from praxis_fuzz.sbpf import taps
from praxis_fuzz.solver.site import Site
from praxis_fuzz.world import tokens
from praxis_fuzz.world.addresses import ASSOCIATED_TOKEN, WELL_KNOWN, create_address, find_address

_SEED_VARIANTS = 4
_UNTYPED_BYTES = 256


class Explainer:
    def __init__(self, site: Site, derived: list[taps.Derived], programs: list[bytes]) -> None:
        self.site = site
        self.derived: dict[bytes, taps.Derived] = {}
        for each in derived:
            program = each.program or programs[each.source]
            result = each.result or create_address(program, each.seeds)
            if len(program) == 32 and result not in self.derived:
                self.derived[result] = taps.Derived(each.topic, each.source, each.seeds, result, program)

    def key(self, key: bytes, slot: str = "", depth: int = 0) -> Iterator[Source]:
        """Sources of a key for `slot`, the most general first."""
        site = self.site
        if key in WELL_KNOWN or key == site.world.program_id:
            if key in tokens.TOKEN_PROGRAMS and not depth:
                holders = (other for other in site.keys if other != slot and site.account(other).owner == key)
                yield from islice((OwnerOf(other) for other in holders if tokens.is_mint(site.account(other))), 1)
            yield from self._same_as(key, slot)
            yield Literal(key)
            return
        if depth:
            yield from self._same_as(key, slot)
        if key in self.derived and depth < 3:
            yield from self._derivations(self.derived[key], slot, depth + 1)
        yield from self.stored(key, slot)
        if not depth:
            yield from self._same_as(key, slot)
        yield from (Argument(path) for path, value in site.scope.drawn.items() if value == key and path != slot)
        if key == site.scope.wallet:
            yield Actor()
        if kind := site.step.before.index.kind_of.get(key):
            known = site.scope.candidates(kind)
            if key in known:
                yield Pick(kind, len(known) - 1 - known.index(key))
        yield Literal(key)

    def stored(self, content: bytes, slot: str) -> Iterator[Source]:
        """The program's own accounts go first: a token account is usually what follows from them."""
        site = self.site
        found = [(other, site.account(other).data.find(content)) for other in site.keys if other != slot]
        found.sort(key=lambda pair: site.account(pair[0]).owner != site.world.program_id)
        return (Stored(other, offset, len(content)) for other, offset in found if offset >= 0)

    def number(self, number: int, path: str = "") -> Iterator[Source]:
        site, clock = self.site, self.site.step.start.clock
        if number > 255:
            yield from (
                Argument(other) for other, value in site.scope.drawn.items() if value == number and other != path
            )
            for in_slots, now in ((False, clock.timestamp), (True, clock.slot)):
                if abs(number - now) < now // 20:
                    yield Plus(Now(in_slots), number - now)
        elif number > 200:
            derived = (slot for slot in site.keys if isinstance(site.plan.sources[slot], Derived))
            yield from (BumpOf(slot) for slot in derived if BumpOf(slot).value(site.scope, slot) == number)
        fields = [(name, source) for name, source, value in self.fields if value == number]
        yield from (source for name, source in fields if number > 255 or likeness(name, path))
        yield Number(number)

    @cached_property
    def fields(self) -> list[tuple[str, Stored, int]]:
        """The numbers in the call's accounts: name, place and value."""
        found, site = [], self.site
        for slot in site.keys:
            account = site.account(slot)
            if account_type := site.world.types.get(site.kind(slot) or ""):
                leaves = (field for field in static_fields(account_type) if isinstance(field.type, Int | Bool))
                spans = [(field.path, field.offset, field.type.size) for field in leaves][:64]  # type: ignore[union-attr]
            elif tokens.is_token_account(account):
                spans = [("amount", tokens.AMOUNT_AT, 8)]
            elif tokens.is_mint(account):
                spans = [("supply", tokens.SUPPLY_AT, 8), ("decimals", tokens.DECIMALS_AT, 1)]
            else:
                spans = [("", offset, 8) for offset in range(0, min(len(account.data), _UNTYPED_BYTES) - 7, 8)]
            for name, offset, size in spans:
                value = int.from_bytes(account.data[offset : offset + size], "little")
                found.append((name, Stored(slot, offset, size), value))
        return found

    def seed(self, seed: bytes, slot: str, depth: int = 1) -> list[Source]:
        if len(seed) == 32:
            return [next(self.key(seed, slot, depth))]
        options: list[Source] = []
        for path, value in self.site.scope.drawn.items():
            if value == seed:
                options.append(Argument(path))
            elif isinstance(value, int) and (node := self.site.leaves.get(path)) and isinstance(node.layout, Int):
                options += _encodings(Argument(path), value, seed, node.layout.size)
        is_word = len(seed) >= 3 and seed.isascii() and seed.decode().isprintable() and not seed.lstrip(b"-").isdigit()
        if not is_word:
            for name, source, value in self.fields:
                if source.slot != slot and name:
                    options += _encodings(source, value, seed, source.size, exact=True)
                    options += _encodings(Plus(source, 1), value + 1, seed, source.size, exact=True)
            options.sort(key=lambda source: not any(isinstance(each, Argument) for each in source.walk()))
        if len(seed) >= 4 and any(seed) and seed not in self.site.world.programs[self.site.world.program_id]:
            options += self.stored(seed, slot)
        return [*options[:_SEED_VARIANTS], Literal(seed)]

    def _same_as(self, key: bytes, slot: str) -> Iterator[Source]:
        alike = [other for other, passed in self.site.keys.items() if passed == key and other != slot]
        alike.sort(key=lambda other: (other not in self.site.plan.signers, not is_role(other), -likeness(other, slot)))
        return map(SameAs, alike[:1])

    def _derivations(self, derived: taps.Derived, slot: str, depth: int) -> Iterator[Source]:
        seeds, kind = derived.seeds, Derived
        if derived.topic > taps.Topic.HASHED:
            return  # Python has no Keccak or BLAKE3, so these stay literals
        if derived.topic == taps.Topic.HASHED:
            yield Digest(tuple(self.seed(piece, slot, depth)[0] for piece in seeds))
            return
        if derived.topic != taps.Topic.FOUND:
            canonical = find_address(derived.program, seeds[:-1])[0] == derived.result and len(seeds) > 1
            seeds, kind = (seeds[:-1], Derived) if canonical else (seeds, Created)
        program = Literal(derived.program)
        if derived.program not in (*WELL_KNOWN, self.site.world.program_id):
            program = next(self.key(derived.program, slot, depth))  # type: ignore[assignment]
        options = [self.seed(seed, slot, depth) for seed in seeds]
        if derived.program == ASSOCIATED_TOKEN and len(seeds) == 3:
            owner, _, mint = (each[0] for each in options)
            if isinstance(mint, SameAs) and tokens.is_mint(self.site.account(mint.slot)):
                options[1] = [OwnerOf(mint.slot)]
            yield Derived(program, (owner, options[1][0], mint))
            yield TokenAccount(mint, owner)
            return
        yield from (kind(program, chosen) for chosen in islice(product(*options), _SEED_VARIANTS))


def _encodings(source: Source, value: int, seed: bytes, size: int, exact: bool = False) -> list[Source]:
    """How a number could have become this seed. Its own width is the likeliest."""
    found: list[Source] = []
    if len(seed) == size or (not exact and value > 1 and 0 < len(seed) <= 16):
        little = (value % 256 ** len(seed)).to_bytes(len(seed), "little")
        found += [Encoded(source, len(seed), big) for big in (False, True) if seed == little[:: -1 if big else 1]][:1]
    if seed == b"%d" % value:
        found.append(Encoded(source, 0))
    return found
