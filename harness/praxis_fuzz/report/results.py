"""Everything that a campaign's folder shows about the present build, from one replay of its corpus."""

from collections.abc import Sequence
from dataclasses import dataclass

from praxis_fuzz.config import Config
from praxis_fuzz.engine.leads import suspected, try_leads
from praxis_fuzz.engine.ledger import current_findings
from praxis_fuzz.engine.runs import read_run, run_files
from praxis_fuzz.engine.summary import InstructionSummary, Summary, Totals
from praxis_fuzz.errors import InputError
from praxis_fuzz.executor.target import Target
from praxis_fuzz.findings.store import Store
from praxis_fuzz.idl import load_idl
from praxis_fuzz.report.builder import ReportBuilder
from praxis_fuzz.report.corpus_profile import CorpusProfile
from praxis_fuzz.report.coverage import Coverage, CoverageMap
from praxis_fuzz.report.debug_info import DebugInfo
from praxis_fuzz.report.gaps import IDL_ONLY, gaps
from praxis_fuzz.report.places import Places
from praxis_fuzz.report.replaying import Track, distinct_steps, untracked
from praxis_fuzz.text import base58


@dataclass
class Results:
    builder: ReportBuilder
    runs: list[Summary]  # oldest first, of any build
    coverage: Coverage
    profile: CorpusProfile


def gather(
    target: Target, store: Store, inputs: Sequence[bytes], debug: DebugInfo, stacks: bool, track: Track = untracked
) -> Results:
    """`stacks` says whether the profile goes down to functions."""
    config, runs = target.config, [read_run(path) for path in run_files(store)]
    reach, profile = CoverageMap(target), CorpusProfile(target, debug.symbols if stacks else None)
    for visit in distinct_steps(reach.executor, track(inputs, "Replaying the corpus")):
        reach.add(visit.step)
        profile.add(visit)
    coverage = reach.coverage(debug)
    summary = coverage.summary()
    findings = [finding.marked(config.known) for finding in current_findings(target, store)]
    leads = suspected(target.idl, config)
    builder = ReportBuilder(target.name, base58(target.program_id), target.idl.version, target.digest)
    if campaign := _merged([run for run in runs if run.program_sha256 == target.digest]):
        tried = try_leads(leads, campaign.model_copy(update={"findings": findings}))
        leads = [lead for lead, outcome in tried if outcome == "not reached"]
        builder.campaign(campaign.totals, campaign.instructions)
    builder.findings([*leads, *findings], Places(config, coverage)).profile(profile.profiler).coverage(summary)
    builder.not_tested(*gaps(target, campaign, summary))
    if leads:
        builder.not_tested(f"Leads from the IDL that were neither confirmed nor ruled out: {len(leads)}.")
    builder.not_tested(*(f"In the profile, {note}." for note in profile.notes))
    return Results(builder, runs, coverage, profile)


def leads_report(config: Config) -> ReportBuilder:
    """All that can be said without a binary."""
    if config.program.idl is None:
        raise InputError(f"{config.source or 'the command line'}: neither a program nor an IDL is named")
    idl = load_idl(config.program.idl)
    name = config.program.name or idl.name or config.program.idl.stem
    builder = ReportBuilder(name, config.program.id or idl.address, idl.version).idl_only()
    notes = [f"Part of the IDL was not understood: {note}" for note in idl.notes]
    return builder.findings(suspected(idl, config), Places(config)).not_tested(IDL_ONLY, *notes)


def _merged(runs: list[Summary]) -> Summary | None:
    """These runs as one: a short run does not undo what a longer one reached."""
    if not runs:
        return None
    last = runs[-1]
    totals = Totals(
        runs=len(runs),
        seconds=round(sum(run.seconds for run in runs), 2),
        inputs=sum(run.inputs for run in runs),
        transactions=sum(run.transactions for run in runs),
    )
    instructions = {
        name: _merged_instruction([run.instructions[name] for run in runs if name in run.instructions])
        for name in last.instructions
    }
    attacks = {name: sum(run.attacks.get(name, 0) for run in runs) for run in runs for name in run.attacks}
    return last.model_copy(update={"totals": totals, "instructions": instructions, "attacks": attacks})


def _merged_instruction(runs: list[InstructionSummary]) -> InstructionSummary:
    best = max(reversed(runs), key=lambda each: (each.reached, each.blocker is not None, each.attempts))
    counts = {name: sum(getattr(each, name) for each in runs) for name in ("attempts", "successes")}
    flags = {name: any(getattr(each, name) for each in runs) for name in ("besieged", "changed_state")}
    return best.model_copy(update=counts | flags)
