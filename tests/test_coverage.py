"""Coverage against known lines, LCOV, and the bar for the vault."""

import io
import re
import shutil
import struct
import subprocess

import pytest
from elftools.elf.elffile import ELFFile

from praxis_fuzz.cli.options import Project
from praxis_fuzz.report.coverage import CoverageMap, Reach
from praxis_fuzz.report.debug_info import DebugInfo
from praxis_fuzz.report.replaying import distinct_steps
from support import campaign, folder_of, project_of
from views_support import MEASURED, document, flags, measured, refused, run, with_calls

WALKS = [("walk", n) for n in (1, 2, 3)]
WORDS = {"ok": Reach.SUCCEEDING, "failing": Reach.FAILING, "never": Reach.NEVER}


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def coverage_of(project):
    reach = CoverageMap(project.target)
    for visit in distinct_steps(reach.executor, project.store.corpus.load(project.target.book)):
        reach.add(visit.step)
    return reach.coverage(DebugInfo(project.target))


def stripped(folder, debug=None):
    """`measured` without symbols or DWARF."""
    elf = bytearray((MEASURED / "program.so").read_bytes())
    parsed = ELFFile(io.BytesIO(elf))
    for number in range(parsed.get_section_index(".symtab"), parsed["e_shstrndx"]):
        struct.pack_into("<II", elf, parsed["e_shoff"] + 64 * number, 0, 0)  # no name, and no type
    (folder / "bare.so").write_bytes(elf)
    return configured(folder, "bare.so", debug)


def configured(folder, path, debug=None):
    lines = ["[program]", f"path = '{path}'", f"idl = '{MEASURED}/idl.json'", f"debug = '{debug}'" * bool(debug)]
    (folder / "praxis.toml").write_text("\n".join(lines))
    return with_calls(Project(folder / "praxis.toml", None, None, None, folder / "out", False), *WALKS)


def test_lines_and_functions_are_those_known_to_run(tmp_path):
    coverage = coverage_of(with_calls(measured(tmp_path), *WALKS))
    source = enumerate((MEASURED / "program.c").read_text().splitlines(), 1)
    expected = {
        number: WORDS[mark[1]] for number, line in source if (mark := re.search(r"// (ok|failing|never)$", line))
    }
    lines = coverage.files[str(MEASURED / "program.c")].lines
    assert len(expected) == 13 and {number: lines.get(number) for number in expected} == expected
    functions = {function.name: function.reach for function in coverage.functions}
    assert [functions[name] for name in ("walk", "stop_if", "uncalled")] == list(WORDS.values())
    [stop_if] = (function for function in coverage.functions if function.name == "stop_if")
    assert [sorted(sides) for sides in stop_if.branches.values()] == [[Reach.NEVER, Reach.FAILING]]


def test_only_sources_under_a_root_are_counted(tmp_path):
    options = flags(with_calls(measured(tmp_path), *WALKS))
    own = document(run("coverage", *options, "--json"))["files"]
    wider = document(run("coverage", *options, "--json", "--source-root", folder_of("sdk")))["files"]
    assert (list(own), set(wider) - set(own)) == ([str(MEASURED / "program.c")], {str(folder_of("sdk") / "solana.h")})


def test_a_binary_cannot_have_another_file_quoted(tmp_path):
    (tmp_path / "wallet.js").write_text("secret\n" * 200)
    (tmp_path / "sly.so").write_bytes((MEASURED / "program.so").read_bytes().replace(b"program.c\0", b"wallet.js\0"))
    result = run("coverage", *flags(configured(tmp_path, "sly.so")))
    assert "none of its source files" in result.stderr
    assert "secret" not in (tmp_path / "out/reports/measured-coverage.html").read_text()


def test_a_stripped_binary_has_branches_and_functions_and_borrows_the_rest(tmp_path):
    whole = document(run("coverage", *flags(with_calls(measured(tmp_path), *WALKS)), "--json"))
    bare = document(run("coverage", *flags(stripped(tmp_path)), "--json"))
    assert (bare["lines"], bare["branches"], bare["functions"]) == (None, whole["branches"], whole["functions"])
    assert document(run("coverage", *flags(stripped(tmp_path, MEASURED / "program.so")), "--json")) == whole
    stale = run("coverage", *flags(stripped(tmp_path, MEASURED / "fixed.so")), "--json")
    assert "its code is not that of" in stale.stderr and document(stale) == bare


def test_damaged_dwarf_costs_only_the_lines(tmp_path):
    elf = (MEASURED / "program.so").read_bytes()
    (tmp_path / "damaged.so").write_bytes(elf.replace(b".debug_abbrev", b".debug_absent"))
    result = run("coverage", *flags(configured(tmp_path, "damaged.so")))
    assert result.exit_code == 0 and "DWARF is damaged" in result.stderr


@pytest.mark.skipif(not shutil.which("genhtml"), reason="needs genhtml, from the lcov package")
@pytest.mark.parametrize("has_lines", [True, False])
def test_genhtml_accepts_the_lcov_file(has_lines, tmp_path):
    project = configured(tmp_path, MEASURED / "program.so") if has_lines else stripped(tmp_path)
    summary = document(run("coverage", *flags(project), "--json"))
    command = ["genhtml", "--branch-coverage", "-o", "html", "out/reports/measured-coverage.lcov"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    what, ratio = ("lines", summary["lines"]) if has_lines else ("branches", summary["branches"])
    assert f"({ratio['reached']} of {ratio['total']} {what})" in result.stdout
    assert "warning" not in result.stderr.lower()


def test_fail_under_and_an_empty_corpus(tmp_path):
    options = flags(measured(tmp_path))
    assert refused(run("coverage", *options), "corpus is empty")
    with_calls(measured(tmp_path), *WALKS)
    percent = document(run("coverage", *options, "--json"))["lines"]["percent"]
    assert [run("coverage", *options, "--fail-under", bar).exit_code for bar in (percent, percent + 0.1)] == [0, 1]


def test_the_vault_stays_above_80_percent_of_lines(tmp_path):
    project = project_of("vault", tmp_path)
    campaign(project, 1000)
    result = run("coverage", *flags(project), "--fail-under", 80, "--json")
    assert result.exit_code == 0 and document(result)["lines"]["total"] > 60
