"""The profiler: exact totals, known costs, baselines and users' own samples."""

import json
import struct
from xml.etree import ElementTree

import pytest

from praxis_fuzz.cli.options import Project
from praxis_fuzz.executor.executor import Executor
from praxis_fuzz.executor.machine import Machine
from praxis_fuzz.report.attribution import Attribution
from praxis_fuzz.report.baseline import compare, read_baseline
from praxis_fuzz.report.call_tree import ROOT as TREE_ROOT
from praxis_fuzz.report.call_tree import CallTree
from praxis_fuzz.report.corpus_profile import CorpusProfile, is_profiled
from praxis_fuzz.report.debug_info import DebugInfo
from praxis_fuzz.report.invocations import read_invocations
from praxis_fuzz.report.profiler import Profiler
from praxis_fuzz.report.replaying import distinct_steps
from praxis_fuzz.sbpf.callstack import CallStack
from praxis_fuzz.sbpf.reader import read_program
from praxis_fuzz.sbpf.symbols import Symbols, readable
from praxis_fuzz.svm.litesvm import LiteSvm, embedded_program
from praxis_fuzz.svm.protocol import Account, Instruction, rent_exempt
from praxis_fuzz.text import base58
from praxis_fuzz.world.addresses import TOKEN_2022, address_for
from praxis_mutators.record import JOINED
from support import ROOT, campaign, folder_of, project_of
from views_support import MEASURED, call, document, flags, measured, refused, run, with_calls

PROGRAM, ALICE, BOB, MINT = map(address_for, ("program", "alice", "bob", "mint"))


def profile_of(project):
    target = project.target
    profile = CorpusProfile(target, DebugInfo(target).symbols)
    visits = list(distinct_steps(Executor(target), project.store.corpus.load(target.book)))
    for visit in visits:
        profile.add(visit)
    return profile, [visit.step for visit in visits if is_profiled(visit.step)]


def own_units(root):
    return {";".join(names): frame.own for names, frame in root.stacks()}


