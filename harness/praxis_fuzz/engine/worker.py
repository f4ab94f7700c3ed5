"""The Atheris entry point. libFuzzer chooses the inputs to mutate; only SBF coverage and state feedback guide it.

Its cost grows with the counters that an input sets, so it is not shown thousands of known edges again and again.
An input with a feature that no other has is trimmed and run once more, and then sets one counter of its own.
"""

import ctypes
import gc
import os
import signal
import time
import traceback
from collections.abc import Callable
from typing import NoReturn

from praxis_fuzz.engine.fuzzer import Fuzzer
from praxis_fuzz.engine.messages import Assignment, Entry, Link, News
from praxis_fuzz.engine.tally import Tally
from praxis_fuzz.engine.watchdog import avoid, watch_steps
from praxis_fuzz.errors import InputError
from praxis_fuzz.executor.target import Target
from praxis_fuzz.findings.corpus import add_recipes
from praxis_mutators.record import MAX_INPUT

_REPORT_SECS = 0.25
_COLLECT_INPUTS = 10_000
_NO_TIMEOUT = 10**8  # Atheris takes 0 literally
# libFuzzer tells eight levels of a counter apart.
_LEVELS = (1, 2, 3, 4, 8, 16, 32, 128)
_SPARE_COUNTERS = 4096
_FLAGS = {"entropic": "0", "len_control": "0", "reduce_inputs": "0", "rss_limit_mb": "0", "verbosity": "0"}
# Stacked mutations would make each input of a batch wait for the one before it.
_FLAGS["mutate_depth"] = "1"
_FIXED_FLAGS = {"max_len": str(MAX_INPUT), "handle_int": "0", "handle_term": "0", "detect_leaks": "0"}


def work(target: Target, assignment: Assignment, link: Link, artifact: str) -> NoReturn:
    """Fuzz until told to stop, and end the process. libFuzzer writes to `artifact` an input that timed out."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    try:
        avoid(target, assignment.avoided)
        _Worker(target, assignment, link).run(artifact)
    except BaseException as error:
        _fail(link, error)


def _fail(link: Link, error: BaseException) -> NoReturn:
    try:
        if not isinstance(error, EOFError | BrokenPipeError | ConnectionResetError):  # unless the supervisor is gone
            told = error if isinstance(error, InputError) else RuntimeError("".join(traceback.format_exception(error)))
            link.send(News(Tally(), finished=True, error=told))
    finally:
        os._exit(1)


class _Worker:
    def __init__(self, target: Target, assignment: Assignment, link: Link) -> None:
        self._assignment, self._link, self._settings = assignment, link, assignment.settings
        self._started = time.monotonic() - assignment.elapsed
        self._fuzzer = Fuzzer(target, self._settings, lambda: time.monotonic() - self._started, assignment.findings)
        self._counters = (
            ctypes.c_uint8 * (_SPARE_COUNTERS + (len(assignment.stored) + len(assignment.seeds)) // 64 * 8)
        )()
        self._registered: object = None
        self._marked = self._reported_edges = 0
        self._to_mark: bytes | None = None
        self._next_report = 0.0
        self._limit = self._settings.iterations

    def run(self, artifact: str) -> NoReturn:
        import atheris

        watch_steps(self._settings.timeout_secs, self._report_timeout)
        for entries, is_stored in ((self._assignment.stored, True), (self._assignment.seeds, False)):
            for entry in entries:
                self._adopt(entry, is_stored)
                self._report_if_due()
        # Steps are freed by reference counts, so the collector would mostly walk what is there to stay.
        gc.freeze()
        gc.disable()
        # Only a harness can hang: the VM stops at its compute limit.
        timeout = self._settings.input_secs if self._fuzzer.target.runs_user_code else _NO_TIMEOUT
        own = {"seed": self._settings.seed % (2**32 - 1) + 1, "timeout": timeout}
        flags = _FLAGS | self._settings.flags | _FIXED_FLAGS | own | {"exact_artifact_path": artifact}
        mutator = self._fuzzer.mutator
        atheris.Setup(
            ["praxis", *(f"-{name}={value}" for name, value in flags.items())],
            self._test_one_input,
            custom_mutator=lambda data, size, seed: self._next_input(mutator.mutate, data, size),
            custom_crossover=lambda first, second, size, seed: self._next_input(mutator.crossover, first, second, size),
        )
        atheris.Fuzz()
        raise AssertionError("libFuzzer returned")

    def _test_one_input(self, data: bytes) -> None:
        try:
            if self._registered is None:
                self._register_counters()
            if self._fuzzer.taken == self._limit:
                self._fuzzer.flush()
                self._report(finished=True)
            self._fuzzer.run(data)
            if data == self._to_mark:
                self._to_mark = None
                level, counter = divmod(self._marked, len(self._counters))
                self._counters[counter] = _LEVELS[level % len(_LEVELS)]
                self._marked += 1
        except BaseException as error:
            _fail(self._link, error)

    def _next_input(self, mutate: Callable[..., bytes], *arguments: object) -> bytes:
        try:
            fuzzer = self._fuzzer
            fuzzer.between_inputs()
            self._report_if_due()
            if fuzzer.taken % _COLLECT_INPUTS == 0:
                gc.collect()
            if fuzzer.queue:
                self._to_mark = fuzzer.queue.popleft()
                return self._to_mark
            return mutate(*arguments)
        except BaseException as error:  # an exception would hang Atheris
            _fail(self._link, error)

    def _register_counters(self) -> None:
        """This has to wait for the first callback: loading the module earlier disables the custom mutator."""
        from atheris import core_with_libfuzzer

        library = ctypes.CDLL(core_with_libfuzzer.__file__)
        self._registered = places = (ctypes.c_uint8 * (16 * len(self._counters)))()
        for name, table in (("8bit_counters", self._counters), ("pcs", places)):
            library[f"__sanitizer_cov_{name}_init"](table, ctypes.byref(table, len(table)))

    def _adopt(self, entry: Entry, is_stored: bool) -> None:
        add_recipes(self._fuzzer.target.book, entry[1], "the corpus")
        self._fuzzer.adopt(entry[0], is_stored)

    def _report_if_due(self) -> None:
        if self._fuzzer.new_bundles or time.monotonic() >= self._next_report:
            self._report()

    def _report_timeout(self, data: bytes) -> None:
        self._report(finished=True, timed_out=(data, self._fuzzer.target.book.recipes_of(data)))

    def _report(self, finished: bool = False, timed_out: Entry | None = None) -> None:
        fuzzer = self._fuzzer
        entries = [(data, fuzzer.target.book.recipes_of(data)) for data in fuzzer.new_inputs]
        edges = fuzzer.feedback.edges[self._reported_edges :]
        tally = fuzzer.totals(with_blockers=finished)
        self._link.send(News(tally, edges, entries, fuzzer.new_bundles, finished, timed_out=timed_out))
        if finished:
            os._exit(0)
        self._reported_edges += len(edges)
        fuzzer.new_inputs, fuzzer.new_bundles = [], []
        reply = self._link.recv()
        if reply.stop:
            self._report(finished=True)
        fuzzer.docket.findings |= {finding.id: finding for finding in reply.findings}
        for entry in reply.entries:
            self._adopt(entry, is_stored=True)
        self._next_report = time.monotonic() + _REPORT_SECS
