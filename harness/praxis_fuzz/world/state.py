"""A chain state, with an index of its accounts by kind and a note of which ones the attacker made."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from praxis_fuzz.svm.protocol import MISSING, Account, Snapshot

# Kinds that the world knows. An account of the target is of its IDL type, or else of the slot where it was made.
MINTS, MINTS_2022, EXTENDED_MINTS, HOOKED_MINTS = "$mint", "$mint_2022", "$extended_mint", "$hooked_mint"
MADE_MINTS, TOKEN_ACCOUNTS, FEEDS, PRICE_UPDATES = "$made_mint", "$token_account", "$feed", "$price_update"
WRAPPED_SOL = "$wrapped_sol"
MINT_KINDS = (MINTS, MINTS_2022, MADE_MINTS, EXTENDED_MINTS, HOOKED_MINTS, WRAPPED_SOL)


class Index:
    """Shared by all states between which no account was made or closed."""

    __slots__ = ("honest", "hostile", "kind_of", "tainted")

    def __init__(self, kind_of: dict[bytes, str], tainted: frozenset[bytes]) -> None:
        self.kind_of, self.tainted = kind_of, tainted
        # Oldest first. The attacker sees its own accounts as the newest.
        self.honest: dict[str, list[bytes]] = {}
        own: dict[str, list[bytes]] = {}
        for key, kind in kind_of.items():
            (own if key in tainted else self.honest).setdefault(kind, []).append(key)
        self.hostile = self.honest | {kind: self.honest.get(kind, []) + keys for kind, keys in own.items()}


class State:
    __slots__ = ("gains", "index", "next", "snapshot", "tallies")

    def __init__(self, snapshot: Snapshot, index: Index, gains: Mapping[bytes, int], tallies: Any = None) -> None:
        self.snapshot, self.index = snapshot, index
        self.gains = gains  # the attacker's, by asset, since the start
        self.tallies = tallies  # what the user's invariants keep
        self.next: dict[bytes, Any] = {}  # the executor's cache of steps from here

    def account(self, key: bytes) -> Account:
        snapshot = self.snapshot
        return snapshot[1].get(key) or snapshot[0].get(key, MISSING)
