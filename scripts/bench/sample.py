"""What one run of one fuzzer on one program measured."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from solders.account import Account
from solders.clock import Clock
from solders.instruction import AccountMeta, Instruction
from solders.litesvm import LiteSVM
from solders.pubkey import Pubkey


@dataclass(frozen=True)
class Sample:
    """All times but `startup_seconds` count from the first fuzzed action, where start-up ends."""

    fuzzer: str
    program: str
    seed: int
    transactions: int
    """Transactions that the VM really executed while fuzzing."""
    successes: int
    sequences: int
    seconds: float
    startup_seconds: float
    peak_rss_bytes: int
    bugs: dict[str, float | None]
    """Seconds to each planted bug, or None if it was not found. Any other broken invariant is listed too."""
    dump: Path
    """Transactions to replay for coverage: see `read_dump`."""


@dataclass(frozen=True)
class Entry:
    """One executed transaction, with all that it needs to replay on its own."""

    seconds: float
    instruction: Instruction
    accounts: dict[Pubkey, Account]
    """The state before the call, programs and sysvars aside. An account that did not exist has no lamports."""
    clock: Clock
    success: bool

    def restore(self, svm: LiteSVM) -> None:
        """Put `svm` in the state that the transaction met. The caller brings the programs and a fee payer."""
        svm.set_clock(self.clock)
        for address, account in self.accounts.items():
            svm.set_account(address, account)


def read_dump(path: Path) -> Iterator[Entry]:
    """Yield a run's dumped transactions in the order of their execution."""
    with path.open() as lines:
        for line in lines:
            entry = json.loads(line)
            metas, accounts = [], {}
            for key, signer, writable, state in entry["accounts"]:
                metas.append(AccountMeta(_pubkey(key), signer, writable))
                if state is not None:
                    lamports, owner, data = state
                    accounts[_pubkey(key)] = Account(lamports, bytes.fromhex(data), _pubkey(owner))
            yield Entry(
                seconds=entry["seconds"],
                instruction=Instruction(_pubkey(entry["program"]), bytes.fromhex(entry["data"]), metas),
                accounts=accounts,
                clock=Clock(entry["slot"], 0, 0, 0, entry["timestamp"]),
                success=entry["success"],
            )


def _pubkey(digits: str) -> Pubkey:
    return Pubkey(bytes.fromhex(digits))
