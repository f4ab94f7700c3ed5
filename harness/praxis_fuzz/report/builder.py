"""Put a report together. The commands use this too."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self, SupportsBytes

from praxis_fuzz.checks.court import SEVERITIES
from praxis_fuzz.engine.summary import InstructionSummary, Totals
from praxis_fuzz.files import write_file
from praxis_fuzz.findings.finding import Finding, by_severity
from praxis_fuzz.report.advice import advice_for
from praxis_fuzz.report.coverage import CoverageSummary
from praxis_fuzz.report.formats import file_stem, select_formats
from praxis_fuzz.report.model import ProgramInfo, Report, ReportedFinding, SeverityCounts, SourcePlace
from praxis_fuzz.report.profiler import Profiler
from praxis_fuzz.text import base58, printable


class ReportBuilder:
    """Each method adds a part and returns the builder:

    ReportBuilder("vault").findings(ctx.run()).profile(profiler).write("reports", ["markdown", "sarif"])
    """

    def __init__(
        self,
        name: str,
        program_id: SupportsBytes | str | None = None,
        version: str | None = None,
        sha256: str | None = None,
    ) -> None:
        address = program_id if program_id is None or isinstance(program_id, str) else base58(bytes(program_id))
        self._program = ProgramInfo(name=name, program_id=address, version=version or None, sha256=sha256)
        self._findings: dict[str, ReportedFinding] = {}
        self._parts: dict[str, Any] = {"profile": [], "not_tested": []}

    def findings(
        self, findings: Iterable[Finding], locate: Callable[[Finding], SourcePlace | None] = lambda _: None
    ) -> Self:
        for finding in findings:
            title, fix = advice_for(finding)
            where = [finding.invariant and f"invariant {finding.invariant}", finding.instruction]
            where.append(finding.account and f"account {finding.account}")
            self._findings[finding.id] = ReportedFinding(
                **{name: getattr(finding, name) for name in Finding.model_fields},
                title=title,
                fix=fix,
                location=", ".join(filter(None, where)) or "the program",
                source=locate(finding),
                replay_seed=finding.id if finding.replay_cmd or finding.steps else None,
            )
        return self

    def profile(self, profiler: Profiler) -> Self:
        self._parts["profile"] += profiler.rows()
        return self

    def coverage(self, summary: CoverageSummary) -> Self:
        self._parts["coverage"] = summary
        return self

    def campaign(self, totals: Totals, instructions: dict[str, InstructionSummary]) -> Self:
        self._parts |= {"campaign": totals, "instructions": instructions}
        return self

    def not_tested(self, *notes: str) -> Self:
        self._parts["not_tested"] += map(printable, notes)
        return self

    def idl_only(self) -> Self:
        self._parts["idl_only"] = True
        return self

    def build(self) -> Report:
        counts = Counter[str](finding.severity for finding in self._findings.values())
        return Report(
            generated_at=datetime.now(UTC).isoformat(timespec="seconds"),
            program=self._program,
            summary=SeverityCounts(total=counts.total(), **{level: counts[level] for level in SEVERITIES}),
            findings=[self._findings[finding.id] for finding in by_severity(self._findings.values())],
            **self._parts,
        )

    def render(self, format: str = "markdown") -> str:
        return select_formats([format])[0].render(self.build())

    def write(self, folder: Path | str, formats: Sequence[str] = ("markdown", "json")) -> list[Path]:
        """Write `<name>-report.<extension>` for each format."""
        report, paths = self.build(), []
        for chosen in select_formats(formats):
            paths.append(Path(folder, f"{file_stem(report.program.name)}-report.{chosen.extension}"))
            write_file(paths[-1], chosen.render(report))
        return paths
