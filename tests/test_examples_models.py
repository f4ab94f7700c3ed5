"""The models of known bug classes: honest use works, and the exploit works on the flawed build alone."""

import struct

import pytest
from solders.sysvar import INSTRUCTIONS

from example_client import (
    ADMIN,
    ALICE,
    ATTACKER,
    ATTACKER_PROGRAM,
    BOTH_BUILDS,
    FAKE_MINT,
    FEED,
    MINT_B,
    UNIT,
    Refused,
    exploit,
    key,
    token,
    with_treasury,
)

pytestmark = BOTH_BUILDS


def test_wormhole_forged_sysvar(build: str) -> None:
    app = with_treasury("wormhole", build)
    app.call("complete_transfer", 5, relayer=ADMIN, instructions_sysvar=INSTRUCTIONS, destination=token(ALICE))
    assert app.gain(ALICE) == 5
    with pytest.raises(Refused, match="NotApproved"):
        app.attack("complete_transfer", 5, relayer=ATTACKER, destination=token(ATTACKER))
    forged = app.put(key("forged"), ATTACKER_PROGRAM, struct.pack("<3HB32sH", 1, 4, 1, 1, bytes(ADMIN), 0))
    with exploit(app, "ConstraintAddress"):
        app.attack("complete_transfer", 5, instructions_sysvar=forged)
        assert app.gain(ATTACKER) == 5


def test_drift_admin_update(build: str) -> None:
    app = with_treasury("drift", build)
    app.call("update_admin", ALICE)
    app.call("withdraw_reserve", 5, admin=ALICE, destination=token(ALICE))
    with exploit(app, "AccountNotSigner"):
        app.attack("update_admin", ATTACKER)
        app.attack("withdraw_reserve", 5, admin=ATTACKER, destination=token(ATTACKER))
        assert app.gain(ATTACKER) == 5


def test_cashio_worthless_collateral(build: str) -> None:
    app = with_treasury("cashio", build)
    app.call("create_issuer")
    real = {name: app.last[name] for name in ("treasury", "vault")}
    cash = app.last["cash_mint"]
    app.call("print_cash", 5, owner=ALICE, owner_cash=app.open_token(ALICE, cash), owner_token=token(ALICE))
    app.call("burn_cash", 2, destination=token(ALICE))
    assert app.gain(ALICE) == -3
    worthless = token(ATTACKER, FAKE_MINT)
    app.attack("initialize", 1, admin=ATTACKER, mint=FAKE_MINT, admin_token=worthless)
    with exploit(app, "ConstraintHasOne"):
        app.attack("print_cash", UNIT, owner=ATTACKER, owner_cash=app.open_token(ATTACKER, cash), owner_token=worthless)
        app.attack("burn_cash", UNIT, destination=token(ATTACKER), **real)
        assert app.gain(ATTACKER) == UNIT


@pytest.mark.parametrize(("name", "accepted"), [("mango", "StalePrice"), ("solend", "UncertainPrice")])
def test_oracle_models_each_miss_one_check(build: str, name: str, accepted: str) -> None:
    app = with_treasury(name, build)
    app.call("open_market", collateral_mint=MINT_B, price_feed=FEED)
    collateral = {"seller_collateral": token(ALICE, MINT_B), "admin_collateral": token(ADMIN, MINT_B)}
    app.set_price(2 * UNIT)
    app.call("sell", 5, seller=ALICE, destination=token(ALICE), **collateral)
    assert app.gain(ALICE) == 10
    for flaw, confidence, age in (("StalePrice", 0, 101), ("UncertainPrice", UNIT // 5, 0)):
        app.set_price(UNIT, confidence)
        app.wait(slots=age)
        with exploit(app, flaw) if flaw == accepted else pytest.raises(Refused, match=flaw):
            app.call("sell", 5)


def test_loopscale_signs_for_any_program(build: str) -> None:
    app = with_treasury("loopscale", build)
    app.call("sweep")
    with exploit(app, "InvalidProgramId"):
        assert f"Program log: {app.last['treasury']}" in app.attack("sweep", token_program=ATTACKER_PROGRAM).logs()
