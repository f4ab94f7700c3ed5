"""What a campaign did not test. A report with no findings means little without this."""

from collections.abc import Iterator, Sequence

from praxis_fuzz.actions.attacks import ATTACKS
from praxis_fuzz.checks.pack import CHECKS, select_checks
from praxis_fuzz.engine.summary import Summary
from praxis_fuzz.executor.target import Target
from praxis_fuzz.report.coverage import CoverageSummary

IDL_ONLY = "No binary was run. The findings are leads from the IDL alone, and there is no profile or coverage."
_MAX_NAMES = 30


def gaps(target: Target, campaign: Summary | None, coverage: CoverageSummary) -> Iterator[str]:
    if campaign:
        yield from _campaign_gaps(campaign)
    else:
        yield "This build was never fuzzed. The corpus and the findings of other builds were replayed on it."
    if not target.idl.instructions:
        yield "There is no IDL, so no instruction of the program was called but by the harness."
    yield from (f"Part of the IDL was not understood: {note}" for note in target.idl.notes[:_MAX_NAMES])
    if disabled := sorted(set(CHECKS) - select_checks(target.config.checks.enabled)):
        yield f"Checks that are turned off: {_listed(disabled)}."
    if not target.invariants and not target.final_invariants:
        yield "No invariant is defined, so the program's own accounting rules were not checked."
    branches, functions = coverage.branches, coverage.functions
    if branches.reached < branches.total:
        yield (
            f"{branches.total - branches.reached:,} of {branches.total:,} branch sides never ran, "
            f"and {functions.total - functions.reached:,} of {functions.total:,} functions."
        )


def _campaign_gaps(campaign: Summary) -> Iterator[str]:
    instructions = campaign.instructions.items()
    for name, each in instructions:
        if each.reached:
            continue
        why = (
            f"commonest error: {each.top_errors[0].error}" if each.top_errors else "the run ended before it was solved"
        )
        if blocker := each.blocker:
            why = f"{blocker.error}{f' on {blocker.account}' if blocker.account else ''}; {blocker.hint}"
        yield f"No honest call of {name} succeeded ({why})."
    if names := [name for name, each in instructions if each.reached and not each.besieged]:
        yield f"Not every attack was tried on every account of: {_listed(names)}."
    if names := [name for name, each in instructions if each.needed_stand_in]:
        yield f"A do-nothing program stood in for a callee of: {_listed(names)}."
    if names := [attack.name for attack in ATTACKS.values() if attack.name not in campaign.attacks]:
        yield f"Attacks that are turned off: {_listed(names)}."
    if names := [name for name, count in campaign.attacks.items() if not count]:
        yield f"Attacks that found no call to apply to: {_listed(names)}."


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:_MAX_NAMES]) + f" and {len(names) - _MAX_NAMES} more" * (len(names) > _MAX_NAMES)
