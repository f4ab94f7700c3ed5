"""What a worker and its supervisor tell each other. The worker always speaks first, so neither can block the other."""

from dataclasses import dataclass, field
from typing import Protocol

from praxis_fuzz.engine.settings import Settings
from praxis_fuzz.engine.tally import Tally
from praxis_fuzz.findings.bundle import Bundle
from praxis_fuzz.findings.finding import Finding

Entry = tuple[bytes, list[bytes]]  # an input and its recipes


@dataclass
class Assignment:
    settings: Settings  # with this worker's own seed and share of the iterations
    stored: list[Entry]
    seeds: list[Entry]
    findings: list[Finding]
    elapsed: float
    avoided: frozenset[str] = frozenset()  # instructions and actions that keep timing out


@dataclass
class News:
    tally: Tally
    edges: list[int] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    bundles: list[Bundle] = field(default_factory=list)
    finished: bool = False
    error: Exception | None = None
    timed_out: Entry | None = None  # the worker is stuck in this input's last step


@dataclass
class Reply:
    stop: bool = False
    entries: list[Entry] = field(default_factory=list)  # from the other workers
    findings: list[Finding] = field(default_factory=list)


class Link(Protocol):
    def send(self, news: News, /) -> None: ...
    def recv(self) -> Reply: ...
