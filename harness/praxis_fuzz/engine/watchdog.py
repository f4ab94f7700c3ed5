"""Notices a step that never ends, which only a harness can cause: the VM stops at its compute limit.

libFuzzer's own limit does not cover the solver, and would count the shrinking of a finding. So a thread looks at
the worker's stack now and then, which costs the steps nothing.
"""

import gc
import sys
import threading
import time
from collections.abc import Callable, Collection
from types import FrameType

from praxis_fuzz.actions.binder import Call
from praxis_fuzz.executor.executor import Executor
from praxis_fuzz.executor.step import Step, input_of
from praxis_fuzz.executor.target import Target
from praxis_fuzz.world.state import State
from praxis_mutators.record import Kind, Record

_LOOKS = 8  # for each time limit; they are counted, so that a suspended machine causes no finding
_WATCHED = (Executor.begin.__code__, Executor.conclude.__code__, Executor.finish.__code__)


def watch_steps(limit_secs: float, on_timeout: Callable[[bytes], None]) -> None:
    """If one step of this thread passes the limit, call `on_timeout` from another, with an input that ends in it."""
    watched = threading.get_ident()

    def watch() -> None:
        stuck, looks = None, 0
        while stuck is None or looks < _LOOKS:
            time.sleep(min(limit_secs / _LOOKS, 3600))
            frame = _outermost_step(sys._current_frames().get(watched))
            stuck, looks = frame, (looks + 1 if frame is stuck else 0)
        on_timeout(_input_of(stuck))

    threading.Thread(target=watch, daemon=True).start()


def avoid(target: Target, names: Collection[str]) -> None:
    """From now on these instructions and actions are never sent in this process, so that the others get tested."""
    bind = target.binder.bind

    def bind_others(state: State, record: Record) -> Call | None:
        return None if name_of(target, record) in names else bind(state, record)

    if names:
        target.binder.bind = bind_others  # type: ignore[method-assign]


def name_of(target: Target, record: Record) -> str | None:
    """Without running any of the harness's code."""
    if record.kind is Kind.USER and (action := target.binder.user_actions.get(record.recipe)):
        return action.plan.instruction.name
    if record.kind <= Kind.FORWARDED and (plan := target.book.plan(record.recipe)):
        return plan.instruction.name
    return None


def _outermost_step(frame: FrameType | None) -> FrameType | None:
    found = None
    while frame:
        found, frame = frame if frame.f_code in _WATCHED else found, frame.f_back
    return found


def _input_of(frame: FrameType) -> bytes:
    arguments = frame.f_locals
    if "trace" in arguments:
        return input_of(arguments["trace"])
    # A state does not know how it came about, but whoever is running from it still holds those steps.
    gc.unfreeze()
    leading_to = {
        each.after: each
        for each in gc.get_objects()
        if type(each) is Step and hasattr(each, "calls") and each.after is not each.before
    }
    stuck = arguments.get("step")
    state, data = (stuck.before, stuck.raw) if stuck else (arguments["state"], arguments["raw"])
    while step := leading_to.get(state):
        state, data = step.before, step.raw + data
    return data
