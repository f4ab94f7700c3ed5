"""Read an sBPF ELF the way the loader does, with its relocations applied."""

from __future__ import annotations

import io
import struct
from dataclasses import dataclass
from functools import cached_property

import mmh3
import numpy as np
from elftools.elf.elffile import ELFFile

from praxis_fuzz.errors import InputError
from praxis_fuzz.files import MEGABYTE
from praxis_fuzz.sbpf.isa import CALL, INSTRUCTION, JA, NO_TARGET, Code, Indices, is_branch
from praxis_fuzz.sbpf.writer import REGION

MAX_PROGRAM_BYTES = 64 * MEGABYTE  # mainnet allows 10 MB; unstripped builds are larger
INVOKES = ("sol_invoke_signed_c", "sol_invoke_signed_rust")
DERIVATIONS = ("sol_try_find_program_address", "sol_create_program_address")
HASHES = ("sol_sha256", "sol_keccak256", "sol_blake3")

_READ_ONLY = (".text", ".rodata", ".data.rel.ro", ".eh_frame")
_RELOCATION = np.dtype([("offset", "<u8"), ("kind", "<u4"), ("symbol", "<u4")])
_R_ABSOLUTE, _R_RELATIVE, _R_CALL = 1, 8, 10
_HEADERS_END = 176
_MAX_SECTIONS = 256
# From v3 a syscall is only its hash. Those that no pass hooks can stay nameless.
_NAMED_SYSCALLS = (
    *INVOKES,
    *DERIVATIONS,
    *HASHES,
    *["abort", "sol_panic_", "sol_log_", "sol_log_64_", "sol_log_pubkey", "sol_log_data", "sol_log_compute_units_"],
    *["sol_memcpy_", "sol_memmove_", "sol_memset_", "sol_memcmp_", "sol_set_return_data", "sol_get_return_data"],
    *["sol_get_clock_sysvar", "sol_get_rent_sysvar", "sol_get_epoch_schedule_sysvar", "sol_get_sysvar"],
)


def syscall_hash(name: str) -> int:
    return mmh3.hash(name, signed=True)


@dataclass(eq=False)
class Program:
    version: int
    code: Code
    entry: int
    text_address: int  # in the VM, as is rodata_address
    rodata: bytes
    rodata_address: int

    @cached_property
    def branches(self) -> Indices:
        """Where the conditional jumps are. Branch n has edges 2n (falls through) and 2n + 1 (taken)."""
        return np.flatnonzero(is_branch(self.code.instructions["op"], self.version))

    def syscall_sites(self, *names: str) -> Indices:
        return np.array([pc for pc, name in self.code.syscalls.items() if name in names], np.int64)


def read_program(elf: bytes, origin: object = "program") -> Program:
    try:
        parsed = ELFFile(io.BytesIO(elf))
        if parsed["e_machine"] not in ("EM_BPF", 263) or parsed.elfclass != 64 or not parsed.little_endian:
            raise ValueError(f"it is built for {parsed['e_machine']}")
        version = parsed["e_flags"]
        if version > 3:
            raise ValueError(f"SBPF v{version} is not supported")
        program = _read_strict(parsed, elf) if version == 3 else _read_dynamic(parsed, elf, version)
        if not 0 <= program.entry < len(program.code):
            raise ValueError("its entry point is outside its code")
        return program
    except Exception as error:  # pyelftools raises many types on a damaged file
        raise InputError(f"{origin}: not a Solana program: {error or type(error).__name__}") from error


