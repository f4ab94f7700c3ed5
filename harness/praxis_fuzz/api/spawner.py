"""Set-up: wallets, accounts, mints and price feeds, which the fuzzer then uses as it does the world's own."""

from __future__ import annotations

from solders.keypair import Keypair
from solders.pubkey import Pubkey

from praxis_fuzz.api.address import Address, AddressLike, address_of, raw_key
from praxis_fuzz.api.sandbox import Sandbox
from praxis_fuzz.errors import HarnessError
from praxis_fuzz.svm.protocol import Account, Clock, rent_exempt
from praxis_fuzz.world import feeds, tokens
from praxis_fuzz.world import state as kinds
from praxis_fuzz.world.addresses import TOKEN, TOKEN_2022, address_for, associated_token_address, find_address
from praxis_fuzz.world.state import Index, State
from praxis_fuzz.world.world import ADMIN, WALLET, WALLETS

_MAX_SEEDS, _MAX_SEED_BYTES = 15, 32


class Spawner(Sandbox):
    """An address depends on its label alone, so a corpus outlives changes to the set-up."""

    def spawn_signer(self, name: str, lamports: int | None = None) -> Address:
        """A funded wallet. "admin", "alice", "bob" and "attacker" are the fuzzer's own four actors."""
        key = address_for(name)
        if key not in WALLETS:
            self._world.honest_wallets.add(key)
            self._world.names[key] = name
        if not self.state.account(key).lamports:
            self._write({key: WALLET})
            for kind in (kinds.MINTS, kinds.MINTS_2022):
                for mint in self.state.index.honest.get(kind, ()):
                    self._fund(key, mint, tokens.BALANCE)
        if lamports is not None:
            self.set_account(key, Account(lamports))
        return address_of(key)

    def spawn_account(
        self,
        name: str,
        data: bytes | int = b"",
        owner: AddressLike | None = None,
        lamports: int | None = None,
        address: AddressLike | None = None,
    ) -> Address:
        """A rent-exempt account, by default the program's. A number for `data` means that many zeros."""
        key, data = self._new_key(name, address), bytes(data)
        balance = rent_exempt(len(data)) if lamports is None else lamports
        self._write({key: Account(balance, data, raw_key(self.program_id if owner is None else owner))}, {name: key})
        return address_of(key)

    def spawn_pda(self, *seeds: bytes | str | Pubkey | Keypair, program: AddressLike | None = None) -> Address:
        """The address for these seeds. Only its program can create the account."""
        raw = tuple(map(_seed_bytes, seeds))
        if len(raw) > _MAX_SEEDS or any(len(seed) > _MAX_SEED_BYTES for seed in raw):
            raise HarnessError(f"a PDA has at most {_MAX_SEEDS} seeds, of at most {_MAX_SEED_BYTES} bytes each")
        return address_of(find_address(raw_key(self.program_id if program is None else program), raw)[0])

    def spawn_mint(
        self,
        name: str = "mint",
        decimals: int = tokens.DECIMALS,
        authority: AddressLike = WALLETS[ADMIN],
        balance: int = tokens.BALANCE,
        token_2022: bool = False,
        address: AddressLike | None = None,
    ) -> Address:
        """A mint of which every wallet holds `balance`, in its associated token account."""
        key, wallets = self._new_key(name, address), sorted({*WALLETS, *self._world.honest_wallets})
        # The world gives tokens of a widely held mint to any wallet that comes along.
        supply = max(balance * len(wallets), tokens.WIDE_SUPPLY * (balance >= tokens.BALANCE))
        if not 0 <= supply < 2**64 or balance < 0:
            raise HarnessError(f"{name}: {len(wallets)} balances of {balance} do not fit a mint's supply")
        mint = tokens.new_mint(raw_key(authority), TOKEN_2022 if token_2022 else TOKEN, decimals, supply)
        self._place(key, mint, kinds.MINTS_2022 if token_2022 else kinds.MINTS)
        for wallet in wallets:
            self._place_token_account(wallet, key, balance)
        return address_of(key)

    def spawn_token_account(
        self, mint: AddressLike, owner: AddressLike, amount: int | None = None, address: AddressLike | None = None
    ) -> Address:
        """The associated token account, or one at `address`. Giving `amount` mints or burns the difference."""
        mint_key, owner_key = raw_key(mint), raw_key(owner)
        issued = self.state.account(mint_key)
        if not tokens.is_mint(issued):
            raise HarnessError(f"{self._world.name(mint_key)} is not a mint")
        key = associated_token_address(owner_key, mint_key, issued.owner) if address is None else raw_key(address)
        old = self.state.account(key)
        held = tokens.amount_of(old) if tokens.is_token_account(old) else None
        if amount is not None or held is None:
            supply = max(tokens.supply_of(issued) + (amount or 0) - (held or 0), 0)
            if supply >= 2**64 or (amount or 0) < 0:
                raise HarnessError(f"an amount of {amount} does not fit the supply of {self._world.name(mint_key)}")
            data = issued.data[: tokens.SUPPLY_AT] + supply.to_bytes(8, "little") + issued.data[tokens.DECIMALS_AT :]
            self._write({mint_key: issued._replace(data=data)})
            self._place_token_account(owner_key, mint_key, amount or 0, key)
        return address_of(key)

    def spawn_price_feed(
        self, name: str = "feed", price: float = 1, pull: bool = False, address: AddressLike | None = None
    ) -> Address:
        """A Pyth feed, which the fuzzer moves: a legacy one, or with `pull` a PriceUpdateV2."""
        key = self._new_key(name, address)
        owner, kind = (feeds.PYTH_RECEIVER, kinds.PRICE_UPDATES) if pull else (feeds.PYTH, kinds.FEEDS)
        self._place(key, feeds.new_feed(owner, key, feeds.steady(round(price * feeds.ONE), self.clock)), kind)
        self._world.feeds |= {key}
        return address_of(key)

    def set_price(self, feed: AddressLike, price: float, confidence: float | None = None, age_slots: int = 0) -> None:
        key = raw_key(feed)
        if not feeds.is_feed(account := self.state.account(key)):
            raise HarnessError(f"{self._world.name(key)} is not a price feed")
        new = feeds.aged(feeds.steady(round(price * feeds.ONE), self.clock), self.clock, age_slots)
        if confidence is not None:
            new = new._replace(confidence=round(confidence * feeds.ONE))
        self._write({key: feeds.with_price(account, new)})

    def wait(self, seconds: int = 0, slots: int = 0) -> None:
        """Move the slot and the time together, at 0.4 s a slot. Price feeds stay fresh."""
        slot, timestamp = self.clock
        now = Clock(slot + slots + -(-seconds * 5 // 2), timestamp + seconds + -(-slots * 2 // 5))
        self._set_clock(now)
        for key in sorted(self._world.feeds):
            if feeds.is_feed(feed := self.state.account(key)):
                self._write({key: feeds.with_price(feed, feeds.price_of(feed)._replace(published=now))})

    def _new_key(self, name: str, address: AddressLike | None) -> bytes:
        key = address_for(f"spawned {name}") if address is None else raw_key(address)
        if address is None and self.state.account(key).lamports:
            raise HarnessError(f"{name!r} has been spawned already; give this one another name")
        self._world.names[key] = name
        return key

    def _fund(self, wallet: bytes, mint: bytes, amount: int) -> None:
        if tokens.supply_of(self.state.account(mint)) >= tokens.WIDE_SUPPLY:
            self._place_token_account(wallet, mint, amount)

    def _place_token_account(self, owner: bytes, mint_key: bytes, amount: int, key: bytes | None = None) -> None:
        world, mint = self._world, self.state.account(mint_key)
        key = key or associated_token_address(owner, mint_key, mint.owner)
        world.names.setdefault(key, f"{world.name(owner)}'s {world.name(mint_key)}")
        # The index lists vaults. A wallet's own account is derived whenever it is needed.
        kind = None if owner in WALLETS or owner in world.honest_wallets else kinds.TOKEN_ACCOUNTS
        self._place(key, tokens.new_token_account(mint_key, mint, owner, amount), kind, owner in world.attacker_keys)

    def _place(self, key: bytes, account: Account, kind: str | None, tainted: bool = False) -> None:
        state = self.state
        kind_of = state.index.kind_of | ({key: kind} if kind else {})
        index = Index(kind_of, state.index.tainted | ({key} if tainted else set()))
        self.state = State(state.snapshot.updated({key: account}), index, state.gains, state.tallies)


def _seed_bytes(seed: object) -> bytes:
    if isinstance(seed, str | bytes):
        return seed.encode() if isinstance(seed, str) else seed
    if isinstance(seed, int):
        raise HarnessError(f'the seed {seed} needs a width, as in n.to_bytes(8, "little")')
    return raw_key(seed)
