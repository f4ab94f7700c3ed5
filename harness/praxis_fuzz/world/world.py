"""The deterministic world that every input starts from."""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence
from functools import cache
from hashlib import sha256
from importlib.resources import files

from solders.keypair import Keypair

from praxis_fuzz.config.schema import Checks
from praxis_fuzz.idl.model import AccountType, Idl
from praxis_fuzz.idl.names import words
from praxis_fuzz.sbpf.isa import R0, Assembler
from praxis_fuzz.sbpf.linker import link
from praxis_fuzz.svm.litesvm import PAYER_KEY, UPGRADEABLE_LOADER, built_in_account, program_data_address
from praxis_fuzz.svm.protocol import MISSING, SYSTEM, Account, Clock, Snapshot, rent_exempt
from praxis_fuzz.text import base58
from praxis_fuzz.world import feeds, tokens
from praxis_fuzz.world import state as kinds
from praxis_fuzz.world.addresses import (
    NATIVE_MINT,
    TOKEN,
    TOKEN_2022,
    TOKEN_PROGRAMS,
    WELL_KNOWN,
    address_for,
    associated_token_address,
    derivations,
    find_address,
    keypair_for,
    on_curve,
)
from praxis_fuzz.world.state import Index, State

ACTOR_NAMES = ("admin", "alice", "bob", "attacker")
ADMIN, ALICE, BOB, ATTACKER = range(4)
HONEST = (ADMIN, ALICE, BOB)
WALLETS = tuple(address_for(name) for name in ACTOR_NAMES)
ATTACKER_PROGRAM = address_for("attacker's program")
MULTISIG = address_for("the honest parties' multisig")
WALLET = Account(10**15)
START = Clock(slot=300_000_000, timestamp=1_750_000_000)
_FILLER = {"account", "state", "info", "data", "v", "0", "1", "2", "one", "two", "a", "b", "lower", "upper"}
HOOK_TAG = sha256(b"spl-transfer-hook-interface:execute").digest()[:8]


@cache
def attacker_elf() -> bytes:
    return files(__package__).joinpath("attacker.so").read_bytes()


@cache
def stand_in_elf() -> bytes:
    return link(0, Assembler(0).mov(R0, 0).exit().assemble(), 0)


