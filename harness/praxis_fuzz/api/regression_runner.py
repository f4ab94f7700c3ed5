"""The fixed part of an exported test. Everything below this docstring is copied, so it imports only solders."""

import hashlib
import os
import zlib
from base64 import b64decode
from pathlib import Path
from typing import Any

from solders.account import Account
from solders.clock import Clock
from solders.compute_budget import ComputeBudget
from solders.hash import Hash
from solders.instruction import AccountMeta, Instruction
from solders.litesvm import LiteSVM
from solders.message import Message
from solders.pubkey import Pubkey
from solders.transaction import Transaction
from solders.transaction_metadata import FailedTransactionMetadata

key = Pubkey.from_string
PAYER = Pubkey(hashlib.sha256(b"fee payer").digest())
SLOTS_PER_EPOCH = 432_000


def unpacked(text: str) -> bytes:
    return zlib.decompress(b64decode(text))


def beside(path: str) -> bytes:
    return (Path(__file__).parent / path).read_bytes()


def program_under_test(path: str) -> bytes:
    other = os.environ.get("PRAXIS_PROGRAM")
    return Path(other).read_bytes() if other else beside(path)


def new_vm(programs: dict[str, bytes]) -> LiteSVM:
    budget = ComputeBudget(False)
    budget.compute_unit_limit, budget.heap_size = 1_400_000, 256 * 1024
    svm = LiteSVM().with_compute_budget(budget).with_transaction_history(0)
    svm.with_sigverify(False).with_blockhash_check(False)
    svm.set_account(PAYER, Account(10**18, b"", Pubkey.default()))
    for address, elf in programs.items():
        svm.add_program(key(address), elf)
    return svm


def send(svm: LiteSVM, recorded: dict[str, Any]) -> str | None:
    """Returns the error, if there is one."""
    slot, timestamp = recorded["slot"], recorded["timestamp"]
    epoch = slot // SLOTS_PER_EPOCH
    svm.set_clock(Clock(slot, timestamp - slot % SLOTS_PER_EPOCH * 2 // 5, epoch, epoch + 1, timestamp))
    for address, lamports, owner, data in recorded["given"]:
        svm.set_account(key(address), Account(lamports, unpacked(data), key(owner)))
    instructions = [
        Instruction(key(program), bytes.fromhex(data), [AccountMeta(key(k), "s" in f, "w" in f) for k, f in accounts])
        for program, data, accounts in recorded["instructions"]
    ]
    message = Message.new_with_blockhash(instructions, PAYER, Hash.default())
    result = svm.send_transaction(Transaction.new_unsigned(message))
    return str(result.err()) if isinstance(result, FailedTransactionMetadata) else None


def fingerprint(lamports: int, owner: bytes, data: bytes) -> str:
    return hashlib.sha256(b"%d" % lamports + owner + data).hexdigest()[:16] if lamports else "closed"


def shows_the_bug(programs: dict[str, bytes], transactions: list[dict[str, Any]], end: dict[str, str]) -> bool:
    """Whether each transaction still ends as it did on the flawed build, and leaves the same accounts."""
    svm, setting_up = new_vm(programs), True
    for number, recorded in enumerate(transactions, 1):
        setting_up = setting_up and not recorded["attacker"] and number < len(transactions)
        error = send(svm, recorded)
        if error != recorded["error"]:
            if setting_up and error:
                raise RuntimeError(f"set-up transaction {number} now fails, so this test shows nothing: {error}")
            return False
    for address, recorded_print in end.items():
        account = svm.get_account(key(address)) or Account.default()
        if fingerprint(account.lamports, bytes(account.owner), account.data) != recorded_print:
            return False
    return True
