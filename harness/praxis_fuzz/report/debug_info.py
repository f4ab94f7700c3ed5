"""A target's symbols, and the lines of those source files that are the project's own."""

import os
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from praxis_fuzz.errors import InputError
from praxis_fuzz.executor.target import Target
from praxis_fuzz.files import MEGABYTE, read_file
from praxis_fuzz.sbpf.dwarf import Lines, read_lines
from praxis_fuzz.sbpf.reader import read_program
from praxis_fuzz.sbpf.symbols import Symbols

MAX_DEBUG_BYTES = 1024 * MEGABYTE
# A binary may name any file, and coverage pages quote what it names.
_SOURCE_SUFFIXES = {".rs", ".c", ".h", ".cc", ".cpp", ".hpp", ".zig", ".s"}
_DEPENDENCY_FOLDERS = {".cargo", ".rustup", ".cache"}


class DebugInfo:
    def __init__(
        self, target: Target, warn: Callable[[str], None] = lambda _: None, source_roots: Sequence[Path] = ()
    ) -> None:
        config, self._warn = target.config, warn
        assert config.program.path
        self._path, self._elf = config.program.path, target.elf
        if debug := config.program.debug:
            try:
                self._path, self._elf = debug, _same_code(target, debug)
            except InputError as error:
                warn(f"{error}; going on without its names and lines")
        self.symbols = Symbols(target.program, self._elf)
        project = config.source.parent if config.source else Path.cwd()
        self._roots = [root.resolve() for root in (project, self._path.parent, *source_roots)]

    @cached_property
    def lines(self) -> Lines:
        """File names are absolute paths here."""
        find = cache(self._find)
        try:
            lines = read_lines(self._elf, self.symbols.text_address, len(self.symbols.program.code), find)
        except ValueError as error:
            self._warn(f"{self._path}: its DWARF is damaged ({error}); going on without lines")
            return Lines([], [])
        if find.cache_info().misses and not any(lines):
            self._warn(f"{self._path}: none of its source files is under {self._roots[0]}; going on without lines")
        return lines

    def _find(self, name: str) -> str | None:
        if not name.isprintable():
            return None
        for path in (Path(os.path.realpath(root / name)) for root in self._roots):
            inside = [path.relative_to(root) for root in self._roots if path.is_relative_to(root)]
            is_own = any(_DEPENDENCY_FOLDERS.isdisjoint(each.parts) for each in inside)
            if is_own and path.suffix in _SOURCE_SUFFIXES and os.path.isfile(path):
                return str(path)
        return None


def _same_code(target: Target, path: Path) -> bytes:
    elf = read_file(path, MAX_DEBUG_BYTES)
    if not np.array_equal(read_program(elf, path).code.instructions, target.program.code.instructions):
        raise InputError(f"{path}: its code is not that of {target.config.program.path}")
    return elf


def shown_path(path: Path | str) -> str:
    """Relative to the working folder if it is in it, as tools that link to a repository's files want."""
    path = Path(path).absolute()
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
