"""Make a sequence as small as it can be while the verdict stands: fewer records, then plainer accounts and values."""

from collections.abc import Callable, Iterator

from praxis_fuzz.checks.court import Verdict
from praxis_mutators.record import ARGS_SIZE, CHOICE_COUNT, Kind, Record, pack, unpack

Steps = list[bytes]
_MAX_TRIES = 600


def shrink(verdict: Verdict, judge: Callable[[Steps], Verdict | None]) -> Verdict:
    """Each pass proposes simpler sequences, and the first that is judged alike is taken, until none is."""
    tried: set[tuple[bytes, ...]] = set()
    improved = True
    while improved:
        improved = False
        for simplify in (_fewer_steps, _fewer_calls, _plainer_accounts, _plainer_values):
            candidates = simplify(_steps(verdict))
            while (steps := next(candidates, None)) is not None and len(tried) < _MAX_TRIES:
                if not steps or tuple(steps) in tried:
                    continue
                tried.add(tuple(steps))
                other = judge(steps)
                if other and _order(_steps(other)) < _order(_steps(verdict)):
                    verdict, improved = other, True
                    candidates = simplify(_steps(verdict))
    return verdict


def _steps(verdict: Verdict) -> Steps:
    return [step.raw for step in verdict.trace]


def _order(steps: Steps) -> tuple[int, int, bytes]:
    data = b"".join(steps)
    return len(data), len(data) - data.count(0), data


def _fewer_steps(steps: Steps) -> Iterator[Steps]:
    for size in (8, 4, 2, 1):
        for start in reversed(range(len(steps) - size + 1)):
            if size < 4 or start % size == 0:
                yield steps[:start] + steps[start + size :]
    # A deposit and its withdrawal can only go together.
    for second in range(2, len(steps) if len(steps) <= 10 else 0):
        yield from (steps[:first] + steps[first + 1 : second] + steps[second + 1 :] for first in range(second - 1))


def _fewer_calls(steps: Steps) -> Iterator[Steps]:
    for index, raw in enumerate(steps):
        if len(records := unpack(raw)) > 1:
            yield [*steps[:index], *map(pack, records), *steps[index + 1 :]]
            for dropped in range(len(records)):
                yield [*steps[:index], pack(*records[:dropped], *records[dropped + 1 :]), *steps[index + 1 :]]


def _plainer_accounts(steps: Steps) -> Iterator[Steps]:
    def plainer(record: Record) -> Iterator[Record]:
        yield record._replace(attack=None, slot=0, variant=0)
        yield record._replace(choices=bytes(CHOICE_COUNT))
        yield record._replace(actor=0)
        yield from (record._replace(variant=record.variant & ~(1 << bit)) for bit in range(8))
        if record.kind is Kind.FORWARDED:
            yield record._replace(kind=Kind.CALL)

    return _each_record(steps, plainer)


def _plainer_values(steps: Steps) -> Iterator[Steps]:
    def plainer(record: Record) -> Iterator[Record]:
        args = record.args
        yield record._replace(args=bytes(ARGS_SIZE))
        yield record._replace(args=args[:ARGS_SIZE])
        yield from (record._replace(args=args[:at] + b"\0\0" + args[at + 2 :]) for at in range(0, len(args) - 1, 2))

    return _each_record(steps, plainer)


def _each_record(steps: Steps, plainer: Callable[[Record], Iterator[Record]]) -> Iterator[Steps]:
    for index, raw in enumerate(steps):
        records = unpack(raw)
        for position, record in enumerate(records):
            for other in plainer(record):
                if other != record:
                    yield [
                        *steps[:index],
                        pack(*records[:position], other, *records[position + 1 :]),
                        *steps[index + 1 :],
                    ]
