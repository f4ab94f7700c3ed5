"""What a party can withdraw: found by trying the calls that have been seen to pay."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence

from praxis_fuzz.actions.sources import Pick
from praxis_fuzz.checks.court import Court, as_actor
from praxis_fuzz.executor.step import Step, Trace
from praxis_fuzz.world.holdings import net_gains
from praxis_fuzz.world.state import State
from praxis_fuzz.world.tokens import is_receipt
from praxis_fuzz.world.world import ATTACKER, HONEST
from praxis_mutators.record import CHOICE_COUNT, Record, pack

_ROUNDS = 3
_MAX_STEPS = 12
_HANDLES = (1, 225, 66, 162)  # each pair ranks accounts in nearly opposite orders


def honest_exit(court: Court, state: State) -> Trace:
    return _greedy(court, state, HONEST, lambda step: court.honest_gains([step]))


def attacker_exit(court: Court, state: State) -> Trace:
    def gains(step: Step) -> Mapping[bytes, int]:
        moved = net_gains(court.world.attacker_keys, step.start.account, step.changes)
        return {
            asset: amount
            for asset, amount in moved.items()
            if len(asset) < 32 or not is_receipt(step.start.account(asset))
        }

    return _greedy(court, state, (ATTACKER,), gains, court.flawed)


def honest_moves(court: Court, state: State) -> Iterator[Step]:
    """The calls with which an honest party can change anything, whether they pay or not."""
    untried = [pack(Record(recipe=recipe.id)) for recipe in court.executor.target.book.base.values()]
    for raw in dict.fromkeys([*(raw for known in court.accepted.values() for raw in known), *untried]):
        for actor in HONEST:
            yield from _on_each_account(court, state, as_actor(raw, actor))


def _on_each_account(court: Court, state: State, raw: bytes) -> Iterator[Step]:
    """The ways in which a call changes anything. A recipe picks the newest account, and a party's own may be older."""
    step = court.executor.step(state, raw)
    if step.changes:
        yield step
    if not step.calls:
        return
    scope = step.calls[0].scope
    picked = (
        source.kind for source in scope.plan.sources.values() if isinstance(source, Pick) and source.kind[0] != "$"
    )
    for handle in _HANDLES if any(len(scope.candidates(kind)) > 1 for kind in picked) else ():
        choices = bytes(
            handle * (scope.account(scope[slot]).owner == court.world.program_id) for slot in scope.plan.handles
        )
        other = court.executor.step(
            state, pack(scope.record._replace(choices=choices[:CHOICE_COUNT].ljust(CHOICE_COUNT, b"\0")))
        )
        if other.changes:
            yield other


def _greedy(
    court: Court,
    state: State,
    actors: Sequence[int],
    gains: Callable[[Step], Mapping[bytes, int]],
    avoid: Container[str] = (),
) -> Trace:
    payouts = [raw for name, known in court.payouts.items() if name not in avoid for raw in known]
    calls = dict.fromkeys(as_actor(raw, actor) for raw in payouts for actor in actors)
    taken: Trace = []
    for _ in range(_ROUNDS):
        before = len(taken)
        for raw in calls:
            step = next(_on_each_account(court, state, raw), None)
            amounts = gains(step).values() if step else ()
            if step and amounts and min(amounts) >= 0 and max(amounts) > 0 and len(taken) < _MAX_STEPS:
                taken.append(step)
                state = step.after
        if len(taken) == before:
            break
    return taken
