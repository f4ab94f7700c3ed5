"""The runtime is not tapped, but its errors say what it wanted."""

import re
from collections.abc import Iterator
from itertools import islice

from praxis_fuzz.actions.sources import Fresh, Literal, Number, Source, StandIn, TokenAccount
from praxis_fuzz.executor.failures import failure_line
from praxis_fuzz.solver.explain import Explainer
from praxis_fuzz.solver.options import Options
from praxis_fuzz.solver.site import Edit
from praxis_fuzz.svm.protocol import SIGNER, WRITABLE
from praxis_fuzz.text import key_of
from praxis_fuzz.world.addresses import WELL_KNOWN, on_curve
from praxis_fuzz.world.world import HONEST

_ADDRESS = r"([1-9A-HJ-NP-Za-km-z]{32,44})"
_ESCALATED = re.compile(_ADDRESS + r"'s (signer|writable) privilege escalated")
_UNKNOWN = re.compile(r"(?:Instruction references an unknown account|Unknown program) " + _ADDRESS)
_NOT_A_PROGRAM = re.compile(rf"Account {_ADDRESS} is not executable|Program {_ADDRESS} failed: Unsupported program id")
_IN_USE = re.compile(rf"(?:Allocate|Create Account): account Address {{ address: {_ADDRESS}.*already in use")


def log_repairs(explainer: Explainer, options: Options) -> Iterator[Edit]:
    site = explainer.site
    unpassed = [key for key in reversed(explainer.derived) if key not in site.keys.values()]
    for line in site.step.logs[-8:]:
        if match := _ESCALATED.match(line):
            for slot in _slots_with(explainer, match[1]):
                for key in unpassed if match[2] == "signer" else ():
                    yield from (site.bind(slot, source) for source in islice(explainer.key(key, slot), 2))
                flags = site.flags(slot) | (SIGNER if match[2] == "signer" else WRITABLE)
                yield site.bind(slot, site.source(slot), flags)
                yield site.bind(slot, Fresh(), flags)
        elif match := _UNKNOWN.match(line):
            key = _key(match[1])
            is_program = line.startswith("Unknown program") and not site.world.is_program(key)
            source: Source = StandIn(key) if is_program else next(explainer.key(key))
            likely = sorted(site.plan.slots, key=lambda slot: (slot not in site.scope.absent, "program" not in slot))
            yield from (site.bind(slot, source) for slot in likely)
            yield site.add_slot(source, WRITABLE * (key not in WELL_KNOWN and not is_program))
        elif match := _NOT_A_PROGRAM.match(line):
            key = _key(match[1] or match[2])
            for slot in _slots_with(explainer, match[1] or match[2]):
                fixed = isinstance(site.source(slot), Literal) or not on_curve(key)
                yield from options.programs(slot, key if fixed else None)
        elif match := _IN_USE.match(line):
            yield from (site.bind(slot, Fresh()) for slot in _slots_with(explainer, match[1]))
            for path, value in site.scope.drawn.items():
                yield site.pin(path, Number(value + 1)) if isinstance(value, int) else None
            yield from (
                site.using(site.recipe, site.record._replace(actor=n)) for n in HONEST if not site.scope.hostile
            )
    error = failure_line(site.step).lower()
    if "read-only account" in error or "immutable" in error:
        yield from (site.bind(slot, site.source(slot), site.flags(slot) | WRITABLE) for slot in site.keys)
    if "owner is not allowed" in error:  # the call wants to make an associated token account itself
        made = ((slot, site.source(slot)) for slot in site.keys)
        yield from (site.bind(slot, source.unmade()) for slot, source in made if isinstance(source, TokenAccount))
    if "signature" in error:
        yield from (site.bind(slot, site.source(slot), site.flags(slot) | SIGNER) for slot in site.keys)
    if "insufficient account keys" in error or "0xbbd" in error:  # Anchor's AccountNotEnoughKeys
        yield from options.extra_slots()
    for key in unpassed[:2]:
        yield site.add_slot(next(explainer.key(key)), WRITABLE)


def _key(address: str) -> bytes:
    try:
        return key_of(address)
    except ValueError:  # a program may log anything
        return bytes(32)


def _slots_with(explainer: Explainer, address: str) -> list[str]:
    return [slot for slot, key in explainer.site.keys.items() if key == _key(address)]
