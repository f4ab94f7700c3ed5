"""Tell a trade, or a gift in the form of one, from a theft."""

from collections.abc import Iterator

from praxis_fuzz.actions.amounts import ONE
from praxis_fuzz.actions.arguments import IntNode
from praxis_fuzz.checks.court import Court
from praxis_fuzz.executor.step import Step, Trace
from praxis_fuzz.world.holdings import LAMPORTS
from praxis_mutators.record import pack, unpack


def pays_somebody(step: Step) -> bool:
    wallets = step.calls[0].scope.world.honest_wallets
    return any(move.holder in wallets and move.asset != LAMPORTS and move.amount > 0 for move in step.movements)


def is_trade(step: Step) -> bool:
    """Whether the attacker took something in this step, and paid an honest wallet for it."""
    if not step.hostile or not step.changes or not pays_somebody(step):
        return False
    own, tainted = step.calls[0].scope.world.attacker_keys, step.after.index.tainted
    return any(move.amount < 0 and move.holder not in own and move.account not in tainted for move in step.movements)


def gives_away(court: Court, trace: Trace) -> bool:
    """Whether an honest party asked a price of nothing: had it asked for 1, the attacker would have had to pay."""
    for index, step in enumerate(trace):
        for raw in _with_one_for_zero(step) if step.changes and not step.hostile else ():
            control = court.run([*trace[:index], raw, *trace[index + 1 :]])
            if any(
                _pays_more(new, old) for new, old in zip(control, trace, strict=True) if new.hostile and new.changes
            ):
                return True
    return False


def _pays_more(new: Step, old: Step) -> bool:
    """A price in the asset that is bought shows only on the seller's side. A fee out of the proceeds is no price."""
    world, added = new.calls[0].scope.world, set(new.movements) - set(old.movements)
    spends = any(move.holder in world.attacker_keys and move.amount < 0 for move in added)
    return spends or any(move.holder in world.honest_wallets and move.amount == 1 for move in added)


def _with_one_for_zero(step: Step) -> Iterator[bytes]:
    """Only the solver's pins matter: a call that draws a zero is not sensible in the first place."""
    records = unpack(step.raw)
    for number, scope in enumerate(call.scope for call in step.calls):
        for path in (path for path, value in scope.drawn.items() if value == 0 and path in scope.plan.pins):
            if isinstance(node := scope.plan.arguments.find(path), IntNode):
                args, at = scope.record.args.ljust(node.position, b"\0"), node.position
                changed = scope.record._replace(args=args[:at] + ONE + args[at + len(ONE) :])
                yield pack(*records[:number], changed, *records[number + 1 :])
