"""Each lead has an IDL that gives it and a twin that does not."""

import os
import time
from dataclasses import replace
from pathlib import Path

import pytest

from praxis_fuzz.checks.leads import find_leads
from praxis_fuzz.idl import load_idl
from praxis_fuzz.idl.model import AccountSeed, ConstSeed, Derivation, Idl, Instruction, Slot
from praxis_fuzz.idl.types import Struct

ESCROW = Path(__file__).parent.parent / "harness" / "targets" / "escrow"
SEEDS = Derivation((ConstSeed(b"seed"),))
USER = Slot("user", signer=True)


def call(name, *slots, tag=b""):
    return Instruction(name, tag, slots, Struct())


def leads(*instructions, errors=()):
    idl = Idl("bank", instructions=instructions, errors=dict(enumerate(errors)))
    return [(lead.check, lead.account) for lead in find_leads(idl)]


def test_the_escrow_gives_its_three_bugs_and_its_twin_none():
    found = find_leads(load_idl(ESCROW / "idl.json"))
    assert {(lead.check, lead.kind, lead.instruction, lead.account) for lead in found} == {
        ("AC-001", "missing-signer", "cancel", "authority"),
        ("AC-002", "missing-owner", "release", "escrow"),
        ("AC-002", "unchecked-address", "withdraw", "vault"),
    }
    assert find_leads(load_idl(ESCROW / "fixed-idl.json")) == []


def test_an_authority_that_does_not_sign():
    admin = Slot("admin")
    assert leads(call("set_fee", admin, Slot("payer", signer=True))) == [("AC-001", "admin")]
    assert not leads(call("set_fee", replace(admin, signer=True)))
    assert not leads(call("set_fee", replace(admin, may_sign=True)))
    assert not leads(call("withdraw", replace(admin, pda=SEEDS)))
    assert not leads(call("set_admin", admin, USER))
    assert not leads(call("crank", admin))


def test_seeds_or_creation_stand_in_for_a_relation():
    tied = call("repay", Slot("market", relations=("position",)), Slot("position"))
    position, market = Slot("position", writable=True, pda=SEEDS), Slot("market")
    assert leads(tied, call("borrow", market, position)) == [("AC-002", "market")]
    assert not leads(tied, call("borrow", market, replace(position, pda=Derivation((AccountSeed("market"),)))))
    assert not leads(tied, call("borrow", market, position, Slot("system_program")))


def test_a_program_of_the_callers_choice():
    system = Slot("system_program", address=bytes(32))
    assert leads(call("route", Slot("dex_program"), system)) == [("CPI-001", "dex_program")]
    assert not leads(call("route", Slot("dex_program", address=b"\1" * 32), system))
    assert not leads(call("route", Slot("token_program"), Slot("bank_program"), system))
    assert not leads(call("route", Slot("dex_program"), Slot("system_program")))


def test_a_price_with_no_word_of_age_or_confidence():
    borrow = call("borrow", USER, Slot("price_feed"))
    assert leads(borrow) == [("FD-002", "price_feed"), ("FD-003", "price_feed")]
    assert leads(borrow, errors=["StalePrice"]) == [("FD-003", "price_feed")]
    assert not leads(borrow, errors=["PriceTooOld", "LowConfidence"])


def test_a_hook_that_does_not_derive_its_list():
    def hook(last):
        first = map(Slot, ("source", "mint", "destination", "delegate"))
        return call("execute", *first, last, tag=bytes.fromhex("692565c54bfb661a"))

    setup = call("initialize", Slot("metas", pda=SEEDS))
    assert leads(setup, hook(Slot("metas"))) == [("T22-002", "metas")]
    assert not leads(setup, hook(Slot("metas", pda=SEEDS)))


def test_a_proof_that_is_compared_with_nothing():
    claim = call("claim", USER, Slot("proof_context"))
    assert leads(claim) == [("T22-003", "proof_context")]
    assert not leads(claim, errors=["CiphertextMismatch"])


def test_real_idls_give_few_leads_quickly():
    if "PRAXIS_TEST_DATA" not in os.environ:
        pytest.skip("PRAXIS_TEST_DATA does not name a folder with third-party IDLs")
    idls = [load_idl(path) for path in Path(os.environ["PRAXIS_TEST_DATA"]).glob("idls/*.json")]
    start = time.process_time()
    count = sum(len(find_leads(idl)) for idl in idls)
    assert time.process_time() - start < 0.5
    assert 20 * count < sum(len(idl.instructions) for idl in idls)
