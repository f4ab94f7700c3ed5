"""What the fuzzer needs of a Solana VM. Addresses are 32 raw bytes, as they are inside account data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol, SupportsBytes, runtime_checkable

SIGNER, WRITABLE = 1, 2
SYSTEM = bytes(32)
MAX_COMPUTE_UNITS = 1_400_000
MAX_TRANSACTION_BYTES = 1232


class Account(NamedTuple):
    lamports: int
    data: bytes = b""
    owner: bytes = SYSTEM
    executable: bool = False


MISSING = Account(0)


class Instruction(NamedTuple):
    program: bytes
    keys: tuple[bytes, ...]
    flags: bytes  # SIGNER | WRITABLE, for each key
    data: bytes


class InnerInstruction(NamedTuple):
    program: bytes
    keys: tuple[bytes, ...]
    data: bytes
    depth: int  # 2 for a call made by a top-level instruction


class Clock(NamedTuple):
    slot: int = 0
    timestamp: int = 0


class Snapshot(NamedTuple):
    """A whole chain state. Neither mapping is ever changed, so snapshots share them, also between VMs."""

    base: Mapping[bytes, Account]
    changed: Mapping[bytes, Account]
    clock: Clock

    def account(self, key: bytes) -> Account:
        return self.changed.get(key) or self.base.get(key, MISSING)

    def updated(self, accounts: Mapping[bytes, Account]) -> Snapshot:
        return tuple.__new__(Snapshot, (self[0], {**self[1], **accounts}, self[2]))


class ExecResult(Protocol):
    success: bool
    logs: list[str]
    changes: dict[bytes, Account]  # the accounts that a successful transaction altered

    @property
    def cu_consumed(self) -> int: ...
    @property
    def error(self) -> str | None: ...
    @property
    def return_data(self) -> bytes: ...
    @property
    def inner_instructions(self) -> list[InnerInstruction]: ...


@runtime_checkable
class Svm(Protocol):
    def execute(self, instructions: Sequence[Instruction]) -> ExecResult:
        """Run one transaction, paid for by a key that no program receives. A failure changes nothing."""

    def account(self, address: SupportsBytes) -> Account | None: ...
    def set_account(self, address: SupportsBytes, account: Account) -> None: ...
    def add_program(self, address: SupportsBytes, elf: bytes) -> None: ...
    def snapshot(self) -> Snapshot: ...
    def restore(self, snapshot: Snapshot) -> None: ...
    def warp_slot(self, slot: int) -> None: ...
    def warp_timestamp(self, timestamp: int) -> None: ...
    def capabilities(self) -> frozenset[str]: ...


def rent_exempt(size: int) -> int:
    return (size + 128) * 6960
