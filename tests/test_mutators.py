from collections import Counter
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from praxis_mutators import Mutator, Shape, Vocabulary, fields
from praxis_mutators.record import MAX_INPUT, RECORD_SIZE, Kind, Record, pack, split, unpack
from praxis_mutators.scheduler import Weighted

QUICK = settings(max_examples=200, derandomize=True, deadline=None)
RECIPES = (b"aaaa", b"bbbb")
SHAPE = Shape(numbers=(0, 40), selectors=(2,), lengths=(3,), choices=2, slots=4)
VOCABULARY = Vocabulary(
    Weighted((pack(Record(recipe=each)), 1) for each in RECIPES), dict.fromkeys(RECIPES, SHAPE), (0, 3)
)
RECORDS = st.builds(
    Record,
    st.sampled_from([kind for kind in Kind if kind is not Kind.EXTENSION]),
    st.binary(min_size=4, max_size=4),
    st.integers(0, 3),
    st.none() | st.integers(0, 63),
    st.integers(0, 255),
    st.binary(min_size=7, max_size=7),
    st.integers(0, 255),
    st.sampled_from([16, 47, 78]).flatmap(lambda size: st.binary(min_size=size, max_size=size)),
)


@QUICK
@given(st.lists(st.lists(RECORDS, min_size=1, max_size=3), max_size=6))
def test_records_round_trip(transactions):
    data = b"".join(pack(*records) for records in transactions)
    assert [unpack(raw) for raw in split(data)] == transactions


@QUICK
@given(st.binary(max_size=MAX_INPUT + 100))
def test_any_bytes_decode_and_a_ragged_tail_is_ignored(data):
    whole = data[: min(len(data), MAX_INPUT) // RECORD_SIZE * RECORD_SIZE]
    assert b"".join(split(data)) == whole
    assert all(record.actor < 4 for raw in split(data) for record in unpack(raw))


@QUICK
@given(st.binary(max_size=MAX_INPUT), st.binary(max_size=MAX_INPUT), st.integers(RECORD_SIZE, MAX_INPUT), st.integers())
def test_mutants_are_aligned_bounded_and_seeded(first, second, limit, seed):
    def mutants():
        mutator = Mutator(VOCABULARY, seed)
        return [mutator.mutate(first, limit), mutator.crossover(first, second, limit)]

    assert all(0 < len(mutant) <= limit and len(mutant) % RECORD_SIZE == 0 for mutant in mutants())
    assert mutants() == mutants()


def test_every_field_and_every_sequence_edit_is_reached():
    mutator, start = Mutator(VOCABULARY, 1), [pack(Record(recipe=each)) for each in RECIPES]
    mutants = [split(mutator.mutate(b"".join(start))) for _ in range(4000)]
    records = [record for mutant in mutants for raw in mutant for record in unpack(raw)]
    assert {record.attack for record in records} == {None, 0, 3}
    assert {record.actor for record in records} == {0, 1, 2, 3}
    assert {record.kind for record in records} == {Kind.CALL, Kind.FORWARDED}
    assert {fields.EMPTY, fields.LONGEST, fields.SPARSE} <= {record.args[3] for record in records}
    assert any(any(record.choices[:2]) for record in records) and not any(any(record.choices[2:]) for record in records)
    assert any(any(record.args[40:42]) for record in records)
    assert all(edited in mutants for edited in (start[::-1], start[:1], [*start, start[1]]))
    assert any(len(unpack(mutant[0])) == 2 for mutant in mutants)


def test_the_scheduler_follows_the_weights():
    weighted, random = Weighted([("often", 9), ("seldom", 1), ("never", 0)]), Random(1)
    counts = Counter(weighted.pick(random) for _ in range(10_000))
    assert 8800 < counts["often"] < 9200 and "never" not in counts
