"""Praxis's side of the benchmark, and the bare VM as its ceiling."""

import itertools
import pickle
import resource
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

from solders.account import Account
from solders.clock import Clock
from solders.pubkey import Pubkey
from solders.transaction import VersionedTransaction

from bench.peers import PLANTED_BUGS
from bench.sample import Sample
from praxis_fuzz.cli.options import Project
from praxis_fuzz.engine.settings import Settings
from praxis_fuzz.engine.supervisor import Supervisor
from praxis_fuzz.engine.tally import Tally
from praxis_fuzz.executor.step import Step
from praxis_fuzz.svm.litesvm import PAYER_KEY, LiteSvm, built_in_account
from praxis_fuzz.svm.message import lay_out

_SAMPLED = 101  # one transaction in so many is replayed on the bare VM
_BARE_SHARE = 0.1  # of the campaign's time, which evens out the machine's short stalls
_STREAM = "stream"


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
    with _recording(out / _STREAM):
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


@contextmanager
def _recording(path: Path) -> Iterator[None]:
    """Have the workers write out a sample of all the transactions that they count, the solver's included."""
    count, numbers = Tally.count, itertools.count()

    def count_and_record(tally: Tally, step: Step) -> None:
        count(tally, step)
        if step.result and next(numbers) % _SAMPLED == 0:
            accounts = {key: step.start.account(key) for each in step.instructions for key in each.keys}
            stream.write(pickle.dumps((step.instructions, accounts, step.start.clock)))

    with path.open("ab", buffering=0) as stream, patch.object(Tally, "count", count_and_record):
        yield


def run_bare(ours: Sample, folder: Path) -> Sample:
    """Time only LiteSVM, running a campaign's recorded transactions on the original binary."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        count, successes, seconds = pool.submit(_replay_bare, folder, ours.dump, ours.seconds * _BARE_SHARE).result()
    return replace(ours, fuzzer="bare", transactions=count, successes=successes, sequences=0, seconds=seconds, bugs={})


def _replay_bare(folder: Path, out: Path, least_seconds: float) -> tuple[int, int, float]:
    world = project_of(folder, out).target.world
    svm = LiteSvm()
    for address, elf in world.programs.items():
        svm.add_program(address, elf)
    prepared = []
    with (out / _STREAM).open("rb") as stream:
        while stream.peek(1):
            instructions, accounts, clock = pickle.load(stream)
            fixed = {key for key in accounts if key in world.programs or built_in_account(key)}
            writes = [
                (Pubkey(key), Account(each.lamports, each.data, Pubkey(each.owner)))
                for key, each in accounts.items()
                if key not in fixed
            ]
            wire = lay_out(instructions, PAYER_KEY, fixed).serialize(instructions)
            prepared.append(
                (writes, Clock(clock.slot, 0, 0, 0, clock.timestamp), VersionedTransaction.from_bytes(wire))
            )
    vm, count, successes, seconds = svm.native, 0, 0, 0.0
    while seconds < least_seconds:
        count += len(prepared)
        for writes, clock, transaction in prepared:
            for write in writes:
                vm.set_account(*write)
            vm.set_clock(clock)
            started = time.perf_counter()
            outcome = vm.simulate_transaction(transaction)
            seconds += time.perf_counter() - started
            successes += hasattr(outcome, "post_accounts")
    return count, successes, seconds
