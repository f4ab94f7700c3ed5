"""The rewritten binaries behave as the originals do, and report the branches that they take."""

import struct
from random import Random

import numpy as np
import pytest
from differential import Differential, compare_corpus
from hypothesis import given, settings
from hypothesis import strategies as st

from praxis_fuzz.executor.machine import Machine
from praxis_fuzz.idl.model import Idl
from praxis_fuzz.sbpf import isa
from praxis_fuzz.sbpf.channel import collided, without_events
from praxis_fuzz.sbpf.isa import R0, R1, R2, R3, R6, R7, R10, Assembler, Reg
from praxis_fuzz.sbpf.linker import link
from praxis_fuzz.sbpf.probes import LOOP, Probes
from praxis_fuzz.sbpf.reader import read_program
from praxis_fuzz.sbpf.taps import Topic, read_taps, tap
from praxis_fuzz.sbpf.writer import REGION, text_address
from praxis_fuzz.svm.litesvm import LiteSvm, embedded_program
from praxis_fuzz.svm.protocol import SYSTEM, Account, Instruction, rent_exempt
from praxis_fuzz.text import key_of
from praxis_fuzz.world import addresses as known
from praxis_fuzz.world.state import MINTS, MINTS_2022
from praxis_fuzz.world.world import WALLETS, World
from support import campaign, folder_of, project_of

PROGRAM = known.address_for("under test")
ADMIN, ALICE = WALLETS[:2]
CALLEES = (known.TOKEN, known.TOKEN_2022, known.ASSOCIATED_TOKEN)
LOOKUP_TABLE = key_of("AddressLookupTab1e1111111111111111111111111")
VM_CASES = pytest.mark.parametrize("build", ["program.so", "program-v3.so"])
VERSIONS = pytest.mark.parametrize("version", range(4))


def world_of(elf=b""):
    return World(PROGRAM, Idl("test"), {PROGRAM: elf} if elf else {}, {})


def case(selector, number=0):
    return [Instruction(PROGRAM, (ADMIN, ALICE, SYSTEM), b"\3\2\0", struct.pack("<BQ", selector, number))]


def run(elf, instructions):
    svm = LiteSvm(20_000_000)
    svm.add_program(PROGRAM, elf)
    svm.restore(world_of().start.snapshot)
    return svm.execute(instructions)


def embedded_calls(world, random):
    """One valid call to each embedded program, and the accounts that a client would make for it."""
    mint = random.choice(world.start.index.honest[random.choice((MINTS, MINTS_2022))])
    token, new = world.start.account(mint).owner, random.randbytes(32)
    source, destination, created = (known.associated_token_address(key, mint, token) for key in (ADMIN, ALICE, new))
    amount, stake = struct.pack("<Q", random.randrange(10**6)), known.PROGRAMS["stake"]
    table, bump = known.find_address(LOOKUP_TABLE, (ADMIN, bytes(8)))
    return {new: Account(rent_exempt(200) + 10**9, bytes(200), stake)}, [
        Instruction(token, (source, mint, destination, ADMIN), b"\2\0\2\1", b"\x0c" + amount + b"\6"),
        Instruction(token, (mint, destination, ADMIN), b"\2\2\1", b"\7" + amount),
        Instruction(token, (source, mint, ADMIN), b"\2\2\1", b"\x08" + amount),
        Instruction(token, (mint,), b"\0", b"\x17" + amount),
        Instruction(known.ASSOCIATED_TOKEN, (ADMIN, created, new, mint, SYSTEM, token), b"\3\2\0\0\0\0", b"\0"),
        Instruction(known.MEMO, (ADMIN,), b"\1", amount.hex().encode()),
        Instruction(stake, (new, known.RENT), b"\2\0", bytes(4) + 2 * ADMIN + bytes(48)),
        Instruction(LOOKUP_TABLE, (table, ADMIN, ADMIN, SYSTEM), b"\2\1\3\0", bytes(12) + bytes((bump,))),
    ]


def test_embedded_programs_are_unchanged():
    addresses = (*CALLEES, known.MEMO, known.PROGRAMS["stake"], LOOKUP_TABLE)
    differential, world, random = Differential({key: embedded_program(key) for key in addresses}), world_of(), Random(1)
    for _ in range(170):
        made, calls = embedded_calls(world, random)
        start = world.start.snapshot.updated(made)
        for call in calls:
            differential.run(start, [call])
        call = random.choice(calls)
        differential.run(start, [call._replace(keys=tuple(random.sample(call.keys, len(call.keys))))])
        differential.run(start, [call._replace(data=bytes((random.randrange(40),)) + call.data[1:])])
    outcome = differential.outcome
    assert outcome.differences == []
    assert outcome.successes >= 1000 and outcome.with_cpi >= 150 and outcome.failures >= 150


