"""The user's own actions, which the mutator mixes with the generated ones."""

from collections.abc import Callable
from typing import Any

from solders.pubkey import Pubkey

from praxis_fuzz.actions.binder import Call, UserAction, bare_plan
from praxis_fuzz.actions.scope import Scope
from praxis_fuzz.api.address import address_of
from praxis_fuzz.api.annotations import annotated_values
from praxis_fuzz.api.invariants import check_plain
from praxis_fuzz.api.mistakes import as_mistake
from praxis_fuzz.api.sandbox import Sandbox, core_instructions
from praxis_fuzz.errors import HarnessError
from praxis_fuzz.idl.codec import decode
from praxis_fuzz.idl.types import Field, Struct
from praxis_fuzz.svm.protocol import Instruction
from praxis_fuzz.world.world import ADMIN

_ACTOR = "actor"
_NEARBY_ACCOUNTS = 8


class Action:
    def __init__(
        self, sandbox: Sandbox, name: str, function: Callable[..., Any], when: Callable[[], object] | None
    ) -> None:
        check_plain(function)
        self._sandbox, self._name, self._function, self._when = sandbox, name, function, when
        parameters = annotated_values(function)
        self._takes_actor = _ACTOR in parameters
        self._values = {}
        for parameter, values in parameters.items():
            if parameter != _ACTOR:
                if values is None:
                    raise HarnessError(f"{name}: annotate {parameter} with a type such as u64, bool or Address")
                self._values[parameter] = values
        self._layout = Struct(tuple(Field(parameter, values.layout) for parameter, values in self._values.items()))

    def weighted(self, weight: float) -> UserAction:
        plan = bare_plan(self._name, self._layout)
        plan.bounds = {name: values.bounds for name, values in self._values.items() if values.bounds}
        return UserAction(plan, weight, self._bind)

    def _bind(self, scope: Scope) -> Call | None:
        if not self._takes_actor:
            scope = Scope(scope.world, scope.state, scope.plan, scope.record._replace(actor=ADMIN))
        sandbox = self._sandbox
        outer = sandbox.state, sandbox.own_tally, sandbox.slots
        slots: dict[bytes, str] = {}
        sandbox.state, sandbox.own_tally, sandbox.slots = scope.state, None, slots
        try:
            if self._when and not self._when():
                return None
            returned = self._function(**self._arguments(scope))
            instructions, end = () if returned is None else core_instructions(returned), sandbox.state.snapshot
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            raise as_mistake(error, f"in the action {self._name}") from error
        finally:
            sandbox.state, sandbox.own_tally, sandbox.slots = outer
        start = scope.snapshot
        if not instructions and end is start:
            return None
        scope.supplies |= {key: account for key, account in end.changed.items() if account is not start.account(key)}
        if end.clock != start.clock:
            scope.snapshot = start._replace(clock=end.clock)
        _name_accounts(scope, instructions, slots)
        return Call(self._name, scope, instructions)

    def _arguments(self, scope: Scope) -> dict[str, Any]:
        # Amounts and keys are drawn from the accounts of a call, and this one has none yet.
        nearby = (scope.wallet, *list(scope.state.index.kind_of)[-_NEARBY_ACCOUNTS:])
        scope.update({str(number): key for number, key in enumerate(nearby)})
        drawn = decode(self._layout, scope.plan.arguments.encode(scope))
        scope.clear()
        arguments: dict[str, Any] = {_ACTOR: address_of(scope.wallet)} if self._takes_actor else {}
        for name, values in self._values.items():
            value = values.choices[drawn[name]] if values.choices else drawn[name]
            arguments[name] = address_of(bytes(value)) if isinstance(value, Pubkey) else value
        return arguments


def _name_accounts(scope: Scope, instructions: tuple[Instruction, ...], slots: dict[bytes, str]) -> None:
    for number, key in enumerate(dict.fromkeys(key for each in instructions for key in each.keys)):
        slot = slots.get(key)
        scope[slot if slot and slot not in scope else f"account_{number}"] = key
