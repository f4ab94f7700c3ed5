"""The executor's short cuts give what the plain way gives."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praxis_fuzz.executor.executor import Executor
from praxis_fuzz.world.state import Index
from praxis_mutators.record import split
from support import campaign, project_of


def outcome(step):
    return step.raw, step.success, step.logs, step.events, step.changes, step.after.snapshot[1:], step.after.gains


@pytest.mark.parametrize("name", ["escrow", "solend"])
def test_a_batch_gives_the_traces_of_one_input_after_another(name, tmp_path):
    project, random = project_of(name, tmp_path), Random(1)
    campaign(project, 300)
    stored = sorted(project.store.corpus.load(project.target.book))
    inputs = [split(random.choice(stored) + random.choice(stored) + random.randbytes(64)) for _ in range(200)]
    alone = Executor.probed(project.target, cache_bytes=0)
    expected = [list(map(outcome, alone.run_steps(each))) for each in inputs]
    together = Executor.probed(project.target).run_together(inputs)
    assert [list(map(outcome, trace)) for trace in together] == expected
    assert len({step.after.snapshot.clock for trace in together for step in trace}) > 10
    assert {step.success for trace in together for step in trace} == {True, False}


KEYS = st.sampled_from([bytes((number,)) for number in range(8)])
CHANGES = st.tuples(st.dictionaries(KEYS, st.sampled_from([None, "pool", "vault"])), st.frozensets(KEYS, max_size=2))


@settings(derandomize=True, deadline=None)
@given(st.lists(CHANGES, max_size=6))
def test_a_changed_index_is_the_one_built_afresh_and_leaves_the_old_one_alone(changes):
    indexes = [Index({}, frozenset())]
    for kinds, taken in changes:
        old = indexes[-1]
        indexes.append(new := old.changed(kinds, old.tainted | taken if taken else old.tainted))
        assert new.kind_of == {key: kind for key, kind in (old.kind_of | kinds).items() if kind}
    for index in indexes:
        afresh = Index(index.kind_of, index.tainted)
        assert (index.honest, index.hostile) == (afresh.honest, afresh.hostile)
