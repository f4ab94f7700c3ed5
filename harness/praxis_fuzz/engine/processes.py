"""Workers as forked processes of this machine."""

import ctypes
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Pipe, wait
from typing import NamedTuple, Protocol

from praxis_fuzz.engine.messages import Assignment, News, Reply
from praxis_fuzz.engine.worker import work
from praxis_fuzz.executor.target import Target

_PR_SET_PDEATHSIG = 1
_TIMEOUT_STATUS = 70  # libFuzzer's
_LAST_WORDS_BYTES = 2000


class Remains(NamedTuple):
    timed_out: bytes | None  # the input for which libFuzzer ended the worker
    last_words: str


class Handle(Protocol):
    def recv(self) -> News:
        """Raises EOFError if the worker has died."""

    def send(self, reply: Reply, /) -> None: ...
    def is_queued(self) -> bool:
        """Whether it still waits for a core, and so is silent for a good reason."""

    def end(self) -> Remains:
        """Make sure that it is gone."""


class Launcher(Protocol):
    def start(self, assignment: Assignment) -> Handle: ...
    def ready(self, handles: Sequence[Handle], timeout: float) -> list[Handle]: ...


class Process:
    def __init__(self, target: Target, assignment: Assignment) -> None:
        # Files with no name, so that nothing is left behind however the campaign ends.
        self._log, self._artifact = (open(os.memfd_create(name), "rb") for name in ("log", "artifact"))  # noqa: SIM115
        self._connection, theirs = Pipe()
        sys.stdout.flush()
        sys.stderr.flush()
        parent, self._pid = os.getpid(), os.fork()
        if not self._pid:
            try:
                self._connection.close()
                ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
                if os.getppid() == parent:
                    self._redirect_output(verbose=assignment.settings.flags.get("verbosity", "0") != "0")
                    work(target, assignment, theirs, f"/proc/self/fd/{self._artifact.fileno()}")
            finally:
                os._exit(1)
        theirs.close()

    def fileno(self) -> int:
        return self._connection.fileno()

    def recv(self) -> News:
        try:
            return self._connection.recv()
        except OSError as error:
            raise EOFError from error

    def send(self, reply: Reply, /) -> None:
        with suppress(OSError):  # the next recv tells of its death
            self._connection.send(reply)

    def is_queued(self) -> bool:
        return False

    def end(self) -> Remains:
        os.kill(self._pid, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        with self._connection, self._log as log, self._artifact as artifact:
            log.seek(max(log.seek(0, os.SEEK_END) - _LAST_WORDS_BYTES, 0))
            last_words = f"{log.read().decode(errors='replace')} (exit status {status})"
            return Remains(artifact.read() or None if status == _TIMEOUT_STATUS else None, last_words)

    def _redirect_output(self, verbose: bool) -> None:
        """What a harness prints goes to standard error, and what libFuzzer prints to a file."""
        sys.stdout = sys.stderr = open(os.dup(2), "w", buffering=1)  # noqa: SIM115
        log = 2 if verbose else self._log.fileno()
        os.dup2(log, 1)
        os.dup2(log, 2)


class LocalLauncher:
    def __init__(self, target: Target) -> None:
        self._target = target

    def start(self, assignment: Assignment) -> Handle:
        return Process(self._target, assignment)

    def ready(self, handles: Sequence[Handle], timeout: float) -> list[Handle]:
        return wait(handles, timeout)  # type: ignore[arg-type, return-value]
