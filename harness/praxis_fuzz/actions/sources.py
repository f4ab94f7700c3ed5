"""Where a value comes from. A source is a pure function of the call and the state, and is stored in recipes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any, ClassVar, dataclass_transform

from praxis_fuzz.actions.scope import Scope
from praxis_fuzz.svm.protocol import Account, rent_exempt
from praxis_fuzz.world import tokens
from praxis_fuzz.world.addresses import (
    ASSOCIATED_TOKEN,
    NATIVE_MINT,
    PROOF_PROGRAM,
    TOKEN,
    TOKEN_PROGRAMS,
    associated_token_address,
    create_address,
    find_address,
    on_curve,
)
from praxis_fuzz.world.world import ADMIN, ATTACKER, ATTACKER_PROGRAM, MULTISIG, WALLETS

MAX_ACCOUNT_BYTES = 10 << 20


@dataclass_transform(frozen_default=True)
class Source:
    """Class names and field order are part of the recipe format."""

    by_name: ClassVar[dict[str, type[Source]]] = {}
    chooses: ClassVar[bool] = False  # whether a record's choice byte steers it
    makes_own_address: ClassVar[bool] = False  # and so may refer to its own slot

    def __init_subclass__(cls, is_key: bool = False) -> None:
        if is_key:  # its value needs no conversion, which saves a call for most slots
            cls.key = cls.value  # type: ignore[method-assign]
        Source.by_name[cls.__name__] = dataclass(frozen=True)(cls)

    def value(self, scope: Scope, slot: str) -> Any:
        """Bytes or an integer. `slot` is the slot or argument being filled."""
        raise NotImplementedError

    def key(self, scope: Scope, slot: str) -> bytes:
        value = self.value(scope, slot)
        return value if type(value) is bytes and len(value) == 32 else as_bytes(value)[:32].ljust(32, b"\0")

    def number(self, scope: Scope, slot: str) -> int:
        value = self.value(scope, slot)
        return value if isinstance(value, int) else int.from_bytes(value[:16], "little")

    def parts(self) -> list[Any]:
        return [getattr(self, name) for name in self.__match_args__]  # type: ignore[attr-defined]

    @cached_property
    def stored_form(self) -> list[Any]:
        """Plain values throughout. The solver stores thousands of recipes that share nearly all their sources."""
        return [type(self).__name__, *map(_stored_form, self.parts())]

    def walk(self) -> Iterator[Source]:
        yield self
        for part in self.parts():
            for each in part if isinstance(part, tuple) else (part,):
                if isinstance(each, Source):
                    yield from each.walk()

    @cached_property
    def slots(self) -> frozenset[str]:
        """The other slots that this reads."""
        return frozenset(each.slot for each in self.walk() if isinstance(each, OfSlot))

    @cached_property
    def has_choice(self) -> bool:
        return any(each.chooses for each in self.walk())


def _stored_form(part: Any) -> Any:
    if isinstance(part, tuple):
        return list(map(_stored_form, part))
    return part.stored_form if isinstance(part, Source) else part


def as_bytes(value: int | bytes) -> bytes:
    return value if isinstance(value, bytes) else (value % 2**64).to_bytes(8, "little")


class Literal(Source):
    content: bytes

    def value(self, scope: Scope, slot: str) -> bytes:
        return self.content


class Number(Source):
    content: int

    def value(self, scope: Scope, slot: str) -> int:
        return self.content


class Actor(Source, is_key=True):
    """The record's actor, or the honest party that many places after it. The attacker has only itself."""

    after: int = 0

    def value(self, scope: Scope, slot: str) -> bytes:
        if not self.after or scope.hostile:
            return scope.wallet
        return WALLETS[(scope.record.actor + self.after) % ATTACKER]


class Absent(Source, is_key=True):
    def value(self, scope: Scope, slot: str) -> bytes:
        scope.absent += (slot,)
        return scope.world.program_id


class Fresh(Source, is_key=True):
    chooses = True

    def value(self, scope: Scope, slot: str) -> bytes:
        return scope.fresh(slot, scope.handle(slot))


class OfSlot(Source):
    slot: str


class SameAs(OfSlot, is_key=True):
    def value(self, scope: Scope, slot: str) -> bytes:
        return scope[self.slot]


class OwnerOf(OfSlot, is_key=True):
    def value(self, scope: Scope, slot: str) -> bytes:
        account = scope.account(scope[self.slot])
        return account.owner if account.data else TOKEN


