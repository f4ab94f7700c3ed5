"""Mutators that change one decision of one record, in place."""

from collections.abc import Callable
from random import Random

from praxis_mutators.record import (
    ACTOR,
    ACTORS,
    ARGS,
    ARGS_SIZE,
    ATTACK,
    CHOICES,
    EXTENSION_SIZE,
    FIRST_ATTACK,
    JOINED,
    KIND,
    KINDS,
    RECIPE,
    RECORD_SIZE,
    SLOT,
    VARIANT,
    Kind,
)
from praxis_mutators.vocabulary import Shape, Vocabulary

FieldMutator = Callable[[bytearray, Shape, Vocabulary, Random], None]
# Length bytes from here up ask for an empty, a longest or a sparse container.
EMPTY, LONGEST, SPARSE = 253, 254, 255
_MAX_EXTENSIONS = 8


def set_argument(record: bytearray, position: int, byte: int) -> None:
    """Write one byte of the arguments, adding extension records to reach it."""
    if position < ARGS_SIZE:
        record[ARGS + position] = byte
        return
    extension, offset = divmod(position - ARGS_SIZE, EXTENSION_SIZE)
    if extension >= _MAX_EXTENSIONS:
        return
    for start in range(RECORD_SIZE, (extension + 2) * RECORD_SIZE, RECORD_SIZE):
        if start >= len(record) or KINDS[record[start]] is not Kind.EXTENSION:
            record[start:start] = bytes((Kind.EXTENSION,)).ljust(RECORD_SIZE, b"\0")
    record[(extension + 1) * RECORD_SIZE + 1 + offset] = byte


def amount(record: bytearray, shape: Shape, vocabulary: Vocabulary, random: Random) -> None:
    position, bits = random.choice(shape.numbers), random.getrandbits(19)
    if bits >> 16:
        set_argument(record, position, bits & 255)
    set_argument(record, position + 1, bits >> 8 & 255)


def selector(record: bytearray, shape: Shape, vocabulary: Vocabulary, random: Random) -> None:
    set_argument(record, random.choice(shape.selectors), random.getrandbits(8))


def container(record: bytearray, shape: Shape, vocabulary: Vocabulary, random: Random) -> None:
    size = random.choice((EMPTY, LONGEST, SPARSE, 1, 2, random.getrandbits(8)))
    set_argument(record, random.choice(shape.lengths), size)


def raw_bytes(record: bytearray, shape: Shape, vocabulary: Vocabulary, random: Random) -> None:
    record[ARGS + random.getrandbits(4)] = random.getrandbits(8)


def default_arguments(record: bytearray, shape: Shape, vocabulary: Vocabulary, random: Random) -> None:
    record[ARGS:RECORD_SIZE] = bytes(ARGS_SIZE)


def account(record: bytearray, shape: Shape, vocabulary: Vocabulary, random: Random) -> None:
    record[CHOICES + random.randrange(shape.choices)] = random.getrandbits(8) if random.random() < 0.8 else 0


def actor(record: bytearray, shape: Shape, vocabulary: Vocabulary, random: Random) -> None:
    record[ACTOR] = int(random.random() * ACTORS)


def attack(record: bytearray, shape: Shape, vocabulary: Vocabulary, random: Random) -> None:
    record[ATTACK] = FIRST_ATTACK + random.choice(vocabulary.attacks)
    record[SLOT], record[VARIANT] = random.randrange(shape.slots), random.getrandbits(8)


def instruction(record: bytearray, shape: Shape, vocabulary: Vocabulary, random: Random) -> None:
    template = vocabulary.templates.pick(random)
    record[KIND], record[RECIPE:ACTOR] = record[KIND] & JOINED | template[KIND], template[RECIPE:ACTOR]


def route(record: bytearray, shape: Shape, vocabulary: Vocabulary, random: Random) -> None:
    """Send a call through the attacker's program, or directly again."""
    if KINDS[record[KIND]] in (Kind.CALL, Kind.FORWARDED):
        record[KIND] ^= Kind.FORWARDED


def applicable(shape: Shape, vocabulary: Vocabulary) -> list[tuple[FieldMutator, float]]:
    """The mutators that can change a record of this shape, with their weights."""
    takes_arguments = bool(shape.numbers or shape.selectors or shape.lengths)
    return [
        (amount, 4 * min(len(shape.numbers), 3) + 6 * bool(shape.numbers)),
        (selector, 3 * min(len(shape.selectors), 3)),
        (container, 2 * min(len(shape.lengths), 3)),
        (raw_bytes, takes_arguments),
        (default_arguments, takes_arguments / 2),
        (account, 2 * bool(shape.choices)),
        (actor, 4),
        (attack, 1.5 * bool(shape.slots and vocabulary.attacks)),
        (instruction, 0.3),
        (route, 0.1),
    ]
