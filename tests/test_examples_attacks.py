"""Each bug of the `attacks` program, and honest use of it and of `not_bugs`."""

from contextlib import nullcontext, suppress

import pytest
from solders.pubkey import Pubkey
from solders.system_program import transfer

from example_client import (
    ALICE,
    ATTACKER,
    ATTACKER_PROGRAM,
    BOB,
    FEED,
    MINT_B,
    SYSTEM,
    UNIT,
    Example,
    Refused,
    exploit,
    key,
    token,
    with_treasury,
)

TICKET_PRICE = 10**7


def act_as(app: Example, user: Pubkey) -> Pubkey:
    """Make the following calls this user's, and return their ledger."""
    ledger = app.pda(b"ledger", app.last["treasury"], user)
    app.last |= {"payer": user, "owner": user, "authority": user, "ledger": ledger}
    app.last |= {"owner_token": token(user), "destination": token(user), "owner_quote": token(user, MINT_B)}
    return ledger


def with_deposits(name: str, build: str, *users: Pubkey) -> Example:
    app = with_treasury(name, build)
    for user in users:
        act_as(app, user)
        app.call("open_ledger")
        app.call("deposit", UNIT)
    return app


@pytest.fixture(params=["program", "fixed"])
def bank(request: pytest.FixtureRequest) -> Example:
    return with_deposits("attacks", request.param, ALICE, ATTACKER)


def test_honest_use(bank: Example) -> None:
    other = bank.last["ledger"]
    act_as(bank, ALICE)
    bank.call("transfer", UNIT - 1000, recipient_ledger=other)
    bank.call("forfeit", 100)
    assert (bank.view("get_points"), bank.view("get_average_deposit")) == (9, 900)
    bank.call("buy_ticket")
    bank.call("refund_ticket")
    bank.call("close_ledger")
    bank.call("appoint_operator")
    bank.call("pay_expense", 20)
    bank.call("emergency_withdraw", 3)
    assert bank.gain(ALICE) == 923 - UNIT


def test_duplicate_account(bank: Example) -> None:
    with exploit(bank, "SameLedger"):
        bank.attack("transfer", UNIT, recipient_ledger=bank.last["ledger"])
        bank.attack("withdraw", 2 * UNIT)


def test_wrapped_balance(bank: Example) -> None:
    with exploit(bank, "InsufficientFunds"):
        bank.attack("forfeit", UNIT + 1)
        bank.attack("withdraw", 2 * UNIT)


def test_uninitialized_account(bank: Example) -> None:
    blank = bank.put(key("blank"), bank.id, bytes(72))
    with exploit(bank, "AccountDiscriminatorMismatch"):
        bank.attack("emergency_withdraw", UNIT, operator=blank)


def test_account_of_another_type(bank: Example) -> None:
    with exploit(bank, "AccountDiscriminatorMismatch"):
        bank.attack("pay_expense", UNIT, operator=bank.last["ledger"])


def test_revival(bank: Example) -> None:
    close = bank.instruction("close_ledger")
    fund = transfer({"from_pubkey": ATTACKER, "to_pubkey": bank.last["ledger"], "lamports": 10**7})
    with exploit(bank, "AccountOwnedByWrongProgram"):
        bank.send(close, fund, close)
        assert bank.gain(ATTACKER) == UNIT


def test_reinitialization(bank: Example) -> None:
    act_as(bank, ALICE)
    bank.call("open_shared_ledger")
    bank.call("deposit", 5)
    with exploit(bank, "already in use"):
        bank.attack("open_shared_ledger", owner=ATTACKER)
        bank.attack("withdraw", 5, destination=token(ATTACKER))


def test_non_canonical_bump(bank: Example) -> None:
    bank.attack("buy_voucher", 5)
    seeds = [b"receipt", bytes(bank.last["voucher"])]
    receipts = []
    for bump in range(255, 200, -1):
        with suppress(Exception):  # about half of all bumps give no address
            receipts.append((bump, Pubkey.create_program_address([*seeds, bytes([bump])], bank.id)))
    bank.attack("claim_voucher", receipts[0][0], receipt=receipts[0][1])
    with exploit(bank, "ConstraintSeeds"):
        bank.attack("claim_voucher", receipts[1][0], receipt=receipts[1][1])
        assert bank.gain(ATTACKER) == 5 - UNIT


def test_buyer_at_the_rent_exempt_minimum(bank: Example) -> None:
    act_as(bank, ALICE)
    bank.call("buy_ticket")
    act_as(bank, ATTACKER)
    bank.put(ATTACKER, SYSTEM, b"")
    with exploit(bank, "insufficient lamports"):
        bank.attack("buy_ticket")
        bank.attack("refund_ticket")
        assert bank.svm.get_balance(ATTACKER) == bank.svm.minimum_balance_for_rent_exemption(0) + TICKET_PRICE


def test_gift_locks_a_withdrawal(bank: Example) -> None:
    bank.attack("gift", 1, recipient_ledger=bank.pda(b"ledger", bank.last["treasury"], ALICE))
    act_as(bank, ALICE)
    with nullcontext() if bank.fixed else pytest.raises(Refused, match="Locked"):
        bank.call("withdraw", UNIT)


def test_division_by_zero(bank: Example) -> None:
    bank.call("open_ledger", owner=BOB)
    with pytest.raises(Refused, match="NoDeposits" if bank.fixed else "attempt to divide by zero"):
        bank.call("get_average_deposit")


def test_compute_limit(bank: Example) -> None:
    with nullcontext() if bank.fixed else pytest.raises(Refused, match="exceeded CUs"):
        assert bank.view("get_points") == UNIT // 100


def test_not_bugs_orders_and_transfers() -> None:
    app = with_deposits("not_bugs", "program", BOB, ALICE)
    app.call("transfer", UNIT, recipient_ledger=app.last["ledger"])
    app.call("place_order", UNIT, 7, order=key("first"), quote_mint=MINT_B)
    app.call("cancel_order")
    app.call("place_order", UNIT, 7, order=key("second"))
    act_as(app, BOB)
    app.call("fill_order", UNIT, 7, maker=ALICE, maker_quote=token(ALICE, MINT_B))
    app.call("withdraw", 2 * UNIT)
    assert (app.gain(BOB), app.gain(ALICE, MINT_B)) == (UNIT, 7)


def test_not_bugs_pool_keeps_its_books() -> None:
    app = with_deposits("not_bugs", "program", BOB, ALICE)
    app.call("create_pool", UNIT, UNIT, quote_mint=MINT_B, price_feed=FEED)
    bobs = act_as(app, BOB)
    app.call("swap", UNIT // 2, 1, True)
    app.call("swap", UNIT // 2, 1, False)
    app.attack("crank", reward_ledger=bobs)
    act_as(app, ALICE)
    app.call("empty_pool")
    assert app.read("Ledger").balance + app.read("Ledger", bobs).balance + app.read("Pool").rewards == 2 * UNIT
    app.call("update_mark_price")
    app.set_price(2 * UNIT)
    app.wait(slots=101)
    app.call("update_mark_price")
    assert app.read("Pool").mark_price == UNIT


def test_not_bugs_wallet_signs_for_its_owner() -> None:
    app = Example("not_bugs")
    logs = app.attack("wallet_invoke", b"data", owner=ATTACKER, target_program=ATTACKER_PROGRAM).logs()
    assert f"Program log: {app.pda(b'wallet', ATTACKER)}" in logs