class Stored(OfSlot):
    offset: int
    size: int = 32

    def value(self, scope: Scope, slot: str) -> bytes:
        return scope.account(scope[self.slot])[1][self.offset : self.offset + self.size]


class BumpOf(OfSlot):
    def value(self, scope: Scope, slot: str) -> int:
        source = scope.plan.sources.get(self.slot)
        return source.derive(scope, self.slot)[1] if isinstance(source, Derived) else 255


class Argument(Source):
    path: str

    def value(self, scope: Scope, slot: str) -> Any:
        return scope.argument(self.path)


class Now(Source):
    in_slots: bool = False

    def value(self, scope: Scope, slot: str) -> int:
        return scope.snapshot.clock[not self.in_slots]


class Plus(Source):
    base: Source
    delta: int

    def value(self, scope: Scope, slot: str) -> int:
        return self.base.number(scope, slot) + self.delta


class Encoded(Source):
    """A number as a seed. A size of 0 means decimal digits."""

    base: Source
    size: int
    big_endian: bool = False

    def value(self, scope: Scope, slot: str) -> bytes:
        number = self.base.number(scope, slot)
        if not self.size:
            return b"%d" % number
        return (number % 256**self.size).to_bytes(self.size, "big" if self.big_endian else "little")


class Digest(Source):
    pieces: tuple[Source, ...]

    def value(self, scope: Scope, slot: str) -> bytes:
        return sha256(b"".join([as_bytes(piece.value(scope, slot)) for piece in self.pieces])).digest()


class Derived(Source, is_key=True):
    program: Source
    seeds: tuple[Source, ...]

    def value(self, scope: Scope, slot: str) -> bytes:
        return self.derive(scope, slot)[0]

    def derive(self, scope: Scope, slot: str) -> tuple[bytes, int]:
        return find_address(self.program.key(scope, slot), self.seed_values(scope, slot))

    def seed_values(self, scope: Scope, slot: str) -> tuple[bytes, ...]:
        values = []
        for seed in self.seeds:
            value = seed.content if type(seed) is Literal else seed.value(scope, slot)
            values.append(value if type(value) is bytes else as_bytes(value))
        return tuple(values)


class Created(Derived):
    """An address whose seeds include its bump."""

    def derive(self, scope: Scope, slot: str) -> tuple[bytes, int]:
        return create_address(self.program.key(scope, slot), self.seed_values(scope, slot)), 0


class Pick(Source, is_key=True):
    """An existing account of a kind: the newest but `skip`, unless the record chooses."""

    kind: str
    skip: int = 0
    chooses = True

    def value(self, scope: Scope, slot: str) -> bytes:
        keys = scope.candidates(self.kind)
        if rival := scope.plan.rivals.get(slot):  # one account in two places is an attack
            taken = scope[rival]
            return choose([key for key in keys if key != taken], scope, slot, max(self.skip - 1, 0))
        return choose(keys, scope, slot, self.skip)


class Find(Source, is_key=True):
    """An existing account of a kind that holds these bytes at this offset."""

    kind: str
    offset: int
    content: Source
    chooses = True

    def value(self, scope: Scope, slot: str) -> bytes:
        wanted, offset = as_bytes(self.content.value(scope, slot)), self.offset
        keys = [key for key in scope.candidates(self.kind) if scope.account(key).data.startswith(wanted, offset)]
        return choose(keys, scope, slot)


def choose(keys: list[bytes], scope: Scope, slot: str, skip: int = 0) -> bytes:
    """A handle ranks keys by their own bytes, so it keeps its meaning when other accounts come and go."""
    if not keys:
        return scope.fresh(slot)
    if len(keys) > 1 and (handle := scope.handle(slot)):
        return min(keys, key=lambda key: key[handle % 32] ^ handle)
    return keys[-1 - skip % len(keys)]


class TokenAccount(Source, is_key=True):
    """The associated token account, or one at `address`. It is made if it is missing."""

    mint: Source
    owner: Source
    address: Source | None = None

    def value(self, scope: Scope, slot: str) -> bytes:
        mint, owner = self.mint.key(scope, slot), self.owner.key(scope, slot)
        if self.address is None:
            return token_account(scope, mint, owner)
        key = self.address.key(scope, slot)
        if isinstance(self.address, Fresh):
            return token_account(scope, mint, owner, key, funded=False)
        if isinstance(self.address, Literal):  # a fixture of the chain, which is never the attacker's
            return token_account(scope, mint, WALLETS[ADMIN] if owner in scope.world.attacker_keys else owner, key)
        return key

    def unmade(self) -> Derived:
        """The associated address alone, for a call that makes the account itself."""
        program = OwnerOf(self.mint.slot) if isinstance(self.mint, SameAs) else Literal(TOKEN)
        return Derived(Literal(ASSOCIATED_TOKEN), (self.owner, program, self.mint))


