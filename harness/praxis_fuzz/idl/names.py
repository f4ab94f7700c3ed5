"""IDL names, which are untrusted text, as identifiers."""

import re
from functools import cache
from unicodedata import normalize

MAX_NAME_LENGTH = 128

# Digits stay with the letter before them, as in the `heck` crate that Anchor uses: swapV2 is swap_v2.
_WORD_END = re.compile(r"[a-z][0-9]*(?=[A-Z])|[A-Z][0-9]*(?=[A-Z][a-z])")
_WORD = re.compile(r"[^\W_]+")


def snake_case(name: str) -> str:
    """Lower-case words joined by underscores. Only letters and digits survive."""
    spaced = _WORD_END.sub(r"\g<0> ", normalize("NFC", name[:MAX_NAME_LENGTH]))
    return "_".join(_WORD.findall(spaced.lower())) or "unnamed"


def pascal_case(name: str) -> str:
    """The form of a Rust error variant. Capitals inside a word are kept."""
    return "".join(word[0].upper() + word[1:] for word in _WORD.findall(name[:MAX_NAME_LENGTH])) or "Unnamed"


class UniqueNames:
    """Hands out each name once, and numbers later claims: `vault`, `vault_2`."""

    def __init__(self) -> None:
        self._claims: dict[str, int] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._claims

    def claim(self, name: str) -> str:
        unique = name
        while unique in self._claims:
            self._claims[name] += 1
            unique = f"{name}_{self._claims[name]}"
        self._claims[unique] = 1
        return unique


@cache
def words(name: str) -> tuple[str, ...]:
    """The words and numbers of a snake_case name."""
    return tuple(re.findall(r"[^\W\d_]+|\d+", name))
