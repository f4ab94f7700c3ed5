"""One suite for every backend, and what sets `isolated` apart."""

import struct

import pytest

from praxis_fuzz.errors import InputError
from praxis_fuzz.svm.backends import BACKENDS, make_svm
from praxis_fuzz.svm.protocol import SYSTEM, Account, Instruction, Svm
from praxis_fuzz.world.addresses import SYSVARS, address_for
from support import folder_of

PROGRAM, ALICE, BOB = map(address_for, ("program", "alice", "bob"))
SOL = 10**9


def case(selector, n=0, payer=ALICE, payee=BOB):
    return Instruction(PROGRAM, (payer, payee, SYSTEM), b"\3\2\0", struct.pack("<BQ", selector, n))


def loaded(name, **options):
    made = make_svm(name, **options)
    made.add_program(PROGRAM, (folder_of("vm_cases") / "program.so").read_bytes())
    made.set_account(ALICE, Account(10 * SOL))
    return made


@pytest.fixture(params=BACKENDS)
def svm(request):
    return loaded(request.param)


def test_a_result_has_data_logs_and_units(svm):
    result = svm.execute([case(11, 10)])
    assert isinstance(svm, Svm)
    assert (result.success, result.error, result.return_data) == (True, None, struct.pack("<Q", 45))
    assert result.logs[-1].endswith("success")
    assert result.cu_consumed == loaded("litesvm").execute([case(11, 10)]).cu_consumed


def test_a_cpi_shows_in_the_changes_and_stays_if_the_backend_keeps_state(svm):
    result = svm.execute([case(5, SOL)])
    assert result.changes == {ALICE: Account(9 * SOL), BOB: Account(SOL)}
    assert [(inner.program, inner.depth) for inner in result.inner_instructions] == [(SYSTEM, 2)]
    assert svm.account(BOB) == (Account(SOL) if "state" in svm.capabilities() else None)


def test_instructions_see_those_before_them_and_fail_together(svm):
    there_and_back = svm.execute([case(5, SOL), case(5, SOL, BOB, ALICE)])
    assert (there_and_back.success, there_and_back.changes) == (True, {})
    failed = svm.execute([case(5, SOL), case(1), case(0)])
    assert (failed.success, failed.changes, svm.account(BOB)) == (False, {}, None)
    assert "42" in failed.error


def test_snapshots_restore_accounts_and_the_clock(svm):
    before = svm.snapshot()
    svm.set_account(BOB, Account(SOL, b"data", PROGRAM))
    svm.warp_slot(77)
    svm.warp_timestamp(99)
    assert struct.unpack("<Q24xq", svm.account(SYSVARS["clock"]).data) == (77, 99)
    assert svm.account(BOB).data == b"data"
    svm.restore(before)
    assert (svm.account(BOB), svm.snapshot().clock) == (None, (0, 0))


@pytest.mark.parametrize("name", BACKENDS)
def test_limits_are_applied(name):
    assert not loaded(name, compute_units=1000).execute([case(11, 1000)]).success
    assert [loaded(name, heap_bytes=size).execute([case(9)]).success for size in (32 << 10, 256 << 10)] == [False, True]


def test_isolated_carries_nothing_over():
    svm = loaded(" Mollusk")
    assert "state" not in svm.capabilities()
    assert all(svm.execute([case(5, 6 * SOL)]).success for _ in range(2))


def test_an_unknown_backend_gets_a_suggestion():
    with pytest.raises(InputError, match="did you mean 'mollusk'"):
        make_svm("molusk")
