"""A finding, as it is shown and stored."""

from collections.abc import Iterable
from hashlib import sha256
from typing import Literal

from pydantic import BaseModel, Field

from praxis_fuzz.checks.court import SEVERITIES
from praxis_fuzz.config.schema import Known
from praxis_fuzz.findings.story import ToldStep
from praxis_fuzz.idl.names import snake_case


class Finding(BaseModel):
    # The repr leaves out the long fields, as pytest prints it whole in CI.
    format: Literal[1] = 1
    id: str
    kind: str
    check: str | None = None
    severity: Literal["info", "medium", "high", "critical"]
    confidence: Literal["confirmed", "suspected"]
    instruction: str | None = None
    account: str | None = None
    message: str
    mutation: str | None = None
    invariant: str | None = None
    seed: int | None = None
    cu_consumed: int | None = None
    logs: list[str] = Field(default=[], repr=False)
    actions: int = 0
    found_after_secs: float | None = None
    replay_cmd: str | None = Field(default=None, repr=False)
    known: str | None = None  # the reason that praxis.toml gives for accepting it
    steps: list[ToldStep] = Field(default=[], repr=False)

    @property
    def rank(self) -> tuple[bool, int, int]:
        """Of two findings for one bug, the higher replaces the lower."""
        return self.confidence == "confirmed", SEVERITIES.index(self.severity), -self.actions

    def fails(self, level: str) -> bool:
        return not self.known and level in SEVERITIES and SEVERITIES.index(self.severity) >= SEVERITIES.index(level)

    def matches(self, known: Known) -> bool:
        pairs = (
            (known.kind, self.kind),
            (known.instruction and snake_case(known.instruction), self.instruction),
            (known.account and snake_case(known.account), self.account),
            (known.check, self.check),
            (known.invariant, self.invariant),
        )
        return all(wanted is None or wanted.lower() == (actual or "").lower() for wanted, actual in pairs)

    def marked(self, known: Iterable[Known]) -> "Finding":
        return self.model_copy(update={"known": next((each.reason for each in known if self.matches(each)), None)})


def signature(key: tuple[str, ...]) -> str:
    """A finding's id: a hash of its kind and its key."""
    return sha256("\0".join(key).encode(errors="replace")).hexdigest()[:12]


def by_severity(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (-SEVERITIES.index(finding.severity), finding.kind, finding.id))
