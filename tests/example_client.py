"""A small client for the example programs on plain LiteSVM. It shares no code with the fuzzer."""

import hashlib
import json
import re
import struct
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pytest
from solders.account import Account
from solders.compute_budget import ComputeBudget
from solders.instruction import AccountMeta, Instruction
from solders.litesvm import LiteSVM
from solders.message import Message
from solders.pubkey import Pubkey
from solders.transaction import Transaction
from solders.transaction_metadata import FailedTransactionMetadata, TransactionMetadata

ROOT = Path(__file__).resolve().parent.parent
SYSTEM = Pubkey.default()
TOKEN = Pubkey.from_string("TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA")
PYTH_ORACLE = Pubkey.from_string("FsJ3A3u2vn5cTVofAjvy6y5kwABJAqYWpe4975bi2epH")
PYTH_RECEIVER = Pubkey.from_string("rec5EKMGg6MxZYaMdyBfgwp4d5rB9T1VQH5pJv5LtFJ")
FUNDS = 10**13
UNIT = 10**8  # an ordinary amount, and a price of 1
BOTH_BUILDS = pytest.mark.parametrize("build", ["program", "fixed"])


def key(name: str) -> Pubkey:
    return Pubkey(hashlib.sha256(name.encode()).digest())


PAYER, ADMIN, ALICE, BOB, ATTACKER = map(key, ["payer", "admin", "alice", "bob", "attacker"])
MINT_A, MINT_B, FAKE_MINT, FEED, ATTACKER_PROGRAM = map(key, ["a", "b", "fake", "feed", "attacker program"])


def token(owner: Pubkey, mint: Pubkey = MINT_A) -> Pubkey:
    return key(f"{owner} {mint}")


def folder(name: str) -> Path:
    example = ROOT / "harness/targets" / name
    return example if example.exists() else ROOT / "tests/programs" / name


class Refused(Exception):
    """A transaction failed. The message holds its error and logs."""


class Chain:
    """Funded wallets and token accounts. Signatures are not verified: an account signs if its meta says so."""

    def __init__(self) -> None:
        budget = ComputeBudget(False)
        budget.compute_unit_limit, budget.heap_size = 1_400_000, 256 * 1024
        self.svm = LiteSVM().with_compute_budget(budget).with_sigverify(False).with_blockhash_check(False)
        self.svm = self.svm.with_transaction_history(0)
        self.svm.add_program(ATTACKER_PROGRAM, (ROOT / "harness/praxis_fuzz/world/attacker.so").read_bytes())
        self.wait(slots=1000, seconds=1_700_000_000)
        for wallet in (PAYER, ADMIN, ALICE, BOB, ATTACKER):
            self.put(wallet, SYSTEM, b"", FUNDS)
        for mint, authority in ((MINT_A, ADMIN), (MINT_B, ADMIN), (FAKE_MINT, ATTACKER)):
            self.put(mint, TOKEN, struct.pack("<I32sQBB36x", 1, bytes(authority), 4 * FUNDS, 6, 1))
            for wallet in (ADMIN, ALICE, BOB, ATTACKER):
                self.open_token(wallet, mint, FUNDS)
        self.set_price(UNIT)

    def put(self, address: Pubkey, owner: Pubkey, data: bytes, lamports: int | None = None) -> Pubkey:
        lamports = lamports or self.svm.minimum_balance_for_rent_exemption(len(data))
        self.svm.set_account(address, Account(lamports, data, owner))
        return address

    def open_token(self, owner: Pubkey, mint: Pubkey, amount: int = 0) -> Pubkey:
        data = struct.pack("<32s32sQ36xB56x", bytes(mint), bytes(owner), amount, 1)
        return self.put(token(owner, mint), TOKEN, data)

    def data(self, address: Pubkey) -> bytes:
        account = self.svm.get_account(address)
        return bytes(account.data) if account else b""

    def balance(self, token_account: Pubkey) -> int:
        return int.from_bytes(self.data(token_account)[64:72], "little")

    def gain(self, owner: Pubkey, mint: Pubkey = MINT_A) -> int:
        return self.balance(token(owner, mint)) - FUNDS

    def wait(self, slots: int = 0, seconds: int = 0) -> None:
        clock = self.svm.get_clock()
        clock.slot += slots
        clock.unix_timestamp += seconds
        self.svm.set_clock(clock)

    def set_price(self, price: int, confidence: int = 0, *, legacy: bool = False) -> None:
        slot = self.svm.get_clock().slot
        if legacy:
            data = struct.pack("<5Ii184xqQIIQ", 0xA1B2C3D4, 2, 3, 3312, 1, -8, price, confidence, 1, 0, slot)
            self.put(FEED, PYTH_ORACLE, data.ljust(3312, b"\0"))
        else:
            tag = hashlib.sha256(b"account:PriceUpdateV2").digest()[:8]
            self.put(FEED, PYTH_RECEIVER, tag + struct.pack("<32xB32xqQi32xQx", 1, price, confidence, -8, slot))

    def send(self, *instructions: Instruction) -> TransactionMetadata:
        result = self.svm.send_transaction(Transaction.new_unsigned(Message(instructions, PAYER)))
        if isinstance(result, FailedTransactionMetadata):
            raise Refused("\n".join([str(result.err()), *result.meta().logs()]))
        return result


