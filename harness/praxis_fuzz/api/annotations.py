"""Parameter annotations that say which values an action or a property takes."""

import inspect
import typing
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

from solders.pubkey import Pubkey

from praxis_fuzz.api.hints import check_bounds
from praxis_fuzz.errors import HarnessError
from praxis_fuzz.idl.types import Blob, Bool, Enum, Int, Key, Type, Variant

u8 = Annotated[int, Int(1)]
u16 = Annotated[int, Int(2)]
u32 = Annotated[int, Int(4)]
u64 = Annotated[int, Int(8)]
u128 = Annotated[int, Int(16)]
i8 = Annotated[int, Int(1, signed=True)]
i16 = Annotated[int, Int(2, signed=True)]
i32 = Annotated[int, Int(4, signed=True)]
i64 = Annotated[int, Int(8, signed=True)]
i128 = Annotated[int, Int(16, signed=True)]

_PLAIN: dict[object, Type] = {bool: Bool(), bytes: Blob(Int(4)), str: Blob(Int(4), text=True)}


class Values(NamedTuple):
    layout: Type
    bounds: range | None = None
    choices: dict[str, Any] | None = None  # of a Literal, by variant


def annotated_values(function: Callable[..., Any]) -> dict[str, Values | None]:
    """For each parameter; None if its annotation is not one of ours."""
    found = {}
    for name, parameter in inspect.signature(function).parameters.items():
        annotation = parameter.annotation
        if isinstance(annotation, str):
            try:
                annotation = eval(annotation, inspect.unwrap(function).__globals__)
            except NameError:  # imported for type checkers only
                annotation = None
        try:
            found[name] = _values(annotation)
        except ValueError as error:
            raise HarnessError(f"{function.__name__}: {name}: {error}") from None
    return found


def _values(annotation: Any) -> Values | None:
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Literal:
        choices = {f"{choice}": choice for choice in parts}
        return Values(Enum(tuple(Variant(name, tag) for tag, name in enumerate(choices))), choices=choices)
    base, *notes = parts if origin is Annotated else (annotation,)
    if base is int:
        bounds = next((note for note in notes if isinstance(note, range)), None)
        layout = next((note for note in notes if isinstance(note, Int)), Int(8, bool(bounds and bounds.start < 0)))
        if bounds is not None:
            check_bounds(bounds, layout)
        return Values(layout, bounds)
    if not isinstance(base, type):
        return None
    return Values(Key()) if issubclass(base, Pubkey) else Values(_PLAIN[base]) if base in _PLAIN else None
