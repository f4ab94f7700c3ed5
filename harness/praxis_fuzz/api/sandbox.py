"""A chain state to read and change: an Svm that also knows the program's types and instructions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from solders.instruction import AccountMeta
from solders.instruction import Instruction as NativeInstruction

from praxis_fuzz.api.address import Address, AddressLike, address_of, raw_key
from praxis_fuzz.api.caller import Caller, flags_of
from praxis_fuzz.api.hints import Accounts
from praxis_fuzz.api.outcome import Outcome
from praxis_fuzz.api.records import MINT, TOKEN_ACCOUNT, Record, TypeFinder, record_class
from praxis_fuzz.api.tally import Tally
from praxis_fuzz.errors import HarnessError, unknown
from praxis_fuzz.executor.failures import failure_of
from praxis_fuzz.executor.step import Step
from praxis_fuzz.idl.layout import min_size
from praxis_fuzz.idl.model import AccountType
from praxis_fuzz.idl.names import snake_case
from praxis_fuzz.svm.protocol import MISSING, SIGNER, WRITABLE, Account, Clock, Instruction, Snapshot
from praxis_fuzz.text import printable
from praxis_fuzz.world import tokens
from praxis_fuzz.world.addresses import associated_token_address
from praxis_fuzz.world.state import State
from praxis_fuzz.world.world import World

AnyInstruction = Instruction | NativeInstruction


class _Saved(Snapshot):
    """Also holds the index and the tallies."""

    state: State


def core_instructions(given: AnyInstruction | Iterable[AnyInstruction]) -> tuple[Instruction, ...]:
    many = given if isinstance(given, Iterable) and not isinstance(given, Instruction) else [given]
    return tuple([_core_instruction(each) for each in many])


def _core_instruction(given: object) -> Instruction:
    if isinstance(given, Instruction):
        return Instruction(raw_key(given.program), tuple(map(raw_key, given.keys)), bytes(given.flags), given.data)
    if not isinstance(given, NativeInstruction):
        raise HarnessError(f"expected an Instruction, got {given!r:.80}")
    metas = given.accounts
    keys = tuple([bytes(meta.pubkey) for meta in metas])
    return Instruction(bytes(given.program_id), keys, bytes(map(flags_of, metas)), given.data)


class Sandbox:
    """States never change in place, so pointing it at one of the fuzzer's cannot disturb the fuzzer."""

    def __init__(self, world: World, caller: Caller, state: State) -> None:
        self._world, self._caller, self._type_of = world, caller, TypeFinder(world.idl)
        self.state = state
        self.own_tally: Tally | None = None  # a copy of the state's, once it has been asked for
        self.history: list[Step] | None = None  # the calls made, if anybody wants them
        self.slots: dict[bytes, str] | None = None  # inside an action: what `instruction` called each account

    @property
    def program_id(self) -> Address:
        return address_of(self._world.program_id)

    @property
    def clock(self) -> Clock:
        return self.state.snapshot.clock

    @property
    def tally(self) -> Tally:
        if self.own_tally is None:
            self.own_tally = (Tally() if self.state.tallies is None else self.state.tallies).copy()
        return self.own_tally

    def account(self, address: Any) -> Account | None:
        key = raw_key(address)
        account: Account | None = self.state.account(key)
        if account is MISSING and key not in self.state.snapshot.changed:  # perhaps a program or a sysvar
            account = self._caller.machine.prepare(self.state.snapshot).account(key)
        if not account or not account.lamports:
            return None
        return Account(account[0], account[1], address_of(account[2]), account[3])  # type: ignore[arg-type]

    def read(self, address: AddressLike, type_name: str | None = None) -> Record:
        """The fields of one of the program's accounts, a mint or a token account."""
        key = raw_key(address)
        account = self.state.account(key)
        if not account.lamports:
            raise HarnessError(f"there is no account at {self._world.name(key)}")
        found = self._named_type(type_name) if type_name else self._own_type(account)
        if not found or len(account.data) < len(found.tag) + min_size(found.layout):
            raise HarnessError(f"{self._world.name(key)} holds no {type_name or 'known type'}; `account` has its bytes")
        return record_class(found)(key, account.data)

    def read_all(self, type_name: str, **fields: Any) -> list[Record]:
        """The program's accounts of this type, whoever made them, whose fields have these values."""
        wanted, state, program = self._named_type(type_name), self.state, self._world.program_id
        make, records = record_class(wanted), []
        for key in state.index.hostile.get(wanted.name, ()) if wanted.tag else state.index.kind_of:
            _, data, owner, _ = state.account(key)
            if owner == program and (data.startswith(wanted.tag) if wanted.tag else self._holds(data, wanted)):
                records.append(make(key, data))
        for name, value in fields.items():
            records = [record for record in records if record[name] == value]
        return records

    def balance(self, address: AddressLike, mint: AddressLike | None = None) -> int:
        """A token account's tokens, another account's lamports, or what a wallet's associated account has of `mint`."""
        key = raw_key(address)
        if mint is not None:
            key = associated_token_address(key, raw_key(mint), self.state.account(raw_key(mint)).owner)
        account = self.state.account(key)
        if tokens.is_token_account(account):
            return tokens.amount_of(account)
        return account.lamports if mint is None else 0

    def call(self, name: str, /, **given: Any) -> Outcome:
        """Send one instruction, which must succeed.

        Keywords are its arguments, except for `accounts` (slot -> address), `remaining` (AccountMetas) and `args`
        (arguments as a dict). Whatever is left out is solved.
        """
        return self._commit(self._successful(name, given))

    def try_call(self, name: str, /, **given: Any) -> Outcome:
        """Like `call`, but a failure is returned."""
        return self._commit(self._step(name, False, given))

    def view(self, name: str, /, **given: Any) -> Outcome:
        """Like `call`, but the state stays as it is."""
        return Outcome(self._world, self._successful(name, given))

    def instruction(self, name: str, /, **given: Any) -> NativeInstruction:
        """What `try_call` would send. The accounts that a client would make beforehand are made."""
        call = self._step(name, False, given).calls[0]
        self._write(call.scope.supplies, call.scope)
        if self.slots is not None:
            self.slots |= {key: slot for slot, key in call.scope.items()}
        program, keys, flags, data = call.instructions[0]
        metas = [
            AccountMeta(address_of(key), bool(flag & SIGNER), bool(flag & WRITABLE))
            for key, flag in zip(keys, flags, strict=True)
        ]
        return NativeInstruction(address_of(program), data, metas)

    def execute(self, instructions: AnyInstruction | Sequence[AnyInstruction]) -> Outcome:
        """Run one transaction as it is. Any key can sign."""
        self._refuse_in_action()
        step = Step(b"", self.state)
        step.result, _ = self._caller.machine.run(self.state.snapshot, core_instructions(instructions))
        step.success, step.changes = step.result.success, step.result.changes
        self._write(step.changes)
        return Outcome(self._world, step)

    def set_account(self, address: Any, account: Account) -> None:
        """Takes a solders Account too."""
        stored = Account(account.lamports, bytes(account.data), raw_key(account.owner), account.executable)
        self._write({raw_key(address): stored if stored.lamports else MISSING})

    def add_program(self, address: Any, elf: bytes) -> None:
        key = raw_key(address)
        if key == self._world.program_id:
            raise HarnessError("the program under test cannot be replaced; make another Ctx")
        self._caller.add_program(key, elf)

    def snapshot(self) -> Snapshot:
        state, saved = self.state, _Saved(*self.state.snapshot)
        saved.state = State(state.snapshot, state.index, {}, self.tally.copy())
        return saved

    def restore(self, snapshot: Snapshot) -> None:
        if isinstance(snapshot, _Saved) and hasattr(snapshot, "state"):
            self.state, self.own_tally = snapshot.state, None
            return
        now = self.state.snapshot
        keys = {**now.base, **now.changed, **snapshot.base, **snapshot.changed}
        self._write({key: snapshot.account(key) for key in keys if snapshot.account(key) != now.account(key)})
        self._set_clock(snapshot.clock)

    def warp_slot(self, slot: int) -> None:
        self._set_clock(self.clock._replace(slot=slot))

    def warp_timestamp(self, timestamp: int) -> None:
        self._set_clock(self.clock._replace(timestamp=timestamp))

    def capabilities(self) -> frozenset[str]:
        return self._caller.machine.svm.capabilities()

    def _step(self, name: str, insist: bool, given: dict[str, Any]) -> Step:
        accounts: Accounts = given.pop("accounts", None) or {}
        remaining, arguments = given.pop("remaining", ()), given.pop("args", {})
        if not isinstance(accounts, Mapping) or not isinstance(arguments, Mapping):
            raise HarnessError(f"{name}: `accounts` and `args` are dicts by name")
        return self._caller.call(self.state, name, accounts, {**arguments, **given}, remaining, insist)

    def _successful(self, name: str, given: dict[str, Any]) -> Step:
        step = self._step(name, True, given)
        if step.success:
            return step
        failure = failure_of(step)
        said = [line.removeprefix("Program log: ") for line in step.logs if line.startswith("Program log: ")]
        blamed = f" on the account {failure.account}" if failure.account else ""
        log = f" (last log line: {printable(said[-1][:200])})" if said else ""
        raise HarnessError(
            f"{name} fails with {failure.error}{blamed}{log}; check its arguments, name more of its accounts or make "
            "the calls that it needs first, or use `try_call` if it may fail"
        )

    def _commit(self, step: Step) -> Outcome:
        self._refuse_in_action()
        self.state = step.after
        if self.history is not None:
            self.history.append(step)
        return Outcome(self._world, step)

    def _refuse_in_action(self) -> None:
        if self.slots is not None:
            raise HarnessError("an action does not send its transaction; return `ctx.instruction(...)` instead")

    def _write(self, accounts: Mapping[bytes, Account], slots: Mapping[str, bytes] | None = None) -> None:
        state = self.state
        if accounts:
            index = self._world.reindexed(state, accounts, [slots or {}], False)
            self.state = State(state.snapshot.updated(accounts), index, state.gains, state.tallies)

    def _set_clock(self, clock: Clock) -> None:
        state = self.state
        self.state = State(state.snapshot._replace(clock=clock), state.index, state.gains, state.tallies)

    def _named_type(self, name: str) -> AccountType:
        types = self._world.types
        if not (found := types.get(name) or types.get(snake_case(name))):
            raise HarnessError(unknown("account type", name, types) if types else "the IDL has no account types")
        return found

    def _own_type(self, account: Account) -> AccountType | None:
        if account.owner == self._world.program_id and (found := self._type_of(account.data)):
            return found
        return TOKEN_ACCOUNT if tokens.is_token_account(account) else MINT if tokens.is_mint(account) else None

    def _holds(self, data: bytes, wanted: AccountType) -> bool:
        """Anybody can allocate zeros for the program, and that is no account of its own yet."""
        return any(data) and self._type_of(data) is wanted
