"""A corpus on disk: one raw file for each input, as libFuzzer keeps them, and the recipes that they use."""

import os
from collections.abc import Iterable
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from hashlib import sha1, sha256
from pathlib import Path

from praxis_fuzz.actions.plan import Book
from praxis_fuzz.actions.recipe import Recipe, parse_recipe
from praxis_fuzz.actions.sources import BumpOf, Derived, Encoded, Proof
from praxis_fuzz.errors import InputError
from praxis_fuzz.executor.target import Target
from praxis_fuzz.files import MEGABYTE, read_file, write_file
from praxis_fuzz.text import printable
from praxis_mutators.record import MAX_INPUT, MAX_RECORDS, RECORD_SIZE, Kind, unpack

CORPUS_FORMAT = "praxis corpus 1"
MAX_RECIPE_BYTES = MAX_INPUT_FILE_BYTES = MEGABYTE
_MAX_PARTS = 128


def input_name(data: bytes) -> str:
    return sha1(data, usedforsecurity=False).hexdigest()


class Corpus:
    def __init__(self, folder: Path) -> None:
        self.folder, self._marker = folder, folder / ".format"
        self._written: set[bytes] = set()
        if self._marker.exists() and read_file(self._marker, 1024).strip() != CORPUS_FORMAT.encode():
            raise InputError(f"{self._marker}: this release reads only {CORPUS_FORMAT!r}")

    def input_files(self) -> list[Path]:
        return _files(self.folder)

    def recipe_files(self) -> list[Path]:
        return _files(self.folder / "recipes")

    def load(self, book: Book) -> list[bytes]:
        """Enter the recipes in the book, and return the inputs, shortest first."""
        self.load_recipes(book)
        inputs = {read_file(path, MAX_INPUT_FILE_BYTES) for path in self.input_files()}
        return sorted(inputs, key=lambda data: (len(data), data))

    def load_recipes(self, book: Book) -> None:
        for path in self.recipe_files():
            add_recipes(book, [read_file(path, MAX_RECIPE_BYTES)], path)

    def add(self, data: bytes, recipes: Iterable[bytes]) -> None:
        """Recipes go first, so that no input is ever on disk without them."""
        self.add_recipes(recipes)
        write_file(self.folder / input_name(data), data)

    def add_recipes(self, recipes: Iterable[bytes]) -> None:
        if not self._marker.exists():
            write_file(self._marker, CORPUS_FORMAT + "\n", sync=True)
        for recipe in recipes:
            if recipe not in self._written:
                write_file(self.folder / "recipes" / sha256(recipe).hexdigest()[:16], recipe)
                self._written.add(recipe)


def add_recipes(book: Book, recipes: Iterable[bytes], origin: object) -> None:
    for recipe in recipes:
        book.add(checked_recipe(recipe, origin))


@lru_cache(4096)  # thousands of inputs share a few recipes
def _parsed(serialized: bytes) -> Recipe:
    """Also refuses what the solver never writes and a call could not be built from."""
    recipe = parse_recipe(serialized)
    others = (source for _, source in (*recipe.pins, *recipe.twists, *recipe.patches))
    for source in (*(binding.source for binding in recipe.bindings), *others):
        for each in source.walk():
            if isinstance(each, Encoded) and not 0 <= each.size <= _MAX_PARTS:
                raise ValueError(f"not a recipe: a number of {each.size} bytes")
            if isinstance(each, Proof) and len(each.subject) > _MAX_PARTS:
                raise ValueError(f"not a recipe: a proof of {len(each.subject)} parts")
    bumps = {
        slot: [each.slot for each in source.walk() if isinstance(each, BumpOf)]
        for slot, source in recipe.sources.items()
        if isinstance(source, Derived)
    }
    try:
        TopologicalSorter(bumps).prepare()
    except CycleError:
        raise ValueError("not a recipe: an address is derived from its own bump") from None
    return recipe


def checked_recipe(serialized: bytes, origin: object) -> Recipe:
    if len(serialized) > MAX_RECIPE_BYTES:
        raise InputError(f"{origin}: a recipe is larger than the limit of {MAX_RECIPE_BYTES:,} bytes")
    try:
        return _parsed(serialized)
    except ValueError as error:
        raise InputError(f"{origin}: {printable(str(error)[:200])}") from None


def _files(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            names = sorted(entry.name for entry in entries if not entry.name.startswith(".") and entry.is_file())
    except FileNotFoundError:
        return []
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    return [folder / name for name in names]


def problem_with(target: Target, data: bytes) -> str | None:
    """Every byte string decodes, but one with these faults does not mean what it did when it was written."""
    if not data or len(data) % RECORD_SIZE or len(data) > MAX_INPUT:
        return f"it has {len(data)} bytes, and not 1 to {MAX_RECORDS} records of {RECORD_SIZE}"
    for record in unpack(data):
        if record.kind <= Kind.FORWARDED and record.recipe not in target.book:
            return f"its recipe {record.recipe.hex()} is not in recipes/, or is for an instruction that the IDL lacks"
    return None
