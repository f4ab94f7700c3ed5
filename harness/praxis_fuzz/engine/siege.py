"""Try every attack on every slot of a path that has just succeeded."""

from collections.abc import Iterator

from praxis_fuzz.actions.attacks.base import Attack
from praxis_fuzz.checks.court import as_actor
from praxis_fuzz.executor.failures import blamed_slot
from praxis_fuzz.idl.types import Int
from praxis_fuzz.solver.lab import Attempt, Steps
from praxis_fuzz.solver.site import Site
from praxis_fuzz.solver.solver import Solver
from praxis_fuzz.world.world import ATTACKER
from praxis_mutators.fields import set_argument
from praxis_mutators.record import pack, unpack

_REPAIR_BUDGET, _SET_UP_BUDGET = 40, 80
_A_SIXTY_FOURTH = 2  # the mode byte that scales an amount's default down
# What these substitute depends on the state, so a refusal in one setting says nothing of the next.
_OF_THE_STATE = ("unchecked-address", "type-confusion", "duplicate-account", "transfer-hook")


class Siege:
    def __init__(self, solver: Solver) -> None:
        self._solver, self._lab = solver, solver.lab
        self._attacks = solver.lab.target.binder.attacks.values()
        self.completed: set[str] = set()
        self._repaired: set[tuple[int, int, int]] = set()

    def __call__(self, steps: Steps) -> Iterator[Attempt]:
        """Yields the attempts that were really sent. The caller may stop between any two."""
        path = self._lab.attempt(steps)
        if not path.last.success or not path.last.calls[-1].of_target:
            return
        prefix, records = steps[:-1], unpack(steps[-1])
        slots = path.last.calls[-1].scope.plan.slots
        refused: set[tuple[int, int, int]] = set()
        settings = [(prefix, records[-1].actor), (prefix, ATTACKER)]
        for set_up in self._attacker_set_ups(prefix):
            settings += [(prefix + set_up, ATTACKER), (prefix + set_up, records[-1].actor)]
        if path.last.after.index is not path.last.before.index:  # it made or closed something: try it again after
            settings.append((steps, records[-1].actor))
        for before, actor in settings:
            companions = [record._replace(actor=ATTACKER) for record in records[:-1]]
            if actor == ATTACKER:
                yield self._lab.attempt((*before, as_actor(steps[-1], ATTACKER)))
            for attack in self._attacks:
                for slot, variant in ((slot, variant) for slot in range(len(slots)) for variant in attack.variants):
                    if (attack.number, slot, variant) in refused or (not attack.hostile and before is not prefix):
                        continue
                    attacked = records[-1]._replace(actor=actor, attack=attack.number, slot=slot, variant=variant)
                    attempt = self._lab.attempt((*before, pack(*companions, attacked)))
                    if not attempt.last.result:
                        continue
                    yield attempt
                    if attempt.last.success:
                        continue
                    if blamed_slot(attempt.last) != slots[slot]:
                        yield from self._press_on(attempt, attack, slot)
                    elif attack.kind not in _OF_THE_STATE:
                        refused.add((attack.number, slot, variant))
        self.completed.add(path.last.calls[-1].name)

    def _press_on(self, attempt: Attempt, attack: Attack, slot: int) -> Iterator[Attempt]:
        """The attacked slot may have been accepted, and another one now be wrong."""
        case = attempt.signature, attack.number, slot
        if attack.hostile and case not in self._repaired:
            self._repaired.add(case)
            repaired = self._solver.repair(attempt.steps, _REPAIR_BUDGET)
            if repaired and repaired.last.success:
                yield repaired

    def _attacker_set_ups(self, prefix: Steps) -> Iterator[Steps]:
        """The attacker does what the honest parties did last, or all of it, with their amounts or small ones."""
        calls = [step.raw for step in self._lab.executor.run_steps(prefix) if step.success and step.calls[0].of_target]
        seen = {()}
        for count in dict.fromkeys((1, 2, len(calls))) if calls else ():
            for is_small in (False, True):
                own: Steps = ()
                for raw in calls[-count:]:
                    own += self._as_attacker((*prefix, *own), raw, is_small)
                if own not in seen:
                    seen.add(own)
                    yield own

    def _as_attacker(self, before: Steps, raw: bytes, is_small: bool) -> Steps:
        attempt = self._lab.attempt((*before, as_actor(raw, ATTACKER)))
        if attempt.last.result and not attempt.last.success:
            attempt = self._solver.repair(attempt.steps, _SET_UP_BUDGET) or attempt
        if not attempt.last.success or attempt.steps[:-1] != before:
            return ()
        if is_small:
            record = bytearray(attempt.last.raw)
            for node in Site(self._lab.book, attempt).leaves.values():
                if (
                    isinstance(node.layout, Int)
                    and node.layout.size == 8
                    and attempt.last.calls[0].scope.drawn[node.path] > 10**6
                ):
                    set_argument(record, node.position, _A_SIXTY_FOURTH)
            if self._lab.attempt((*before, bytes(record))).last.success:
                return (bytes(record),)
        return (attempt.last.raw,)
