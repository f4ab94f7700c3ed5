"""The isolated backend: one instruction at a time, on exactly the accounts given. LiteSVM runs it."""

from collections.abc import Sequence
from dataclasses import dataclass

from praxis_fuzz.svm.litesvm import LiteSvm
from praxis_fuzz.svm.protocol import Account, InnerInstruction, Instruction


@dataclass
class _Chained:
    success: bool
    logs: list[str]
    changes: dict[bytes, Account]
    cu_consumed: int
    error: str | None
    return_data: bytes
    inner_instructions: list[InnerInstruction]


class IsolatedSvm(LiteSvm):
    """Accounts change only through `set_account` and `restore`. What a call would change is in its result alone."""

    def execute(self, instructions: Sequence[Instruction]) -> _Chained:  # type: ignore[override]
        """Each instruction is a transaction of its own, on what the one before it left, until one fails."""
        given, results = self.snapshot(), []
        for instruction in instructions:
            results.append(super().execute([instruction]))
            if not results[-1].success:
                break
        end = self.snapshot()
        self.restore(given)
        success = all(result.success for result in results)
        written = {key: end.account(key) for result in results for key in result.changes} if success else {}
        return _Chained(
            success,
            [line for result in results for line in result.logs],
            {key: account for key, account in written.items() if account != given.account(key)},
            sum(result.cu_consumed for result in results),
            results[-1].error if results else None,
            results[-1].return_data if results else b"",
            [inner for result in results for inner in result.inner_instructions],
        )

    def capabilities(self) -> frozenset[str]:
        return super().capabilities() - {"state"}
