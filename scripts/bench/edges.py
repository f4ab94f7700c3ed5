"""Edges over time, for every fuzzer by one method: replay what it ran on the same fully probed binary."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.praxis import project_of
from bench.sample import Sample, read_dump
from praxis_fuzz.executor.executor import Executor
from praxis_fuzz.svm.protocol import SIGNER, WRITABLE, Account, Clock, Instruction, Snapshot


def edge_times(sample: Sample, folder: Path) -> list[float]:
    """When each edge was first reached, in order, in seconds since the fuzzer was launched."""
    executor = Executor.probed(project_of(folder, sample.dump).target)
    first: dict[int, float] = {}
    for seconds, edges in (_of_corpus if sample.fuzzer == "praxis" else _of_dump)(sample, folder, executor):
        for edge in edges:
            first.setdefault(edge, seconds + sample.startup_seconds)
    return sorted(first.values())


def _of_corpus(sample: Sample, folder: Path, executor: Executor) -> Iterator[tuple[float, Sequence[int]]]:
    corpus, started = project_of(folder, sample.dump).store.corpus, (sample.dump / "started").stat().st_mtime
    corpus.load_recipes(executor.target.book)
    for written, path in sorted((path.stat().st_mtime, path) for path in corpus.input_files()):
        yield written - started, [edge for step in executor.run(path.read_bytes()) for edge in step.events]


def _of_dump(sample: Sample, folder: Path, executor: Executor) -> Iterator[tuple[float, Sequence[int]]]:
    for entry in read_dump(sample.dump):
        metas = entry.instruction.accounts
        flags = bytes(SIGNER * meta.is_signer | WRITABLE * meta.is_writable for meta in metas)
        call = Instruction(
            bytes(entry.instruction.program_id),
            tuple(bytes(meta.pubkey) for meta in metas),
            flags,
            entry.instruction.data,
        )
        accounts = {
            bytes(key): Account(each.lamports, each.data, bytes(each.owner)) for key, each in entry.accounts.items()
        }
        *_, logs = executor.machine.run(
            Snapshot({}, accounts, Clock(entry.clock.slot, entry.clock.unix_timestamp)), [call]
        )
        yield entry.seconds, executor.target.probes.events(logs)
