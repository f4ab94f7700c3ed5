"""Rerun a finding, and say whether it is still there."""

from typing import NamedTuple

from praxis_fuzz.checks.court import SEVERITIES, Court, Verdict
from praxis_fuzz.checks.oracles import ORACLES
from praxis_fuzz.executor.executor import Executor
from praxis_fuzz.executor.machine import Machine
from praxis_fuzz.executor.step import Trace
from praxis_fuzz.executor.target import Target
from praxis_fuzz.findings.bundle import Bundle, environment
from praxis_fuzz.findings.confirm import classified
from praxis_fuzz.findings.corpus import add_recipes
from praxis_fuzz.findings.finding import signature
from praxis_fuzz.svm.protocol import Clock, Instruction, Snapshot
from praxis_fuzz.text import base58


class Replay(NamedTuple):
    trace: Trace
    verdict: Verdict | None  # what the oracles say today
    reproduced: bool
    differences: list[str]
    warnings: list[str]


def replay(target: Target, bundle: Bundle) -> Replay:
    add_recipes(target.book, bundle.recipes, f"the bundle of {bundle.finding.id}")
    court = Court(Executor(target))
    trace = [step for step in court.executor.run(bundle.input) if step.calls]
    oracle = ORACLES.get(bundle.oracle)
    verdict = classified(oracle.judge(court, trace)) if oracle and trace else None
    if verdict and signature(verdict.key) != bundle.finding.id:
        verdict = None
    differences = concrete_differences(target, bundle)
    rebuilt = target.digest != bundle.program_sha256
    warnings = ["the program has been rebuilt since this was recorded"] * rebuilt
    now = environment()
    for name in ("architecture", "solders"):
        if bundle.environment.get(name) != now[name]:
            warnings.append(f"recorded with {name} {bundle.environment.get(name)}, replayed with {now[name]}")
    # The very same transactions and results show the same harm, unless a rule in Python was what said so.
    reproduced = verdict is not None or (not differences and bundle.finding.kind not in ("invariant", "timeout"))
    if not reproduced and not differences:
        differences = [f"every transaction ran as recorded, but no {bundle.finding.kind} finding follows"]
    return Replay(trace, verdict, reproduced, differences, warnings)


def verdict_on(target: Target, data: bytes, court: Court | None = None) -> tuple[Trace, str, Verdict | None]:
    """For an input with no bundle: its trace, and the gravest thing that any oracle says of any prefix."""
    court = court or Court(Executor(target))
    trace = [step for step in court.executor.run(data) if step.calls]
    found = [
        (oracle.name, verdict)
        for end in range(len(trace), 0, -1)
        for oracle in ORACLES.values()
        if (verdict := classified(oracle.judge(court, trace[:end])))
    ]
    return trace, *max(found, key=lambda each: SEVERITIES.index(each[1].severity), default=("", None))


def concrete_differences(target: Target, bundle: Bundle) -> list[str]:
    """Run the recorded transactions themselves, which needs neither the IDL nor the recipes."""
    if bundle.program_id != target.program_id:
        return [f"it was recorded for the program at {base58(bundle.program_id)}"]
    target.world.stand_ins |= {key: None for key in bundle.stand_ins if not target.world.is_program(key)}
    machine, state, differences = Machine(target.world), Snapshot({}, {}, Clock()), []
    for number, recorded in enumerate(bundle.transactions, 1):
        state = state.updated({each.address: each.account for each in recorded.given})
        instructions = [
            Instruction(each.program, tuple(each.keys), each.flags, each.data) for each in recorded.instructions
        ]
        result, state, _ = machine.run(state._replace(clock=Clock(recorded.slot, recorded.timestamp)), instructions)
        expected = {each.address: each.account for each in recorded.changes}
        if result.error != recorded.error:
            differences.append(
                f"transaction {number}: recorded {recorded.error or 'success'}, now {result.error or 'success'}"
            )
        else:
            changed = [key for key in expected | result.changes if expected.get(key) != result.changes.get(key)]
            differences += [f"transaction {number}: {target.world.name(key)} ends up different" for key in changed]
    return differences
