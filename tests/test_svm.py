from praxis_fuzz.actions.operations import lamport_transfer
from praxis_fuzz.svm.litesvm import LiteSvm
from praxis_fuzz.svm.protocol import Account, Instruction, Svm
from praxis_fuzz.world.addresses import CLOCK, MEMO, address_for, keypair_for

ONE, TWO = address_for("one"), address_for("two")
SOL = 10**9


def funded():
    svm = LiteSvm()
    svm.set_account(ONE, Account(5 * SOL))
    return svm


def test_it_fits_the_protocol():
    assert isinstance(LiteSvm(), Svm)


def test_restore_undoes_creation_deletion_and_time():
    svm = funded()
    before = svm.snapshot()
    assert svm.execute([lamport_transfer(ONE, TWO, 5 * SOL)]).success
    svm.warp_slot(77)
    after = svm.snapshot()
    assert (svm.account(ONE), svm.account(TWO), svm.account(CLOCK).data[0]) == (None, Account(5 * SOL), 77)
    svm.restore(before)
    assert (svm.account(ONE), svm.account(TWO), svm.account(CLOCK).data[0]) == (Account(5 * SOL), None, 0)
    assert not svm.execute([lamport_transfer(TWO, ONE, SOL)]).success
    svm.restore(after)
    assert svm.execute([lamport_transfer(TWO, ONE, SOL)]).success


def test_a_snapshot_works_in_another_vm():
    other = LiteSvm()
    other.restore(funded().snapshot())
    assert other.execute([lamport_transfer(ONE, TWO, SOL)]).changes == {ONE: Account(4 * SOL), TWO: Account(SOL)}


def test_a_failure_changes_nothing():
    svm = funded()
    before = svm.snapshot()
    result = svm.execute([lamport_transfer(ONE, TWO, SOL), lamport_transfer(ONE, TWO, 5 * SOL)])
    assert (result.success, result.changes) == (False, {})
    assert svm.snapshot() is before


def test_verify_needs_the_real_key_and_mainnets_size():
    svm, keys = funded(), {ONE: keypair_for(b"one")}
    assert "Signature" in svm.verify([lamport_transfer(ONE, TWO, SOL)], {}).error
    assert svm.verify([lamport_transfer(ONE, TWO, SOL)], keys).success
    assert "bytes" in svm.verify([Instruction(MEMO, (), b"", b"a" * 1200)], keys).error


def test_what_would_panic_the_vm_fails_instead():
    many = tuple(address_for(str(number)) for number in range(300))
    assert not LiteSvm().execute([Instruction(MEMO, many, bytes(300), b"")]).success
    assert not LiteSvm().execute([Instruction(MEMO, (), b"", bytes(70_000))]).success
