"""Edits that no comparison suggests: other arguments, other set-up, another actor, a companion in the transaction."""

from collections.abc import Iterator
from random import Random

from praxis_fuzz.actions.guess import likeness
from praxis_fuzz.actions.naming import AMOUNT
from praxis_fuzz.actions.operations import wait
from praxis_fuzz.actions.sources import Actor, Find, Fresh, Literal, Now, Number, Pick, Plus, SameAs, Source
from praxis_fuzz.executor.failures import failure_line
from praxis_fuzz.idl import types
from praxis_fuzz.solver.explain import Explainer
from praxis_fuzz.solver.knowledge import Knowledge
from praxis_fuzz.solver.lab import Lab, Steps
from praxis_fuzz.solver.site import Edit, Site
from praxis_fuzz.world.addresses import INSTRUCTIONS, RENT
from praxis_fuzz.world.world import ATTACKER, HONEST
from praxis_mutators.record import ARGS_SIZE, CHOICE_COUNT, Kind, Record, pack, unpack

_WAITS = (wait(1, 0), wait(0, 0), wait(6, 255), wait(7, 255))
_COMPANIONS = 8
_CRASH = Record(Kind.PRICE, args=b"\1".ljust(ARGS_SIZE, b"\0"))


def missing_set_up(site: Site, knowledge: Knowledge) -> Edit:
    """Make at once every kind of account that the recipe picks and the state lacks."""
    needed: list[bytes] = []
    for slot in site.keys:
        source = site.source(slot)
        kind = source.kind if isinstance(source, Pick | Find) else slot
        if not (makers := knowledge.makers.get(kind)):
            continue
        wanted = list(makers[0]) if not site.account(slot).lamports else []
        if slot in site.plan.rivals and len(site.scope.candidates(kind)) < 2:
            records = unpack(makers[0][-1])  # a second one, made by somebody else
            wanted.append(pack(*(each._replace(actor=(each.actor + 1) % ATTACKER) for each in records)))
        needed += [raw for raw in wanted if raw not in needed]
    return site.merged_with(tuple(needed))


def other_arguments(site: Site, knowledge: Knowledge, random: Random) -> Iterator[Edit]:
    explainer = Explainer(site, [], [])
    ranked = []
    for path in site.leaves:
        values = [*knowledge.pins.get(path, ()), *_values(explainer, path, random)]
        ranked += [(rank + random.random(), path, value) for rank, value in enumerate(values)]
    ranked.sort(key=lambda each: each[0])
    return (site.pin(path, value) for _, path, value in ranked)


def other_set_up(site: Site, knowledge: Knowledge, random: Random) -> Iterator[Edit]:
    """Run something more first, the instructions that share most accounts with this one before the others."""
    slots = set(site.plan.slots)
    names = [name for name in knowledge.solutions if name in knowledge.changing]
    overlap = {name: len(slots & set(site.book.base[name].sources)) + likeness(name, site.call.name) for name in names}
    names.sort(key=lambda name: -overlap[name] - 3 * random.random())
    for name in names:
        steps = random.choice(knowledge.solutions[name][: random.choice((1, None))])
        merged = site.merged_with(steps)
        yield site.preceded_by(_as_caller(site, steps[-1:]))
        yield merged
        yield site.rebased_on(steps)
        if merged:  # a delay or a crash in prices often stands between the two
            yield (*merged[:-1], pack(_WAITS[1]), merged[-1])
            if not site.world.feeds.isdisjoint(site.keys.values()):
                yield from ((*merged[:-1], *[pack(_CRASH)] * times, merged[-1]) for times in (1, 2))
        else:
            record = unpack(steps[-1])[0]
            handles = bytes(random.getrandbits(8) for _ in range(CHOICE_COUNT))
            yield site.preceded_by((pack(record._replace(actor=random.choice(HONEST))),))
            yield site.preceded_by((pack(record._replace(choices=handles)),))


def other_circumstances(site: Site) -> Iterator[Edit]:
    steps = site.attempt.steps
    yield from (site.preceded_by((pack(record),)) for record in _WAITS)
    if not site.scope.hostile:
        yield from (site.using(site.recipe, site.record._replace(actor=actor)) for actor in HONEST)
        yield from (site.preceded_by((pack(Record(Kind.TRANSFER, variant=operation)),)) for operation in range(3))
        yield site.preceded_by((pack(_CRASH),))
    yield from (steps[:index] + steps[index + 1 :] for index in reversed(range(site.index)))


