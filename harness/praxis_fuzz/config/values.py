"""The kinds of value in praxis.toml, each forgiving of case and stray spaces where those mean nothing."""

import os
import reprlib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, PlainSerializer, StringConstraints, ValidationInfo

from praxis_fuzz.errors import unknown
from praxis_fuzz.text import base58, key_of


def _address(value: Any) -> bytes:
    if isinstance(value, bytes) and len(value) == 32:
        return value
    try:
        return key_of(value if isinstance(value, str) else "")
    except ValueError:
        raise ValueError(f"{reprlib.repr(value)} is not a base58 address") from None


def _path(value: Any, info: ValidationInfo) -> Path:
    if isinstance(value, str):
        if not value.strip().isprintable():
            raise ValueError(f"{reprlib.repr(value)} has a control character; write paths with forward slashes")
        if not value.strip():
            raise ValueError("the path is empty")
        # A project's file is shared between systems, and Windows users write backslashes.
        value = Path(os.path.expanduser(value.strip().replace("\\", "/")))
    if not isinstance(value, Path):
        raise ValueError("must be a path in quotes")
    return Path(os.path.abspath((info.context or {}).get("folder", Path()) / value))


def _one_of(what: str, names: str, **aliases: str) -> Callable[[Any], str]:
    meanings = {name: name for name in names.split()} | aliases

    def choose(value: Any) -> str:
        name = value.strip().lower() if isinstance(value, str) else reprlib.repr(value)
        if name not in meanings:
            raise ValueError(unknown(what, name[:80], meanings))
        return meanings[name]

    return choose


def _integer(value: Any) -> Any:
    """Numbers in quotes are read as TOML would read them bare."""
    if isinstance(value, bool):
        raise ValueError("must be a number")
    try:
        return int(value, 0) if isinstance(value, str) else value
    except ValueError:
        return value


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Listed = BeforeValidator(_listed)
Integer = Annotated[int, BeforeValidator(_integer)]
Number = Annotated[float, BeforeValidator(_integer)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
Address = Annotated[bytes, BeforeValidator(_address), PlainSerializer(base58, when_used="json")]
FilePath = Annotated[Path, BeforeValidator(_path)]
BackendName = Annotated[
    Literal["litesvm", "isolated", "fork"],
    BeforeValidator(_one_of("backend", "litesvm isolated fork", mollusk="isolated", surfpool="fork")),
]
Format = Annotated[
    Literal["markdown", "json", "sarif", "html"],
    BeforeValidator(_one_of("format", "markdown json sarif html", md="markdown")),
]
FailLevel = Annotated[
    Literal["info", "medium", "high", "critical"], BeforeValidator(_one_of("level", "info medium high critical"))
]
