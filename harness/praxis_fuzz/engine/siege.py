"""Try every attack on every slot of a path that has just succeeded."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product

from praxis_fuzz.actions.amounts import MINUS_255, ONE, SAME, SMALL
from praxis_fuzz.actions.attacks.base import FOLLOW, Attack
from praxis_fuzz.actions.attacks.discriminator_collision import discriminator_collision
from praxis_fuzz.actions.attacks.duplicate_account import duplicate_account
from praxis_fuzz.actions.attacks.hook_extra_account import hook_extra_account
from praxis_fuzz.actions.attacks.lamports_drain import lamports_drain
from praxis_fuzz.actions.attacks.missing_signer import missing_signer
from praxis_fuzz.actions.attacks.reinitialization import reinitialization
from praxis_fuzz.actions.attacks.revival import revival
from praxis_fuzz.actions.attacks.token_mint_mismatch import token_mint_mismatch
from praxis_fuzz.actions.attacks.wrong_pda_seeds import wrong_pda_seeds
from praxis_fuzz.actions.naming import AMOUNT, usual_number
from praxis_fuzz.actions.sources import Number
from praxis_fuzz.checks.blame import without_attack
from praxis_fuzz.checks.court import as_actor
from praxis_fuzz.executor.failures import blamed_slot, failure_line
from praxis_fuzz.executor.step import Step
from praxis_fuzz.idl.types import Int
from praxis_fuzz.solver.backoff import Backoff
from praxis_fuzz.solver.lab import Attempt, Steps
from praxis_fuzz.solver.site import Site
from praxis_fuzz.solver.solver import Solver
from praxis_fuzz.world.tokens import is_mint
from praxis_fuzz.world.world import ATTACKER
from praxis_mutators.fields import set_argument
from praxis_mutators.record import ACTOR, RECIPE, pack, unpack

_REPAIR_BUDGET, _SET_UP_BUDGET = 40, 80
# What these substitute depends on the state, so a refusal in one setting says nothing of the next.
_OF_THE_STATE = (wrong_pda_seeds, discriminator_collision, duplicate_account, hook_extra_account, reinitialization)
_BEYOND_REPAIR = (missing_signer, lamports_drain, revival)


class Siege:
    def __init__(self, solver: Solver) -> None:
        self._solver, self._lab = solver, solver.lab
        self._attacks = list(solver.lab.target.binder.attacks.values())
        self._successes: dict[tuple[Steps, bytes, int, int], list[Steps]] = {}
        self.completed: set[str] = set()
        self._attack_repairs, self._set_up_repairs = Backoff(free_tries=4), Backoff(free_tries=2)
        self._repaired: set[tuple[tuple[int, int, int], bytes]] = set()

    def __call__(self, steps: Steps) -> Iterator[Attempt]:
        """Yields the attempts that were really sent. The caller may stop between any two."""
        path = self._lab.attempt(steps)
        if not path.last.success or not path.last.calls[-1].of_target:
            return
        # Whether an attack fits a slot at all, or is refused on sight, is the same in every setting.
        settled: set[tuple[int, int, int]] = set()
        for before, actor, attacks in self._settings(path):
            setting = before, steps[-1], actor, len(attacks)
            if setting in self._successes:  # the oracles may know more by now
                yield from map(self._lab.attempt, self._successes[setting])
                continue
            successes = []
            for attempt in self._assault(before, path.last, actor, attacks, settled):
                successes += [self._solver.keep(attempt).steps] if attempt.last.changes else []
                yield attempt
            self._successes[setting] = successes
        yield from self._plain_attempts(steps[:-1], steps[-1])
        yield from self._plain_attempts(steps, steps[-1])
        set_ups = dict(self._attacker_set_ups(path, (SAME, ONE)))
        for scale, set_up_scale in ((MINUS_255, SAME), (ONE, ONE)):
            yield from self._on_others(steps[:-1] + set_ups.get(set_up_scale, ()), steps[-1], scale)
        self.completed.add(path.last.calls[-1].name)

    def _assault(
        self, before: Steps, honest: Step, actor: int, attacks: Sequence[Attack], settled: set[tuple[int, int, int]]
    ) -> Iterator[Attempt]:
        *companions, record = unpack(honest.raw)
        companions = [each._replace(actor=ATTACKER) for each in companions]
        is_first, in_doubt = not settled, []
        own_signature = next(without_attack(honest.calls[-1])) if actor != ATTACKER else record._replace(actor=actor)
        yield (unattacked := self._lab.attempt((*before, pack(*companions, own_signature))))
        for attack, (slot, name) in product(attacks, enumerate(honest.calls[-1].scope.plan.slots)):
            for variant in attack.variants:
                if (case := (attack.number, slot, variant)) in settled:
                    continue
                attacked = record._replace(actor=actor, attack=attack.number, slot=slot, variant=variant)
                attempt = self._lab.attempt((*before, pack(*companions, attacked)))
                last = attempt.last
                if not last.result:
                    is_program = self._lab.world.is_program(honest.calls[-1].scope[name])
                    is_settled = is_program or (is_first and attack not in _OF_THE_STATE)
                elif last.success or blamed_slot(last) != name:
                    is_settled = False
                else:
                    checks_type = "Discriminator" in "".join(last.logs)
                    is_settled = checks_type or attack not in (*_OF_THE_STATE, *_BEYOND_REPAIR)
                if is_settled:
                    settled.add(case)
                if last.result:
                    yield attempt
                    if not last.success and blamed_slot(last) != name:
                        in_doubt.append((attempt, attack, slot))
        # A repair costs as much as dozens of attacks, so those go first. A failed one yields too, as a place to stop.
        for attempt, attack, slot in in_doubt:
            yield self._press_on(attempt, attack, slot, unattacked) or attempt

    def _settings(self, path: Attempt) -> Iterator[tuple[Steps, int, Sequence[Attack]]]:
        """What has happened before, whose call the attacker sends, and the attacks to try on it."""
        prefix, victim = path.steps[:-1], path.last.calls[-1].scope.record.actor
        hostile = [attack for attack in self._attacks if attack.hostile]
        yield prefix, victim, self._attacks
        yield prefix, ATTACKER, hostile
        if path.last.after.index is not path.last.before.index:  # it made or closed something: try it again after
            yield path.steps, victim, hostile
        # What an honest party pays in is there for the attacker to take.
        pays_in = any(move.holder in self._lab.world.honest_wallets and move.amount < 0 for move in path.last.movements)
        for set_up in dict.fromkeys(own for _, own in self._attacker_set_ups(path, (SAME, SMALL))):
            yield (path.steps if pays_in else prefix) + set_up, ATTACKER, hostile
            yield prefix + set_up, victim, [attack for attack in hostile if attack in _OF_THE_STATE]
        for set_up in self._worthless_set_ups(path) if token_mint_mismatch in hostile else ():
            yield prefix + set_up, ATTACKER, [attack for attack in hostile if attack is wrong_pda_seeds]
        making = dict.fromkeys(self._solver.knowledge.making.values()) if discriminator_collision in hostile else {}
        for raw in making:
            if own := self._as_attacker(prefix, [raw], SAME):
                yield prefix + own, victim, [discriminator_collision]

    def _worthless_set_ups(self, path: Attempt) -> Iterator[Steps]:
        """The attacker makes what an honest party made, around a mint of its own."""
        for step in path.trace[:-1]:
            scope = step.calls[0].scope
            for number, slot in enumerate(scope.plan.slots if step.after.index is not step.before.index else ()):
                if is_mint(step.start.account(scope[slot])):
                    raw = pack(
                        scope.record._replace(
                            actor=ATTACKER, attack=token_mint_mismatch.number, slot=number, variant=FOLLOW
                        )
                    )
                    if self._lab.attempt((*path.steps[:-1], raw)).last.success:
                        yield (raw,)

    def _press_on(self, attempt: Attempt, attack: Attack, slot: int, unattacked: Attempt) -> Attempt | None:
        """The attacked slot may have been accepted, and another one now be wrong."""
        setting = attempt.last.raw[RECIPE:ACTOR] + b"".join(step.raw for step in attempt.trace[:-1] if step.hostile)
        case = attempt.signature, attack.number, slot
        if not attack.hostile or (case, setting) in self._repaired or attack in _BEYOND_REPAIR:
            return None
        self._repaired.add((case, setting))
        # Where the attacker is turned away whatever it passes, one attack's repair stands for the others'.
        refusal = (unattacked.signature, setting) if _fail_alike(attempt, unattacked) else case
        return self._attack_repairs.attempt(refusal, lambda: self._repair(attempt, _REPAIR_BUDGET))

    def _repair(self, attempt: Attempt, budget: int) -> Attempt | None:
        repaired = self._solver.repair(attempt.steps, budget)
        return repaired if repaired and repaired.last.success else None

    def _attacker_set_ups(self, path: Attempt, scales: Sequence[bytes]) -> Iterator[tuple[bytes, Steps]]:
        """As little of what the honest parties did as lets the attacker make this call too, at each scale."""
        prefix, own_call = path.steps[:-1], as_actor(path.last.raw, ATTACKER)
        calls = [step.raw for step in path.trace[:-1] if step.success and step.calls[0].of_target]
        for count in range(1, len(calls) + 1):
            own = self._as_attacker(prefix, calls[-count:], SAME)
            if own and (count == len(calls) or self._lab.attempt((*prefix, *own, own_call)).last.success):
                yield from ((scale, self._as_attacker(prefix, calls[-count:], scale)) for scale in scales)
                return

    def _plain_attempts(self, prefix: Steps, last: bytes) -> Iterator[Attempt]:
        """The attacker's own call, after set-up that cost it next to nothing."""
        calls = [step for step in self._lab.executor.run_steps(prefix) if step.success and step.calls[0].of_target]
        for count in range(min(len(calls), 4) + 1):
            set_up = self._as_attacker(prefix, [step.raw for step in calls[len(calls) - count :]] + [last], ONE)
            if set_up:
                yield self._lab.attempt((*prefix, *set_up))

    def _on_others(self, before: Steps, last: bytes, scale: bytes) -> Iterator[Attempt]:
        """The attacker's own call with an odd amount, and with each honest account that it may name."""
        own = self._lab.attempt((*before, as_actor(last, ATTACKER)))
        if not own.last.result or (raw := _scaled(Site(self._lab.book, own), scale)) == own.last.raw:
            return
        yield self._lab.attempt((*before, raw))
        slots = range(len(own.last.calls[-1].scope.plan.slots)) if wrong_pda_seeds in self._attacks else ()
        for slot, variant in product(slots, range(3)):
            record = unpack(raw)[-1]._replace(attack=wrong_pda_seeds.number, slot=slot, variant=variant)
            yield self._lab.attempt((*before, pack(record)))

    def _as_attacker(self, before: Steps, calls: list[bytes], scale: bytes) -> Steps:
        own: Steps = ()
        for raw in calls:
            attempt = self._lab.attempt((*before, *own, as_actor(raw, ATTACKER)))
            if attempt.last.result and scale is not SAME:
                scaled = self._lab.attempt((*before, *own, _scaled(Site(self._lab.book, attempt), scale)))
                attempt = scaled if scaled.last.success else attempt
            if attempt.last.result and not attempt.last.success and scale is not ONE:
                repair = partial(self._repair, attempt, _SET_UP_BUDGET)
                attempt = self._set_up_repairs.attempt(attempt.signature, repair) or attempt
            if attempt.last.success and attempt.steps[:-1] == (*before, *own):
                own += (attempt.last.raw,)
        return own


def _fail_alike(first: Attempt, second: Attempt) -> bool:
    """By the same branches, or with one error that names one account."""
    errors = [(blamed_slot(each.last), failure_line(each.last)) for each in (first, second)]
    return first.signature == second.signature or (errors[0] == errors[1] and errors[0][0] is not None)


def _scaled(site: Site, scale: bytes) -> bytes:
    record = bytearray(site.step.raw)
    for path, node in site.leaves.items():
        if isinstance(node.layout, Int) and usual_number(path, node.layout) == Number(AMOUNT):
            for offset, byte in enumerate(scale):
                set_argument(record, node.position + offset, byte)
    return bytes(record)
