"""Leads from the IDL as findings, and what a campaign made of each."""

from typing import Literal, NamedTuple

from praxis_fuzz.checks.leads import find_leads
from praxis_fuzz.checks.pack import CHECKS, select_checks
from praxis_fuzz.config import Config
from praxis_fuzz.engine.summary import Summary
from praxis_fuzz.findings.finding import Finding, signature
from praxis_fuzz.idl.model import Idl
from praxis_fuzz.text import printable


class TriedLead(NamedTuple):
    lead: Finding
    outcome: Literal["confirmed", "dropped", "not reached"]


def suspected(idl: Idl, config: Config) -> list[Finding]:
    enabled = select_checks(config.checks.enabled)
    return [
        Finding(
            id=signature((lead.kind, lead.instruction, lead.account, lead.check)),
            kind=lead.kind,
            check=lead.check,
            severity=CHECKS[lead.check].severity,  # type: ignore[arg-type]
            confidence="suspected",
            instruction=printable(lead.instruction),
            account=printable(lead.account),
            message=printable(lead.message),
        ).marked(config.known)
        for lead in find_leads(idl)
        if lead.check in enabled
    ]


def try_leads(leads: list[Finding], summary: Summary) -> list[TriedLead]:
    """A lead is dropped only if its instruction succeeded and every attack on that path was tried."""
    confirmed = {(each.check, each.instruction) for each in summary.findings if each.confidence == "confirmed"}
    besieged = {printable(name) for name, each in summary.instructions.items() if each.besieged}
    return [
        TriedLead(
            lead,
            "confirmed"
            if (lead.check, lead.instruction) in confirmed
            else "dropped"
            if lead.instruction in besieged
            else "not reached",
        )
        for lead in leads
    ]