@VM_CASES
def test_escrow_is_unchanged_on_a_campaigns_corpus(build, tmp_path):
    project = project_of("escrow", tmp_path)
    project.config.program.path = folder_of("escrow") / build
    campaign(project, 300)
    inputs = project.store.corpus.load(project.target.book)
    outcome = compare_corpus(project.target, inputs, {key: embedded_program(key) for key in CALLEES})
    assert outcome.differences == []
    assert outcome.with_cpi >= 20 and outcome.failures >= 20


@VM_CASES
def test_every_way_to_run_or_fail_is_unchanged(build):
    differential = Differential({PROGRAM: (folder_of("vm_cases") / build).read_bytes()})
    for selector in (*range(13), 14, 99):
        for number in (0, 1, 2, 7, 40):
            differential.run(world_of().start.snapshot, case(selector, number))
    assert differential.outcome.differences == []
    assert (differential.outcome.successes, differential.outcome.failures) == (40, 35)


@VM_CASES
@pytest.mark.parametrize("selector", [0, 1, 2, 3, 4, 5, 9])
def test_coverage_survives(build, selector):
    probes = Probes(read_program((folder_of("vm_cases") / build).read_bytes()))
    logs, unknown_case = run(probes.build(), case(selector, 10**7)).logs, run(probes.build(), case(99)).logs
    assert set(probes.events(logs)) - set(probes.events(unknown_case))
    assert not any("data" in line for line in without_events(logs))


@VM_CASES
def test_recursion_into_the_probes_frames_falls_back_to_the_original(build):
    elf = (folder_of("vm_cases") / build).read_bytes()
    probed, world = Probes(read_program(elf)).build(), world_of(elf)
    assert collided(run(probed, case(8, 60)).logs)
    result, *_ = Machine(world, {PROGRAM: probed}).run(world.start.snapshot, case(8, 60))
    assert result.return_data == struct.pack("<Q", sum(range(61)))


@VM_CASES
def test_loops_report_their_laps_in_powers_of_two(build):
    probes = Probes(read_program((folder_of("vm_cases") / build).read_bytes()))
    elf = probes.build(loops=np.ones(len(probes.loops), bool))
    most = [
        max(event & 255 for event in probes.events(run(elf, case(11, laps)).logs) if event >= LOOP)
        for laps in (20, 70, 999)
    ]
    assert most == [16, 64, 128]


def test_retired_probes_are_silent():
    probes = Probes(read_program((folder_of("vm_cases") / "program.so").read_bytes()))
    first, second = (set(probes.events(run(probes.build(), case(selector)).logs)) for selector in (0, 1))
    live = np.ones(probes.edge_count, bool)
    live[list(first)] = False
    assert run(probes.build(live), case(0)).logs == without_events(run(probes.build(live), case(0)).logs)
    assert set(probes.events(run(probes.build(live), case(1)).logs)) == second - first


def returning(program):
    """End a hand-assembled program by returning r0 as its error code, or success if that is 0."""
    return link(program.version, program.alu(isa.AND, R0, 0xFFFF).exit().assemble(), 0)


def first_data_word(version):
    return Assembler(version).load(8, R2, R1, 16)  # with no accounts, the data starts here


def call_with(word):
    return [Instruction(PROGRAM, (), b"", struct.pack("<Q", word))]


@VERSIONS
def test_each_side_of_a_branch_is_its_own_edge(version):
    program = first_data_word(version).mov(R0, 1).branch(isa.JEQ, R2, 7, "seven").mov(R0, 2).label("seven")
    probes = Probes(read_program(returning(program.branch(isa.JGT, R2, 100, "end").alu(isa.ADD, R0, 10).label("end"))))
    results = [run(probes.build(), call_with(word)) for word in (7, 8, 101)]
    assert [list(probes.events(result.logs)) for result in results] == [[1, 2], [0, 2], [0, 3]]
    assert [f"({code})" in result.error for code, result in zip((11, 12, 2), results, strict=True)] == [True] * 3


