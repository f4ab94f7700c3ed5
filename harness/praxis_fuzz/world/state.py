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
        # By kind, oldest first. The attacker sees its own accounts as the newest.
        self.honest: dict[str, list[bytes]] = {}
        own: dict[str, list[bytes]] = {}
        for key, kind in kind_of.items():
            (own if key in tainted else self.honest).setdefault(kind, []).append(key)
        self.hostile = self.honest | {kind: self.honest.get(kind, []) + keys for kind, keys in own.items()}

    def changed(self, kinds: Mapping[bytes, str | None], tainted: frozenset[bytes]) -> Index:
        """With these accounts made, closed or retyped, and these now the attacker's."""
        if tainted is not self.tainted and any(key in self.kind_of for key in tainted - self.tainted):
            kept = {key: kind for key, kind in self.kind_of.items() if key not in kinds}
            return Index(kept | {key: kind for key, kind in kinds.items() if kind}, tainted)
        index = object.__new__(Index)
        index.tainted = tainted
        index.kind_of, index.honest, index.hostile = self.kind_of.copy(), self.honest.copy(), self.hostile.copy()
        for key, kind in kinds.items():
            if key in index.kind_of:
                index._remove(key)
            if kind:
                index._add(key, kind)
        return index

    def _add(self, key: bytes, kind: str) -> None:
        """Lists are shared with other indexes, so they are replaced and never changed."""
        self.kind_of[key] = kind
        honest, hostile = self.honest.get(kind, []), self.hostile.get(kind, [])
        if key in self.tainted:
            self.hostile[kind] = [*hostile, key]
        else:
            self.honest[kind] = added = [*honest, key]
            self.hostile[kind] = added + hostile[len(honest) :]

    def _remove(self, key: bytes) -> None:
        kind = self.kind_of.pop(key)
        for view in (self.honest, self.hostile):
            if left := [other for other in view.get(kind, ()) if other != key]:
                view[kind] = left
            else:
                view.pop(kind, None)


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
