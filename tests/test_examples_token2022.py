"""The transfer hook, driven through the real Token-2022, and the proof example."""

import struct

import pytest
from solders.instruction import AccountMeta, Instruction
from solders.pubkey import Pubkey

from example_client import ADMIN, ALICE, ATTACKER, BOB, BOTH_BUILDS, FUNDS, UNIT, Example, Refused, exploit, key, token

TOKEN_2022 = Pubkey.from_string("TokenzQdBNbLqP5VEhdkAS6EPFLC1PHnBqCXEpPxuEb")
ZK_PROOF = Pubkey.from_string("ZkE1Gama1Proof11111111111111111111111111111")
MINT = key("hooked mint")


def hook_with_an_allowance(build: str) -> Example:
    app = Example("hook", build)
    mint = struct.pack("<I32sQBB119xBHH32x32s", 1, bytes(ADMIN), 3 * FUNDS, 6, 1, 1, 14, 64, bytes(app.id))
    app.put(MINT, TOKEN_2022, mint)
    for owner in (ALICE, BOB, ATTACKER):
        account = struct.pack("<32s32sQ36xB56xBHHx", bytes(MINT), bytes(owner), FUNDS, 1, 2, 15, 1)
        app.put(token(owner, MINT), TOKEN_2022, account)
    app.call("initialize_extra_account_meta_list", authority=ADMIN, mint=MINT)
    app.call("open_allowance", UNIT, owner=ALICE)
    return app


def alice_pays_bob(app: Example, amount: int) -> None:
    writable = {token(ALICE, MINT), token(BOB, MINT), app.last["allowance"]}
    extra = [app.last["allowance"], TOKEN_2022, app.id, app.last["extra_account_meta_list"]]
    keys = [token(ALICE, MINT), MINT, token(BOB, MINT), ALICE, *extra]
    metas = [AccountMeta(address, address == ALICE, address in writable) for address in keys]
    app.send(Instruction(TOKEN_2022, struct.pack("<BQB", 12, amount, 6), metas))


@BOTH_BUILDS
def test_hook_holds_transfers_to_the_allowance(build: str) -> None:
    app = hook_with_an_allowance(build)
    alice_pays_bob(app, UNIT)
    assert app.gain(BOB, MINT) == UNIT
    with pytest.raises(Refused, match="AllowanceExceeded"):
        alice_pays_bob(app, 1)


def test_hook_reenters_on_a_large_transfer() -> None:
    flawed, twin = hook_with_an_allowance("program"), hook_with_an_allowance("fixed")
    for app in (flawed, twin):
        app.call("set_allowance", FUNDS)
    with pytest.raises(Refused, match="reentrancy not allowed"):
        alice_pays_bob(flawed, 100 * UNIT)
    alice_pays_bob(twin, 100 * UNIT)
    assert twin.read("Allowance").levy_owed == UNIT


@BOTH_BUILDS
@pytest.mark.parametrize(("owner", "refusal"), [(ATTACKER, "ConstraintSeeds"), (ALICE, "NotTransferring")])
def test_hook_called_directly(build: str, owner: Pubkey, refusal: str) -> None:
    app = hook_with_an_allowance(build)
    tokens = {"source_token": token(owner, MINT), "destination_token": token(BOB, MINT)}
    with exploit(app, refusal):
        app.attack("execute", UNIT, owner=owner, allowance=app.last["allowance"], **tokens)
        assert app.read("Allowance").remaining == 0


@BOTH_BUILDS
def test_proof_about_another_ciphertext(build: str) -> None:
    app = Example("proof", build)
    public_key, ciphertext = b"k" * 32, b"c" * 64
    context = app.put(key("proof"), ZK_PROOF, bytes(ALICE) + b"\x01" + public_key + ciphertext)
    app.call("open_debt", public_key, ciphertext, owner=ALICE)
    app.call("settle", proof_context=context)
    app.attack("open_debt", public_key, b"d" * 64, owner=ATTACKER)
    with exploit(app, "ProofMismatch"):
        app.attack("settle")
        assert app.read("Debt").settled
