"""What one campaign is asked to do."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from praxis_fuzz.config import Config
from praxis_fuzz.errors import InputError, unknown

DEFAULT_BUDGET_SECS = 60
# These would have libFuzzer start processes, or stop, behind the supervisor's back.
_REPLACED = {"fork": "parallel", "jobs": "parallel", "workers": "parallel"}
_OWN = {"runs": "iterations", "seed": "seed", "max_total_time": "budget_secs", "timeout": "timeout_secs"} | _REPLACED
_PASSED = (
    *("cross_over", "cross_over_uniform_dist", "entropic", "merge", "minimize_crash", "mutate_depth"),
    *("prefer_small", "reduce_depth", "rss_limit_mb", "shuffle", "verbosity", "exact_artifact_path"),
)
# Scripts written for libFuzzer give these. Here the mutator, the feedback and the files are not libFuzzer's.
_IDLE = (
    *("artifact_prefix", "close_fd_mask", "detect_leaks", "dict", "ignore_crashes", "ignore_ooms", "ignore_timeouts"),
    *("keep_seed", "len_control", "malloc_limit_mb", "max_len", "only_ascii", "print_coverage", "print_final_stats"),
    *("print_funcs", "print_pcs", "reduce_inputs", "reload", "report_slow_units", "shrink", "use_cmp"),
    *("use_counters", "use_memmem", "use_value_profile"),
)
_MAX_WORKERS = 1024
_SHRINKING_SECS = 30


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

    def __post_init__(self) -> None:
        if not 1 <= self.parallel <= _MAX_WORKERS:
            raise InputError(f"the number of workers must be from 1 to {_MAX_WORKERS}")
        if not self.timeout_secs > 0 or math.isnan(self.budget_secs or 0):
            raise InputError("a limit in seconds must be a number above 0")

    @classmethod
    def of(cls, config: Config) -> Settings:
        fuzz = config.fuzz
        return cls(fuzz.seed, fuzz.iterations, fuzz.budget_secs, fuzz.timeout_secs, fuzz.parallel)

    def with_libfuzzer(self, arguments: Sequence[str], warn: Callable[[str], None] = lambda _: None) -> Settings:
        """Take `-name=value` flags and corpus paths as libFuzzer does, but let no mistake pass."""
        flags, seeds, own = dict(self.flags), list(self.seeds), dict[str, Any]()
        for argument in arguments:
            name, is_flag, value = argument[1:].partition("=")
            if not argument.startswith("-"):
                if not Path(argument).exists():
                    raise InputError(f"{argument}: No such file or directory")
                seeds.append(Path(argument))
            elif not is_flag or name.startswith("-"):
                raise InputError(f"{argument}: after `--` come libFuzzer's flags, which are written -name=value")
            elif name in _IDLE:
                warn(f"-{name} has no effect in Praxis")
            elif name not in (*_OWN, *_PASSED):
                raise InputError(unknown("libFuzzer flag", name, (*_OWN, *_PASSED, *_IDLE)))
            elif not name.endswith("_path") and not re.fullmatch(r"-?[0-9]{1,20}", value):
                raise InputError(f"{argument}: the value must be a whole number")
            elif name in _PASSED:
                flags[name] = value
            elif int(value) > 0 or (int(value) == 0 and name in ("runs", "seed")):
                own[_OWN[name]] = int(value)
            elif name in ("runs", "max_total_time"):  # libFuzzer's way to say "no limit"
                own[_OWN[name]] = None
            elif name not in _REPLACED:
                raise InputError(f"{argument}: the value is too small")
        return replace(self, flags=flags, seeds=tuple(seeds), **own)

    @property
    def input_secs(self) -> int:
        """The limit for a whole input, whose findings are shrunk within it. `timeout_secs` is for each step."""
        return _SHRINKING_SECS + math.ceil(min(self.timeout_secs, 1e6))

    @property
    def seconds(self) -> float:
        """With no limit at all, a campaign lasts a minute."""
        return self.budget_secs or (DEFAULT_BUDGET_SECS if self.iterations is None else float("inf"))
