"""The report for a repository or an auditor."""

from praxis_fuzz.report.formats import Format
from praxis_fuzz.report.model import Report
from praxis_fuzz.report.templating import render_markdown


def render(report: Report, brief: bool = False) -> str:
    """`brief` leaves out the steps and logs."""
    return render_markdown("report.md", report=report, brief=brief)


FORMAT = Format("md", render)
