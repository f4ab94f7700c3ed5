"""What a slot could hold instead, when there is only a hint of what the program wants, or none."""

from collections.abc import Iterator
from random import Random

from praxis_fuzz.actions import naming
from praxis_fuzz.actions.guess import likeness
from praxis_fuzz.actions.sources import (
    Absent,
    Actor,
    Blank,
    Derived,
    Fresh,
    Literal,
    Mint,
    Pick,
    Proof,
    SameAs,
    Source,
    StandIn,
    Stored,
    TokenAccount,
)
from praxis_fuzz.idl.layout import static_fields
from praxis_fuzz.idl.types import Key
from praxis_fuzz.solver.knowledge import Knowledge
from praxis_fuzz.solver.site import Edit, Site
from praxis_fuzz.svm.protocol import SIGNER, SYSTEM, WRITABLE
from praxis_fuzz.world import tokens
from praxis_fuzz.world.addresses import PROGRAMS, PROOF_PROGRAM, SYSVARS, TOKEN_PROGRAMS, WELL_KNOWN, address_for
from praxis_fuzz.world.state import MINT_KINDS, MINTS, TOKEN_ACCOUNTS

# A size that nothing else has, so that it is recognized when the program compares it with the right one.
ODD_SIZE = 10_007
# (type, size) of the context accounts of the ZK ElGamal proof program.
_PROOFS = ((1, 129), (2, 225), (3, 161), (4, 65), (6, 297), (7, 297), (8, 297), (10, 289), (12, 385))