def _read_strict(parsed: ELFFile, elf: bytes) -> Program:
    segments = [parsed.get_segment(number) for number in range(min(parsed.num_segments(), 2))]
    content = {part["p_flags"]: elf[part["p_offset"] : part["p_offset"] + part["p_filesz"]] for part in segments}
    instructions = np.frombuffer(content[1], INSTRUCTION)
    calls = instructions["op"] == CALL
    internal = calls & (instructions["regs"] >> 4 == 1)
    names = {syscall_hash(name): name for name in _NAMED_SYSCALLS}
    sites = np.flatnonzero(calls & ~internal)
    hashes = zip(sites.tolist(), instructions["imm"][sites].tolist(), strict=True)
    syscalls = {pc: names[number] for pc, number in hashes if number in names}
    code = Code(instructions, _targets(instructions, internal, 3), syscalls)
    return Program(3, code, (parsed["e_entry"] - REGION) // 8, REGION, content.get(4, b""), 0)


def _read_dynamic(parsed: ELFFile, elf: bytes, version: int) -> Program:
    if parsed.num_sections() > _MAX_SECTIONS:
        raise ValueError(f"it has more than {_MAX_SECTIONS} sections")
    sections = list(parsed.iter_sections())
    text = next((section for section in sections if section.name == ".text"), None)
    if text is None:
        raise ValueError("it has no .text section")
    start, end = text["sh_offset"], text["sh_offset"] + text["sh_size"]
    image = bytearray(elf)
    called: dict[int, int] = {}
    syscalls: dict[int, str] = {}
    for table in (section for section in sections if section["sh_type"] == "SHT_REL" and section["sh_flags"] & 2):
        relocations = np.frombuffer(elf, _RELOCATION, table["sh_size"] // 16, table["sh_offset"])
        symbol_table = next((section for section in sections if section["sh_type"] == "SHT_DYNSYM"), None)
        numbers = np.unique(relocations["symbol"][relocations["kind"] != _R_RELATIVE]).tolist()
        symbols = {number: symbol_table.get_symbol(number) for number in numbers} if symbol_table else {}
        for offset, kind, number in relocations.tolist():
            if kind != _R_CALL:
                base = None if kind == _R_RELATIVE else symbols[number]["st_value"]
                _relocate(image, offset, base, in_text=start <= offset < end)
            elif (symbol := symbols[number])["st_info"]["type"] == "STT_FUNC" and symbol["st_value"]:
                called[(offset - start) // 8] = (symbol["st_value"] - text["sh_addr"]) // 8
            else:
                syscalls[(offset - start) // 8] = symbol.name
    instructions = np.frombuffer(bytes(image[start:end]), INSTRUCTION)
    internal = (instructions["op"] == CALL) & (instructions["imm"] != -1)
    internal[[*syscalls, *called]] = False
    code = Code(instructions, _targets(instructions, internal, version, called), syscalls)
    mapped = [section for section in sections if section.name in _READ_ONLY]
    if any(section["sh_addr"] != section["sh_offset"] for section in mapped):
        raise ValueError("its sections are not at their own addresses, which the loader refuses")
    lowest = max(min(section["sh_addr"] for section in mapped), _HEADERS_END)
    highest = max(section["sh_addr"] + section["sh_size"] for section in mapped)
    entry = (parsed["e_entry"] - start) // 8
    return Program(version, code, entry, REGION + start, bytes(image[lowest:highest]), REGION + lowest)


def _relocate(image: bytearray, offset: int, symbol_value: int | None, in_text: bool) -> None:
    (address,) = struct.unpack_from("<I", image, offset + 4)
    if symbol_value is not None:
        address += symbol_value
    elif in_text:
        address |= struct.unpack_from("<I", image, offset + 12)[0] << 32
    else:
        struct.pack_into("<Q", image, offset, REGION + address)
        return
    address += REGION if address < REGION else 0
    struct.pack_into("<I", image, offset + 4, address % REGION)
    struct.pack_into("<I", image, offset + 12, address // REGION)


def _targets(
    instructions: np.ndarray, relative_calls: np.ndarray, version: int, called: dict[int, int] | None = None
) -> Indices:
    following = np.arange(1, len(instructions) + 1)
    jumps = is_branch(instructions["op"], version) | (instructions["op"] == JA)
    targets = following + np.where(jumps, instructions["off"], instructions["imm"])
    moves = jumps | relative_calls
    for pc, target in (called or {}).items():
        targets[pc], moves[pc] = target, True
    if np.any(moves & ((targets < 0) | (targets >= len(instructions)))):
        raise ValueError("a jump leaves its code")
    return np.where(moves, targets, NO_TARGET)
