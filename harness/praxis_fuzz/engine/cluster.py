"""Workers on a Ray cluster. Each is an ordinary forked worker, with an actor beside it that relays its messages."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ray

from praxis_fuzz import __version__
from praxis_fuzz.config import Config
from praxis_fuzz.config.schema import Fork
from praxis_fuzz.engine.messages import Assignment, News, Reply
from praxis_fuzz.engine.processes import Handle, Process, Remains
from praxis_fuzz.engine.tally import Tally
from praxis_fuzz.errors import InputError
from praxis_fuzz.executor.target import Chain, Target
from praxis_fuzz.files import read_file, write_file
from praxis_fuzz.sbpf.reader import MAX_PROGRAM_BYTES

ApplyHarness = Callable[[Target, Path], None]
_HARNESS_FILES = ("*.py", "*.so")  # not JSON, which beside a program is often a keypair


@dataclass
class Parcel:
    """A target as bytes, since the nodes share no file system."""

    config: Config  # with the program's paths relative to the parcel
    files: dict[Path, bytes]
    program_id: bytes
    chain: Chain
    apply_harness: ApplyHarness

    @classmethod
    def of(cls, target: Target, apply_harness: ApplyHarness) -> Parcel:
        program, moved, files = target.config.program, dict[str, Path](), dict[Path, bytes]()
        for role in ("path", "idl", "harness"):
            if path := getattr(program, role):
                moved[role] = Path(role, path.name)
                beside = [each for pattern in _HARNESS_FILES for each in path.parent.glob(pattern) if role == "harness"]
                files |= {Path(role, each.name): read_file(each, MAX_PROGRAM_BYTES) for each in {path, *beside}}
        files[moved["path"]] = target.elf  # it may have been rebuilt since it was loaded
        # The fork's state is in the chain, and its address may hold a key.
        config = target.config.model_copy(update={"program": program.model_copy(update=moved), "fork": Fork()})
        return cls(config, files, target.program_id, target.chain, apply_harness)

    def unpack(self) -> Target:
        with TemporaryDirectory(prefix="praxis-") as folder:
            for name, content in self.files.items():
                write_file(folder / name, content)
            moved = {role: folder / path for role, path in self.config.program if path in self.files}
            config = self.config.model_copy(update={"program": self.config.program.model_copy(update=moved)})
            target = Target(config, self.program_id, self.chain)
            if config.program.harness:
                self.apply_harness(target, config.program.harness)
            return target


class _Relay:
    """The actor. Its worker dies with it."""

    def start(self, release: str, parcel: Parcel, assignment: Assignment) -> News | None:
        try:
            if release != __version__:
                raise InputError(f"a node has Praxis {__version__}, and this machine has {release}")
            self._process = Process(parcel.unpack(), assignment)
        except InputError as error:
            return News(Tally(), finished=True, error=InputError(f"on the cluster: {error}"))
        return None

    def first_news(self, failure: News | None) -> News | Remains:
        return failure or self.exchange(None)

    def exchange(self, reply: Reply | None) -> News | Remains:
        if reply:
            self._process.send(reply)
        try:
            return self._process.recv()
        except EOFError:
            return self._process.end()


class _RemoteWorker:
    def __init__(self, parcel: Any, assignment: Assignment) -> None:
        self._actor: Any = ray.remote(num_cpus=1, scheduling_strategy="SPREAD")(_Relay).remote()
        self._started = self._actor.start.remote(__version__, parcel, assignment)
        self.next_news = self._actor.first_news.remote(self._started)
        self._remains = Remains(None, "")

    def is_queued(self) -> bool:
        return not ray.wait([self._started], timeout=0)[0]

    def recv(self) -> News:
        try:
            message = ray.get(self.next_news)
        except ray.exceptions.RayError as error:  # its node has gone, or lacks Praxis
            message = Remains(None, str(error))
        if isinstance(message, News):
            return message
        self._remains = message
        raise EOFError

    def send(self, reply: Reply, /) -> None:
        self.next_news = self._actor.exchange.remote(reply)

    def end(self) -> Remains:
        with suppress(ray.exceptions.RayError):
            ray.kill(self._actor)
        return self._remains


class ClusterLauncher:
    def __init__(self, parcel: Parcel) -> None:
        self._parcel = ray.put(parcel)
        self.cores = int(ray.cluster_resources().get("CPU", 0))

    def start(self, assignment: Assignment) -> Handle:
        return _RemoteWorker(self._parcel, assignment)

    def ready(self, handles: Sequence[Handle], timeout: float) -> list[Handle]:
        awaited = {each.next_news: each for each in handles if isinstance(each, _RemoteWorker)}
        ray.wait(list(awaited), timeout=timeout)
        return [awaited[each] for each in ray.wait(list(awaited), num_returns=len(awaited), timeout=0)[0]]


@contextmanager
def connected(address: str, parcel: Parcel) -> Iterator[ClusterLauncher]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if address.strip() in ("", "local"):  # for which Ray would start a cluster of its own
        raise InputError("--cluster takes the address of a running Ray cluster; for this machine, use --parallel")
    try:
        ray.init(address, log_to_driver=False, logging_level="error")
    except (OSError, ValueError, RuntimeError, ImportError, ray.exceptions.RayError) as error:
        raise InputError(f"cannot join the Ray cluster at {address}: {' '.join(str(error).split())[:300]}") from None
    with redirect_stdout(sys.stderr):  # Ray tells of a lost node on standard output, which --json needs
        try:
            yield ClusterLauncher(parcel)
        finally:
            ray.shutdown()
