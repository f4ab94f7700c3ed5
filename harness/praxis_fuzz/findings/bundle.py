"""Everything needed to rerun a finding: its input and recipes, and the concrete transactions that they gave."""

from __future__ import annotations

import platform
from importlib.metadata import version
from typing import Annotated, Any, Literal, Self

import msgpack
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from praxis_fuzz import __version__
from praxis_fuzz.config.accounts import MAX_ACCOUNT_SIZE
from praxis_fuzz.config.schema import first_problem
from praxis_fuzz.errors import InputError
from praxis_fuzz.executor.step import Step, Trace, input_of
from praxis_fuzz.executor.target import Target
from praxis_fuzz.findings.finding import Finding
from praxis_fuzz.svm.protocol import MISSING, Account
from praxis_fuzz.text import printable
from praxis_mutators.record import MAX_INPUT, MAX_RECORDS

MAX_BUNDLE_BYTES = 256 << 20
_MAX_VALUES = 300_000  # a byte or two each on disk, but hundreds in memory
Key = Annotated[bytes, Field(min_length=32, max_length=32)]
Unsigned = Annotated[int, Field(ge=0, lt=2**64)]


class _Part(BaseModel):
    model_config = ConfigDict(ser_json_bytes="hex", val_json_bytes="hex", defer_build=True)


class StoredAccount(_Part):
    address: Key
    lamports: Unsigned
    data: Annotated[bytes, Field(max_length=MAX_ACCOUNT_SIZE)]
    owner: Key

    @classmethod
    def of(cls, address: bytes, account: Account) -> StoredAccount:
        return cls(address=address, lamports=account.lamports, data=account.data, owner=account.owner)

    @property
    def account(self) -> Account:
        return Account(self.lamports, self.data, self.owner) if self.lamports else MISSING


class StoredInstruction(_Part):
    program: Key
    keys: list[Key]
    flags: bytes  # for each key: 1 signs, 2 is writable
    data: bytes

    @model_validator(mode="after")
    def _flags_match_keys(self) -> Self:
        if len(self.flags) != len(self.keys) or max(self.flags, default=0) > 3:
            raise ValueError("each key needs a flag from 0 to 3")
        return self


class StoredTransaction(_Part):
    hostile: bool
    slot: Unsigned
    timestamp: Annotated[int, Field(ge=-(2**62), lt=2**62)]
    given: list[StoredAccount]  # to be set before it: those first named here, and those that the world changed
    instructions: Annotated[list[StoredInstruction], Field(min_length=1)]
    error: str | None
    changes: list[StoredAccount]


class Bundle(_Part):
    format: Literal[1] = 1
    finding: Finding
    oracle: str
    input: Annotated[bytes, Field(max_length=2 * MAX_INPUT)]
    recipes: list[bytes]
    program_id: Key
    program_sha256: str
    stand_ins: Annotated[list[Key], Field(max_length=256)]
    transactions: Annotated[list[StoredTransaction], Field(max_length=2 * MAX_RECORDS)]
    environment: dict[str, str]
    timeout_secs: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None  # the limit that a timeout passed

    def to_json(self) -> str:
        return self.model_dump_json(indent=1) + "\n"

    def to_bytes(self) -> bytes:
        fields = self.model_dump(exclude={"finding"})
        # As JSON, since a finding may hold integers wider than msgpack's.
        return msgpack.packb(fields | {"finding": self.finding.model_dump_json()})

    @classmethod
    def from_bytes(cls, content: bytes, origin: object) -> Bundle:
        try:
            if content.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{"):
                return cls.model_validate_json(_bounded(content.decode("utf-8-sig")))
            fields = _unpack(content)
            if fields["format"] != 1:  # said first, since the rest of a later format may look like anything
                raise InputError(f"{origin}: a bundle of format {printable(str(fields['format'])[:20])}; this reads 1")
            return cls.model_validate(fields | {"finding": Finding.model_validate_json(_bounded(fields["finding"]))})
        except ValidationError as error:
            raise InputError(f"{origin}: not a bundle that this release reads: {first_problem(error)}") from None
        except (ValueError, TypeError, KeyError, RecursionError, msgpack.UnpackException):
            raise InputError(f"{origin}: not a bundle, or one that is damaged or has too many values") from None


def _bounded(json: str) -> str:
    if str.count(json, ",") > _MAX_VALUES:
        raise ValueError
    return json


def _unpack(content: bytes) -> Any:
    values = 0

    def counted(container: Any) -> Any:
        nonlocal values
        if (values := values + 1 + len(container)) > _MAX_VALUES:
            raise ValueError
        return container

    limits = {"max_array_len": _MAX_VALUES, "max_map_len": _MAX_VALUES}
    return msgpack.unpackb(content, list_hook=counted, object_hook=counted, **limits)


def environment() -> dict[str, str]:
    versions = {"python": platform.python_version(), "praxis": __version__, "solders": version("solders")}
    return {"system": platform.system(), "architecture": platform.machine(), **versions}


def make_bundle(target: Target, finding: Finding, oracle: str, trace: Trace, data: bytes | None = None) -> Bundle:
    data = input_of(trace) if data is None else data
    known: dict[bytes, Account] = {}
    return Bundle(
        finding=finding,
        oracle=oracle,
        input=data,
        recipes=target.book.recipes_of(data),
        program_id=target.program_id,
        program_sha256=target.digest,
        stand_ins=[
            key
            for key in target.world.stand_ins
            if any(key in each.keys for step in trace for each in step.instructions)
        ],
        transactions=[_concrete(step, known) for step in trace if step.result],
        environment=environment(),
    )


def _concrete(step: Step, known: dict[bytes, Account]) -> StoredTransaction:
    """`known` is what a replay of the transactions so far would hold."""
    assert step.result
    named = {key: step.start.account(key) for instruction in step.instructions for key in instruction.keys}
    given = {key: account for key, account in named.items() if known.get(key, MISSING) != account}
    known |= given | dict(step.changes)
    return StoredTransaction(
        hostile=step.hostile,
        slot=step.start.clock.slot,
        timestamp=step.start.clock.timestamp,
        given=[StoredAccount.of(*each) for each in given.items()],
        instructions=[StoredInstruction(**each._asdict()) for each in step.instructions],
        error=step.result.error,
        changes=[StoredAccount.of(*each) for each in step.changes.items()],
    )
