"""The report, as every format receives it. Its JSON form is described by docs/report-schema.json."""

from typing import Literal

from pydantic import BaseModel, Field

from praxis_fuzz.engine.summary import CLEAN, FOUND, TESTED_NOTHING, InstructionSummary, Totals
from praxis_fuzz.findings.finding import Finding
from praxis_fuzz.report.coverage import CoverageSummary
from praxis_fuzz.report.profiler import ProfileRow


class ProgramInfo(BaseModel):
    name: str
    program_id: str | None = None
    version: str | None = None
    sha256: str | None = None


class SeverityCounts(BaseModel):
    total: int
    critical: int
    high: int
    medium: int
    info: int


class SourcePlace(BaseModel):
    """An instruction's handler, or else its entry in the IDL."""

    file: str
    line: int


class ReportedFinding(Finding):
    title: str
    location: str = Field(description="The instruction and the account, in words")
    source: SourcePlace | None = None
    fix: str
    replay_seed: str | None = Field(description="What `praxis replay --seed` takes; null for a lead")


class Report(BaseModel):
    """A Praxis pre-audit report."""

    schema_version: Literal["1"] = "1"
    generated_at: str
    program: ProgramInfo
    idl_only: bool = Field(default=False, description="No binary was run, so every finding is a lead")
    summary: SeverityCounts
    findings: list[ReportedFinding]
    profile: list[ProfileRow]
    coverage: CoverageSummary | None = None
    campaign: Totals | None = None
    instructions: dict[str, InstructionSummary] = {}
    not_tested: list[str] = []

    def failing(self, fail_on: str) -> list[ReportedFinding]:
        """A suspicion fails a run only where there is no binary to try it on."""
        return [
            finding
            for finding in self.findings
            if finding.fails(fail_on) and (self.idl_only or finding.confidence == "confirmed")
        ]

    @property
    def tested_nothing(self) -> bool:
        ran = self.campaign is not None or self.coverage is not None
        return ran and not self.profile and not any(each.successes for each in self.instructions.values())

    def exit_code(self, fail_on: str) -> int:
        return FOUND if self.failing(fail_on) else TESTED_NOTHING if self.tested_nothing else CLEAN
