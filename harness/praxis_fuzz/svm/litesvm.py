"""The LiteSVM backend.

LiteSVM has no snapshots, so the state lives here and transactions are only simulated. Before each one, those of its
accounts that differ from what the VM holds are written in. Taking and restoring a snapshot is then free.
"""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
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
_NO_LAYOUT = lay_out([], PAYER_KEY)

Job = tuple[Snapshot, Sequence[Instruction]]
# The accounts to write first, the transaction or why there is none, its layout, and the state that it meets.
_Staged = tuple[list[tuple[Pubkey, NativeAccount]], VersionedTransaction | str, Layout, Snapshot]
_pubkey, _parse, _new = lru_cache(4096)(Pubkey), VersionedTransaction.from_bytes, tuple.__new__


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
        self._layouts: dict[object, Layout] = {}

    def execute(self, instructions: Sequence[Instruction]) -> Result:
        return self._commit(self.run_all([(self._state, instructions)])[0])

    def run_all(self, jobs: Sequence[Job]) -> list[Result]:
        """Run transactions that have nothing to do with each other, and leave this VM's own state as it is.

        A program wipes the processor's caches, so Python runs much faster between batches than between transactions.
        """
        return self._run([self._stage(state, instructions) for state, instructions in jobs])

    def verify(self, instructions: Sequence[Instruction], keypairs: Mapping[bytes, Keypair]) -> Result:
        """Execute with real signatures, made by these keypairs alone, and within mainnet's size limit."""
        wire = self._lay_out(self._state, instructions).serialize(instructions)
        if len(wire) > MAX_TRANSACTION_BYTES:
            return Result(None, f"the transaction has {len(wire)} bytes", [], {})
        writes, _, layout, before = self._stage(self._state, instructions)
        signed_part = wire[1 + 64 * layout.signers :]
        signers = [PAYER, *(keypairs.get(key) for key in layout.keys[1 : layout.signers])]
        signatures = [signer.sign_message(signed_part) if signer else Signature.default() for signer in signers]
        signed = VersionedTransaction.populate(_parse(wire).message, signatures)
        self.native.with_sigverify(True)
        try:
            return self._commit(self._run([(writes, signed, layout, before)])[0])
        finally:
            self.native.with_sigverify(False)

    def account(self, address: SupportsBytes) -> Account | None:
        key = bytes(address)
        account = self._state.account(key)
        if account is MISSING and key not in self._loaded:
            self._set_clock(self._state.clock)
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

    def _commit(self, result: Result) -> Result:
        if result.changes:
            self._state = self._state.updated(result.changes)
        return result

    def _lay_out(self, state: Snapshot, instructions: Sequence[Instruction]) -> Layout:
        built_in, loaded = self._built_in, self._loaded
        for instruction in instructions:
            for key in (instruction.program, *instruction.keys):
                if key in loaded or key in built_in:
                    continue
                if key in state.base or key in state.changed:
                    loaded[key] = Account(0)  # unlike any state's, so it will be written
                elif self.native.get_account(Pubkey(key)) or key.startswith(_SYSVAR_PREFIX):
                    built_in.add(key)
                else:
                    loaded[key] = MISSING
        if len(self._layouts) >= _MAX_LAYOUTS:
            self._layouts.clear()
        return lay_out(instructions, PAYER_KEY, built_in)

    def _stage(self, state: Snapshot, instructions: Sequence[Instruction]) -> _Staged:
        """What is staged must be run, and in this order: each one's writes assume those before it."""
        shape = instructions[0][:3] if len(instructions) == 1 else tuple([each[:3] for each in instructions])
        if (layout := self._layouts.get(shape)) is None:
            try:
                layout = self._layouts[shape] = self._lay_out(state, instructions)
            except ValueError as error:
                return [], str(error), _NO_LAYOUT, state
        wire = layout.serialize(instructions)
        if len(wire) > _MAX_DATA_BYTES:
            return [], "the transaction is too large", layout, state
        base, changed, _ = state
        loaded, writes = self._loaded, []
        for key in layout.stateful:
            account = changed.get(key) or base.get(key, MISSING)
            if loaded[key] is not account:
                loaded[key] = account
                writes.append((_pubkey(key), NativeAccount(account[0], account[1], _pubkey(account[2]))))
        return writes, _parse(wire), layout, state

    def _run(self, staged: list[_Staged]) -> list[Result]:
        set_account, simulate, outcomes = self.native.set_account, self.native.simulate_transaction, []
        for writes, transaction, _, state in staged:
            for address, account in writes:
                set_account(address, account)
            if state[2] != self._loaded_clock:
                self._set_clock(state[2])
            outcomes.append(transaction if isinstance(transaction, str) else simulate(transaction))
        return [_result(outcome, each[2], each[3]) for outcome, each in zip(outcomes, staged, strict=True)]

    def _set_clock(self, clock: Clock) -> None:
        self._loaded_clock = clock
        epoch = clock.slot // SLOTS_PER_EPOCH
        epoch_start = clock.timestamp - clock.slot % SLOTS_PER_EPOCH * 2 // 5
        self.native.set_clock(NativeClock(clock.slot, epoch_start, epoch, epoch + 1, clock.timestamp))


def _result(outcome: Any, layout: Layout, state: Snapshot) -> Result:
    if type(outcome) is FailedTransactionMetadata:
        return Result(outcome.meta(), outcome.err(), layout.keys, {})
    if type(outcome) is str:
        return Result(None, outcome, [], {})
    base, changed, _ = state
    changes = {}
    for address, found in outcome.post_accounts()[1:]:
        key = address.__bytes__()
        old = changed.get(key) or base.get(key, MISSING)
        fields = (found.lamports, found.data, found.owner.__bytes__(), False)
        if fields != old and (fields[0] or old[0]):
            changes[key] = _new(Account, fields) if fields[0] else MISSING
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
