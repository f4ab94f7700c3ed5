"""One worker's campaign, apart from libFuzzer: run an input, keep what is new, hear its alarms."""

from collections import deque
from collections.abc import Callable, Iterable

from praxis_fuzz.engine.batch_limit import BatchLimit
from praxis_fuzz.engine.blockers import describe_blocker
from praxis_fuzz.engine.feedback import Feedback
from praxis_fuzz.engine.planner import Planner
from praxis_fuzz.engine.repertoire import Repertoire
from praxis_fuzz.engine.settings import Settings
from praxis_fuzz.engine.tally import Tally
from praxis_fuzz.executor.executor import Executor
from praxis_fuzz.executor.machine import Machine
from praxis_fuzz.executor.step import Trace, input_of, is_honest
from praxis_fuzz.executor.target import Target
from praxis_fuzz.findings.bundle import Bundle
from praxis_fuzz.findings.docket import Docket
from praxis_fuzz.findings.finding import Finding
from praxis_fuzz.solver.lab import Attempt
from praxis_mutators import Mutator
from praxis_mutators.record import MAX_INPUT, RECORD_SIZE, split

_PLANNING_PERIOD = 16  # inputs
_FIRST_RETIREMENT = 128
_INPUTS_PER_BATCH_PLACE = 32  # a batch delays feedback, which matters most at the start


class Fuzzer:
    def __init__(
        self, target: Target, settings: Settings, elapsed: Callable[[], float], known: Iterable[Finding]
    ) -> None:
        self.target, self._settings = target, settings
        self.tally, self.feedback = Tally(), Feedback(target)
        self.docket = Docket(target, settings.seed, elapsed, known)
        self._machine = Machine(target.world, {target.program_id: self.feedback.first_build()})
        observers = (self.tally.count, self.docket.watch)
        self.executor = Executor(target, self._machine, target.probes.events, observers, settings.cache_bytes)
        self._repertoire = Repertoire(target, settings.instructions)
        self._planner = Planner(target, settings.seed, settings.instructions, observers[:1], self._consider)
        self.mutator = Mutator(self._repertoire.vocabulary(), settings.seed)
        self.queue: deque[bytes] = deque()  # inputs for libFuzzer to keep, which the mutator emits first
        self.kept: set[bytes] = set()
        self.new_inputs: list[bytes] = []
        self.new_bundles: list[Bundle] = []
        self._next_retirement = _FIRST_RETIREMENT
        self._next_planning = self.taken = 0
        self._batch: list[bytes] = []
        self._batch_size = 1
        self._batch_limit = BatchLimit(target)

    def run(self, data: bytes) -> None:
        """Take one of libFuzzer's inputs. It runs when its batch is full."""
        self.taken += 1
        self._batch.append(data)
        if len(self._batch) >= self._batch_size:
            self.flush()

    def flush(self) -> None:
        batch, self._batch, tally = self._batch, [], self.tally
        for trace in self.executor.run_together(list(map(split, batch))):
            tally.inputs += 1
            self._digest(trace)
        tally.actions += sum([min(len(data), MAX_INPUT) // RECORD_SIZE for data in batch])
        self._batch_size = min(self._batch_limit.inputs, 1 + tally.inputs // _INPUTS_PER_BATCH_PLACE)

    def adopt(self, data: bytes, is_stored: bool) -> None:
        """Run an input from a corpus or from another worker. One that `is_stored` already is not reported as new."""
        pending = len(self.new_inputs)
        self._digest(self.executor.run(data), eagerly=not is_stored)
        if is_stored:
            del self.new_inputs[pending:]

    def between_inputs(self) -> None:
        inputs = self.taken
        if inputs < self._next_planning or not self._settings.guided:
            return
        self._planner.work(inputs, self.docket.flawed())
        self._next_planning = inputs + (1 if self._planner.is_behind else _PLANNING_PERIOD)
        if inputs >= self._next_retirement:
            self._next_retirement = inputs + min(inputs, 20_000)
            if build := self.feedback.retire():
                self._machine.svm.add_program(self.target.program_id, build)
        if self._repertoire.changed:
            self.mutator.vocabulary = self._repertoire.vocabulary()

    def totals(self, with_blockers: bool = False) -> Tally:
        machines = (self._machine, self._planner.lab.executor.machine)
        self.tally.transactions = sum(machine.transactions for machine in machines)
        self.tally.successful_transactions = sum(machine.successes for machine in machines)
        self.tally.besieged = self._planner.sieges.siege.completed
        if with_blockers:
            furthest = self._planner.solver.furthest
            self.tally.blockers = {name: describe_blocker(attempt.last) for name, attempt in furthest.items()}
        return self.tally

    def _digest(self, trace: Trace, eagerly: bool = False) -> None:
        feedback, previous = self.feedback, ""
        if self.target.final_invariants and (last := self.executor.finish(trace)):
            self.docket.watch(last)
        for index, step in enumerate(trace):
            if not step.digested:
                step.digested = True
                new_edges = bool(step.events) and feedback.new_events(step)
                if (step.success and feedback.new_state(step, previous)) or new_edges:
                    self._keep(trace, index, new_edges)
            if step.after is not step.before:
                previous = step.calls[-1].name
            if step.alarms:
                self.new_bundles += self.docket.hear(trace, index, self.tally.inputs, eagerly)

    def _keep(self, trace: Trace, index: int, new_edges: bool) -> None:
        """Keep the steps that led here. Those that changed nothing did not."""
        step = trace[index]
        trace = [each for each in trace[:index] if each.after is not each.before] + [step]
        if step.success and is_honest(trace):
            self.tally.note_reached(step)
            self.docket.court.learn(step)
        if not self._settings.guided:
            return
        self._planner.note(trace, new_edges, self._repertoire.note(step))
        self._batch_limit.note(step)
        data = input_of(trace)
        if data not in self.kept and len(data) <= MAX_INPUT:
            self.kept.add(data)
            self.executor.pin(trace)
            self.queue.append(data)
            self.new_inputs.append(data)

    def _consider(self, attempt: Attempt, is_attack: bool) -> None:
        """Run for real an attempt of the planner's, if it may show anything."""
        last, solver = attempt.last, self._planner.solver
        name = last.calls[-1].name if last.calls else ""
        if not is_attack and name in solver.furthest:
            self._repertoire.note_furthest(name, solver.furthest[name].last.raw)
        is_new = not self.feedback.reached.issuperset(self._planner.lab.own_edges(last))
        if is_new or last.success or (last.logs and "custom program error" not in last.logs[-1]):
            trace = self.executor.run_steps(solver.keep(attempt).steps)
            self._digest(trace, eagerly=is_attack)
            if trace[-1].success and not is_attack and name not in self.tally.reached:
                self._keep(trace, len(trace) - 1, new_edges=False)
