"""Where two builds behave differently. Each transaction runs on both, from the state that the old build made.

That is what an upgrade does, and it keeps one early difference from hiding all later ones.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from itertools import count

from pydantic import BaseModel

from praxis_fuzz.checks.court import Verdict
from praxis_fuzz.executor.executor import Executor
from praxis_fuzz.executor.failures import failure_of
from praxis_fuzz.executor.step import Step, Trace, input_of
from praxis_fuzz.executor.target import Target
from praxis_fuzz.findings.shrink import shrink
from praxis_fuzz.findings.story import ToldStep, tell
from praxis_fuzz.idl.codec import decode_account, to_plain
from praxis_fuzz.report.replaying import Track, distinct_steps, machine_with, untracked
from praxis_fuzz.svm.protocol import Account
from praxis_fuzz.text import base58, printable
from praxis_fuzz.world import tokens

_SUCCEEDS = "succeeds"
_SHRINK_TRIES, _LEAST_TRIES = 3000, 20  # shared among the differences; the first tries are those that drop steps


class Difference(BaseModel):
    what: str
    old: str
    new: str


class Divergence(BaseModel):
    instruction: str
    count: int  # of the corpus's transactions that differ in this way
    differences: list[Difference]
    steps: list[ToldStep]  # as the old build runs them; the last one differs
    input: str

    @property
    def fails_on_both(self) -> bool:
        """Only the error differs, which matters least."""
        first = self.differences[0]
        return first.what == "result" and _SUCCEEDS not in (first.old, first.new)


class Comparison:
    def __init__(self, old: Target, new_elf: bytes) -> None:
        self._world, self._executor, self._new = old.world, Executor(old), machine_with(old, new_elf)
        self.compared = 0

    def divergences(self, inputs: Sequence[bytes], track: Track = untracked) -> list[Divergence]:
        """The shortest sequence for each way in which an instruction differs."""
        found: dict[tuple[str, ...], list[tuple[bytes, ...]]] = {}
        for visit in distinct_steps(self._executor, track(inputs, "Running both builds")):
            self.compared += 1
            if key := self._key(visit.step):
                found.setdefault(key, []).append(visit.path)
        results: list[Divergence] = []
        for key in track(sorted(found), "Shortening the sequences"):
            trace = self._executor.run_steps(min(found[key], key=lambda path: len(b"".join(path))))
            trace = self._shrunk(trace, key, max(_SHRINK_TRIES // len(found), _LEAST_TRIES))
            results.append(
                Divergence(
                    instruction=printable(key[0]),
                    count=len(found[key]),
                    differences=self._differences(trace[-1]),
                    steps=tell(self._world, trace),
                    input=input_of(trace).hex(),
                )
            )
        return sorted(results, key=lambda each: (each.fails_on_both, len(each.steps), each.instruction))

    def _shrunk(self, trace: Trace, key: tuple[str, ...], tries: int) -> Trace:
        tried = count()

        def judge(steps: list[bytes]) -> Verdict | None:
            if next(tried) >= tries:
                return None
            other = [step for step in self._executor.run_steps(steps) if step.calls]
            return Verdict("", "", "", other, other[-1]) if other and self._key(other[-1]) == key else None

        return shrink(Verdict("", "", "", trace, trace[-1]), judge).trace

    def _key(self, step: Step) -> tuple[str, ...] | None:
        """Two transactions differ alike if one instruction has the same two results, or the same fields differ."""
        if not (differences := self._differences(step)):
            return None
        name, first = step.calls[-1].name, differences[0]
        if first.what == "result":
            return name, first.old, first.new
        return name, *sorted({each.what.rpartition(": ")[2] for each in differences})

    def _differences(self, old: Step) -> list[Difference]:
        if old.result is None:
            return []
        new = copy(old)
        new.result = result = self._new.run(old.start, old.instructions)[0]
        if result.error != old.result.error:
            was, now = _outcome(old), _outcome(new)
            if was == now:  # the same error, from another instruction of the transaction
                was, now = printable(str(old.result.error)), printable(str(result.error))
            return [Difference(what="result", old=was, new=now)]
        returned = old.result.return_data.hex(), result.return_data.hex()
        found = [("return data", *returned)] if result.success and returned[0] != returned[1] else []
        slots = {key: slot for call in old.calls for slot, key in call.scope.items()}
        for key in {**old.changes, **result.changes}:
            accounts = [changes.get(key, old.start.account(key)) for changes in (old.changes, result.changes)]
            name = slots.get(key) or self._world.name(key)
            found += [(f"{name}: {field}", was, now) for field, was, now in self._fields_that_differ(*accounts)]
        return [Difference(what=printable(what), old=printable(was), new=printable(now)) for what, was, now in found]

    def _fields_that_differ(self, old: Account, new: Account) -> Iterator[tuple[str, str, str]]:
        if old == new:
            return
        was, now = self._fields(old), self._fields(new)
        fields = [field for field in was | now if was.get(field) != now.get(field)]
        yield from ((field, f"{was.get(field)!s:.200}", f"{now.get(field)!s:.200}") for field in fields)
        if old.data != new.data and set(fields) <= {"lamports", "owner"}:
            at = next(at for at, pair in enumerate(zip(old.data, new.data, strict=True)) if pair[0] != pair[1])
            yield "data", f"{old.data[at : at + 16].hex()} at byte {at}", new.data[at : at + 16].hex()

    def _fields(self, account: Account) -> dict[str, object]:
        fields: dict[str, object] = {"lamports": account.lamports, "owner": base58(account.owner)}
        fields["size"] = len(account.data)
        if tokens.is_token_account(account):
            return fields | {"token amount": tokens.amount_of(account)}
        decoded = account.owner == self._world.program_id and decode_account(self._world.idl, account.data)
        plain = to_plain(decoded[1]) if decoded else None
        return fields | {f"field {name}": value for name, value in plain.items()} if isinstance(plain, dict) else fields


def _outcome(step: Step) -> str:
    return _SUCCEEDS if step.result and step.result.success else f"fails with {failure_of(step).error}"
