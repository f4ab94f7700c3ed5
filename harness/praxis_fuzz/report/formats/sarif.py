"""The report as SARIF 2.1.0, for code scanning."""

import json
import re
from pathlib import PurePath
from typing import Any
from urllib.parse import quote

from praxis_fuzz import __version__
from praxis_fuzz.findings.story import story_lines
from praxis_fuzz.report.formats import Format
from praxis_fuzz.report.model import Report, ReportedFinding
from praxis_fuzz.text import printable

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"critical": "error", "high": "error", "medium": "warning", "info": "note"}
_SCORES = {"critical": "9.5", "high": "8.0", "medium": "5.5", "info": "1.0"}  # GitHub ranks rules by these


def render(report: Report) -> str:
    # Findings come gravest first, so a rule takes the severity of its gravest.
    rules = {_rule_id(finding): _rule(finding) for finding in reversed(report.findings)}
    notes = [{"level": "note", "message": _message(f"Not tested: {note}")} for note in report.not_tested]
    run = {
        "tool": {"driver": {"name": "Praxis", "version": __version__, "rules": list(rules.values())}},
        "invocations": [{"executionSuccessful": not report.tested_nothing, "toolExecutionNotifications": notes}],
        "results": [_result(finding) for finding in report.findings],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule_id(finding: ReportedFinding) -> str:
    return finding.check or finding.kind


def _rule(finding: ReportedFinding) -> dict[str, Any]:
    return {
        "id": _rule_id(finding),
        "shortDescription": {"text": finding.title},
        "help": {"text": finding.fix},
        "properties": {"tags": ["security"], "security-severity": _SCORES[finding.severity]},
    }


def _result(finding: ReportedFinding) -> dict[str, Any]:
    location: dict[str, Any] = {"logicalLocations": [{"name": printable(finding.location), "kind": "function"}]}
    if source := finding.source:
        path = PurePath(source.file)
        uri = path.as_uri() if path.is_absolute() else quote(path.as_posix())
        location["physicalLocation"] = {"artifactLocation": {"uri": uri}, "region": {"startLine": source.line}}
    lines = [f"{finding.location}: {finding.message} ({finding.confidence})"]
    lines += [f"Replay: {finding.replay_cmd}"] if finding.replay_cmd else []
    result = {
        "ruleId": _rule_id(finding),
        "level": _LEVELS[finding.severity],
        "message": _message(*lines),
        "locations": [location],
        "partialFingerprints": {"praxis/v1": finding.id},
        "properties": finding.model_dump(include={"severity", "confidence", "kind"})
        | {"steps": story_lines(finding.steps)},
    }
    if finding.known:
        result["suppressions"] = [{"kind": "external", "justification": printable(finding.known)}]
    return result


def _message(*lines: str) -> dict[str, str]:
    """Even in SARIF's plain text, brackets make a link and braces a placeholder."""
    text = re.sub(r"[][\\]", r"\\\g<0>", "\n".join(map(printable, lines)))
    return {"text": text.replace("{", "{{").replace("}", "}}")}


FORMAT = Format("sarif", render)
