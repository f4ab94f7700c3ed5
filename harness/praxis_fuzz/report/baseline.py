"""A profile saved with its inputs, and how another build compares on those very inputs."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from praxis_fuzz.config.schema import first_problem
from praxis_fuzz.errors import InputError
from praxis_fuzz.executor.executor import Executor
from praxis_fuzz.executor.target import Target
from praxis_fuzz.files import MEGABYTE, read_file
from praxis_fuzz.findings.corpus import add_recipes
from praxis_fuzz.report.corpus_profile import CorpusProfile, Meter
from praxis_fuzz.report.profiler import ProfileRow
from praxis_fuzz.report.replaying import Track, untracked
from praxis_fuzz.text import base58, printable
from praxis_mutators.record import MAX_INPUT

MAX_BASELINE_BYTES = 256 * MEGABYTE
_HEX = ConfigDict(ser_json_bytes="hex", val_json_bytes="hex")


class Sample(BaseModel):
    model_config = _HEX
    input: Annotated[bytes, Field(max_length=MAX_INPUT)]
    calls: list[tuple[str, Annotated[int, Field(ge=0, lt=2**32)]]]  # of its last transaction, with their units


class Baseline(BaseModel):
    model_config = _HEX
    format: Literal["praxis-profile"]
    version: Literal[1]
    program: str
    program_id: str
    program_sha256: str
    backend: str
    instructions: list[ProfileRow]  # for a reader; the comparison uses the samples
    recipes: list[bytes]
    samples: Annotated[list[Sample], Field(min_length=1)]

    def to_json(self) -> str:
        return json.dumps(self.model_dump(mode="json"), indent=1) + "\n"


class Change(BaseModel):
    """Figures are over the samples that succeed on both builds, and None if there is none."""

    name: str
    samples: int
    broken: int  # samples that no longer succeed
    before: int | None = None
    after: int | None = None
    delta: int | None = None
    percent: float | None = None
    max_before: int | None = None
    max_after: int | None = None
    regressed: bool = True


def make_baseline(target: Target, profile: CorpusProfile) -> Baseline:
    return Baseline(
        format="praxis-profile",
        version=1,
        program=profile.profiler.name,
        program_id=base58(target.program_id),
        program_sha256=target.digest,
        backend=profile.meter.backend,
        instructions=profile.profiler.rows(),
        recipes=sorted({recipe for data, _ in profile.samples for recipe in target.book.recipes_of(data)}),
        samples=[Sample(input=data, calls=calls) for data, calls in profile.samples],
    )


def read_baseline(path: Path) -> Baseline:
    try:
        return Baseline.model_validate_json(read_file(path, MAX_BASELINE_BYTES).removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        raise InputError(f"{path}: not a profile baseline that this release reads: {first_problem(error)}") from None


def compare(
    target: Target, baseline: Baseline, origin: object, threshold: float, track: Track = untracked
) -> list[Change]:
    """An instruction regresses if its mean or its maximum grows by over `threshold` percent, or it never succeeds."""
    add_recipes(target.book, baseline.recipes, origin)
    executor, meter = Executor(target), Meter(target)
    pairs: dict[str, list[tuple[int, int]]] = defaultdict(list)
    broken: Counter[str] = Counter()
    for sample in track(baseline.samples, "Replaying the baseline"):
        trace = executor.run(sample.input)
        cost = meter.measure(trace[-1]) if trace and trace[-1].result and all(s.success for s in trace) else None
        if cost and [call.name for call in cost.calls] == [name for name, _ in sample.calls]:
            for (name, before), call in zip(sample.calls, cost.calls, strict=True):
                pairs[name].append((before, call.units))
        else:
            broken.update(name for name, _ in sample.calls)
    return [_change(printable(name), pairs[name], broken[name], threshold) for name in sorted({*pairs, *broken})]


def _change(name: str, pairs: Sequence[tuple[int, int]], broken: int, threshold: float) -> Change:
    if not pairs:
        return Change(name=name, samples=0, broken=broken)
    old, new = zip(*pairs, strict=True)
    before, after = (round(sum(units) / len(pairs)) for units in (old, new))
    percent = _growth(sum(old), sum(new))
    return Change(
        name=name,
        samples=len(pairs),
        broken=broken,
        before=before,
        after=after,
        delta=after - before,
        percent=round(percent, 2),
        max_before=max(old),
        max_after=max(new),
        regressed=max(percent, _growth(max(old), max(new))) > threshold,
    )


def _growth(before: int, after: int) -> float:
    return 100 * (after - before) / max(before, 1)