@VERSIONS
def test_function_pointers_and_own_stack_frames_work(version):
    program = first_data_word(version)
    if version in (1, 2):
        program.alu(isa.ADD, R10, -64)
    slot = 0 if version in (1, 2) else -8
    function_at = 11 + (version in (1, 2))
    program.store(8, R10, slot, R2).wide(R6, (text_address(version, 0) | REGION) + 8 * function_at)
    callx = {2: {"src": 6}, 3: {"dst": 6}}.get(version, {"imm": 6})
    program.raw(isa.CALLX, **callx).mov(R7, R0).raw(isa.CALLX, **callx).alu(isa.ADD, R0, R7)
    program.load(8, R3, R10, slot).alu(isa.ADD, R0, R3).exit()
    program.mov(R0, 100).branch(isa.JEQ, R2, 0, "zero").mov(R0, 200).label("zero")
    probes = Probes(read_program(returning(program)))
    result = run(probes.build(), call_with(5))
    assert "(405)" in result.error
    assert list(probes.events(result.logs)) == [0]


@VERSIONS
def test_jumps_that_outgrow_16_bits_are_bridged(version):
    program = first_data_word(version).mov(R0, 0).mov(R3, 0).label("top").branch(isa.JEQ, R2, 0, "end")
    for number in range(9000):
        program.branch(isa.JNE, R2, number, f"skip {number}").alu(isa.ADD, R0, number).label(f"skip {number}")
    elf = returning(program.alu(isa.ADD, R3, 1).branch(isa.JLT, R3, 2, "top").label("end"))
    probes = Probes(read_program(elf))
    assert run(probes.build(), call_with(0)).success
    result = run(probes.build(), call_with(8765))
    assert f"({2 * 8765})" in result.error
    assert len(probes.events(result.logs)) == 9003


REGISTERS = st.integers(0, 9).map(Reg)
OPERANDS = REGISTERS | st.integers(-3, 3)
JUMPS = st.sampled_from([isa.JEQ, isa.JNE, isa.JGT, isa.JGE, isa.JLT, isa.JLE, isa.JSET, 0x65, 0xC5])
BLOCKS = st.tuples(
    JUMPS, REGISTERS, OPERANDS, st.integers(0, 3), st.sampled_from([isa.ADD, isa.XOR, isa.MOV]), REGISTERS, OPERANDS
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 3), st.lists(BLOCKS, min_size=1, max_size=25))
def test_no_register_is_disturbed(version, blocks):
    program = Assembler(version)
    for number in range(10):
        program.mov(Reg(number), number - 4)
    for number, (jump, left, right, skip, operation, target, operand) in enumerate(blocks):
        program.label(str(number)).branch(jump, left, right, str(min(number + 1 + skip, len(blocks))))
        program.alu(operation, target, operand)
    program.label(str(len(blocks)))
    for number in range(1, 10):
        program.alu(isa.LSH, R0, 1).alu(isa.XOR, R0, Reg(number))
    elf = returning(program)
    svm, parsed, errors = LiteSvm(), read_program(elf), set()
    for build in (elf, Probes(parsed).build(), tap(parsed, 0)):
        svm.add_program(PROGRAM, build)
        errors.add(svm.execute(call_with(0)).error)
    assert len(errors) == 1


@VERSIONS
def test_taps_report_operands(version):
    program = (
        first_data_word(version).wide(R7, 0x1122334455667788).mov(R0, 0).branch(isa.JNE, R7, R2, "end").label("end")
    )
    taps = read_taps(run(tap(read_program(returning(program)), 0), call_with(42)).logs)
    assert taps.comparisons[["left", "right"]].tolist() == [(0x1122334455667788, 42)]


def test_taps_report_derived_addresses_with_their_seeds():
    world = world_of()
    _, calls = embedded_calls(world, Random(1))
    create = next(call for call in calls if call.program == known.ASSOCIATED_TOKEN)
    svm = LiteSvm(20_000_000)
    svm.add_program(create.program, tap(read_program(embedded_program(create.program)), 0))
    svm.restore(world.start.snapshot)
    found, signed = read_taps(svm.execute([create]).logs).derived[:2]
    _, address, owner, mint, _, token = create.keys
    assert (found.topic, found.result, found.seeds) == (Topic.FOUND, address, (owner, token, mint))
    assert (signed.topic, signed.seeds[:3]) == (Topic.SIGNED, found.seeds)
