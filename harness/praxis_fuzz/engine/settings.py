"""What one campaign is asked to do."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from praxis_fuzz.config import Config
from praxis_fuzz.errors import InputError

DEFAULT_BUDGET_SECS = 60
# These would have libFuzzer start processes, or stop, behind the supervisor's back.
_REPLACED = {"fork": "parallel", "jobs": "parallel", "workers": "parallel"}
_OWN = {"runs": "iterations", "seed": "seed", "max_total_time": "budget_secs", "timeout": "timeout_secs"} | _REPLACED


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    iterations: int | None = None  # inputs, over all workers
    budget_secs: float | None = None
    timeout_secs: float = 10
    parallel: int = 1
    instructions: tuple[str, ...] = ()  # aim at these; others run only as set-up
    seeds: tuple[Path, ...] = ()  # corpora that are read and never written
    guided: bool = True
    cache_bytes: int = 1 << 20  # for recent steps; those of the corpus get a multiple of it
    flags: dict[str, str] = field(default_factory=dict)  # for libFuzzer

    @classmethod
    def of(cls, config: Config) -> Settings:
        fuzz = config.fuzz
        return cls(fuzz.seed, fuzz.iterations, fuzz.budget_secs, fuzz.timeout_secs, fuzz.parallel)

    def with_libfuzzer(self, arguments: Sequence[str]) -> Settings:
        """Take `-name=value` flags and corpus paths as libFuzzer does."""
        flags, seeds, own = dict(self.flags), list(self.seeds), {}
        for argument in arguments:
            name, is_flag, value = argument[1:].partition("=")
            if not argument.startswith("-"):
                if not Path(argument).exists():
                    raise InputError(f"{argument}: No such file or directory")
                seeds.append(Path(argument))
            elif not is_flag:
                raise InputError(f"{argument}: libFuzzer flags are written -name=value")
            elif name not in _OWN:
                flags[name] = value
            elif not value.removeprefix("-").isdecimal():
                raise InputError(f"{argument}: the value must be a whole number")
            elif int(value) > 0 or (int(value) == 0 and name in ("runs", "seed")):  # libFuzzer's "no limit" is below
                own[_OWN[name]] = int(value)
        return replace(self, flags=flags, seeds=tuple(seeds), **own)  # type: ignore[arg-type]

    @property
    def seconds(self) -> float:
        """With no limit at all, a campaign lasts a minute."""
        return self.budget_secs or (DEFAULT_BUDGET_SECS if self.iterations is None else float("inf"))
