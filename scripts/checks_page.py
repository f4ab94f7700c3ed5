"""Write docs/checks.md from the checks and the attacks themselves."""

import inspect
import textwrap
from pathlib import Path

from praxis_fuzz.actions.attacks import ATTACKS
from praxis_fuzz.checks.pack import CHECKS

PAGE = Path(__file__).parent.parent / "docs" / "checks.md"
_INTRODUCTION = """\
# Attacks and checks

<!-- Written by scripts/checks_page.py. Edit the checks, not this page. -->

All are on by default. `fuzz.mutations` and `checks.enabled` in [praxis.toml](configuration.md) narrow them. An attack
that is accepted is not yet a finding: [harm has to be proved](threat-model.md).

`praxis check --idl FILE` lists `suspected` leads from the IDL alone. With a binary too, it fuzzes, and each lead is
confirmed, dropped, or left as not reached.
"""


def page() -> str:
    lines = [_INTRODUCTION, "## Attacks\n", "| Name | What it does | Kind of finding |", "|---|---|---|"]
    lines += [f"| `{each.name}` | {inspect.getdoc(each.substitute)} | `{each.kind}` |" for each in ATTACKS.values()]
    for check in CHECKS.values():
        paragraphs = (f"Severity: {check.severity}. {check.explanation}", f"**Fix.** {check.fix}")
        lines += [f"\n## {check.id}: {check.title}", *("\n" + textwrap.fill(each, 120) for each in paragraphs)]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
