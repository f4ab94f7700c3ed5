"""Compute units by label, and by call stack under each."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from praxis_fuzz.files import write_file
from praxis_fuzz.report.attribution import Attribution
from praxis_fuzz.report.call_tree import ROOT, CallTree, Frame
from praxis_fuzz.report.invocations import read_invocations
from praxis_fuzz.svm.protocol import ExecResult
from praxis_fuzz.text import base58, printable
from praxis_fuzz.world.addresses import WELL_KNOWN


class ProfileRow(BaseModel):
    name: str
    count: int
    min_cu: int
    avg_cu: int
    max_cu: int
    total_cu: int
    pct_of_total: float
    costliest: str | None = None  # where the maximum came from


@dataclass
class _Samples:
    least: int
    most: int
    costliest: str | None
    count: int = 0
    total: int = 0


class Profiler:
    """Collects labelled samples:

    profiler = Profiler("vault")
    profiler.record("deposit", svm.execute([deposit]))
    profiler.write_svg("vault.svg")
    """

    def __init__(self, name: str = "program") -> None:
        self.name = printable(name)
        self.tree = CallTree()
        self._samples: dict[str, _Samples] = {}
        known = {base58(key): title for key, title in WELL_KNOWN.items()}
        self._attribution = Attribution(self.tree, lambda address: known.get(address, address))

    def record(self, label: str, sample: ExecResult | int, source: str | None = None) -> None:
        """Add a number of units, or a transaction's result, whose CPIs then show in the flame graph."""
        units = sample if isinstance(sample, int) else sample.cu_consumed
        if units < 0:
            raise ValueError(f"{label}: a sample cannot be {units} units")
        frame = self.count(label, units, source)
        # A failed run's log may lack the costs of the programs that were cut short.
        invocations = read_invocations(sample.logs) if not isinstance(sample, int) and sample.success else []
        for invocation in invocations:
            self._attribution.charge(frame, invocation)
        self.tree.charge(frame, units - sum(invocation.units for invocation in invocations))

    def count(self, label: str, units: int, source: str | None = None) -> int:
        """Add a sample to the table alone. Returns the frame of `tree` under which the caller must charge it."""
        label = printable(label)
        samples = self._samples.setdefault(label, _Samples(units, units, source))
        samples.count += 1
        samples.total += units
        samples.least = min(samples.least, units)
        if units > samples.most:
            samples.most, samples.costliest = units, source
        return self.tree.frame(ROOT, label, "instruction")

    def rows(self) -> list[ProfileRow]:
        """The largest share first."""
        total = sum(samples.total for samples in self._samples.values())
        rows = [
            ProfileRow(
                name=label,
                count=samples.count,
                min_cu=samples.least,
                avg_cu=round(samples.total / samples.count),
                max_cu=samples.most,
                total_cu=samples.total,
                pct_of_total=round(100 * samples.total / max(total, 1), 2),
                costliest=samples.costliest and printable(samples.costliest),
            )
            for label, samples in self._samples.items()
        ]
        return sorted(rows, key=lambda row: (-row.total_cu, row.name))

    def root(self) -> Frame:
        return self.tree.root(self.name)

    def folded(self) -> str:
        """One line for each call stack, as other flame graph tools read them."""
        return "".join(
            f"{';'.join(name.replace(';', ',') for name in names)} {frame.own}\n"
            for names, frame in self.root().stacks()
            if frame.own
        )

    def svg(self) -> str:
        from praxis_fuzz.report.flame import flame_svg

        return flame_svg(self.root())

    def write_svg(self, path: Path | str) -> None:
        write_file(Path(path), self.svg())
