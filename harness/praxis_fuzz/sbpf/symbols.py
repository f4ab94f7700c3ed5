"""Names for a program's functions: from its symbols, or else their addresses."""

import io
import re
import struct
from contextlib import suppress

import numpy as np
from elftools.elf.elffile import ELFFile
from pyderust import demangle

from praxis_fuzz.sbpf.functions import function_starts
from praxis_fuzz.sbpf.isa import Indices
from praxis_fuzz.sbpf.reader import Program, syscall_hash
from praxis_fuzz.sbpf.writer import REGION
from praxis_fuzz.text import printable

_SYMBOL = struct.Struct("<IBBHQQ")
_FUNCTION = 2
_MAX_NAME = 1000
_LLVM_SUFFIX = re.compile(r"\.llvm\.\d+$")
# From v3 a syscall is only its hash, and the reader names just those that passes hook.
_OTHER_SYSCALLS = """
    sol_alloc_free_ sol_alt_bn128_compression sol_alt_bn128_group_op sol_big_mod_exp sol_curve_group_op
    sol_curve_multiscalar_mul sol_curve_validate_point sol_get_epoch_rewards_sysvar sol_get_epoch_stake
    sol_get_last_restart_slot sol_get_processed_sibling_instruction sol_get_stack_height sol_poseidon
    sol_remaining_compute_units sol_secp256k1_recover
"""
_SYSCALL_OF_HASH = {syscall_hash(name): name for name in _OTHER_SYSCALLS.split()}


class Symbols:
    """`elf` is the program's file, or an unstripped build of the same code. All names are safe to print."""

    def __init__(self, program: Program, elf: bytes) -> None:
        self.program = program
        self.text_address = program.text_address - (0 if program.version >= 3 else REGION)  # as the ELF has it
        self._names = {program.entry: "entrypoint"}
        with suppress(Exception):  # the loader ignores these tables, so they may hold anything
            self._read(ELFFile(io.BytesIO(elf)))

    def function_starts(self) -> Indices:
        return np.union1d(function_starts(self.program), list(self._names))

    def address(self, pc: int) -> int:
        return self.text_address + 8 * pc

    def function(self, pc: int) -> str:
        return self._names.get(pc) or f"{self.address(pc):#x}"

    def syscall(self, pc: int) -> str:
        code = self.program.code
        number = int(code.instructions["imm"][pc])
        return printable(code.syscalls.get(pc) or _SYSCALL_OF_HASH.get(number, f"syscall {number % 2**32:#x}"))

    def _read(self, elf: ELFFile) -> None:
        for table in (*elf.iter_sections("SHT_DYNSYM"), *elf.iter_sections("SHT_SYMTAB")):
            strings = table.stringtable.data()
            # Unpacked here, since pyelftools takes seconds over the labels of a large program.
            for name_at, info, _, _, address, _ in _SYMBOL.iter_unpack(table.data()):
                pc = (address - self.text_address) // 8
                if info & 15 == _FUNCTION and 0 <= pc < len(self.program.code):
                    name = strings[name_at : name_at + _MAX_NAME].partition(b"\0")[0]
                    self._names[pc] = readable(name.decode(errors="replace"))


def readable(symbol: str) -> str:
    """A Rust symbol of either mangling as a path, without its hash. Any other stays as it is."""
    with suppress(ValueError):
        symbol = demangle(_LLVM_SUFFIX.sub("", symbol))
    return printable(symbol[:_MAX_NAME])
