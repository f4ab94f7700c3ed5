"""Runs a campaign. It starts the workers, replaces those that die, and is the only one to write to disk."""

import importlib.util
import os
import signal
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from praxis_fuzz.engine.ledger import Ledger
from praxis_fuzz.engine.messages import Assignment, Entry, News, Reply
from praxis_fuzz.engine.processes import Handle, Launcher, LocalLauncher, Remains
from praxis_fuzz.engine.runs import earlier_totals
from praxis_fuzz.engine.settings import Settings
from praxis_fuzz.engine.summary import Sample, Summary, Totals, summarize_instructions
from praxis_fuzz.engine.tally import Tally
from praxis_fuzz.errors import InputError, unknown
from praxis_fuzz.executor.target import Target
from praxis_fuzz.files import locked, write_file
from praxis_fuzz.findings.finding import by_severity
from praxis_fuzz.findings.store import Store
from praxis_fuzz.text import base58

_TICK_SECS, _CHECKPOINT_SECS, _GRACE_SECS = 0.5, 5, 5
_MAX_FRUITLESS_RESTARTS = 5
_MAX_TIMEOUTS = 2  # of one call, which is then left out of the run
_SAMPLE_SPACING = 1.01  # so that a run of days keeps about a thousand samples, and the detail of its start


@dataclass
class _Worker:
    iterations: int | None
    entries_seen: int
    silent_ticks: int = 0
    tally: Tally = field(default_factory=Tally)


