"""The LiteSVM backend.

LiteSVM has no snapshots, so the state lives here and transactions are only simulated. Before each one, those of its
accounts that differ from what the VM holds are written in. Taking and restoring a snapshot is then free.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, SupportsBytes

from solders.account import Account as NativeAccount
from solders.clock import Clock as NativeClock
from solders.compute_budget import ComputeBudget
from solders.keypair import Keypair
from solders.litesvm import LiteSVM
from solders.pubkey import Pubkey
from solders.signature import Signature
from solders.transaction import VersionedTransaction
from solders.transaction_metadata import FailedTransactionMetadata

from praxis_fuzz.svm.message import Layout, lay_out
from praxis_fuzz.svm.protocol import (
    MAX_COMPUTE_UNITS,
    MAX_TRANSACTION_BYTES,
    MISSING,
    Account,
    Clock,
    InnerInstruction,
    Instruction,
    Snapshot,
)

PAYER = Keypair.from_seed(b"praxis fee payer".ljust(32))
PAYER_KEY = bytes(PAYER.pubkey())
MAX_HEAP_BYTES = 256 * 1024
SLOTS_PER_EPOCH = 432_000
_MAX_LAYOUTS = 20_000
_MAX_DATA_BYTES = 65_535


class Result:
    __slots__ = ("_error", "_keys", "_meta", "changes", "logs", "success")

    def __init__(self, meta: Any, error: object, keys: list[bytes], changes: dict[bytes, Account]) -> None:
        self._meta, self._error, self._keys = meta, error, keys
        self.success = error is None
        self.logs: list[str] = meta.logs() if meta else []
        self.changes = changes

    @property
    def cu_consumed(self) -> int:
        return self._meta.compute_units_consumed() if self._meta else 0

    @property
    def error(self) -> str | None:
        return None if self.success else str(self._error)

    @property
    def return_data(self) -> bytes:
        return self._meta.return_data().data if self._meta else b""

    @property
    def inner_instructions(self) -> list[InnerInstruction]:
        keys = self._keys
        calls = [inner for group in (self._meta.inner_instructions() if self._meta else ()) for inner in group]
        return [
            InnerInstruction(keys[call.program_id_index], tuple(keys[i] for i in call.accounts), call.data, depth)
            for call, depth in ((inner.instruction(), inner.stack_height()) for inner in calls)
        ]


class LiteSvm:
    """Anything can sign here: who may is the caller's business. `verify` checks a transaction as mainnet would."""

    def __init__(self, compute_units: int = MAX_COMPUTE_UNITS, heap_bytes: int = MAX_HEAP_BYTES) -> None:
        budget = ComputeBudget(False)
        budget.compute_unit_limit, budget.heap_size = compute_units, heap_bytes
        self.native = LiteSVM().with_compute_budget(budget).with_log_bytes_limit(None).with_transaction_history(0)
        self.native.with_sigverify(False).with_blockhash_check(False)
        self.native.set_account(PAYER.pubkey(), NativeAccount(10**18, b"", Pubkey.default()))
        self._state = Snapshot({}, {}, Clock())
        self._loaded: dict[bytes, Account] = {}
        self._loaded_clock = Clock()
        self._built_in: set[bytes] = set()  # programs and sysvars, which are no part of a snapshot
        self._layouts: dict[object, tuple[Layout, list[bytes]]] = {}

    def execute(self, instructions: Sequence[Instruction]) -> Result:
        shape = instructions[0][:3] if len(instructions) == 1 else tuple(each[:3] for each in instructions)
        try:
            layout, tracked = self._layouts.get(shape) or self._lay_out(shape, instructions)
        except ValueError as error:
            return Result(None, error, [], {})
        wire = layout.serialize(instructions)
        if len(wire) > _MAX_DATA_BYTES:
            return Result(None, "the transaction is too large", [], {})
        self._load(tracked)
        return self._run(VersionedTransaction.from_bytes(wire), layout)

    def verify(self, instructions: Sequence[Instruction], keypairs: Mapping[bytes, Keypair]) -> Result:
        """Execute with real signatures, made by these keypairs alone, and within mainnet's size limit."""
        layout, tracked = self._lay_out(None, instructions)
        wire = layout.serialize(instructions)
        if len(wire) > MAX_TRANSACTION_BYTES:
            return Result(None, f"the transaction has {len(wire)} bytes", [], {})
        unsigned = VersionedTransaction.from_bytes(wire)
        signed_part = wire[1 + 64 * layout.signers :]
        signers = [PAYER, *(keypairs.get(key) for key in layout.keys[1 : layout.signers])]
        signatures = [signer.sign_message(signed_part) if signer else Signature.default() for signer in signers]
        self._load(tracked)
        self.native.with_sigverify(True)
        try:
            return self._run(VersionedTransaction.populate(unsigned.message, signatures), layout)
        finally:
            self.native.with_sigverify(False)

    def account(self, address: SupportsBytes) -> Account | None:
        key = bytes(address)
        account = self._state.account(key)
        if account is MISSING and key not in self._loaded:
            self._load([])
            found = self.native.get_account(Pubkey(key))
            return Account(found.lamports, found.data, bytes(found.owner), found.executable) if found else None
        return account if account.lamports else None

    def set_account(self, address: SupportsBytes, account: Account) -> None:
        stored = Account(account.lamports, bytes(account.data), bytes(account.owner), account.executable)
        self._state = self._state.updated({bytes(address): stored})

    def add_program(self, address: SupportsBytes, elf: bytes) -> None:
        """Load or replace a program. Raises ValueError if the loader refuses it, and the VM is then spoilt."""
        try:
            self.native.add_program(Pubkey(bytes(address)), elf)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a Rust panic is no Exception
            raise ValueError(f"the loader refuses it: {error}") from error
        self._loaded.pop(program_data_address(bytes(address)), None)
        self._loaded.pop(bytes(address), None)
        self._built_in.add(bytes(address))
        self._layouts.clear()

    def snapshot(self) -> Snapshot:
        return self._state

    def restore(self, snapshot: Snapshot) -> None:
        self._state = snapshot

    def warp_slot(self, slot: int) -> None:
        self._state = self._state._replace(clock=self._state.clock._replace(slot=slot))

    def warp_timestamp(self, timestamp: int) -> None:
        self._state = self._state._replace(clock=self._state.clock._replace(timestamp=timestamp))

    def capabilities(self) -> frozenset[str]:
        return frozenset({"state", "snapshots", "clock", "inner_instructions"})

    def _lay_out(self, shape: object, instructions: Sequence[Instruction]) -> tuple[Layout, list[bytes]]:
        built_in, loaded = self._built_in, self._loaded
        for instruction in instructions:
            for key in (instruction.program, *instruction.keys):
                if key in loaded or key in built_in:
                    continue
                if key in self._state.base or key in self._state.changed:
                    loaded[key] = Account(0)  # unlike any state's, so it will be written
                elif self.native.get_account(Pubkey(key)) or key.startswith(_SYSVAR_PREFIX):
                    built_in.add(key)
                else:
                    loaded[key] = MISSING
        if len(self._layouts) >= _MAX_LAYOUTS:
            self._layouts.clear()
        layout = lay_out(instructions, PAYER_KEY, built_in)
        self._layouts[shape] = entry = layout, [key for key in layout.keys[1:] if key not in built_in]
        return entry

    def _load(self, keys: list[bytes]) -> None:
        base, changed, clock = self._state
        loaded = self._loaded
        for key in keys:
            account = changed.get(key) or base.get(key, MISSING)
            if loaded[key] is not account:
                loaded[key] = account
                self.native.set_account(Pubkey(key), NativeAccount(account[0], account[1], Pubkey(account[2])))
        if clock != self._loaded_clock:
            self._loaded_clock = clock
            epoch = clock.slot // SLOTS_PER_EPOCH
            epoch_start = clock.timestamp - clock.slot % SLOTS_PER_EPOCH * 2 // 5
            self.native.set_clock(NativeClock(clock.slot, epoch_start, epoch, epoch + 1, clock.timestamp))

    def _run(self, transaction: VersionedTransaction, layout: Layout) -> Result:
        outcome = self.native.simulate_transaction(transaction)
        if isinstance(outcome, FailedTransactionMetadata):
            return Result(outcome.meta(), outcome.err(), layout.keys, {})
        changes = {}
        loaded = self._loaded
        for address, found in outcome.post_accounts()[1:]:
            key = bytes(address)
            fields = (found.lamports, found.data, bytes(found.owner), False)
            if fields != loaded[key] and (fields[0] or loaded[key][0]):
                changes[key] = Account._make(fields) if fields[0] else MISSING
        if changes:
            self._state = self._state.updated(changes)
        return Result(outcome.meta(), None, layout.keys, changes)


_SYSVAR_PREFIX = bytes(Pubkey.from_string("SysvarRent111111111111111111111111111111111"))[:4]
UPGRADEABLE_LOADER = Pubkey.from_string("BPFLoaderUpgradeab1e11111111111111111111111")


def program_data_address(program: bytes) -> bytes:
    return bytes(Pubkey.find_program_address([program], UPGRADEABLE_LOADER)[0])


@cache
def embedded_program(address: bytes) -> bytes:
    """The ELF of a program that LiteSVM ships, such as SPL Token."""
    svm = _plain_vm()
    account = svm.account(program_data_address(address))
    if account:
        return account.data[45:]
    account = svm.account(address)
    return account.data if account and account.data.startswith(b"\x7fELF") else b""


@cache
def _plain_vm() -> LiteSvm:
    return LiteSvm()


def built_in_account(address: bytes) -> Account | None:
    """A program or sysvar that every LiteSVM has."""
    return _plain_vm().account(address)
