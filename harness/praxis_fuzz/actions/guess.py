"""An instruction's base recipe: what the IDL says about each account, or else what its name suggests."""

from collections.abc import Iterator

from praxis_fuzz.actions import naming
from praxis_fuzz.actions.arguments import IntNode, compile_node
from praxis_fuzz.actions.naming import words
from praxis_fuzz.actions.recipe import Binding, Recipe
from praxis_fuzz.actions.sources import (
    Absent,
    Actor,
    Argument,
    BumpOf,
    Derived,
    Encoded,
    Fresh,
    Literal,
    OwnerOf,
    Pick,
    SameAs,
    Source,
    StandIn,
    Stored,
    TokenAccount,
)
from praxis_fuzz.idl.layout import StaticField, fixed_size, static_fields
from praxis_fuzz.idl.model import AccountSeed, AccountType, ArgSeed, ConstSeed, Instruction, Seed, Slot
from praxis_fuzz.idl.types import Int, Key
from praxis_fuzz.svm.protocol import SIGNER, WRITABLE
from praxis_fuzz.world import state as kinds
from praxis_fuzz.world.addresses import ASSOCIATED_TOKEN, TOKEN, TOKEN_2022, address_for
from praxis_fuzz.world.tokens import AMOUNT_AT, DECIMALS_AT, MINT_AT, OWNER_AT
from praxis_fuzz.world.world import HOOK_TAG, World

_MAKES = {"init", "initialize", "create", "open", "make", "register", "setup", "new"}
_IDENTIFIERS = {"index", "id", "spacing", "seed"}
_TOKEN_WORDS = {"token", "ata", "vault", "tokens"}
_TOKEN_FIELDS = {"mint": (MINT_AT, 32), "owner": (OWNER_AT, 32), "amount": (AMOUNT_AT, 8)}


def base_recipe(world: World, instruction: Instruction) -> Recipe:
    return _Guesser(world, instruction).recipe()


def creates_cycle(sources: dict[str, Source], slot: str, source: Source) -> bool:
    reached = list(source.slots)
    for current in reached:
        if current != slot and current in sources:
            reached += sources[current].slots - set(reached)
    return slot in reached


def likeness(first: str, second: str) -> int:
    return len(set(words(first)) & set(words(second)) - {"token", "account", "mint"})


