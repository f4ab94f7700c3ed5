"""One call while it is being put together."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from praxis_fuzz.svm.protocol import MISSING, SYSTEM, Account, Instruction
from praxis_fuzz.world.state import State
from praxis_fuzz.world.world import ATTACKER, WALLETS, World
from praxis_mutators.record import Record

if TYPE_CHECKING:
    from praxis_fuzz.actions.plan import Plan


class Scope(dict[str, bytes]):
    """Slot name -> address, each worked out when first asked for."""

    __slots__ = (
        "absent",
        "after",
        "attacked",
        "direct",
        "drawn",
        "flaw",
        "hostile",
        "plan",
        "record",
        "sensible",
        "snapshot",
        "state",
        "supplies",
        "unsigned",
        "wallet",
        "world",
    )

    def __init__(self, world: World, state: State, plan: Plan, record: Record) -> None:
        self.update(plan.constants)
        self.world, self.state, self.snapshot, self.plan, self.record = world, state, state.snapshot, plan, record
        self.wallet = WALLETS[record.actor]
        self.hostile = record.actor == ATTACKER
        self.supplies: dict[bytes, Account] = {}  # what a client would have made beforehand
        self.drawn: dict[str, Any] = {}  # arguments by path: integers, or else bytes without their prefix
        self.absent: tuple[str, ...] = ()
        self.unsigned: tuple[str, ...] = ()
        self.attacked: str | None = None
        self.flaw: str | None = None  # the kind of finding, where it is not the attack's usual one
        self.direct = False  # a transfer hook called without the token program
        self.after: tuple[Instruction, ...] = ()  # what an attack adds to the transaction
        self.sensible = True

    def __missing__(self, slot: str) -> bytes:
        self[slot] = SYSTEM  # ends a cycle, and stands for a slot that the IDL no longer has
        source = self.plan.sources.get(slot)
        self[slot] = key = source.key(self, slot) if source else SYSTEM
        return key

    def refill(self, slot: str) -> None:
        """Work a slot out again, after something that it depends on has changed."""
        self[slot] = self.plan.sources[slot].key(self, slot)

    def account(self, key: bytes) -> Account:
        if key in self.supplies:
            return self.supplies[key]
        base, changed, _ = self.snapshot
        return changed[key] if key in changed else base.get(key, MISSING)

    def handle(self, slot: str) -> int:
        return self.record.choices[self.plan.handles.get(slot, 0)]

    def candidates(self, kind: str) -> list[bytes]:
        index = self.state.index
        return (index.hostile if self.hostile else index.honest).get(kind, [])

    def fresh(self, label: str, handle: int = 0) -> bytes:
        """A keypair with no account yet."""
        attempt = 0
        while True:
            key = self.world.fresh_key(self.hostile, label, self.record.actor, handle % 4, attempt)
            if not self.account(key).lamports:
                return key
            attempt += 1

    def argument(self, path: str) -> Any:
        if path not in self.drawn and (node := self.plan.arguments.find(path)):
            node.encode(self)
        return self.drawn.get(path, b"")
