"""A recipe joined to its instruction, ready to bind; and the book of all recipes of a target."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from operator import itemgetter

from praxis_fuzz.actions.arguments import WIRE, Node, compile_node
from praxis_fuzz.actions.guess import base_recipe
from praxis_fuzz.actions.recipe import EXTRA, Recipe
from praxis_fuzz.actions.sources import Argument, Literal, Pick, SameAs, Source
from praxis_fuzz.idl.model import Instruction
from praxis_fuzz.svm.protocol import SIGNER
from praxis_fuzz.world.world import World
from praxis_mutators import Shape
from praxis_mutators.record import ACTOR, CHOICE_COUNT, RECIPE, RECORD_SIZE

_MAX_STEERING = 2000


@dataclass
class Hint:
    """What the user has fixed about an instruction. It overrides every recipe."""

    sources: dict[str, Source] = field(default_factory=dict)  # by slot
    pins: dict[str, Source] = field(default_factory=dict)  # by path
    bounds: dict[str, range] = field(default_factory=dict)  # of integers, by path


class Plan:
    def __init__(self, recipe: Recipe, base: Recipe, instruction: Instruction, arguments: Node, hint: Hint) -> None:
        self.recipe, self.instruction, self.arguments = recipe, instruction, arguments
        # Slots are matched by name, so a recipe outlives an IDL that adds or reorders accounts.
        own = {binding.slot: binding for binding in recipe.bindings}
        bindings = [own.get(binding.slot, binding) for binding in base.bindings if binding.slot[:1] != EXTRA]
        bindings += [binding for binding in recipe.bindings if binding.slot[:1] == EXTRA]
        self.slots = tuple(binding.slot for binding in bindings)
        # Works out, in order, the addresses that a scope has yet to be asked for.
        self.keys_in: Callable[[Mapping[str, bytes]], tuple[bytes, ...]] = (
            itemgetter(*self.slots)
            if len(bindings) > 1
            else lambda scope: tuple([scope[each.slot] for each in bindings])
        )
        self.flags = bytes(binding.flags for binding in bindings)
        self.sources = {binding.slot: binding.source for binding in bindings} | hint.sources
        self.constants = {
            slot: each.content
            for slot, each in self.sources.items()
            if type(each) is Literal and len(each.content) == 32
        }
        self._dependents: dict[str, list[str]] = {}
        self.signers = tuple(binding.slot for binding in bindings if binding.flags & SIGNER)
        self.pins, self.bounds = dict(recipe.pins) | hint.pins, hint.bounds
        self.wire_pins = any(path.startswith(WIRE) for path in self.pins)
        self.rivals: dict[str, str] = {}  # for a slot, an earlier one of the same type that it has to differ from
        first: dict[str, str] = {}
        for slot, source in base.sources.items():
            rival = first.setdefault(source.kind, slot) if isinstance(source, Pick) and source.kind[:1] != "$" else slot
            if (
                rival != slot
                and not isinstance(self.sources[slot], SameAs)
                and (self.sources[slot].has_choice or self.sources[rival].has_choice)
            ):
                self.rivals[slot] = rival
        choosing = [slot for slot, source in self.sources.items() if source.has_choice]
        self.handles = {slot: number % CHOICE_COUNT for number, slot in enumerate(choosing)}

    @cached_property
    def shape(self) -> Shape:
        return shape_of(self.arguments, min(len(self.handles), CHOICE_COUNT), len(self.slots))

    def dependents(self, slot: str) -> list[str]:
        """The slots that are worked out from this one, directly or not, each after those it needs."""
        if slot not in self._dependents:
            found = [slot]
            for current in found:
                found += [
                    other for other, source in self.sources.items() if current in source.slots and other not in found
                ]
            self._dependents[slot] = found[1:]
        return self._dependents[slot]


def shape_of(arguments: Node, choices: int = 0, slots: int = 0) -> Shape:
    positions: dict[str, dict[int, None]] = {"numbers": {}, "selectors": {}, "lengths": {}}
    for group, position in islice(arguments.steering(), _MAX_STEERING):
        positions[group][position] = None
    numbers, selectors, lengths = map(tuple, positions.values())
    return Shape(numbers, selectors, lengths, choices, slots)


class Book:
    """Recipes by id. An id that is not here stands for one of the base recipes, so that every record decodes."""

    def __init__(self, world: World) -> None:
        self.instructions = {instruction.name: instruction for instruction in world.idl.instructions}
        self.base = {name: base_recipe(world, each) for name, each in self.instructions.items()}
        self.hints = {name: Hint() for name in self.instructions}
        self._arguments = {name: compile_node(each.args) for name, each in self.instructions.items()}
        self._plans = {recipe.id: self.compile(recipe) for recipe in self.base.values()}
        self._fallbacks = list(self._plans)
        self._drafts: dict[bytes, Plan] = {}

    def __contains__(self, recipe_id: bytes) -> bool:
        return recipe_id in self._plans or recipe_id in self._drafts

    def compile(self, recipe: Recipe) -> Plan:
        name = recipe.instruction
        return Plan(recipe, self.base[name], self.instructions[name], self._arguments[name], self.hints[name])

    def fits(self, name: str, source: Source) -> bool:
        """Whether an instruction has every slot and argument that a source reads."""
        paths = (each.path for each in source.walk() if isinstance(each, Argument))
        return source.slots <= set(self.base[name].sources) and all(map(self._arguments[name].find, paths))

    def set_hint(self, name: str, hint: Hint) -> None:
        self.hints[name] = hint
        self.forget_drafts()
        self._plans |= {
            key: self.compile(plan.recipe) for key, plan in self._plans.items() if plan.instruction.name == name
        }

    def add(self, recipe: Recipe) -> bytes:
        """Keep a recipe for good. One for an instruction that the IDL has lost is ignored."""
        if recipe.id not in self._plans and recipe.instruction in self.base:
            self._plans[recipe.id] = self._drafts.get(recipe.id) or self.compile(recipe)
        return recipe.id

    def draft(self, recipe: Recipe) -> bytes:
        """Know a recipe until `forget_drafts`. The solver tries thousands for each one that it keeps."""
        if recipe.id not in self:
            self._drafts[recipe.id] = self.compile(recipe)
        return recipe.id

    def forget_drafts(self) -> None:
        self._drafts.clear()

    def recipes_of(self, data: bytes) -> list[bytes]:
        """The learned recipes that an input needs, serialized."""
        ids = dict.fromkeys(data[at + RECIPE : at + ACTOR] for at in range(0, len(data), RECORD_SIZE))
        plans = (self._plans.get(each) or self._drafts.get(each) for each in ids)
        return [plan.recipe.serialized for plan in plans if plan and not plan.recipe.is_base]

    def plan(self, recipe_id: bytes) -> Plan | None:
        plan = self._plans.get(recipe_id) or self._drafts.get(recipe_id)
        if plan or not self._fallbacks:
            return plan
        return self._plans[self._fallbacks[int.from_bytes(recipe_id, "little") % len(self._fallbacks)]]
