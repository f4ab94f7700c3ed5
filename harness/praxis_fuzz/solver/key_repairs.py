"""The program compared a key that it was given with the key that it wanted: give it that one."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from hashlib import sha256
from itertools import count, islice

import numpy as np

from praxis_fuzz.actions import sources
from praxis_fuzz.actions.sources import Blank, Find, Literal, Mint, Pick, Proof, Source, StandIn, TokenAccount
from praxis_fuzz.idl.types import Int
from praxis_fuzz.sbpf.taps import COMPARISON
from praxis_fuzz.solver.evidence import Evidence, Mismatch, Origin, Part, compared_with, word
from praxis_fuzz.solver.explain import Explainer
from praxis_fuzz.solver.lab import Lab
from praxis_fuzz.solver.options import ODD_SIZE, Options
from praxis_fuzz.solver.site import Edit
from praxis_fuzz.world import tokens
from praxis_fuzz.world.addresses import WELL_KNOWN, derivations, on_curve
from praxis_fuzz.world.state import MADE_MINTS, TOKEN_ACCOUNTS

_PROOF_HEADER = 33
_EXPLANATIONS = 5


class KeyRepairs:
    def __init__(self, lab: Lab, explainer: Explainer, evidence: Evidence, options: Options) -> None:
        self._lab, self._explainer, self._evidence, self._options = lab, explainer, evidence, options
        self._site = explainer.site

    def __call__(self, mismatch: Mismatch) -> Iterator[Edit]:
        origin, site = mismatch.origin, self._site
        tag = mismatch.theirs.to_bytes(8, "little")
        if origin.part is Part.DATA and origin.offset == 0 and origin.name != site.scope.attacked:
            for account_type in site.world.types.values():
                if account_type.tag == tag:
                    yield from self._options.of_kind(origin.name, account_type.name)
                    return
        in_a_key = origin.part not in (Part.DATA, Part.ARGUMENT)
        found = self._evidence.whole_key(mismatch.theirs, origin.offset % 32 if in_a_key else None)
        if found is None and (in_a_key or origin.offset >= 0):
            found = self._spell_out(origin, mismatch)
        if found:
            key, at = found
            yield from self._give(origin._replace(offset=origin.offset - at), key)
        if origin.part is Part.DATA:
            yield self._patch(origin, Literal(tag))

    def _give(self, origin: Origin, key: bytes) -> Iterator[Edit]:
        """Make the 32 bytes at `origin` be `key`."""
        site, (part, name, offset, _) = self._site, origin
        if offset < 0:
            return
        if part is Part.OWNER:
            yield from self._options.owned_by(name, key, next(self._explainer.key(key, name, 1)))
            return
        if part is Part.KEY and key in self._explainer.derived and site.account(name).data:
            yield from self._match_seeds(name, key)
        for source in islice(self._explainer.key(key, name, depth=part is not Part.KEY), _EXPLANATIONS):
            if part is Part.KEY:
                yield from (site.bind(name, each) for each in self._placed(name, source, key))
            elif part is Part.ARGUMENT:
                yield site.pin(name, source) if offset == 0 else None
            elif part is Part.TOKEN_FIELD:
                yield from (site.bind(name, each) for each in self._token_accounts(name, offset, source, key))
            else:
                yield from self._holding(origin, source, key)
        if part in (Part.DATA, Part.TOKEN_FIELD):
            yield from self._upstream(site.account(name).data[offset : offset + 32], key)

    def _placed(self, slot: str, source: Source, key: bytes) -> Iterator[Source]:
        site, current = self._site, self._site.source(slot)
        if isinstance(source, Literal) and not site.step.start.account(key).lamports and key not in WELL_KNOWN:
            if isinstance(current, StandIn):
                yield StandIn(key)
                return
            if tokens.is_mint(site.account(slot)):
                yield Mint(sources.Actor(), address=source)
            elif isinstance(current, TokenAccount) and key not in derivations:
                yield replace(current, address=source)
        yield source

    def _token_accounts(self, slot: str, offset: int, source: Source, key: bytes) -> Iterator[Source]:
        site, current = self._site, self._site.source(slot)
        if not isinstance(current, TokenAccount):
            data = site.account(slot).data
            mint, owner = (next(self._explainer.key(data[at : at + 32], slot, 1)) for at in (0, 32))
            current = TokenAccount(mint, owner)
        if offset == tokens.OWNER_AT:
            if not on_curve(key):  # a vault that the program made is likelier than a new one
                yield Find(TOKEN_ACCOUNTS, offset, source) if self._exists(TOKEN_ACCOUNTS, offset, key) else current
            yield replace(current, owner=source)
        elif isinstance(source, Literal) and not site.step.start.account(key).lamports:
            yield replace(current, mint=Mint(sources.Actor(), address=source))
        else:
            if tokens.is_receipt(site.step.start.account(key)) and self._exists(TOKEN_ACCOUNTS, offset, key):
                yield Find(TOKEN_ACCOUNTS, offset, source)  # it holds some, which a new account would not
            yield replace(current, mint=source)

    def _holding(self, origin: Origin, source: Source, key: bytes) -> Iterator[Edit]:
        """Have the slot hold an account that stores this key."""
        site, slot, offset = self._site, origin.name, origin.offset
        account, current = site.account(slot), site.source(slot)
        yield self._patch(origin, source)
        kind = MADE_MINTS if tokens.is_mint(account) else site.kind(slot)
        if kind and self._exists(kind, offset, key):
            yield site.bind(slot, Find(kind, offset, source))
            yield from (site.bind(slot, Pick(kind, skip)) for skip in (1, 2))
        if tokens.is_mint(account) and offset == tokens.AUTHORITY_AT:
            made = current if isinstance(current, Mint) else Mint(source, program=account.owner)
            yield site.bind(slot, replace(made, authority=source))
        if isinstance(current, Proof) and (offset - _PROOF_HEADER) % 32 == 0 and offset >= _PROOF_HEADER:
            parts = [*current.subject, *[Literal(b"")] * (current.size // 32 - len(current.subject))]
            first = (offset - _PROOF_HEADER) // 32 % len(parts)
            parts[first] = source
            if isinstance(source, sources.Stored):  # a ciphertext is longer than a key
                run = [replace(source, offset=source.offset + 32 * more) for more in range(len(parts) - first)]
                yield site.bind(slot, replace(current, subject=(*parts[:first], *run)))
            yield site.bind(slot, replace(current, subject=tuple(parts)))

    def _patch(self, origin: Origin, source: Source) -> Edit:
        site = self._site
        return site.using(site.recipe.patched(origin.offset, source)) if origin.name == site.scope.attacked else None

    def _upstream(self, stored: bytes, wanted: bytes) -> Iterator[Edit]:
        """The stored key came from an earlier call: change it there."""
        for earlier in self._site.earlier:
            source = next(Explainer(earlier, [], []).key(wanted, depth=1))
            yield from (earlier.pin(path, source) for path, value in earlier.scope.drawn.items() if value == stored)
            for slot, key in earlier.keys.items():
                if key == stored and slot not in source.slots:
                    yield earlier.bind(slot, source)

    def _match_seeds(self, slot: str, key: bytes) -> Iterator[Edit]:
        """The account may be right, and one of the things that the program derives its address from wrong."""
        site, tried = self._site, self._explainer.derived[key].seeds
        recipe = site.recipe
        for used, right in zip(tried, derivations.get(site.keys[slot], (b"", ()))[1], strict=False):
            for source in self._explainer.seed(used, slot)[:1] if used != right else ():
                for each in source.walk():
                    if isinstance(each, sources.SameAs) and len(right) == 32:
                        recipe = site.rebound(recipe, each.slot, next(self._explainer.key(right, each.slot))) or recipe
                    elif isinstance(each, sources.Argument):
                        recipe = recipe.pinned(each.path, self._seed_as_argument(source, each.path, right))
        if recipe is not site.recipe:
            yield site.using(recipe)

    def _seed_as_argument(self, encoded: Source, path: str, seed: bytes) -> Source:
        stored = next(self._explainer.stored(seed, ""), None) if len(seed) > 8 else None
        if not isinstance(encoded, sources.Encoded) or not isinstance(self._site.leaves[path].layout, Int):
            return stored or Literal(seed)
        if not encoded.size and seed.lstrip(b"-").isdigit():
            return sources.Number(int(seed))
        return next(self._explainer.number(int.from_bytes(seed, "big" if encoded.big_endian else "little"), path))

    def _exists(self, kind: str, offset: int, key: bytes) -> bool:
        scope = self._site.scope
        return any(scope.account(each).data.startswith(key, offset) for each in scope.candidates(kind))

    def _spell_out(self, origin: Origin, mismatch: Mismatch) -> tuple[bytes, int] | None:
        """A key that is compiled into the code shows 8 bytes at a time, each once those before it are right."""
        if mismatch.theirs < 2**48 or (origin.part is not Part.DATA and origin.offset % 32):
            return None

        def give(key: bytes) -> Edit:
            if origin.part is Part.OWNER:
                return self._site.bind(origin.name, Blank(Literal(key), ODD_SIZE))
            return next(filter(None, self._give(origin, key)), None)

        def comparisons(key: bytes) -> np.ndarray:
            last = lab.attempt(steps).last if (steps := give(key)) else None
            return lab.tap(last).comparisons if last and last.result else np.empty(0, COMPARISON)

        lab, case = self._lab, (self._site.call.name, self._site.under_attack, origin, mismatch.theirs)
        key = lab.spellings.attempt(case, lambda: complete_key(mismatch.theirs, comparisons))
        return (key, 0) if key else None


def complete_key(first_piece: int, comparisons: Callable[[bytes], np.ndarray]) -> bytes | None:
    known = first_piece.to_bytes(8, "little")
    while len(known) < 32:
        # The stand-in for the rest must be a key that somebody could sign with.
        fillers = (known + sha256(b"%d" % number).digest()[len(known) :] for number in count())
        guess = next(filter(on_curve, fillers))
        answers = compared_with(comparisons(guess), word(guess, len(known)))
        if not answers:
            return None
        known += answers[-1].to_bytes(8, "little")
    return known
