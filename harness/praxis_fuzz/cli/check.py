import json
from typing import Any

import click

from praxis_fuzz.cli.fuzz import campaign_options, run_campaign, settings_for
from praxis_fuzz.cli.options import Project, console, json_option, project_options, warn
from praxis_fuzz.errors import InputError

_BUDGET_SECS = 20


@click.command()
@project_options()
@campaign_options
@json_option
def check(project: Project, as_json: bool, **limits: Any) -> None:
    """List leads from the IDL. With a binary, fuzz it (20 s by default) and confirm or drop each."""
    from praxis_fuzz.engine.display import finding_line, headline
    from praxis_fuzz.engine.leads import suspected, try_leads
    from praxis_fuzz.engine.loading import check_names
    from praxis_fuzz.idl import load_idl

    config, out = project.config, console(as_json)
    if config.program.idl is None:
        raise InputError(f"{config.source or 'the command line'}: no IDL is named")
    check_names(config)
    idl = load_idl(config.program.idl)
    findings = suspected(idl, config)
    document: dict[str, Any] = {"instructions": [instruction.name for instruction in idl.instructions]}
    if config.program.path is None:
        for note in idl.notes:
            warn(f"{config.program.idl}: {note}")
        code = int(any(finding.fails(config.report.fail_on) for finding in findings))
        out.print(f"{len(findings)} leads in {len(idl.instructions)} instructions, from the IDL alone")
    else:
        if limits["iterations"] is None and limits["budget_secs"] is None:
            limits["budget_secs"] = config.fuzz.budget_secs or _BUDGET_SECS
        summary = run_campaign(project, settings_for(project, **limits), as_json)
        tried, code = try_leads(findings, summary), summary.exit_code(config.report.fail_on)
        findings = summary.findings + [lead for lead, outcome in tried if outcome == "not reached"]
        document["leads"] = [
            lead.model_dump(include={"check", "instruction", "account"}) | {"outcome": outcome}
            for lead, outcome in tried
        ]
        out.print(headline(summary), soft_wrap=True)
        for lead, outcome in tried:
            out.print(f"lead {lead.check} on {lead.instruction}, {lead.account}: {outcome}", soft_wrap=True)
    for finding in findings:
        out.print(finding_line(finding), soft_wrap=True)
    if as_json:
        click.echo(
            json.dumps(document | {"findings": [finding.model_dump(mode="json") for finding in findings]}, indent=2)
        )
    raise SystemExit(code)
