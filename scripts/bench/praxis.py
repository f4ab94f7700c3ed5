"""Praxis's side of the benchmark, and the bare VM as its ceiling."""

import pickle
import resource
import shutil
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

from solders.account import Account
from solders.clock import Clock
from solders.pubkey import Pubkey
from solders.transaction import VersionedTransaction

from bench.peers import PLANTED_BUGS
from bench.sample import Sample
from praxis_fuzz.cli.options import Project
from praxis_fuzz.engine.settings import Settings
from praxis_fuzz.engine.supervisor import Supervisor
from praxis_fuzz.executor.machine import Machine
from praxis_fuzz.executor.step import Step
from praxis_fuzz.svm.litesvm import PAYER_KEY, LiteSvm, built_in_account
from praxis_fuzz.svm.message import lay_out

_SAMPLED = 16  # one transaction in this many is replayed on the bare VM


def project_of(folder: Path, out: Path) -> Project:
    if (folder / "praxis.toml").exists():
        return Project(folder / "praxis.toml", None, None, None, out, False)
    return Project(None, folder / "program.so", folder / "idl.json", None, out, False)


def run_praxis(name: str, folder: Path, seed: int, seconds: float, work: Path, workers: int = 1) -> Sample:
    """In a process of its own, so that start-up and memory are those of one campaign."""
    out = work / "runs" / f"praxis-{workers}-{name}-{seed}"
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(
            _campaign, name, folder, Settings(seed, budget_secs=seconds, parallel=workers), out, time.time()
        ).result()


def _campaign(name: str, folder: Path, settings: Settings, out: Path, launched: float) -> Sample:
    project = project_of(folder, out)
    supervisor = Supervisor(project.target, settings, project.store)
    startup = time.time() - launched
    (out / "started").touch()  # an input's time is its file's, from this one's
    summary = supervisor.run()
    found = {each.kind: each.found_after_secs for each in summary.findings if each.severity != "info"}
    return Sample(
        fuzzer="praxis",
        program=name,
        seed=settings.seed,
        transactions=summary.transactions,
        successes=summary.successful_transactions,
        sequences=summary.inputs,
        seconds=summary.seconds,
        startup_seconds=startup,
        peak_rss_bytes=resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024,
        bugs={kind: found.get(kind) for kind in PLANTED_BUGS[name]},
        dump=out,
    )


def run_bare(ours: Sample, folder: Path, work: Path) -> Sample:
    """Repeat a campaign while recording its transactions, and time only LiteSVM running them on the original binary."""
    out = work / "runs" / f"bare-{ours.program}-{ours.seed}"
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        count, successes, seconds = pool.submit(_replay_bare, folder, Settings(ours.seed, ours.sequences), out).result()
    return replace(ours, fuzzer="bare", transactions=count, successes=successes, sequences=0, seconds=seconds, bugs={})


def _replay_bare(folder: Path, settings: Settings, out: Path) -> tuple[int, int, float]:
    project, stream = project_of(folder, out), (out / "stream").open("w+b", buffering=0)

    def record(step: Step, machine: Machine) -> None:
        if step.result and machine.transactions % _SAMPLED == 0:
            accounts = {key: step.start.account(key) for each in step.instructions for key in each.keys}
            stream.write(pickle.dumps((step.instructions, accounts, step.start.clock)))

    project.target.invariants.append(record)
    Supervisor(project.target, settings, project.store).run()
    svm = LiteSvm()
    for address, elf in project.target.world.programs.items():
        svm.add_program(address, elf)
    vm, size, count, successes, seconds = svm.native, stream.tell(), 0, 0, 0.0
    stream.seek(0)
    while stream.tell() < size:
        instructions, accounts, clock = pickle.load(stream)
        fixed = {key for key in accounts if key in project.target.world.programs or built_in_account(key)}
        for key in accounts.keys() - fixed:
            vm.set_account(
                Pubkey(key), Account(accounts[key].lamports, accounts[key].data, Pubkey(accounts[key].owner))
            )
        vm.set_clock(Clock(clock.slot, 0, 0, 0, clock.timestamp))
        transaction = VersionedTransaction.from_bytes(lay_out(instructions, PAYER_KEY, fixed).serialize(instructions))
        started = time.perf_counter()
        outcome = vm.simulate_transaction(transaction)
        seconds += time.perf_counter() - started
        count, successes = count + 1, successes + hasattr(outcome, "post_accounts")
    return count, successes, seconds
