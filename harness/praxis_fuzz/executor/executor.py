"""Input -> trace. Steps are cached by state and record, so a mutated input reruns only from its first change."""

from collections.abc import Callable, Sequence

from praxis_fuzz.actions.binder import Call
from praxis_fuzz.executor.machine import Machine
from praxis_fuzz.executor.step import Step, Trace
from praxis_fuzz.executor.target import Target
from praxis_fuzz.svm.protocol import Clock, ExecResult
from praxis_fuzz.world.holdings import added, net_gains
from praxis_fuzz.world.state import State
from praxis_mutators.record import split, unpack

Observer = Callable[[Step], None]
EventReader = Callable[[Sequence[str]], Sequence[int]]
CACHE_BYTES = 160 << 20
_PINNED_SHARE = 96  # times the bytes of recent steps
_STEP_BYTES = 8 << 10  # about what a step weighs without its accounts


class Executor:
    def __init__(
        self,
        target: Target,
        machine: Machine | None = None,
        read_events: EventReader | None = None,
        observers: Sequence[Observer] = (),
        cache_bytes: int = CACHE_BYTES,
    ) -> None:
        """By default it runs the original binary. Observers see each step that is really run."""
        self.target, self.world = target, target.world
        self.machine = machine or Machine(target.world)
        self._bind, self._read_events, self._observers = target.binder.bind, read_events, observers
        self._cache_bytes, self._recent_bytes, self._pinned_bytes = cache_bytes, 0, 0
        self.invariants = target.invariants
        self._recent: list[Step] = []
        self._pinned: set[Step] = set()
        start = target.world.start
        self.start = State(start.snapshot, start.index, start.gains, start.tallies)

    @classmethod
    def probed(cls, target: Target, observers: Sequence[Observer] = (), cache_bytes: int = CACHE_BYTES) -> "Executor":
        """An executor whose steps list every edge that they reach."""
        machine = Machine(target.world, {target.program_id: target.probes.build()})
        return cls(target, machine, target.probes.events, observers, cache_bytes)

    def run(self, data: bytes) -> Trace:
        return self.run_steps(split(data))

    def run_steps(self, transactions: Sequence[bytes], state: State | None = None) -> Trace:
        state = state or self.start
        trace = []
        for raw in transactions:
            step = state.next.get(raw) or self.step(state, raw)
            trace.append(step)
            state = step.after
        return trace

    def step(self, state: State, raw: bytes) -> Step:
        if step := state.next.get(raw):
            return step
        step = self.begin(state, raw)
        if step.is_waiting:
            self.conclude(step, *self.machine.run(step.start, step.instructions))
        state.next[raw] = step
        if self._recent_bytes > self._cache_bytes:
            self.forget()
        return step

    def run_together(self, inputs: Sequence[Sequence[bytes]]) -> list[Trace]:
        """The same traces as one input after another would give. The next steps of all go to the VM as one batch."""
        traces: list[Trace] = [[] for _ in inputs]
        unfinished = list(zip(inputs, traces, strict=True))
        while unfinished:
            batch: list[Step] = []
            unfinished = [each for each in unfinished if self._run_until_waiting(*each, batch)]
            batch.sort(key=_likeness)
            runs = self.machine.run_all([(step.start, step.instructions) for step in batch])
            for step, (result, logs) in zip(batch, runs, strict=True):
                self.conclude(step, result, logs)
        if self._recent_bytes > self._cache_bytes:
            self.forget()
        return traces

    def begin(self, state: State, raw: bytes) -> Step:
        """Bind a step. It is then waiting for the VM, unless it has no instructions."""
        records = unpack(raw)
        if len(records) == 1:
            calls = [call] if (call := self._bind(state, records[0])) else []
        else:
            calls = [call for record in records if (call := self._bind(state, record))]
            calls = calls if _can_share(calls, len(records)) else []
        step = Step(raw, state, calls)
        self._recent.append(step)
        self._recent_bytes += _STEP_BYTES
        if calls:
            _, scope, instructions, _ = calls[0]
            supplies = scope.supplies
            for call in calls[1:]:
                supplies, instructions = call.scope.supplies | supplies, instructions + call.instructions
            step.hostile, step.instructions, step.supplies = scope.hostile, instructions, supplies
            step.start = scope.snapshot.updated(supplies) if supplies else scope.snapshot
            if instructions:
                step.is_waiting = True
            else:
                self.conclude(step, None, [])
        return step

    def conclude(self, step: Step, result: ExecResult | None, logs: list[str]) -> None:
        step.is_waiting, step.result = False, result
        if self._read_events and result:
            step.events = self._read_events(logs)
        if result is None or result.success:
            step.success = True
            if result and result.changes:
                step.changes = result.changes
            if step.changes or step.start is not step.before.snapshot:
                self._advance(step)
        if step.changes or step.supplies:
            self._recent_bytes += _account_bytes(step)
        for check in self.invariants:
            check(step, self.machine)
        for observe in self._observers:
            observe(step)

    def finish(self, trace: Trace) -> Step | None:
        """Check the invariants that hold only at the end of an input. Returns the step, if it now breaks one."""
        last = next((step for step in reversed(trace) if step.after is not step.before), None)
        if last is None or last.violations:
            return None
        for check in self.target.final_invariants:
            check(last, self.machine)
        return last if last.violations else None

    def pin(self, trace: Trace) -> None:
        """Keep these steps for good, as far as memory allows. The others are soon dropped, which keeps memory hot."""
        for step in trace:
            if step not in self._pinned and self._pinned_bytes < self._cache_bytes * _PINNED_SHARE:
                self._pinned.add(step)
                self._pinned_bytes += weight_of(step)
                step.before.next[step.raw] = step

    def forget(self) -> None:
        for step in self._recent:
            if step not in self._pinned:
                step.before.next.pop(step.raw, None)
        self._recent.clear()
        self._recent_bytes = 0

    def _run_until_waiting(self, transactions: Sequence[bytes], trace: Trace, batch: list[Step]) -> bool:
        state = trace[-1].after if trace else self.start
        for raw in transactions[len(trace) :]:
            if (step := state.next.get(raw)) is None:
                step = state.next[raw] = self.begin(state, raw)
                if step.is_waiting:
                    batch.append(step)
            trace.append(step)
            if step.is_waiting:
                return True
            state = step.after
        return False

    def _advance(self, step: Step) -> None:
        before, world, gains = step.before, self.world, step.before.gains
        written = {**step.supplies, **step.changes} if step.supplies else step.changes
        index = world.reindexed(before, written, [call.scope for call in step.calls], step.hostile)
        if step.hostile:
            moved = net_gains(world.attacker_keys, step.start.account, step.changes)
            gains = added(gains, {asset: amount for asset, amount in moved.items() if asset not in index.tainted})
        end = step.start.updated(step.changes) if step.changes else step.start
        step.after = State(end, index, gains, before.tallies)


def _likeness(step: Step) -> tuple[str, Clock, bytes]:
    """Like calls in a row keep the processor's caches warm, and setting the clock costs as much as a cheap call."""
    return step.calls[-1].name, step.start.clock, step.raw


def _can_share(calls: list[Call], count: int) -> bool:
    """Nobody shares a transaction with the attacker, with the clock, or with a call that cannot be made."""
    return len(calls) == count and all(
        call.instructions and call.scope.hostile == calls[0].scope.hostile for call in calls
    )


def weight_of(step: Step) -> int:
    """About how many bytes of memory a step takes."""
    return _STEP_BYTES + _account_bytes(step)


def _account_bytes(step: Step) -> int:
    size = 0
    for accounts in (step.changes, step.supplies):
        for account in accounts.values():
            size += len(account[1])
    return size
