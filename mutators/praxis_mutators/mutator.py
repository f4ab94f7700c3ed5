"""The custom mutator and crossover: whole transactions in, whole transactions out."""

from collections.abc import Callable
from random import Random

from praxis_mutators import fields
from praxis_mutators.record import ACTOR, JOINED, MAX_INPUT, RECIPE, RECORD_SIZE, split
from praxis_mutators.scheduler import Weighted
from praxis_mutators.vocabulary import Shape, Vocabulary

_UNKNOWN = Shape()


class Mutator:
    """Edits lean towards the tail, since only what follows an edit has to run again."""

    def __init__(self, vocabulary: Vocabulary, seed: int) -> None:
        self._random = Random(seed)
        self._field_mutators: dict[bytes, tuple[Shape, Weighted[fields.FieldMutator]]] = {}
        self._by_shape: dict[Shape, Weighted[fields.FieldMutator]] = {}
        self._edits: Weighted[Callable[[list[bytes]], None]] = Weighted(
            [
                (self.extend, 40),
                (self.change, 24),
                (self.insert, 10),
                (self.repeat, 10),
                (self.delete, 4),
                (self.swap, 2),
                (self.join, 2),
            ]
        )
        self.vocabulary = vocabulary

    def mutate(self, data: bytes, max_size: int = MAX_INPUT) -> bytes:
        transactions = split(data)
        (self._edits.pick(self._random) if transactions else self.extend)(transactions)
        return self._continued(transactions, max_size)

    def crossover(self, first: bytes, second: bytes, max_size: int = MAX_INPUT) -> bytes:
        """The start of one input, and then those steps of the other's end that it lacks."""
        head, tail = split(first), split(second)
        head = head[: self._near_end(len(head)) + 1]
        novel = [step for step in tail[self._random.randrange(len(tail) or 1) :] if step not in head]
        return self._continued(head + novel, max_size) if novel else self.mutate(first, max_size)

    def extend(self, transactions: list[bytes]) -> None:
        for _ in range(2 + self._random.getrandbits(3)):
            transactions.append(self._invent())

    def insert(self, transactions: list[bytes]) -> None:
        transactions.insert(self._near_end(len(transactions)), self._invent())

    def change(self, transactions: list[bytes]) -> None:
        index = self._near_end(len(transactions))
        transactions[index] = self._changed(transactions[index])

    def repeat(self, transactions: list[bytes]) -> None:
        """Do one step again, a few times, exactly or with changes."""
        step, exactly = transactions[self._near_end(len(transactions))], self._random.random() < 0.25
        for _ in range(1 + self._random.getrandbits(2)):
            transactions.append(step if exactly else self._changed(step))

    def delete(self, transactions: list[bytes]) -> None:
        del transactions[self._near_end(len(transactions))]
        if not transactions:
            self.extend(transactions)

    def swap(self, transactions: list[bytes]) -> None:
        first, second = self._near_end(len(transactions)), self._near_end(len(transactions))
        transactions[first], transactions[second] = transactions[second], transactions[first]

    def join(self, transactions: list[bytes]) -> None:
        """Put a step into the transaction before it, or take it out again."""
        index = self._near_end(len(transactions))
        step = bytearray(transactions[index])
        step[-RECORD_SIZE] ^= JOINED
        transactions[index] = bytes(step)

    def _continued(self, transactions: list[bytes], max_size: int) -> bytes:
        """An edit leads to a new state, and trying more steps from there costs no second input."""
        for _ in range(self._random.getrandbits(3)):
            transactions.append(self._invent())
        return b"".join(transactions)[: min(max_size, MAX_INPUT) & -RECORD_SIZE]

    def _near_end(self, length: int) -> int:
        return length - 1 - int(self._random.random() ** 3 * length)

    def _invent(self) -> bytes:
        step, luck = self.vocabulary.templates.pick(self._random), self._random.random()
        if luck < 0.15:
            return step
        return self._changed(step) if luck < 0.8 else self._changed(self._changed(step))

    def _changed(self, step: bytes) -> bytes:
        recipe = step[RECIPE:ACTOR]
        shape, mutators = self._field_mutators.get(recipe) or self._learn(recipe)
        record = bytearray(step)
        mutators.pick(self._random)(record, shape, self.vocabulary, self._random)
        return bytes(record)

    def _learn(self, recipe: bytes) -> tuple[Shape, Weighted[fields.FieldMutator]]:
        shape = self.vocabulary.shapes.get(recipe, _UNKNOWN)
        if shape not in self._by_shape:
            self._by_shape[shape] = Weighted(fields.applicable(shape, self.vocabulary))
        if shape is not _UNKNOWN:
            self._field_mutators[recipe] = shape, self._by_shape[shape]
        return shape, self._by_shape[shape]