def token_account(scope: Scope, mint_key: bytes, owner: bytes, key: bytes | None = None, funded: bool = True) -> bytes:
    mint = scope.account(mint_key)
    key = key or associated_token_address(owner, mint_key, mint.owner if mint.data else TOKEN)
    if not scope.account(key).lamports and tokens.is_mint(mint):
        supply, amount = tokens.supply_of(mint), 0
        if funded and mint_key in scope.world.attacker_keys and mint_key in scope.supplies:
            amount = min(supply, tokens.BALANCE)  # minted before the attacker handed the authority on
        elif funded and (supply >= tokens.WIDE_SUPPLY or mint_key == NATIVE_MINT) and on_curve(owner):
            amount = tokens.BALANCE
        scope.supplies[key] = tokens.new_token_account(mint_key, mint, owner, amount)
    return key


class Mint(Source):
    """A mint that the client makes, or, at a fixed address, one that is widely held."""

    authority: Source
    decimals: int = tokens.DECIMALS
    program: bytes = TOKEN
    address: Source = Fresh()
    freezes: int = 0  # whether its authority may also freeze accounts
    makes_own_address = True

    def value(self, scope: Scope, slot: str) -> bytes:
        key, fixture = self.address.key(scope, slot), isinstance(self.address, Literal)
        if not scope.account(key).lamports and (fixture or isinstance(self.address, Fresh)):
            scope[slot] = key  # its authority may be derived from it
            authority, supply = self.authority.key(scope, slot), tokens.WIDE_SUPPLY * fixture
            if fixture and authority in scope.world.attacker_keys:
                authority = WALLETS[ADMIN]
            scope.supplies[key] = tokens.new_mint(
                authority, self.program, self.decimals % 256, supply, freezer=authority if self.freezes else None
            )
        return key


class Multisig(Source):
    """A token multisig of the honest parties, any two of whom can sign for it."""

    program: bytes

    def value(self, scope: Scope, slot: str) -> bytes:
        if self.program in TOKEN_PROGRAMS and not scope.account(MULTISIG).lamports:
            scope.supplies[MULTISIG] = tokens.new_multisig(self.program, 2, WALLETS[:ATTACKER])
        return MULTISIG


class Blank(Source):
    """A zeroed account that the client allocates for a program."""

    owner: Source
    size: int
    address: Source = Fresh()

    def value(self, scope: Scope, slot: str) -> bytes:
        key, size = self.address.key(scope, slot), min(max(self.size, 0), MAX_ACCOUNT_BYTES)
        owner = self.owner.key(scope, slot)
        if not scope.account(key).lamports and self._can_make(scope, slot, owner):
            scope.supplies[key] = Account(rent_exempt(size), bytes(size), owner)
        return key

    def _can_make(self, scope: Scope, slot: str, owner: bytes) -> bool:
        if not isinstance(self.address, Derived):
            return isinstance(self.address, Fresh)
        # Only a program can make its own PDAs. The attacker's does so at will, and a stand-in is assumed to.
        return self.address.program.key(scope, slot) == owner and (
            owner in scope.world.stand_ins or (scope.hostile and owner == ATTACKER_PROGRAM)
        )


class Proof(Source):
    """A verified zero-knowledge proof context. Each 32 bytes of it that `subject` leaves open are the caller's own."""

    proof_type: int
    size: int
    subject: tuple[Source, ...] = ()

    def value(self, scope: Scope, slot: str) -> bytes:
        key, size = scope.fresh(slot), self.size % 1024
        given = [as_bytes(part.value(scope, slot)) for part in self.subject] + [b""] * (size // 32)
        context = b"".join(part or own_ciphertext(key, number) for number, part in enumerate(given))
        data = (scope.wallet + bytes((self.proof_type % 256,)) + context)[:size]
        scope.supplies[key] = Account(rent_exempt(len(data)), data, PROOF_PROGRAM)
        return key


def own_ciphertext(proof: bytes, part: int) -> bytes:
    return sha256(proof + bytes((part,))).digest()


class StandIn(Source):
    """A program that the target calls and nobody loaded. One that does nothing takes its place."""

    address: bytes

    def value(self, scope: Scope, slot: str) -> bytes:
        world, key = scope.world, self.address
        if len(key) == 32 and key not in world.stand_ins and not world.is_program(key):
            world.stand_ins[key] = None
        return key
