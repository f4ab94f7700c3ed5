"""The tables of praxis.toml. Paths are absolute and addresses are 32 bytes."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from praxis_fuzz.config.values import Address, BackendName, FailLevel, FilePath, Format, Integer, Listed, Name, Number
from praxis_fuzz.errors import InputError, unknown
from praxis_fuzz.text import printable


class Table(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True, hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        values = {}
        for written, value in table.items():
            key = written.strip().lower().replace("-", "_")
            if key not in cls.model_fields:
                raise ValueError(unknown("key", written[:80], cls.model_fields))
            if key in values:
                raise ValueError(f"{key!r} is given twice")
            values[key] = value
        return values


class Program(Table):
    name: Name | None = None
    path: FilePath | None = None
    idl: FilePath | None = None
    harness: FilePath | None = None
    id: Address | None = None
    debug: FilePath | None = None  # the unstripped build


class OtherProgram(Table):
    id: Address
    path: FilePath


class AccountFile(Table):
    path: FilePath
    address: Address | None = None  # in place of the one in the file


class Backend(Table):
    default: BackendName = "litesvm"
    fuzz: BackendName = "litesvm"
    profile: BackendName = "litesvm"
    forked: BackendName = "fork"

    @model_validator(mode="after")
    def _follow_default(self) -> Self:
        for job in {"fuzz", "profile"} - self.model_fields_set:
            setattr(self, job, self.default)
        return self


class Fork(Table):
    url: Name | None = Field(default=None, repr=False, exclude=True)  # it often holds a key
    accounts: Annotated[list[Address], Listed] = []
    programs: Annotated[list[Address], Listed] = []
    snapshot: FilePath | None = None


class Fuzz(Table):
    iterations: Annotated[Integer, Field(ge=0, lt=1 << 63)] | None = None
    seed: Annotated[Integer, Field(ge=0, lt=1 << 64)] = 0
    parallel: Annotated[Integer, Field(ge=1, le=1024)] = 1
    budget_secs: Annotated[Number, Field(gt=0)] | None = None
    timeout_secs: Annotated[Number, Field(gt=0)] = 10
    mutations: Annotated[list[Name], Listed] | None = None


class Checks(Table):
    enabled: Annotated[list[Name], Listed] | None = None
    allowed_cpi: Annotated[list[Address], Listed] = []
    max_price_age_slots: Annotated[Integer, Field(ge=0, lt=1 << 63)] = 100
    max_confidence_pct: Annotated[Number, Field(ge=0)] = 10


class Known(Table):
    """A finding that does not fail the run. A key that is left out matches anything."""

    kind: Name
    instruction: Name | None = None
    account: Name | None = None
    check: Name | None = None
    invariant: Name | None = None
    reason: Name


class Report(Table):
    output_dir: FilePath | None = None
    formats: Annotated[list[Format], Listed] = ["markdown", "json"]
    fail_on: FailLevel = "high"


class Config(Table):
    program: Program = Field(default_factory=Program)
    programs: list[OtherProgram] = []
    accounts: list[AccountFile] = []
    backend: Backend = Field(default_factory=Backend)
    fork: Fork = Field(default_factory=Fork)
    fuzz: Fuzz = Field(default_factory=Fuzz)
    checks: Checks = Field(default_factory=Checks)
    known: list[Known] = []
    report: Report = Field(default_factory=Report)
    source: Path | None = None  # the file that this was read from

    @classmethod
    def for_program(
        cls, path: Path | str | None = None, idl: Path | str | None = None, program_id: str | bytes | None = None
    ) -> Self:
        """The defaults, for a program that has no praxis.toml."""
        files = {key: Path(file) for key, file in (("path", path), ("idl", idl)) if file is not None}
        try:
            return cls.model_validate({"program": {**files, "id": program_id}})
        except ValidationError as error:
            raise InputError(first_problem(error)) from None


_PLAIN_CAUSES = {
    "missing": "is required",
    "model_type": "must be a table",
    "list_type": "must be a list; a list of tables is written [[name]]",
}


def first_problem(error: ValidationError) -> str:
    """One line, such as `programs[1].id: is required`."""
    problem = error.errors(include_url=False)[0]
    place = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in problem["loc"]).lstrip(".")
    cause = _PLAIN_CAUSES.get(problem["type"]) or problem["msg"].removeprefix("Value error, ")
    cause = cause.replace("Input should", "must").replace("String should", "must")
    return printable(f"{place}: {cause}" if place else cause)
