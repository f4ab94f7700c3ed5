"""Write a loadable sBPF ELF. The rewriter and the examples' linker share this."""

import struct
from collections.abc import Mapping, Sequence
from typing import NamedTuple

REGION = 1 << 32
# Where read-only data starts in a v0-v2 file that is linked from scratch: the headers come first.
RODATA_START = 0x120

_HEADER = struct.Struct("<4s5B7xHHIQQQIHHHHHH")
_SEGMENT = struct.Struct("<IIQQQQQQ")
_SECTION = struct.Struct("<IIQQQQIIQQ")
_SYMBOL = struct.Struct("<IBBHQQ")
_PROGBITS, _SYMTAB, _STRTAB, _DYNAMIC, _REL, _DYNSYM = 1, 2, 3, 6, 9, 11
_ALLOC, _CODE = 2, 6
_EM_BPF, _R_BPF_64_32 = 247, 10


class Symbol(NamedTuple):
    name: str
    pc: int
    length: int  # in instructions


class _Section(NamedTuple):
    name: str
    kind: int
    content: bytes
    flags: int = 0
    link: str = ""
    entry_size: int = 0


def text_address(version: int, rodata_size: int, rodata_start: int = RODATA_START) -> int:
    """The ELF address of the first instruction. The VM adds REGION to all addresses before v3."""
    return REGION if version >= 3 else _aligned(rodata_start + rodata_size)


def write_elf(
    version: int,
    rodata: bytes,
    text: bytes,
    entry_pc: int,
    syscalls: Sequence[tuple[int, str]] = (),
    *,
    rodata_start: int = RODATA_START,
    symbols: Sequence[Symbol] = (),
    debug: Mapping[str, bytes] | None = None,
) -> bytes:
    """Lay out read-only data, then text. Both hold final VM addresses, so no data relocation is written.

    Before v3 the data is at REGION + `rodata_start`, and `syscalls` names the calls to relocate, as (pc, name).
    From v3 the data is at 0 and syscalls are hashes in the text.
    """
    strict = version >= 3
    data_at = _HEADER.size + 2 * _SEGMENT.size if strict else rodata_start
    rodata = rodata.ljust(_aligned(data_at + len(rodata)) - data_at, b"\0")
    text_at = data_at + len(rodata)
    text_base = REGION if strict else text_at
    sections = [_Section(".rodata", _PROGBITS, rodata, _ALLOC), _Section(".text", _PROGBITS, text, _CODE)]
    if strict:
        segments = [(1, 4, data_at, 0, len(rodata)), (1, 1, text_at, REGION, len(text))]
    else:
        linking = _dynamic_sections(syscalls, text_at, text_at + len(text))
        size = len(rodata) + len(text) + sum(_aligned(len(section.content)) for section in linking)
        segments = [
            (1, 5, data_at, data_at, size),
            (2, 6, text_at + len(text), text_at + len(text), len(linking[0].content)),
        ]
        sections += linking
    if symbols:
        rows = [(symbol.name, 0x12, 2, text_base + 8 * symbol.pc, 8 * symbol.length) for symbol in symbols]
        table, names = _symbol_table(rows)
        sections += [_Section(".symtab", _SYMTAB, table, 0, ".strtab", 24), _Section(".strtab", _STRTAB, names)]
    sections += [_Section(name, _PROGBITS, content) for name, content in (debug or {}).items()]
    titles, title_offsets = _string_table([*(section.name for section in sections), ".shstrtab"])
    sections.append(_Section(".shstrtab", _STRTAB, titles))

    numbers = {section.name: number for number, section in enumerate(sections, 1)}
    body, headers = bytearray(data_at), bytes(_SECTION.size)
    for section, title in zip(sections, title_offsets, strict=True):
        address = len(body) if section.flags else 0
        if strict:
            address = REGION if section.flags == _CODE else 0
        first_global = int(section.kind in (_SYMTAB, _DYNSYM))
        place = (address, len(body), len(section.content), numbers.get(section.link, 0), first_global)
        headers += _SECTION.pack(title, section.kind, section.flags, *place, 1, section.entry_size)
        body += section.content
        body += bytes(-len(body) % 8)
    identity = (b"\x7fELF", 2, 1, 1, 0, 0, 3, _EM_BPF, 1, text_base + 8 * entry_pc)
    tables = (_HEADER.size, len(body), version, _HEADER.size, _SEGMENT.size, 2, _SECTION.size)
    front = _HEADER.pack(*identity, *tables, len(sections) + 1, len(sections))
    for kind, flags, offset, address, size in segments:
        front += _SEGMENT.pack(kind, flags, offset, address, address, size, size, 8)
    body[: len(front)] = front
    return bytes(body) + headers


def _dynamic_sections(syscalls: Sequence[tuple[int, str]], text_at: int, start: int) -> list[_Section]:
    numbers = {name: number for number, name in enumerate(sorted({name for _, name in syscalls}), 1)}
    table, names = _symbol_table([(name, 0x10, 0, 0, 0) for name in numbers])
    relocations = b"".join(struct.pack("<QII", text_at + 8 * pc, _R_BPF_64_32, numbers[name]) for pc, name in syscalls)
    table_at = start + 8 * 16
    names_at = table_at + len(table)
    tags = {6: table_at, 11: 24, 5: names_at, 10: len(names)}  # SYMTAB, SYMENT, STRTAB, STRSZ
    if relocations:
        tags |= {17: names_at + _aligned(len(names)), 18: len(relocations), 19: 16}  # REL, RELSZ, RELENT
    dynamic = b"".join(struct.pack("<QQ", *tag) for tag in tags.items()).ljust(8 * 16, b"\0")
    return [
        _Section(".dynamic", _DYNAMIC, dynamic, _ALLOC, ".dynstr", 16),
        _Section(".dynsym", _DYNSYM, table, _ALLOC, ".dynstr", 24),
        _Section(".dynstr", _STRTAB, names, _ALLOC),
        _Section(".rel.dyn", _REL, relocations, _ALLOC, ".dynsym", 16),
    ]


def _symbol_table(rows: Sequence[tuple[str, int, int, int, int]]) -> tuple[bytes, bytes]:
    names, offsets = _string_table([row[0] for row in rows])
    entries = (_SYMBOL.pack(offset, row[1], 0, *row[2:]) for offset, row in zip(offsets, rows, strict=True))
    return bytes(_SYMBOL.size) + b"".join(entries), names


def _string_table(names: Sequence[str]) -> tuple[bytes, list[int]]:
    table, offsets = bytearray(1), []
    for name in names:
        offsets.append(len(table))
        table += name.encode() + b"\0"
    return bytes(table), offsets


def _aligned(size: int) -> int:
    return size + -size % 8