class _Guesser:
    def __init__(self, world: World, instruction: Instruction) -> None:
        self._world, self._instruction = world, instruction
        self._slots = {slot.name: slot for slot in instruction.slots}
        self._types = {slot.name: kind for slot in instruction.slots if (kind := self._type_of(slot))}
        self._mints = [name for name in self._slots if self._is_mint(name)]
        self._signers = [slot.name for slot in instruction.slots if slot.signer or slot.may_sign]
        if instruction.tag == HOOK_TAG:
            self._signers += list(self._slots)[3:4]  # the owner signs the transfer that runs the hook
        self._makes = bool(_MAKES & set(words(instruction.name)))
        self._arguments = compile_node(instruction.args)
        self._sources: dict[str, Source] = {}

    def recipe(self) -> Recipe:
        # Surer guesses go first, so that a cycle costs the less sure one.
        for guess in (self._fixed, self._related, self._derived, self._stored, self._named):
            for slot in self._instruction.slots:
                if slot.name not in self._sources:
                    source = guess(slot)
                    if source and not creates_cycle(self._sources, slot.name, source):
                        self._sources[slot.name] = source
        bindings = tuple(
            Binding(name, self._sources.get(name, Fresh()), SIGNER * (name in self._signers) | WRITABLE * slot.writable)
            for name, slot in self._slots.items()
        )
        return Recipe(self._instruction.name, bindings, tuple(self._pins()), is_base=True)

    def _fixed(self, slot: Slot) -> Source | None:
        is_program = "program" in words(slot.name)[-2:] and not slot.writable and not slot.signer
        if slot.address:
            is_absent = is_program and not self._world.is_loaded(slot.address)
            return StandIn(slot.address) if is_absent else Literal(slot.address)
        address = naming.well_known(slot.name)
        if address == TOKEN and self._mints:
            return OwnerOf(max(self._mints, key=lambda mint: likeness(mint, slot.name)))
        if address:
            return Literal(address)
        if slot.optional:
            return Absent()
        if is_program and words(slot.name)[-1] in ("program", "id"):
            itself = slot.name in ("program", "program_id") or likeness(slot.name, self._world.idl.name)
            return Literal(self._world.program_id) if itself else StandIn(address_for("stand-in " + slot.name))
        return None

    def _related(self, slot: Slot) -> Source | None:
        """A key that the IDL says is stored in another account. That account is then picked, not derived."""
        for holder in slot.relations:
            if holder in self._types and (field := self._key_field(holder, slot.name)):
                return Stored(holder, field.offset)
        return None

    def _derived(self, slot: Slot) -> Source | None:
        if not slot.pda:
            return None
        program = self._seed(slot.pda.program) if slot.pda.program else Literal(self._world.program_id)
        seeds = tuple(filter(None, map(self._seed, slot.pda.seeds)))
        if not program or len(seeds) < len(slot.pda.seeds):
            return None
        if program == Literal(ASSOCIATED_TOKEN) and len(seeds) == 3 and not self._makes:
            return TokenAccount(seeds[2], seeds[0])
        return Derived(program, seeds)

    def _stored(self, slot: Slot) -> Source | None:
        for holder in self._types:
            being_made = self._makes and self._slots[holder].writable
            if holder != slot.name and not being_made and (field := self._key_field(holder, slot.name)):
                source = Stored(holder, field.offset)
                if not creates_cycle(self._sources, slot.name, source):
                    return source
        return None

    def _named(self, slot: Slot) -> Source:
        name, parts = slot.name, set(words(slot.name))
        if name in self._signers:
            has_payer = any(naming.is_person(other) for other in self._signers)
            is_new = slot.writable and (has_payer or name in self._types) and not naming.is_person(name)
            return Fresh() if is_new else Actor()
        if name in self._mints:
            # A new market's own mint is seldom the one that its parent account already names.
            is_second = len(self._mints) == 1 and any(
                self._key_field(holder, "mint") for holder in self._types if not self._slots[holder].writable
            )
            return Pick(self._mint_kind(), self._mints.index(name) + is_second)
        if name in self._types:
            return Pick(self._types[name].name)
        if parts & {"oracle", "feed", "pyth", "price"}:
            return Pick(kinds.PRICE_UPDATES if "update" in parts else kinds.FEEDS)
        is_token_program = self._world.program_id in (TOKEN, TOKEN_2022) or self._instruction.tag == HOOK_TAG
        has_tokens = is_token_program or any(naming.well_known(other) == TOKEN for other in self._slots)
        looks_like = parts & _TOKEN_WORDS or words(name)[-1:] in (("account",), ("source",), ("destination",))
        looks_like = looks_like or (slot.writable and not naming.is_person(name) and any(map(naming.is_person, parts)))
        if has_tokens and looks_like and not naming.is_role(name):
            return self._token_account(name)
        if naming.is_person(name) or naming.is_payee(name):
            # A party that does not sign is somebody else, so that each key that the program uses points to one slot.
            others = [each for each in self._slots if naming.is_person(each) and each not in self._signers]
            return Fresh() if parts & {"pda", "event"} else Actor(1 + (name in others[1::2]))
        return Pick(name)

    def _token_account(self, name: str) -> Source:
        mint: Source = Pick(self._mint_kind())
        if self._mints:
            mint = SameAs(max(self._mints, key=lambda each: likeness(each, name)))
        stored = (
            Stored(holder, field.offset)
            for holder in self._types
            for field in static_fields(self._types[holder])
            if field.type == Key()
            and "mint" in words(field.path)
            and likeness(field.path, name)
            and not (self._makes and self._slots[holder].writable)
        )
        if not any(likeness(each, name) for each in self._mints):
            mint = next(stored, mint)
        people = [other for other in self._slots if naming.is_person(other) and other != name]
        people.sort(key=lambda other: (-likeness(other, name), other not in self._signers))
        makes_one = self._makes and ASSOCIATED_TOKEN in map(naming.well_known, self._slots)
        if makes_one and people and people[0] not in self._signers and likeness(people[0], name):
            if isinstance(self._sources.get(people[0], Actor()), Actor):
                self._sources[people[0]] = Fresh()  # an actor has that account already
            return TokenAccount(mint, SameAs(people[0])).unmade()
        for holder in self._types if not (people and likeness(people[0], name)) else ():
            if field := next(
                filter(None, (self._key_field(holder, word) for word in words(name) if naming.is_person(word))), None
            ):
                return TokenAccount(mint, Stored(holder, field.offset))
        if people and (likeness(people[0], name) or (people[0] in self._signers and not naming.is_payee(name))):
            return TokenAccount(mint, SameAs(people[0]))
        return TokenAccount(mint, Actor(int(naming.is_payee(name))))

    def _mint_kind(self) -> str:
        if kinds.HOOKED_MINTS in self._world.start.index.honest:
            return kinds.HOOKED_MINTS
        return kinds.MINTS_2022 if self._world.program_id == TOKEN_2022 else kinds.MINTS

    def _is_mint(self, name: str) -> bool:
        return "mint" in words(name) and not naming.is_role(name) and name not in self._types

    def _type_of(self, slot: Slot) -> AccountType | None:
        types = self._world.types
        if slot.account_type in types and self._world.program_id not in (TOKEN, TOKEN_2022):
            return types[slot.account_type]
        return self._world.type_named(slot.name)

    def _key_field(self, holder: str, name: str) -> StaticField | None:
        fields = static_fields(self._types[holder])
        return next((field for field in fields if field.path == name and field.type == Key()), None)

    def _seed(self, seed: Seed) -> Source | None:
        match seed:
            case ConstSeed():
                return Literal(seed.value)
            case AccountSeed(path="") if seed.slot in self._slots:
                return SameAs(seed.slot)
            case AccountSeed() if seed.slot in self._slots:
                account_type = self._world.types.get(seed.account_type or "") or self._types.get(seed.slot)
                for field in static_fields(account_type) if account_type else ():
                    if field.path == seed.path:
                        return Stored(seed.slot, field.offset, fixed_size(field.type) or 0)
                return Stored(seed.slot, *_TOKEN_FIELDS[seed.path]) if seed.path in _TOKEN_FIELDS else None
            case ArgSeed() if node := self._arguments.find(seed.path):
                if isinstance(node.layout, Int):
                    return Encoded(Argument(seed.path), node.layout.size, node.layout.big_endian)
                return Argument(seed.path)
        return None

    def _pins(self) -> Iterator[tuple[str, Source]]:
        """Arguments that have to agree with an account: bumps, decimals, and indexes that it stores."""
        derived = [name for name, source in self._sources.items() if isinstance(source, Derived)]
        fields = self._instruction.args.fields
        nested = (f"{field.name}.{inner.name}" for field in fields for inner in getattr(field.type, "fields", ()))
        for path in sorted((*(field.name for field in fields), *nested)):
            name = path.rpartition(".")[2]
            if not isinstance(self._arguments.find(path), IntNode):
                continue
            if derived and "bump" in words(path):
                yield path, BumpOf(max(derived, key=lambda slot: likeness(slot, path)))
            elif name == "decimals" and self._mints and not self._makes:
                yield path, Stored(self._mints[0], DECIMALS_AT, 1)
            elif _IDENTIFIERS & set(words(name)):
                for holder, account_type in self._types.items():
                    field = next((each for each in static_fields(account_type) if each.path == name), None)
                    is_read = isinstance(self._sources.get(holder), Pick) and not (
                        self._makes and self._slots[holder].writable
                    )
                    if field and isinstance(field.type, Int) and is_read:
                        yield path, Stored(holder, field.offset, field.type.size)
                        break
