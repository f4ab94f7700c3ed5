"""What the environment and the running test say. The pytest plugin imports this, so it stays light."""

from __future__ import annotations

import os
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakSet

from praxis_fuzz.errors import InputError

if TYPE_CHECKING:
    from praxis_fuzz.api.ctx import Ctx
    from praxis_fuzz.findings.finding import Finding

CONFIG_NAME = "praxis.toml"


@dataclass
class Session:
    test_file: Path | None = None
    test_name: str = ""
    contexts: WeakSet[Ctx] = field(default_factory=WeakSet)
    # Inside an @invariant_test: what its campaigns found, and the contexts whose invariants are yet to be checked.
    findings: list[Finding] | None = None
    unchecked: set[Ctx] | None = None

    def test_command(self, *options: object) -> str | None:
        """How to run the current test again."""
        if not self.test_file:
            return None
        config = ("--config", os.environ["PRAXIS_CONFIG"]) if os.environ.get("PRAXIS_CONFIG") else ()
        words = (f"{os.path.relpath(self.test_file)}::{self.test_name}", *config, *options)
        return shlex.join(["praxis", "test", *map(str, words)])

    def default_config(self) -> Path:
        """PRAXIS_CONFIG, or else the nearest praxis.toml at or above the running test, or the working folder's."""
        if named := os.environ.get("PRAXIS_CONFIG"):
            return Path(named)
        candidates = (folder / CONFIG_NAME for folder in (self.test_file.parents if self.test_file else ()))
        return next((path for path in candidates if path.is_file()), Path(CONFIG_NAME))


session = Session()


def number_from(variable: str, least: int = 0) -> int | None:
    if not (text := os.environ.get(variable, "").strip().lower()):
        return None
    try:
        number = int(text, 16 if text.startswith("0x") else 10)
    except ValueError:
        number = -1
    if not least <= number < 2**64:
        raise InputError(f"{variable} must be a whole number from {least} up, not {text!r:.40}")
    return number