def companions(site: Site, knowledge: Knowledge, lab: Lab) -> Iterator[Edit]:
    """A call that reads the instructions sysvar may want another in its transaction, as a flash loan does."""
    sysvar = next((slot for slot, key in site.keys.items() if key == INSTRUCTIONS), None)
    if sysvar is None or len(site.step.calls) > 1:
        return
    # The sysvar may be a mere guess, and a companion's code would then pass for progress.
    without = lab.attempt(site.using(site.recipe.bound(sysvar, Literal(RENT))))
    if failure_line(without.last) == failure_line(site.step):
        return
    book, slots = site.book, set(site.plan.slots)
    others = [name for name in book.base if name != site.call.name]
    others.sort(key=lambda name: (name in knowledge.solutions, -len(slots & set(book.base[name].sources))))
    for name in others[:_COMPANIONS]:
        known = knowledge.solutions.get(name)
        other = unpack(known[0][-1])[0] if known else Record(recipe=book.base[name].id)
        other = other._replace(actor=site.record.actor)
        yield site.with_records(site.record, other)
        yield site.with_records(other, site.record)


def other_history(site: Site, knowledge: Knowledge, random: Random) -> Iterator[Edit]:
    """Change what an earlier call set up: its variants and options first, and then its numbers."""
    edits = []
    for distance, earlier in enumerate(site.earlier):
        explainer = Explainer(earlier, [], [])
        for path, node in earlier.leaves.items():
            is_number = isinstance(node.layout, types.Int)
            for rank, value in enumerate(_values(explainer, path, random)[: 4 if is_number else 20]):
                edits.append((distance / 2 + is_number * (rank + 2) + 2 * random.random(), earlier, path, value))
        edits += [(distance / 2 + random.random(), earlier, slot, Actor()) for slot in earlier.scope.absent]
    edits.sort(key=lambda each: each[0])
    for _, earlier, name, value in edits:
        yield earlier.bind(name, value) if name in earlier.scope.absent else earlier.pin(name, value)


def _as_caller(site: Site, steps: Steps) -> Steps:
    if site.record.actor != ATTACKER:
        return steps
    return tuple(pack(*(record._replace(actor=ATTACKER) for record in unpack(raw))) for raw in steps)


def _values(explainer: Explainer, path: str, random: Random) -> list[Source]:
    site = explainer.site
    layout, current = site.leaves[path].layout, site.scope.drawn[path]
    while isinstance(layout, types.Sized):
        layout = layout.item
    match layout:
        case types.Int(size=size, signed=signed):
            named = sorted((each for each in explainer.fields if each[2]), key=lambda each: -likeness(each[0], path))
            stored: list[Source] = [field for name, field, _ in named[:3] if likeness(name, path) or field.size == size]
            stored += [Plus(field, 1) for name, field, _ in explainer.fields if likeness(name, path)][:1]
            if size >= 8:
                numbers = [
                    current // 2,
                    current // 100,
                    1,
                    current * 1000,
                    AMOUNT,
                    1000,
                    10**12,
                    256**size // (1 + signed) - 1,
                ]
                return [*stored, *map(Number, numbers), Plus(Now(), 3600), Number(2**64), Number(0)]
            numbers = [0, 1, 2, current + 1, 64, random.randrange(3, 16), 100, 255, 1000, -64 * signed, 10_000]
            numbers += range(current + 2, current + 65)  # one of these is aligned
            return [*stored[:2], *(Number(number) for number in dict.fromkeys(numbers) if number != current)]
        case types.Bool() | types.Option():
            return [Number(int(not current))]
        case types.Enum(variants=variants):
            return [Number(choice) for choice in range(min(len(variants), 40)) if choice != current]
        case types.Seq(count=count) if not isinstance(count, int):
            return [Number(length) for length in (0, 2, 1, 3) if length != current]
        case types.Key():
            slots = sorted(site.keys, key=lambda slot: -likeness(slot, path))
            return [Actor(), Actor(1), *map(SameAs, slots[:4]), Literal(bytes(32)), Fresh()]
        case types.Blob(count=count, text=text):
            sizes = (count,) if isinstance(count, int) else (0, 1, 2, 4, 6, 8, 16, 32, 64)
            fillers = (b"1", b"b") if text else (b"\0", b"\1")
            return [Literal(filler * size) for filler in fillers for size in sizes if filler * size != current]
    return []