def traced(elf, instruction, accounts=(), heap_bytes=32 * 1024):
    """One call's units by stack, which add up to the original's, and how many invocations were not traced."""
    program = read_program(elf)
    stack, tree, results = CallStack(program), CallTree(), []
    for binary in (elf, stack.build()):
        svm = LiteSvm(10**8, heap_bytes)
        svm.add_program(instruction.program, binary)
        for key, account in accounts:
            svm.set_account(key, account)
        results.append(svm.execute([instruction]))
    assert results[0].success, results[0].logs
    attribution = Attribution(tree, str)
    attribution.trace(base58(instruction.program), stack, Symbols(program, elf))
    logged = [
        read_invocations(each.logs, (heap_bytes // 32768 - 1) * 8)[0] if each.success else None for each in results
    ]
    attribution.charge(TREE_ROOT, *logged, top=True)
    assert tree.root("").total == results[0].cu_consumed
    return own_units(tree.root("")), attribution.untraced


def vm_case(build, selector, n, **options):
    instruction = Instruction(PROGRAM, (ALICE, BOB, bytes(32)), b"\3\2\0", struct.pack("<BQ", selector, n))
    return traced((folder_of("vm_cases") / build).read_bytes(), instruction, [(ALICE, Account(10**10))], **options)


@pytest.mark.parametrize("name", ["escrow", "amm", "hook", "bridge"])
def test_totals_are_the_originals_to_the_unit(name, tmp_path):
    project = project_of(name, tmp_path)
    campaign(project, 300)
    profile, steps = profile_of(project)
    machine = Machine(project.target.world, svm=LiteSvm(heap_bytes=32 * 1024))
    consumed = sum(machine.run(step.start, step.instructions)[0].cu_consumed for step in steps)
    root = profile.profiler.root()
    assert root.total == consumed == sum(row.total_cu for row in profile.profiler.rows()) > 0
    assert profile.notes == []
    frames = [frame for _, frame in root.stacks()]
    assert all(frame.own >= 0 and (frame.kind != "instruction" or frame.own == 0) for frame in frames)
    assert any(frame.kind == "program" for frame in frames)


def test_functions_and_syscalls_cost_what_they_are_known_to(tmp_path):
    profile, _ = profile_of(with_calls(measured(tmp_path), ("spend", 7)))
    units = {
        name.removeprefix("spend;entrypoint;spend;"): own for name, own in own_units(profile.profiler.root()).items()
    }
    assert units["ten"] == 70
    assert (units["four_and_callees"], units["four_and_callees;three"]) == (4, 6)
    assert units["three"] == 3  # through a pointer
    assert (units["sol_memcpy_"], units["sol_log_compute_units_"]) == (10, 100)


@pytest.mark.parametrize("build", ["program.so", "program-v3.so"])
def test_pointers_recursion_and_cpis_in_both_versions(build):
    for selector, n, stack in [
        (6, 5, "entrypoint;square"),
        (7, 3, "entrypoint;repeat;twice"),
        (8, 3, "entrypoint;recurse;recurse;recurse;recurse"),
        (11, 50_000, "entrypoint;count_up"),
    ]:
        units, untraced = vm_case(build, selector, n)
        assert (units[stack] > 0, untraced) == (True, 0)
    units, _ = vm_case(build, 5, 10**7)
    assert [own for stack, own in units.items() if stack.endswith("sol_invoke_signed_c;" + "1" * 32)] == [150]


def test_a_larger_heap_is_a_frame_of_its_own():
    units, untraced = vm_case("program.so", 9, 0, heap_bytes=256 * 1024)
    assert (units["heap"], untraced) == (56, 0)


def test_a_call_too_deep_to_trace_keeps_its_total_and_is_labelled():
    units, untraced = vm_case("program.so", 8, 61)
    assert (list(units), untraced) == (["entrypoint (not traced)"], 1)


def test_a_stripped_rust_program_is_exact_and_named_by_address():
    initialize_mint = Instruction(TOKEN_2022, (MINT,), b"\2", b"\x14\x06" + ALICE + b"\0")
    blank = Account(rent_exempt(82), bytes(82), TOKEN_2022)
    units, untraced = traced(embedded_program(TOKEN_2022), initialize_mint, [(MINT, blank)])
    assert untraced == 0 and sum(stack.startswith("entrypoint;0x") for stack in units) > 5


def test_rust_names_are_demangled():
    assert readable("_ZN5vault5state13Pool$LT$T$GT$4load17h0123456789abcdefE") == "vault::state::Pool<T>::load"
    assert readable("_RNvCs15kBYyAo9fc_5vault7deposit.llvm.123") == "vault::deposit"
    assert readable("memcpy\x1b") == "memcpy\\x1b"


def test_each_distinct_step_counts_once_and_joined_calls_are_told_apart(tmp_path):
    project = measured(tmp_path)
    one, five, fails = (call(project.target, *each) for each in (("spend", 1), ("spend", 5), ("walk", 2)))
    walk = call(project.target, "walk", 1)
    for data in (one, one + one, fails + one, five + bytes([walk[0] | JOINED]) + walk[1:]):
        project.store.corpus.add(data, [])
    rows = {
        row["name"]: row
        for row in document(run("profile", "render", *flags(project, "--campaign"), "--json"))["profile"]
    }
    spend = rows["spend"]
    assert (spend["count"], rows["walk"]["count"]) == (2, 1)
    assert spend["min_cu"] + 40 < spend["max_cu"] and spend["total_cu"] == spend["min_cu"] + spend["max_cu"]
    assert (project.store.corpus.folder / spend["costliest"].split()[0]).read_bytes().startswith(five)


def test_the_flame_graph_goes_to_standard_output_or_a_file(tmp_path):
    project = with_calls(measured(tmp_path), ("spend", 7))
    command = ("profile", "render", *flags(project, "--campaign"))
    frames = {each.get("data-name"): each.get("data-units") for each in ElementTree.fromstring(run(*command).stdout)}
    assert frames["ten"] == "70"
    assert run(*command, "--out", tmp_path / "a.folded").exit_code == 0
    assert "spend;entrypoint;spend;ten 70\n" in (tmp_path / "a.folded").read_text()
    assert refused(run(*command, "--out", tmp_path / "folder"), "--campaign")


def test_diff_replays_the_baseline_without_the_corpus(tmp_path):
    cheap, baseline = with_calls(measured(tmp_path, "fixed.so"), ("spend", 100), ("walk", 1)), tmp_path / "base.json"
    run("profile", "render", *flags(cheap, "--campaign"), "--out", baseline)

    def diff(build, *options):
        return run("profile", "diff", baseline, *flags(measured(tmp_path / "empty", build), "--campaign"), *options)

    same, dearer = diff("fixed.so", "--threshold", 0), diff("program.so", "--json")
    assert (same.exit_code, dearer.exit_code, diff("program.so", "--threshold", 10).exit_code) == (0, 1, 0)
    spend, walk = document(dearer)["instructions"]
    assert (spend["delta"], spend["regressed"], walk["regressed"]) == (100, True, False)
    assert spend["percent"] == round(10_000 / spend["before"], 2)
    broken = diff(folder_of("escrow") / "program.so")
    assert broken.exit_code == 1 and "NO LONGER SUCCEEDS" in broken.stdout


def test_the_committed_baseline_opens_and_replays(tmp_path):
    baseline = read_baseline(ROOT / "tests/samples/profile-v1.json")
    [change] = compare(measured(tmp_path).target, baseline, "sample", 0)
    assert (change.name, change.samples, change.delta) == ("spend", 1, 0)


def test_bad_input_is_refused_in_one_line(tmp_path):
    options, path = flags(measured(tmp_path), "--campaign"), tmp_path / "base.json"
    good = json.loads((ROOT / "tests/samples/profile-v1.json").read_text())
    assert refused(run("profile", "diff", path, *options), "base.json", "No such file")
    for damaged in (
        "{",
        "[]",
        *(json.dumps(good | each) for each in ({"version": 2}, {"recipes": ["00"]}, {"samples": []})),
    ):
        path.write_text(damaged)
        assert refused(run("profile", "diff", path, *options), "base.json")
    assert refused(run("profile", "render", *options), "corpus is empty")
    with_calls(measured(tmp_path), ("walk", 2))
    assert refused(run("profile", "render", *options), "no call in it succeeds")


def test_the_configuration_selects_the_backend(tmp_path, monkeypatch):
    config = tmp_path / "praxis.toml"
    config.write_text(
        f"[program]\npath = '{MEASURED}/program.so'\nidl = '{MEASURED}/idl.json'\n[backend]\nprofile = 'mollusk'"
    )
    project = Project(config, None, None, None, tmp_path, False)
    spend = call(project.target, "spend", 1)
    project.store.corpus.add(spend + bytes([spend[0] | JOINED]) + spend[1:], [])
    sizes, execute = [], LiteSvm.execute
    monkeypatch.setattr(LiteSvm, "execute", lambda svm, sent: sizes.append(len(sent)) or execute(svm, sent))
    profile, _ = profile_of(project)
    assert sizes == [2, 1, 1, 1, 1]  # the corpus's own run; then each instruction alone, on the original and traced
    assert (profile.profiler.rows()[0].count, profile.notes) == (2, [])


def test_profiler_records_numbers_and_results(tmp_path):
    svm = LiteSvm()
    svm.add_program(PROGRAM, (folder_of("vm_cases") / "program.so").read_bytes())
    svm.set_account(ALICE, Account(10**10))
    result = svm.execute([Instruction(PROGRAM, (ALICE, BOB, bytes(32)), b"\3\2\0", struct.pack("<BQ", 5, 10**7))])
    profiler = Profiler("mine")
    for units in (100_000, 300_000):
        profiler.record("swap", units, source=f"size {units}")
    profiler.record("pay", result)
    swap, pay = profiler.rows()
    assert (swap.count, swap.min_cu, swap.avg_cu, swap.max_cu) == (2, 100_000, 200_000, 300_000)
    assert (swap.costliest, pay.total_cu) == ("size 300000", result.cu_consumed)
    assert profiler.root().total == 400_000 + result.cu_consumed
    assert f"pay;{base58(PROGRAM)};system program 150\n" in profiler.folded()
    for each in (profiler, Profiler("empty")):
        each.write_svg(tmp_path / "flame.svg")
        ElementTree.parse(tmp_path / "flame.svg")
