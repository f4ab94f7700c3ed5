"""The build script, the linker, and the two programs that have no IDL."""

import os
import subprocess
import sys

import pytest
from elftools.elf.elffile import ELFFile
from solders.instruction import AccountMeta, Instruction

from example_client import ALICE, ATTACKER_PROGRAM, BOB, FUNDS, ROOT, SYSTEM, Chain, Refused, folder, key

BUILDS = ["program.so", "program-v3.so"]
TRANSFER = [AccountMeta(ALICE, True, True), AccountMeta(BOB, False, True)]


def test_committed_binaries_are_what_the_sources_build() -> None:
    pytest.importorskip("ziglang")
    result = subprocess.run([sys.executable, ROOT / "scripts/build_targets.py", "--check"], capture_output=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("build", BUILDS)
def test_dwarf_maps_a_symbol_to_its_source_line(build: str) -> None:
    source = (folder("escrow") / "program.c").read_text().splitlines()
    with (folder("escrow") / build).open("rb") as stream:
        elf = ELFFile(stream)
        address = elf.get_section_by_name(".symtab").get_symbol_by_name("cancel")[0]["st_value"]
        dwarf = elf.get_dwarf_info()
        lines = dwarf.line_program_for_CU(next(dwarf.iter_CUs()))
        row = next(entry.state for entry in lines.get_entries() if entry.state and entry.state.address == address)
        assert lines["file_entry"][row.file - 1].name == b"program.c"
        assert source[row.line - 1].startswith("INSTRUCTION(cancel)")
        assert [os.path.normpath(path) for path in lines["include_directory"]] == [b"../sdk"]


def run_case(build: str, selector: int, n: int) -> int:
    chain = Chain()
    chain.svm.add_program(key("cases"), (folder("vm_cases") / build).read_bytes())
    data = bytes([selector]) + n.to_bytes(8, "little")
    result = chain.send(Instruction(key("cases"), data, [*TRANSFER, AccountMeta(SYSTEM, False, False)]))
    return int.from_bytes(result.return_data().data, "little") + (chain.svm.get_balance(BOB) or 0) - FUNDS


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize(
    ("selector", "n", "expected"),
    [(5, 7, 7), (6, 3, 4), (6, 4, 8), (6, 5, 25), (7, 6, 6), (7, 5, 32), (8, 60, 1830), (9, 0, 0), (11, 10, 45)],
)
def test_vm_cases_that_succeed(build: str, selector: int, n: int, expected: int) -> None:
    assert run_case(build, selector, n) == expected


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize(
    ("selector", "message"),
    [
        (1, "0x2a"),
        (2, "attempt to add with overflow"),
        (3, "program panicked"),
        (4, "insufficient lamports"),
        (8, "call depth"),
        (12, "Access violation"),
        (13, "exceeded CUs"),
        (14, "<script>"),
    ],
)
def test_vm_cases_that_fail(build: str, selector: int, message: str) -> None:
    with pytest.raises(Refused, match=message):
        run_case(build, selector, 100)


def test_attacker_program_forwards_a_call() -> None:
    chain = Chain()
    data = b"forward:" + (2).to_bytes(4, "little") + (5).to_bytes(8, "little")
    chain.send(Instruction(ATTACKER_PROGRAM, data, [AccountMeta(SYSTEM, False, False), *TRANSFER]))
    assert chain.svm.get_balance(BOB) == FUNDS + 5


def test_attacker_program_logs_only_signers() -> None:
    logs = Chain().send(Instruction(ATTACKER_PROGRAM, b"anything", TRANSFER)).logs()
    assert [line for line in logs if line.startswith("Program log")] == [f"Program log: {ALICE}"]
