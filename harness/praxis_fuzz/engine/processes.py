"""Workers as forked processes of this machine."""

import ctypes
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Pipe, wait
from pathlib import Path
from typing import Protocol

from praxis_fuzz.engine.messages import Assignment, News, Reply
from praxis_fuzz.engine.worker import work
from praxis_fuzz.executor.target import Target

_PR_SET_PDEATHSIG = 1


class Handle(Protocol):
    def recv(self) -> News:
        """Raises EOFError if the worker has died."""

    def send(self, reply: Reply, /) -> None: ...
    def end(self) -> tuple[bytes | None, str]:
        """Make sure that it is gone. Returns the input that it timed out on, if any, and its last words."""


class Launcher(Protocol):
    def start(self, assignment: Assignment) -> Handle: ...
    def ready(self, handles: Sequence[Handle], timeout: float) -> list[Handle]: ...


class Process:
    def __init__(self, target: Target, assignment: Assignment) -> None:
        self._scratch = Path(tempfile.mkdtemp(prefix="praxis-"))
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
                    work(target, assignment, theirs, self._scratch)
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

    def end(self) -> tuple[bytes | None, str]:
        os.kill(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)
        self._connection.close()
        timed_out = next((path.read_bytes() for path in self._scratch.glob("timeout-*")), None)
        last_words = "".join(path.read_text(errors="replace")[-2000:] for path in self._scratch.glob("log"))
        shutil.rmtree(self._scratch, ignore_errors=True)
        return timed_out, last_words

    def _redirect_output(self, verbose: bool) -> None:
        """What a harness prints goes to standard error, and what libFuzzer prints to a file."""
        sys.stdout = sys.stderr = open(os.dup(2), "w", buffering=1)  # noqa: SIM115
        log = 2 if verbose else os.open(self._scratch / "log", os.O_WRONLY | os.O_CREAT, 0o600)
        os.dup2(log, 1)
        os.dup2(log, 2)


class LocalLauncher:
    def __init__(self, target: Target) -> None:
        self._target = target

    def start(self, assignment: Assignment) -> Handle:
        return Process(self._target, assignment)

    def ready(self, handles: Sequence[Handle], timeout: float) -> list[Handle]:
        return wait(handles, timeout)  # type: ignore[type-var, arg-type, return-value]
