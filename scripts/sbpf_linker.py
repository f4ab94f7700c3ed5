"""Link one BPF object file from clang into a Solana program. lld has no BPF target."""

import io
import struct
from collections.abc import Iterator
from typing import Any

import mmh3
from elftools.elf.elffile import ELFFile

from praxis_fuzz.sbpf.writer import REGION, RODATA_START, Symbol, text_address, write_elf

_LDDW, _ABS64, _ABS32, _CALL = 1, 2, 3, 10  # relocation types
_CALLX_OPCODE = 0x8D
_WRITABLE = 1
_RUNTIME_PREFIXES = ("sol_", "abort")


class LinkError(Exception):
    """The object needs something that a Solana program cannot have."""


def link(object_file: bytes, version: int, *, debug: bool = True) -> bytes:
    """Return an SBPF v0 or v3 program. `debug` keeps the symbols and DWARF."""
    return _Linker(object_file, version).link(debug)


class _Linker:
    def __init__(self, object_file: bytes, version: int) -> None:
        self.elf = ELFFile(io.BytesIO(object_file))
        self.version = version
        self.sections = list(self.elf.iter_sections())
        self.symbols = list(self.elf.get_section_by_name(".symtab").iter_symbols())
        self.text_index = self.elf.get_section_index(".text")
        # The VM's address of anything is its ELF address plus this.
        self.vm_offset = 0 if version >= 3 else REGION
        self.addresses: dict[int, int] = {}
        self.syscalls: list[tuple[int, str]] = []

    def link(self, debug: bool) -> bytes:
        data_sections = self._place_sections()
        rodata = b"".join(_padded(self._relocated(section, self.vm_offset)) for section in data_sections)
        text = self._relocated(self.sections[self.text_index], self.vm_offset)
        if self.version < 3:
            _move_callx_registers(text)
        functions = [
            Symbol(symbol.name, symbol["st_value"] // 8, symbol["st_size"] // 8)
            for symbol in self.symbols
            if symbol["st_info"]["type"] == "STT_FUNC" and symbol["st_shndx"] == self.text_index
        ]
        entry = next(function.pc for function in functions if function.name == "entrypoint")
        dwarf = {s.name: bytes(self._relocated(s, 0)) for s in self.sections if debug and s.name.startswith(".debug_")}
        symbols = functions if debug else []
        return write_elf(self.version, rodata, bytes(text), entry, self.syscalls, symbols=symbols, debug=dwarf)

    def _place_sections(self) -> list[Any]:
        """Give each loaded section its ELF address, and return those of read-only data in order."""
        start = 0 if self.version >= 3 else RODATA_START
        placed, size = [], 0
        for index, section in enumerate(self.sections):
            if section["sh_flags"] & _WRITABLE and section["sh_size"]:
                raise LinkError(f"{section.name}: programs cannot have writable statics")
            if section.name.startswith(".rodata"):
                self.addresses[index] = start + size
                size += len(_padded(section.data()))
                placed.append(section)
        self.addresses[self.text_index] = text_address(self.version, size)
        return placed

    def _relocations(self, section: Any) -> Iterator[tuple[int, int, Any]]:
        table = self.elf.get_section_by_name(".rel" + section.name)
        for entry in table.iter_relocations() if table else ():
            yield entry["r_offset"], entry["r_info_type"], self.symbols[entry["r_info_sym"]]

    def _relocated(self, section: Any, offset: int) -> bytearray:
        content = bytearray(section.data())
        for at, kind, symbol in self._relocations(section):
            if kind == _CALL:
                self._link_call(content, at, symbol)
                continue
            if symbol["st_shndx"] == "SHN_UNDEF":
                raise LinkError(f"undefined symbol {symbol.name}")
            # References between debug sections are plain offsets.
            target = symbol["st_value"] + self.addresses.get(symbol["st_shndx"], 0) + offset
            if kind == _LDDW:
                target += struct.unpack_from("<i", content, at + 4)[0]
                struct.pack_into("<I", content, at + 4, target % REGION)
                struct.pack_into("<I", content, at + 12, target // REGION)
            elif kind in (_ABS64, _ABS32):
                layout = "<Q" if kind == _ABS64 else "<I"
                struct.pack_into(layout, content, at, target + struct.unpack_from(layout, content, at)[0])
            else:
                raise LinkError(f"{section.name}: unknown relocation type {kind}")
        return content

    def _link_call(self, text: bytearray, at: int, symbol: Any) -> None:
        if symbol["st_shndx"] != "SHN_UNDEF":
            target = symbol["st_value"] // 8 + struct.unpack_from("<i", text, at + 4)[0] + 1
            struct.pack_into("<i", text, at + 4, target - at // 8 - 1)
        elif not symbol.name.startswith(_RUNTIME_PREFIXES):
            raise LinkError(f"undefined function {symbol.name}")
        elif self.version >= 3:
            text[at + 1] = 0  # source register 0 marks a syscall
            struct.pack_into("<I", text, at + 4, mmh3.hash(symbol.name, signed=False))
        else:
            self.syscalls.append((at // 8, symbol.name))


def _move_callx_registers(text: bytearray) -> None:
    """LLVM names the register in the destination field, as v3 does. v0 wants it in the immediate."""
    for at in range(0, len(text), 8):
        if text[at] == _CALLX_OPCODE:
            text[at + 4], text[at + 1] = text[at + 1], 0


def _padded(content: bytes | bytearray) -> bytes:
    return bytes(content) + bytes(-len(content) % 8)