class Supervisor:
    def __init__(self, target: Target, settings: Settings, store: Store, launcher: Launcher | None = None) -> None:
        if launcher is None and importlib.util.find_spec("atheris") is None:
            raise InputError(
                "fuzzing needs Atheris, which has wheels for x86-64 Linux only: there, run `pip install atheris`; "
                "elsewhere, use the project's Dockerfile"
            )
        names = [*target.book.base, *(action.plan.instruction.name for action in target.binder.user_actions.values())]
        for name in settings.instructions:
            if name not in names:
                raise InputError(unknown("instruction", name, names))
        self._target, self._settings, self._store = target, settings, store
        self._launcher = launcher or LocalLauncher(target)
        self._ledger, self._earlier = Ledger(target, store, settings), earlier_totals(store)
        self._started, self._started_at = time.monotonic(), datetime.now(UTC)
        self._hanging: tuple[bytes, ...] = ()
        self._timeouts = Counter[str | None]()  # by call
        self._workers: dict[Handle, _Worker] = {}
        self._ended, self._edges = Tally(), set[int]()
        self._timeline = [Sample(seconds=0, edges=0, transactions=0)]
        self._launched = self._restarts = self._fruitless_restarts = 0
        self._stop_at = self._started + settings.seconds

    def run(self, show: Callable[[Summary], None] = lambda _: None) -> Summary:
        """`show` is called about twice a second."""
        self._checkpoint()  # a folder that cannot be written should fail now, not after the campaign
        self._store.tidy()
        parallel, iterations = self._settings.parallel, self._settings.iterations
        with self._stopping_on_signals(), locked(self._store.corpus.folder, shared=True):
            try:
                for number in range(parallel):
                    self._launch(None if iterations is None else (iterations + number) // parallel)
                self._serve(show)
            except BaseException:
                with suppress(InputError):  # the disk may be what failed
                    self._checkpoint()
                raise
            finally:
                for handle in list(self._workers):
                    self._end(handle)
            return self._checkpoint(finished=True)

    def stop(self) -> None:
        """The workers get a few seconds to report, unless this is the second time of asking."""
        now = time.monotonic()
        self._stop_at = now if now < self._stop_at else now - _GRACE_SECS

    def _serve(self, show: Callable[[Summary], None]) -> None:
        next_tick, next_checkpoint = 0.0, time.monotonic() + _CHECKPOINT_SECS
        while self._workers and time.monotonic() < self._stop_at + _GRACE_SECS:
            for handle in self._launcher.ready(list(self._workers), _TICK_SECS):
                try:
                    news = handle.recv()
                except EOFError:
                    self._replace(handle)
                else:
                    self._hear(handle, news)
            now = time.monotonic()
            if now >= next_tick:
                next_tick = now + _TICK_SECS
                self._look_for_silence(now)
                if is_due := now >= next_checkpoint:
                    next_checkpoint = now + _CHECKPOINT_SECS
                show(self._checkpoint() if is_due else self._summary())

    def _look_for_silence(self, now: float) -> None:
        """Ticks are counted, since the clock also runs while the campaign is suspended."""
        for handle, worker in list(self._workers.items()):
            if not handle.is_queued():
                worker.silent_ticks += 1
            elif now >= self._stop_at:
                self._end(handle)
            if worker.silent_ticks * _TICK_SECS > 3 * self._settings.input_secs:
                self._replace(handle)

    def _launch(self, iterations: int | None) -> None:
        # A resumed campaign and a replacement get seeds of their own, or they would repeat finished work.
        seed = self._settings.seed + 1_000_003 * self._earlier.runs + 7919 * self._launched
        self._launched += 1
        ledger, settings = self._ledger, replace(self._settings, seed=seed, iterations=iterations)
        stored, seeds = (
            [entry for entry in entries if not entry[0].startswith(self._hanging)]
            for entries in (ledger.entries, ledger.seeds)
        )
        avoided = frozenset(name for name, count in self._timeouts.items() if name and count >= _MAX_TIMEOUTS)
        assignment = Assignment(settings, stored, seeds, list(ledger.findings.values()), self._seconds(), avoided)
        self._workers[self._launcher.start(assignment)] = _Worker(iterations, len(ledger.entries))

    def _hear(self, handle: Handle, news: News) -> None:
        if news.error:
            raise news.error
        worker, ledger = self._workers[handle], self._ledger
        worker.tally, worker.silent_ticks = news.tally, 0
        if not news.finished:
            others = ledger.entries[worker.entries_seen :]
            shared = list(ledger.findings.values()) if len(self._workers) > 1 else []
            slim = [finding.model_copy(update={"steps": [], "logs": []}) for finding in shared]
            handle.send(Reply(time.monotonic() >= self._stop_at, others, slim))
        self._edges.update(news.edges)
        for bundle in news.bundles:
            ledger.file(bundle)
        ledger.add(news.entries)
        worker.entries_seen = len(ledger.entries)
        self._sample()
        if news.timed_out:
            self._replace(handle, news.timed_out)
        elif news.finished:
            self._end(handle)

    def _end(self, handle: Handle) -> Remains:
        self._ended.add(self._workers.pop(handle).tally)
        return handle.end()

    def _replace(self, handle: Handle, timed_out: Entry | None = None) -> None:
        worker = self._workers[handle]
        remains, in_last_step = self._end(handle), timed_out is not None  # libFuzzer cannot tell which step it was
        if timed_out := timed_out or (remains.timed_out and (remains.timed_out, [])) or None:
            self._hanging += (timed_out[0],)
            self._timeouts[self._ledger.file_timeout(timed_out, self._seconds(), in_last_step)] += 1
        if time.monotonic() >= self._stop_at:
            return
        self._fruitless_restarts = 0 if worker.tally.inputs else self._fruitless_restarts + 1
        if self._fruitless_restarts <= _MAX_FRUITLESS_RESTARTS + self._settings.parallel:
            self._restarts += 1
            self._launch(worker.iterations and max(worker.iterations - worker.tally.inputs, 0))
        elif not timed_out:  # a timeout is a finding, which says why the campaign got no further
            cause = " ".join(remains.last_words.split())[-300:]
            raise InputError(f"workers keep dying before they run any input: {cause}")

    def _seconds(self) -> float:
        return time.monotonic() - self._started

    def _sample(self) -> None:
        transactions = self._ended.transactions + sum(worker.tally.transactions for worker in self._workers.values())
        timeline = self._timeline
        if len(timeline) > 2 and timeline[-1].seconds <= timeline[-2].seconds * _SAMPLE_SPACING:
            timeline.pop()
        timeline.append(Sample(seconds=round(self._seconds(), 2), edges=len(self._edges), transactions=transactions))

    def _checkpoint(self, finished: bool = False) -> Summary:
        summary = self._summary(finished)
        name = f"{self._started_at:%Y%m%d-%H%M%S-%f}-{os.getpid()}.json"
        write_file(self._store.runs_folder / name, summary.model_dump_json(indent=1) + "\n")
        return summary

    def _summary(self, finished: bool = False) -> Summary:
        target, earlier, seconds, tally = self._target, self._earlier, round(self._seconds(), 2), Tally()
        for each in (self._ended, *(worker.tally for worker in self._workers.values())):
            tally.add(each)
        return Summary(
            program=target.name,
            program_id=base58(target.program_id),
            program_sha256=target.digest,
            started_at=self._started_at.isoformat(timespec="seconds"),
            finished=finished,
            seed=self._settings.seed,
            workers=self._settings.parallel,
            restarts=self._restarts,
            timeout_secs=self._settings.timeout_secs,
            seconds=seconds,
            inputs=tally.inputs,
            actions=tally.actions,
            transactions=tally.transactions,
            successful_transactions=tally.successful_transactions,
            edges=len(self._edges),
            edges_total=target.probes.edge_count,
            corpus=len(self._ledger.entries),
            instructions=summarize_instructions(target, tally),
            attacks={attack.name: tally.attacks[attack.name] for attack in target.binder.attacks.values()},
            findings=by_severity(finding.marked(target.config.known) for finding in self._ledger.findings.values()),
            timeline=self._timeline,
            totals=Totals(
                runs=earlier.runs + 1,
                seconds=round(earlier.seconds + seconds, 2),
                inputs=earlier.inputs + tally.inputs,
                transactions=earlier.transactions + tally.transactions,
            ),
        )

    @contextmanager
    def _stopping_on_signals(self) -> Iterator[None]:
        numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
        previous = [signal.signal(number, lambda *_: self.stop()) for number in numbers]
        try:
            yield
        finally:
            for number, handler in zip(numbers, previous, strict=True):
                signal.signal(number, handler)
