"""How many inputs may run together. A batch holds all its steps in memory, and cannot be stopped midway."""

from praxis_fuzz.executor.executor import weight_of
from praxis_fuzz.executor.step import Step
from praxis_fuzz.executor.target import Target

_MAX_INPUTS, _MAX_BYTES, _MAX_COMPUTE_UNITS = 256, 64 << 20, 400_000_000
_STEPS_PER_INPUT = 16


class BatchLimit:
    """It goes by the steps that were kept, as those are the same with the cache on and off."""

    def __init__(self, target: Target) -> None:
        # A harness may hang, and libFuzzer can then name the input only if it ran alone.
        self.inputs = self._by_memory = 1 if target.runs_user_code else _MAX_INPUTS
        self._steps, self._units = 0, 1

    def note(self, kept: Step) -> None:
        self._steps += 1
        self._units += kept.result.cu_consumed if kept.result else 0
        self._by_memory = min(self._by_memory, _MAX_BYTES // (_STEPS_PER_INPUT * weight_of(kept)))
        by_work = _MAX_COMPUTE_UNITS * self._steps // (_STEPS_PER_INPUT * self._units)
        self.inputs = max(min(self._by_memory, by_work), 1)