class Example(Chain):
    """One program, called through its IDL, so that a wrong IDL fails the tests.

    An account that a call does not name comes from the IDL's address or seeds, or else is the one last used under
    that name.
    """

    def __init__(self, name: str, build: str = "program") -> None:
        super().__init__()
        self.fixed = build == "fixed"
        own_idl = folder(name) / f"{build}-idl.json"
        self.idl = json.loads((own_idl if own_idl.exists() else folder(name) / "idl.json").read_text())
        self.id = Pubkey.from_string(self.idl.get("address") or self.idl["metadata"]["address"])
        self.svm.add_program(self.id, (folder(name) / f"{build}.so").read_bytes())
        self.last: dict[str, Pubkey] = {"token_program": TOKEN, "system_program": SYSTEM}

    def pda(self, *seeds: bytes | Pubkey) -> Pubkey:
        return Pubkey.find_program_address([bytes(seed) for seed in seeds], self.id)[0]

    def instruction(self, name: str, /, *values: Any, **given: Pubkey) -> Instruction:
        spec = next(item for item in self.idl["instructions"] if _snake(item["name"]) == name)
        args = {arg["name"]: _encode(arg["type"], value) for arg, value in zip(spec["args"], values, strict=True)}
        slots = {_snake(slot["name"]): slot for slot in spec["accounts"]}
        assert given.keys() <= slots.keys()

        def seed_bytes(seed: dict[str, Any]) -> bytes:
            if seed["kind"] == "const":
                return bytes(seed["value"])
            if seed["kind"] == "arg":
                return args[seed["path"]]
            slot, _, field = seed["path"].partition(".")
            return bytes(getattr(self.read(seed["account"], self.last[slot]), field) if field else resolve(slot))

        def resolve(slot: str) -> Pubkey:
            if slot in given:
                return given[slot]
            if "address" in slots[slot]:
                return Pubkey.from_string(slots[slot]["address"])
            return self.pda(*map(seed_bytes, slots[slot]["pda"]["seeds"])) if "pda" in slots[slot] else self.last[slot]

        self.last |= given
        self.last |= {slot: resolve(slot) for slot in slots}
        metas = [
            AccountMeta(self.last[slot], _flag(flags, "signer", "isSigner"), _flag(flags, "writable", "isMut"))
            for slot, flags in slots.items()
        ]
        tag = bytes(spec.get("discriminator") or [spec["discriminant"]["value"]])
        return Instruction(self.id, tag + b"".join(args.values()), metas)

    def call(self, name: str, /, *values: Any, **given: Pubkey) -> TransactionMetadata:
        return self.send(self.instruction(name, *values, **given))

    def attack(self, name: str, /, *values: Any, **given: Pubkey) -> TransactionMetadata:
        """The call with no signature but the attacker's."""
        call = self.instruction(name, *values, **given)
        metas = [AccountMeta(meta.pubkey, meta.pubkey == ATTACKER, meta.is_writable) for meta in call.accounts]
        return self.send(Instruction(self.id, call.data, metas))

    def view(self, name: str, /, **given: Pubkey) -> int:
        return int.from_bytes(self.call(name, **given).return_data().data, "little")

    def read(self, type_name: str, address: Pubkey | None = None) -> SimpleNamespace:
        """Decode an account: by default, the one last used under the type's name."""
        types = self.idl.get("types") or self.idl["accounts"]
        layout = next(item for item in types if item["name"] == type_name)["type"]["fields"]
        data = self.data(address or self.last[_snake(type_name)])[8 if "address" in self.idl else 0 :]
        fields: dict[str, Any] = {}
        for field in layout:
            size = _size(field["type"])
            raw, data = data[:size], data[size:]
            is_key = field["type"] in ("pubkey", "publicKey")
            fields[_snake(field["name"])] = Pubkey(raw) if is_key else int.from_bytes(raw, "little")
        assert not data, "the IDL's layout is shorter than the account"
        return SimpleNamespace(**fields)


def with_treasury(name: str, build: str) -> Example:
    """One of the test programs that build on treasury.h, with the admin's treasury funded."""
    app = Example(name, build)
    app.call("initialize", UNIT, admin=ADMIN, mint=MINT_A, admin_token=token(ADMIN))
    return app


def exploit(app: Example, refusal: str) -> AbstractContextManager[Any]:
    """The block has to pass on a flawed build, and to be refused with this message on its twin."""
    return pytest.raises(Refused, match=refusal) if app.fixed else nullcontext()


def _flag(slot: dict[str, Any], *names: str) -> bool:
    return any(slot.get(name) for name in names)


def _snake(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


def _size(kind: Any) -> int:
    if isinstance(kind, dict):
        return int(kind["array"][1])
    return {"bool": 1, "pubkey": 32, "publicKey": 32}.get(kind) or int(kind[1:]) // 8


def _encode(kind: Any, value: Any) -> bytes:
    if kind == "bytes":
        return struct.pack("<I", len(value)) + bytes(value)
    return value.to_bytes(_size(kind), "little") if isinstance(value, int) else bytes(value)
