"""The attacks, one to a file. Each is a pure function of the call, the state and the record's variant."""

from collections.abc import Sequence
from importlib import import_module
from pkgutil import iter_modules

from praxis_fuzz.actions.attacks.base import Attack
from praxis_fuzz.errors import InputError, unknown

_MODULES = (import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__))
_FOUND = (value for module in _MODULES for value in vars(module).values() if isinstance(value, Attack))
ATTACKS = {attack.number: attack for attack in sorted(_FOUND, key=lambda attack: attack.number)}


def select_attacks(names: Sequence[str] | None) -> dict[int, Attack]:
    """The attacks of these names, or all of them."""
    by_name = {attack.name.lower(): attack for attack in ATTACKS.values()}
    for name in names or ():
        if name.lower() not in by_name:
            raise InputError(unknown("attack", name, (attack.name for attack in ATTACKS.values())))
    chosen = by_name if names is None else {name.lower() for name in names}
    return {number: attack for number, attack in ATTACKS.items() if attack.name.lower() in chosen}