class Options:
    def __init__(self, site: Site, knowledge: Knowledge, random: Random) -> None:
        self._site, self._knowledge, self._random = site, knowledge, random
        index = site.step.before.index
        self._kinds = index.hostile if site.scope.hostile else index.honest

    def of_kind(self, slot: str, kind: str) -> Iterator[Edit]:
        """An account of this kind, made first if there is none."""
        site = self._site
        recipe = site.rebound(site.recipe, slot, Pick(kind))
        remembered = (site.bind(slot, each) for each in self._knowledge.sources.get(slot, ()) if each.slots)
        if kind in self._kinds:
            yield from remembered
            yield from (site.bind(slot, source) for source in self._stored_keys(slot, kind))
            yield site.using(recipe) if recipe else None
        for steps in self._knowledge.makers.get(kind, ())[:3]:
            for made in (site.merged_with(steps) or site.preceded_by(steps[-1:]), site.rebased_on(steps)):
                yield made
                yield (*made[:-1], site.using(recipe)[-1]) if recipe else None

    def of_size(self, slot: str, size: int) -> Iterator[Edit]:
        site = self._site
        for kind, keys in self._kinds.items():
            if len(site.scope.account(keys[-1]).data) == size:
                yield site.bind(slot, Pick(kind))
        if size == tokens.ACCOUNT_SIZE:
            yield from (site.bind(slot, source) for source in self._token_accounts(slot)[:2])

    def owned_by(self, slot: str, owner: bytes, owner_source: Source) -> Iterator[Edit]:
        site, current = self._site, self._site.source(slot)
        if owner == SYSTEM:
            yield from (site.bind(slot, source) for source in (Fresh(), Actor(1)))
            return
        if owner == PROOF_PROGRAM:
            yield from (site.bind(slot, Proof(*proof)) for proof in _PROOFS)
            return
        is_target = owner == site.world.program_id
        if owner in TOKEN_PROGRAMS and not is_target:
            yield from (site.bind(slot, source) for source in self._token_accounts(slot)[:3])
        owned = [kind for kind, keys in self._kinds.items() if site.scope.account(keys[-1]).owner == owner]
        made = [kind for kind in self._knowledge.makers if is_target and kind not in self._kinds]
        for kind in self._by_likeness(slot, owned + made)[:6]:
            yield from self.of_kind(slot, kind)
        if isinstance(current, Derived):
            yield site.bind(slot, Blank(owner_source, ODD_SIZE, current))
        if site.flags(slot) & WRITABLE or not is_target:
            yield from (site.bind(slot, source) for source in self._blanks(slot, owner_source))

    def programs(self, slot: str, address: bytes | None = None) -> Iterator[Edit]:
        site = self._site
        known = (*site.world.programs, *PROGRAMS.values())
        yield from (
            site.bind(slot, Literal(key)) for key in known if not address and key not in site.step.before.index.tainted
        )
        yield site.bind(slot, StandIn(address or address_for("stand-in " + slot)))

    def extra_slots(self) -> Iterator[Edit]:
        site = self._site
        for slot in site.plan.instruction.remaining:
            flags = SIGNER * slot.signer | WRITABLE * slot.writable
            yield from (site.add_slot(source, flags) for source in (Actor(), Actor(1), *self._token_accounts("")[:1]))
        yield site.add_slot(Actor(1), WRITABLE)
        yield from (site.add_slot(Pick(kind), WRITABLE) for kind in reversed(self._kinds))
        yield site.add_slot(Actor(), SIGNER | WRITABLE)
        yield site.add_slot(Literal(SYSTEM), 0)

    def anything(self, slot: str) -> Iterator[Edit]:
        """Everything that a client might pass here, the likeliest first."""
        site, flags = self._site, self._site.flags(slot)
        declared = next((each for each in site.plan.instruction.slots if each.name == slot), None)
        current = site.source(slot)
        is_fixed = isinstance(current, Literal | StandIn) and (
            site.account(slot).lamports or site.scope[slot] in WELL_KNOWN
        )
        if (
            is_fixed
            and (naming.well_known(slot) or (declared and declared.address))
            and site.scope[slot] not in TOKEN_PROGRAMS
        ):
            return
        for remembered in (self._knowledge.sources, self._knowledge.new_sources):
            yield from (site.bind(slot, source) for source in remembered.get(slot, ()))
        if isinstance(current, Pick) and len(self._kinds.get(current.kind, ())) > 1:
            yield from (site.bind(slot, Pick(current.kind, current.skip + more)) for more in (1, 2))
        if declared and declared.optional:
            yield site.bind(slot, Absent())
        if "program" in naming.words(slot):
            yield from self.programs(slot)
            if naming.words(slot)[-1] == "program":
                return
        people = (Actor(), Actor(1), Actor(2), Fresh())
        if flags & SIGNER or naming.is_person(slot):
            yield from (site.bind(slot, source) for source in people)
        yield from (site.bind(slot, source) for source in self._stored_keys(slot)[:6])
        if flags & SIGNER and not flags & WRITABLE:
            return
        if isinstance(current, TokenAccount):
            yield site.bind(slot, current.address or current.unmade())
            for kind in (kind for kind in MINT_KINDS[::-1] if kind in self._kinds and isinstance(current.mint, Pick)):
                yield site.bind(slot, TokenAccount(Pick(kind), current.owner))
        if isinstance(current, Literal) and not site.account(slot).lamports:
            mints = [SameAs(other) for other in self._mint_slots()]
            fixtures = [TokenAccount(mint, Actor(), current) for mint in (*mints, *map(Pick, MINT_KINDS[::-5]))]
            yield from (site.bind(slot, source) for source in (*fixtures, Mint(Actor(), address=current)))
        if isinstance(current, Derived) and len(current.seeds) == 3:
            yield site.bind(slot, TokenAccount(current.seeds[2], current.seeds[0]))
        kinds = self._by_likeness(slot, [*dict.fromkeys((*self._kinds, *self._knowledge.makers))])
        if kinds and likeness(kinds[0], slot):
            yield from self.of_kind(slot, kinds[0])
        if flags == WRITABLE and not site.account(slot).lamports:
            yield from (site.bind(slot, source) for source in self._blanks(slot, Literal(site.world.program_id))[:2])
        holdings = self._token_accounts(slot)[:8]
        if not site.account(slot).data and not set(TOKEN_PROGRAMS).isdisjoint(site.keys.values()):
            yield from (site.bind(slot, source) for source in holdings[:3])
        sources: list[Source] = [*holdings, *people]
        sources += [
            Pick(kind, skip) for kind in kinds if kind in self._kinds for skip in range(min(len(self._kinds[kind]), 3))
        ]
        sources += (
            self._blanks(slot, Literal(site.world.program_id)) if flags & WRITABLE else map(Literal, SYSVARS.values())
        )
        self._random.shuffle(sources)
        yield from (site.bind(slot, source) for source in sources)
        if tokens.is_mint(site.account(slot)):
            yield site.bind(slot, Mint(Actor()))
        if flags & WRITABLE:
            yield site.bind(slot, Fresh(), flags | SIGNER)

    def _blanks(self, slot: str, owner: Source) -> list[Source]:
        types = self._site.world.types
        sizes = [types[name].size for name in self._by_likeness(slot, list(types))]
        if self._site.world.program_id in TOKEN_PROGRAMS:
            sizes = [tokens.MINT_SIZE, tokens.ACCOUNT_SIZE, *sizes]
        return [Blank(owner, size) for size in dict.fromkeys((*sizes[:1], ODD_SIZE, *sizes[1:8])) if size]

    def _stored_keys(self, slot: str, kind: str | None = None) -> list[Source]:
        """Keys that the call's other accounts name, by how like this slot's name their field's is."""
        site, found = self._site, []
        kind_of = site.step.before.index.kind_of
        for other in site.keys:
            account_type = site.world.types.get(site.kind(other) or "")
            for field in static_fields(account_type) if account_type and other != slot else ():
                key = site.account(other).data[field.offset : field.offset + 32]
                if field.type == Key() and key not in (SYSTEM, site.scope[slot]) and kind in (None, kind_of.get(key)):
                    found.append((-likeness(field.path, slot), key in site.keys.values(), Stored(other, field.offset)))
        return [source for *_, source in sorted(found, key=lambda each: each[:2])]

    def _mint_slots(self) -> list[str]:
        return [slot for slot in self._site.keys if tokens.is_mint(self._site.account(slot))]

    def _token_accounts(self, slot: str) -> list[Source]:
        site = self._site
        others = [other for other in site.keys if other != slot]
        mints: list[Source] = [SameAs(other) for other in self._by_likeness(slot, self._mint_slots()) if other != slot]
        mints += self._stored_keys(slot, MINTS)[:2]
        mints += [Stored(other, tokens.MINT_AT) for other in others if tokens.is_token_account(site.account(other))]
        people = [other for other in others if other in site.plan.signers or naming.is_person(other)]
        owners: list[Source] = [*map(SameAs, self._by_likeness(slot, people)[:2]), Actor(1)]
        found: list[Source] = [TokenAccount(mint, owner) for owner in owners for mint in mints[:2] or [Pick(MINTS)]]
        found.insert(2, Pick(TOKEN_ACCOUNTS))
        return [*found[:6], TokenAccount((*mints, Pick(MINTS))[0], owners[0], Fresh()), *found[6:]]

    @staticmethod
    def _by_likeness(slot: str, names: list[str]) -> list[str]:
        return sorted(names, key=lambda name: (name != slot, -likeness(name, slot)))
