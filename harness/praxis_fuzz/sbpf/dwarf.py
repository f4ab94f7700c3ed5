"""Which source lines each instruction belongs to."""

import io
import posixpath
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from elftools.dwarf.ranges import BaseAddressEntry
from elftools.elf.elffile import ELFFile


class Span(NamedTuple):
    """The instructions from `start` up to `end` are the work of this line."""

    file: str
    line: int
    start: int
    end: int


class Lines(NamedTuple):
    own: list[Span]  # the innermost line of each instruction
    inlined: list[Span]  # for each inlined call, the line that makes it


def read_lines(elf: bytes, text_address: int, length: int, locate: Callable[[str], str | None]) -> Lines:
    """Empty without DWARF. Raises ValueError if it is damaged. `length` is the program's, in instructions.

    `locate` gives the path of a source file, or None if its lines are not wanted.
    """
    lines = Lines([], [])

    def add(spans: list[Span], file: str | None, line: int, low: int, high: int) -> None:
        start, end = (low - text_address) // 8, (high - text_address) // 8
        if file and line and 0 <= start < end <= length:
            spans.append(Span(file, line, start, end))

    try:
        parsed = ELFFile(io.BytesIO(elf))
        if not parsed.get_section_by_name(".debug_line"):
            return lines
        dwarf = parsed.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False)
        for unit in dwarf.iter_CUs():
            if not (table := dwarf.line_program_for_CU(unit)):
                continue
            files = {number: locate(name) for number, name in _files(unit, table).items()}
            if not any(files.values()):
                continue  # most of a Rust program's DWARF is that of its dependencies
            for file, line, low, high in _rows(table, text_address):
                add(lines.own, files.get(file), line, low, high)
            for file, line, low, high in _inlined_calls(dwarf, unit):
                add(lines.inlined, files.get(file), line, low, high)
    except Exception as error:  # pyelftools raises many types on a damaged file
        raise ValueError(str(error) or type(error).__name__) from error
    return lines


def _files(unit: Any, table: Any) -> dict[int, str]:
    """DWARF 5 counts files and folders from 0. Before, folder 0 is the compiler's own."""
    first = int(table["version"] < 5)
    base = _value(unit.get_top_DIE(), "DW_AT_comp_dir", b"")
    folders = [b""] * first + list(table["include_directory"])
    return {
        number: posixpath.normpath(posixpath.join(base, folders[entry.dir_index], entry.name)).decode(errors="replace")
        for number, entry in enumerate(table["file_entry"], first)
    }


def _rows(table: Any, text_address: int) -> Iterator[tuple[int, int, int, int]]:
    previous, discarded = None, False
    for row in (entry.state for entry in table.get_entries() if entry.state):
        if previous is None:
            discarded = row.address < text_address  # the linker leaves dead code's lines at address 0
        elif not discarded:
            yield previous.file, previous.line, previous.address, row.address
        previous = None if row.end_sequence else row


def _inlined_calls(dwarf: Any, unit: Any) -> Iterator[tuple[int, int, int, int]]:
    for entry in unit.iter_DIEs():
        if entry.tag == "DW_TAG_inlined_subroutine":
            site = _value(entry, "DW_AT_call_file", -1), _value(entry, "DW_AT_call_line", 0)
            yield from ((*site, low, high) for low, high in _ranges(dwarf, unit, entry))


def _ranges(dwarf: Any, unit: Any, entry: Any) -> Iterator[tuple[int, int]]:
    if high := entry.attributes.get("DW_AT_high_pc"):
        low = _value(entry, "DW_AT_low_pc", 0)
        yield low, high.value if high.form.startswith("DW_FORM_addr") else low + high.value
    elif (offset := _value(entry, "DW_AT_ranges", None)) is not None:
        base = _value(unit.get_top_DIE(), "DW_AT_low_pc", 0)
        for each in dwarf.range_lists().get_range_list_at_offset(offset, unit):
            if isinstance(each, BaseAddressEntry):
                base = each.base_address
            else:
                shift = 0 if each.is_absolute else base
                yield shift + each.begin_offset, shift + each.end_offset


def _value(entry: Any, name: str, default: Any) -> Any:
    return entry.attributes[name].value if name in entry.attributes else default
