"""Run a corpus again, one distinct step at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from hashlib import blake2b
from typing import Any, NamedTuple

from praxis_fuzz.executor.executor import Executor
from praxis_fuzz.executor.machine import Machine
from praxis_fuzz.executor.step import Step
from praxis_fuzz.executor.target import Target
from praxis_fuzz.svm.protocol import Svm
from praxis_mutators.record import split

# Wraps a long loop, to show how far it is. The text says what the loop does.
Track = Callable[[Sequence[Any], str], Iterable[Any]]


def untracked(items: Sequence[Any], _: str) -> Iterable[Any]:
    return items


class Visit(NamedTuple):
    step: Step
    source: bytes  # the input that it is in
    number: int  # its place there, from 1
    path: tuple[bytes, ...]  # the steps that changed the state before it, and itself


def distinct_steps(executor: Executor, inputs: Iterable[bytes]) -> Iterator[Visit]:
    """Each transaction of these inputs, once for each sequence of state changes that leads to it."""
    seen: set[bytes] = set()  # not the executor's cache, which forgets
    for data in inputs:
        state, history, number = executor.start, b"", 0
        path: tuple[bytes, ...] = ()
        for raw in split(data):
            step = executor.step(state, raw)
            number += bool(step.calls)
            key = blake2b(history + raw, digest_size=16).digest()
            if step.result and key not in seen:
                seen.add(key)
                yield Visit(step, data, number, (*path, raw))
            if step.after is not state:
                state, history, path = step.after, key, (*path, raw)


def machine_with(target: Target, elf: bytes, svm: Svm | None = None) -> Machine:
    """The target's world with another binary in its place, whose outcomes are its own."""
    world = copy(target.world)
    world.programs = {**world.programs, target.program_id: elf}
    return Machine(world, svm=svm)
