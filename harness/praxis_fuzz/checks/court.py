"""What every oracle works with: a way to rerun altered sequences, and the form of a verdict."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from praxis_fuzz.actions.binder import Call
from praxis_fuzz.actions.operations import wait
from praxis_fuzz.executor.executor import Executor
from praxis_fuzz.executor.step import Step, Trace
from praxis_fuzz.svm.protocol import Account, ExecResult
from praxis_fuzz.world.holdings import LAMPORTS, net_gains
from praxis_fuzz.world.state import State
from praxis_fuzz.world.tokens import is_receipt
from praxis_mutators.record import Kind, Record, pack, unpack

SEVERITIES = ("info", "medium", "high", "critical")
KINDS = (
    *["missing-signer", "missing-owner", "unchecked-address", "type-confusion", "arbitrary-cpi", "duplicate-account"],
    *["token-mismatch", "reinitialization", "fund-loss", "locked-funds", "arithmetic", "panic", "oracle"],
    *["transfer-hook", "proof-mismatch", "compute", "timeout", "invariant"],
)
_KEPT_PER_INSTRUCTION = 3


class Verdict(NamedTuple):
    kind: str
    severity: str
    message: str
    trace: Trace
    culprit: Step
    account: str | None = None
    check: str | None = None
    invariant: str | None = None
    site: str = ""  # tells apart bugs of one kind in one instruction

    @property
    def call(self) -> Call:
        return next((call for call in self.culprit.calls if call.attack), self.culprit.calls[-1])

    @property
    def key(self) -> tuple[str, str, str]:
        """One bug is one finding. A broken invariant is one bug, whichever call shows it."""
        return self.kind, "" if self.invariant else self.call.name, self.invariant or self.site


class Court:
    def __init__(self, executor: Executor) -> None:
        self.executor, self.world = executor, executor.world
        # Honest calls that have worked, by instruction. Oracles use them to see what a party can still do.
        self.accepted: dict[str, list[bytes]] = {}
        self.payouts: dict[str, list[bytes]] = {}
        self.flawed: set[str] = set()  # instructions known to pay the attacker, which would explain any gain

    def learn(self, step: Step) -> None:
        call = step.calls[0]
        if step.hostile or not call.of_target or call.attack or not step.sensible:
            return
        plain = pack(*(Record(recipe=record.recipe) for record in unpack(step.raw)))
        pays = any(amount > 0 for amount in self.honest_gains([step]).values())
        entries = ((self.accepted, plain), (self.payouts, plain), (self.payouts, step.raw))
        for table, raw in entries[: 3 if pays else 1]:
            known = table.setdefault(call.name, [])
            if raw not in known and len(known) < _KEPT_PER_INSTRUCTION:
                known.append(raw)

    def run(self, steps: Iterable[Step | bytes]) -> Trace:
        return self.executor.run_steps([step if isinstance(step, bytes) else step.raw for step in steps])

    def without_delays(self, trace: Trace) -> Trace:
        """The same sequence with one slot passing wherever more did."""
        return self.run(pack(wait(1, 0)) if is_wait(step) else step for step in trace)

    def rerun_with(self, step: Step, key: bytes, account: Account) -> ExecResult:
        """The same transaction, with one account different."""
        return self.executor.machine.run(step.start.updated({key: account}), step.instructions)[0]

    def resend(self, steps: Sequence[Step], state: State) -> Trace:
        """Send these very transactions in another state. The copies tell only what they changed."""
        snapshot, copies = state.snapshot, []
        for step in (step for step in steps if step.result):
            copy = Step(step.raw, state, step.calls)
            supplies = {
                key: each for key, each in step.calls[0].scope.supplies.items() if not snapshot.account(key).lamports
            }
            copy.start, copy.instructions = snapshot.updated(supplies), step.instructions
            result, _ = self.executor.machine.run(copy.start, step.instructions)
            snapshot = copy.start.updated(result.changes)
            copy.success, copy.changes = result.success, result.changes
            copies.append(copy)
        return copies

    def honest_gains(self, steps: Sequence[Step]) -> dict[bytes, int]:
        """What honest wallets gained, leaving out receipts such as pool shares."""
        totals: dict[bytes, int] = {}
        for step in steps:
            for asset, amount in net_gains(self.world.honest_wallets, step.start.account, step.changes).items():
                if asset == LAMPORTS or not is_receipt(step.start.account(asset)):
                    totals[asset] = totals.get(asset, 0) + amount
        return totals


def is_wait(step: Step) -> bool:
    return bool(step.calls) and step.calls[0].scope.record.kind is Kind.CLOCK


def as_actor(raw: bytes, actor: int) -> bytes:
    return pack(*(record._replace(actor=actor) for record in unpack(raw)))


def _as_it_is(court: Court, trace: Trace) -> Iterator[Trace]:
    yield trace


@dataclass(frozen=True)
class Oracle:
    """`alarm` sees every step, so it is cheap; what it returns groups alarms that are probably alike.

    `extend` may add the steps that would show the harm. `judge` runs the controls, and depends on the sequence alone,
    so that it can be asked again while shrinking and in a fresh VM.
    """

    name: str
    alarm: Callable[[Step], Hashable | None]
    judge: Callable[[Court, Trace], Verdict | None]
    extend: Callable[[Court, Trace], Iterator[Trace]] = _as_it_is
    on_failure: bool = False
    hostile_only: bool = False


def by_attack(step: Step) -> Hashable:
    call = step.calls[-1]
    return call.name, call.attack and (call.attack.number, call.scope.attacked)
