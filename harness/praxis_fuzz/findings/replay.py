"""Rerun a finding, and say whether it is still there."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from praxis_fuzz.checks.court import SEVERITIES, Court, Verdict
from praxis_fuzz.checks.oracles import ORACLES
from praxis_fuzz.errors import InputError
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
from praxis_mutators.record import split

_MAX_TIMEOUT_SECS = 3600


class Replay(NamedTuple):
    trace: Trace
    verdict: Verdict | None  # what the oracles say today
    reproduced: bool
    differences: list[str]
    warnings: list[str]


class _TimedOut(KeyboardInterrupt):
    """Of this class so that it passes through a harness's `except Exception`."""


def replay(target: Target, bundle: Bundle) -> Replay:
    origin = f"the bundle of {bundle.finding.id!r:.40}"
    add_recipes(target.book, bundle.recipes, origin)
    court, limit = Court(Executor(target)), bundle.timeout_secs or target.config.fuzz.timeout_secs
    run = _run_apart if bundle.finding.kind == "timeout" and hasattr(os, "fork") else run_limited
    trace, timed_out = run(court.executor, bundle.input, limit)
    if bundle.finding.kind == "timeout":
        differences = [] if timed_out else [f"every step now ends within {limit:g} s"]
        return Replay(trace, None, timed_out, differences, _warnings(target, bundle))
    if timed_out:
        return Replay(trace, None, False, [f"step {len(trace) + 1} now takes over {limit:g} s"], [])
    oracle = ORACLES.get(bundle.oracle)
    verdict = classified(oracle.judge(court, trace)) if oracle and trace else None
    if verdict and signature(verdict.key) != bundle.finding.id:
        verdict = None
    try:
        differences = concrete_differences(target, bundle)
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":  # Rust's has no module
            raise
        raise InputError(f"{origin}: the VM refuses its transactions or accounts") from None
    # The very same transactions and results show the same harm, unless a rule in Python was what said so.
    is_as_recorded = bool(bundle.transactions) and not differences
    reproduced = verdict is not None or (is_as_recorded and bundle.finding.kind != "invariant")
    if not reproduced and not differences:
        differences = [f"every transaction ran as recorded, but no {bundle.finding.kind} finding follows"]
    return Replay(trace, verdict, reproduced, differences, _warnings(target, bundle))


def _warnings(target: Target, bundle: Bundle) -> list[str]:
    warnings = ["the program has been rebuilt since this was recorded"] * (target.digest != bundle.program_sha256)
    now = environment()
    for name in ("system", "architecture", "solders", "praxis"):
        if bundle.environment.get(name) != now[name]:
            warnings.append(f"recorded with {name} {bundle.environment.get(name)}, replayed with {now[name]}")
    return warnings


def run_limited(executor: Executor, data: bytes, limit_secs: float) -> tuple[Trace, bool]:
    """The steps that ended, and whether one then ran past the limit."""
    trace: Trace = []
    try:
        for raw in split(data):
            with _time_limit(limit_secs):
                trace += executor.run_steps([raw], trace[-1].after if trace else None)
        with _time_limit(limit_secs):
            executor.finish(trace)
    except _TimedOut:
        return [step for step in trace if step.calls], True
    return [step for step in trace if step.calls], False


def _run_apart(executor: Executor, data: bytes, limit_secs: float) -> tuple[Trace, bool]:
    """As `run_limited`, but tried in a child first: an input known to hang may do so where Python sees no signal."""
    steps, limit = split(data), min(limit_secs, _MAX_TIMEOUT_SECS)
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            trace: Trace = []
            for raw in steps:
                signal.setitimer(signal.ITIMER_REAL, limit)
                trace += executor.run_steps([raw], trace[-1].after if trace else None)
                os.write(writing, b".")
            executor.finish(trace)
        finally:
            os._exit(0)  # a mistake in the harness is raised again below
    os.close(writing)
    with open(reading, "rb") as progress:
        ended = len(progress.read())
    if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) != -signal.SIGALRM:
        return run_limited(executor, data, limit)
    return [step for step in executor.run_steps(steps[:ended]) if step.calls], True


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    def interrupt(*_: object) -> None:
        raise _TimedOut

    has_alarms = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    if not has_alarms or signal.getitimer(signal.ITIMER_REAL)[0]:  # whoever set the timer has a limit of their own
        yield
        return
    previous = signal.signal(signal.SIGALRM, interrupt)
    try:
        signal.setitimer(signal.ITIMER_REAL, min(seconds, _MAX_TIMEOUT_SECS), 0.1)  # again, in case it is swallowed
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, signal.SIG_DFL if previous is None else previous)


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
    if not found:
        return trace, "", None
    return trace, *max(found, key=lambda each: SEVERITIES.index(each[1].severity))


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
        result, _ = machine.run(state._replace(clock=Clock(recorded.slot, recorded.timestamp)), instructions)
        state = state.updated(result.changes)
        expected = {each.address: each.account for each in recorded.changes}
        if result.error != recorded.error:
            differences.append(
                f"transaction {number}: recorded {recorded.error or 'success'}, now {result.error or 'success'}"
            )
        else:
            changed = [key for key in expected | result.changes if expected.get(key) != result.changes.get(key)]
            differences += [f"transaction {number}: {target.world.name(key)} ends up different" for key in changed]
    return differences