class World:
    """`start` is the first state. A harness's set-up replaces it before a campaign begins."""

    def __init__(
        self,
        program_id: bytes,
        idl: Idl,
        programs: Mapping[bytes, bytes],
        accounts: Mapping[bytes, Account],
        clock: Clock = START,
        limits: Checks | None = None,
    ) -> None:
        self.program_id, self.idl = program_id, idl
        self.programs = {ATTACKER_PROGRAM: attacker_elf(), **programs}
        self.limits = limits or Checks()
        self.stand_ins: dict[bytes, None] = {}
        self.names = WELL_KNOWN | dict(zip(WALLETS, ACTOR_NAMES, strict=True))
        self.names |= {program_id: "the program", ATTACKER_PROGRAM: "attacker's program", NATIVE_MINT: "wrapped SOL"}
        self.names[MULTISIG] = "the multisig"
        self.honest_wallets = set(WALLETS[:ATTACKER])
        self.attacker_keys: dict[bytes, Keypair] = {WALLETS[ATTACKER]: keypair_for(b"attacker")}
        self.attacker_wallet = WALLETS[ATTACKER]
        self._fresh_keys: set[bytes] = set()
        self._fresh: dict[tuple[object, ...], bytes] = {}
        self._named_types: dict[str, AccountType | None] = {}
        self._tagged = sorted((each for each in idl.accounts if each.tag), key=lambda each: -len(each.tag))
        self.types: dict[str, AccountType] = {each.name: each for each in idl.accounts}

        base, kind_of = self._genesis(clock)
        self_caller = find_address(program_id, (b"__event_authority",))[0]
        self._keyless = {*WELL_KNOWN, *base, *self.programs, PAYER_KEY, MULTISIG, self_caller} - set(WALLETS)
        signers = (slot for instruction in idl.instructions for slot in instruction.slots if slot.signer)
        self._hard_coded = {slot.address: True for slot in signers if slot.address}
        for key, account in accounts.items():
            base[key] = account
            if kind := self.kind(account, f"${base58(account.owner)}:{len(account.data)}"):
                kind_of[key] = kind
        self.feeds = frozenset(key for key, account in base.items() if feeds.is_feed(account))
        own = [key for key, account in base.items() if account.data[32:64] == WALLETS[ATTACKER]]
        tainted = frozenset((WALLETS[ATTACKER], ATTACKER_PROGRAM, *own))
        self.start = State(Snapshot(base, {}, clock), Index(kind_of, tainted), {})

    def fresh_key(self, hostile: bool, *label: object) -> bytes:
        """A new keypair's address. The attacker knows the private keys of its own."""
        key = self._fresh.get((hostile, label))
        if key is None:
            keypair = keypair_for(repr((hostile, label)).encode())
            key = self._fresh[hostile, label] = bytes(keypair.pubkey())
            self._fresh_keys.add(key)
            if hostile:
                self.attacker_keys[key] = keypair
        return key

    def is_fresh(self, key: bytes) -> bool:
        return key in self._fresh_keys

    def honest_can_sign(self, key: bytes) -> bool:
        """Honest set-up signs for any key that a person could hold, hard-coded administrators included."""
        if key in self._keyless or key in self.attacker_keys or key in self.stand_ins:
            return False
        return on_curve(key) or self._is_hard_coded(key)

    def _is_hard_coded(self, key: bytes) -> bool:
        """Such an administrator may have no private key, being a multisig's PDA."""
        if key not in self._hard_coded:
            elf, as_immediate = self.programs[self.program_id], key[:4] + bytes(4) + key[4:8]
            if key in derivations:
                return False
            self._hard_coded[key] = key[:8] in elf or as_immediate in elf
        return self._hard_coded[key]

    def is_program(self, key: bytes) -> bool:
        return key in self.stand_ins or self.is_loaded(key)

    def is_loaded(self, key: bytes) -> bool:
        if key in self.programs:
            return True
        account = built_in_account(key)
        return bool(account and account.executable)

    def kind(self, account: Account, otherwise: str) -> str | None:
        if not account.lamports or (account.owner == SYSTEM and not account.data):
            return None
        if tokens.is_token_account(account):
            return kinds.TOKEN_ACCOUNTS
        if tokens.is_mint(account):
            return kinds.MADE_MINTS
        if feeds.is_feed(account):
            return kinds.FEEDS if account.owner == feeds.PYTH else kinds.PRICE_UPDATES
        if account.owner == self.program_id:
            for each in self._tagged:
                if account.data.startswith(each.tag):
                    return each.name
            if (named := self.type_named(otherwise)) and not named.tag:
                return named.name
        return otherwise

    def type_named(self, slot: str) -> AccountType | None:
        """The account type whose name ends as this slot's does."""
        if slot not in self._named_types:
            name = [word for word in words(slot) if word not in _FILLER]
            best, best_rank = None, (0, 0)
            for account_type in self.types.values() if self.program_id not in TOKEN_PROGRAMS else ():
                title = [word for word in words(account_type.name) if word not in _FILLER]
                shared = min(len(name), len(title))
                if shared and name[-shared:] == title[-shared:] and (shared, -len(title)) > best_rank:
                    best, best_rank = account_type, (shared, -len(title))
            self._named_types[slot] = best
        return self._named_types[slot]

    def reindexed(
        self, state: State, changes: Mapping[bytes, Account], calls: Sequence[Mapping[str, bytes]], hostile: bool
    ) -> Index:
        """The index after these changes. `calls` give the slot that each account had."""
        index, (base, changed, _) = state.index, state.snapshot
        kind_of, tainted, kinds = index.kind_of, index.tainted, {}
        for key, new in changes.items():
            old_lamports, old_data, old_owner, _ = changed.get(key) or base.get(key, MISSING)
            lamports, data, owner, _ = new
            known = kind_of.get(key)
            # Only an account whose start changed, or that has no type yet, can have changed its kind.
            same_kind = not data or (known and (known[0] == "$" or known in self.types) and old_data[:8] == data[:8])
            if same_kind and old_owner == owner and old_lamports:
                continue
            kind = self.kind(new, known or _slot_of(key, calls))
            if kind != known:
                kinds[key] = kind
            if hostile and not old_data and lamports and (data or key in self.attacker_keys):
                tainted = tainted | {key}
        return index.changed(kinds, tainted) if kinds or tainted is not index.tainted else index

    def name(self, key: bytes) -> str:
        return self.names.get(key) or base58(key)

    def _genesis(self, clock: Clock) -> tuple[dict[bytes, Account], dict[bytes, str]]:
        admin = WALLETS[ADMIN]
        base = dict.fromkeys(WALLETS, WALLET)
        # Programs that let only their upgrade authority initialize them read it here.
        upgrade = struct.pack("<IQB32s", 3, 0, 1, admin)
        base[program_data_address(self.program_id)] = Account(rent_exempt(45), upgrade, bytes(UPGRADEABLE_LOADER))
        kind_of: dict[bytes, str] = {}

        def add(kind: str, count: int) -> list[bytes]:
            """Addresses in rising order, since pools want sorted mints. The first counts as the newest."""
            keys = sorted(address_for(f"{kind} {number}") for number in range(count))
            kind_of.update(dict.fromkeys(reversed(keys), kind))
            self.names |= {
                key: f"{kind[1:].replace('_', ' ')} {letter}" for key, letter in zip(keys, "ABC", strict=False)
            }
            return keys

        mints = {
            key: tokens.new_mint(admin, TOKEN, freezer=admin if n == 2 else None)
            for n, key in enumerate(add(kinds.MINTS, 3))
        }
        mints |= {key: tokens.new_mint(admin, TOKEN_2022) for key in add(kinds.MINTS_2022, 2)}
        for number, key in enumerate(add(kinds.EXTENDED_MINTS, 3)):
            extensions = tokens.extension_sets(admin, key)[number]
            mints[key] = tokens.new_mint(admin, TOKEN_2022, extensions=extensions, freezer=admin if number else None)
        if any(instruction.tag == HOOK_TAG for instruction in self.idl.instructions):
            hook = {tokens.Extension.TRANSFER_HOOK: admin + self.program_id}
            mints |= {key: tokens.new_mint(admin, TOKEN_2022, extensions=hook) for key in add(kinds.HOOKED_MINTS, 1)}
        mints[NATIVE_MINT] = Account(rent_exempt(82), struct.pack("<44xBB36x", 9, 1), TOKEN)
        kind_of[NATIVE_MINT] = kinds.WRAPPED_SOL
        base |= mints
        for mint_key, mint in mints.items():
            for wallet in WALLETS:
                key = associated_token_address(wallet, mint_key, mint.owner)
                base[key] = tokens.new_token_account(mint_key, mint, wallet, tokens.BALANCE)
                self.names[key] = f"{self.names[wallet]}'s {self.names[mint_key]}"
        for kind, owner in ((kinds.FEEDS, feeds.PYTH), (kinds.PRICE_UPDATES, feeds.PYTH_RECEIVER)):
            base |= {key: feeds.new_feed(owner, key, feeds.steady(feeds.ONE, clock)) for key in add(kind, 2)}
        return base, kind_of


def _slot_of(key: bytes, calls: Sequence[Mapping[str, bytes]]) -> str:
    for call in calls:
        for slot, passed in call.items():
            if passed == key:
                return slot
    return "account"
