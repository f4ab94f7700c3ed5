"""What came of one transaction, or of the clock or a price moving."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

from praxis_fuzz.actions.binder import Call
from praxis_fuzz.api.address import Address, address_of
from praxis_fuzz.errors import unknown
from praxis_fuzz.executor.failures import failure_line, name_failure
from praxis_fuzz.executor.machine import Machine
from praxis_fuzz.executor.step import Step
from praxis_fuzz.idl.codec import decode
from praxis_fuzz.sbpf.channel import without_events
from praxis_fuzz.svm.protocol import Account, InnerInstruction
from praxis_fuzz.world.world import World

_ABORTED = re.compile(r"[Pp]anicked|Access violation|by zero|divide overflow|call depth|failed to complete")


class Named(dict[str, Any]):
    """A dict whose items are also attributes."""

    def __init__(self, what: str, items: Iterable[tuple[str, Any]]) -> None:
        super().__init__(items)
        self._what = what

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(unknown(vars(self).get("_what", "name"), name, self))
        return self[name]


class CallView:
    """One call of a transaction."""

    __slots__ = ("_call",)

    def __init__(self, call: Call) -> None:
        self._call = call

    @property
    def name(self) -> str:
        return self._call.name

    @property
    def actor(self) -> Address:
        return address_of(self._call.scope.wallet)

    @property
    def args(self) -> Named:
        scope = self._call.scope
        layout = scope.plan.instruction.args
        values: Mapping[str, Any] = decode(layout, scope.plan.arguments.encode(scope)) if layout.fields else scope.drawn
        return Named("argument", ((name, values[name]) for name in values))

    @property
    def accounts(self) -> Named:
        scope = self._call.scope
        slots = scope.plan.slots or tuple(scope)
        return Named("account", ((slot, None if slot in scope.absent else address_of(scope[slot])) for slot in slots))


class Outcome:
    """An ExecResult that also knows what was called. `args`, `accounts` and `actor` are those of the last call."""

    __slots__ = ("_original", "_step", "_world", "success")

    def __init__(self, world: World, step: Step, original: Machine | None = None) -> None:
        """`original` is needed if the step may have run with probes, which cost compute units."""
        self._world, self._step, self._original, self.success = world, step, original, step.success

    @property
    def calls(self) -> list[CallView]:
        return [CallView(call) for call in self._step.calls]

    @property
    def name(self) -> str:
        return "+".join([call.name for call in self._step.calls])

    @property
    def actor(self) -> Address:
        return self.calls[-1].actor

    @property
    def args(self) -> Named:
        return self.calls[-1].args

    @property
    def accounts(self) -> Named:
        return self.calls[-1].accounts

    @property
    def error(self) -> str | None:
        """By its name in the IDL, if it has one."""
        return None if self.success else name_failure(self._world, failure_line(self._step)).error

    @property
    def panicked(self) -> bool:
        """Whether a program aborted, rather than returning an error."""
        return not self.success and bool(_ABORTED.search(failure_line(self._step)))

    @property
    def logs(self) -> list[str]:
        return list(without_events(self._step.logs))

    @property
    def changes(self) -> dict[bytes, Account]:
        return dict(self._step.changes)

    @property
    def cu_consumed(self) -> int:
        step = self._step
        if step.result and self._original:
            return self._original.run(step.start, step.instructions)[0].cu_consumed
        return step.result.cu_consumed if step.result else 0

    @property
    def return_data(self) -> bytes:
        return self._step.result.return_data if self._step.result else b""

    @property
    def return_int(self) -> int:
        """The return data as an unsigned little-endian number."""
        return int.from_bytes(self.return_data, "little")

    @property
    def inner_instructions(self) -> list[InnerInstruction]:
        return self._step.result.inner_instructions if self._step.result else []

    def __repr__(self) -> str:
        return f"<{self.name or 'transaction'}: {self.error or 'ok'}>"
