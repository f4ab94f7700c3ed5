"""The examples with a logic bug: honest use works, and the rule holds in the twin alone."""

import pytest
from solders.pubkey import Pubkey

from example_client import (
    ADMIN,
    ALICE,
    ATTACKER,
    BOB,
    BOTH_BUILDS,
    FAKE_MINT,
    FEED,
    FUNDS,
    MINT_A,
    MINT_B,
    UNIT,
    Example,
    Refused,
    exploit,
    token,
)

YEAR = 365 * 24 * 3600


def lending_with_a_loan(build: str) -> Example:
    app = Example("lending", build)
    app.call("initialize_market", admin=ADMIN, collateral_mint=MINT_A, debt_mint=MINT_B, price_feed=FEED)
    app.call("add_liquidity", UNIT, admin_token=token(ADMIN, MINT_B))
    app.call("deposit", 2 * UNIT, owner=ALICE, owner_collateral=token(ALICE))
    app.call("borrow", UNIT, owner_token=token(ALICE, MINT_B))
    return app


@BOTH_BUILDS
def test_lending_charges_interest_at_the_rate_of_the_time(build: str) -> None:
    app = lending_with_a_loan(build)
    assert (app.view("get_collateral"), app.view("get_health_factor")) == (2 * UNIT, 17_000)
    with pytest.raises(Refused, match="InsufficientCollateral"):
        app.call("withdraw", UNIT)
    app.wait(seconds=YEAR)
    app.call("update_config", 5000, 1000)
    app.wait(seconds=YEAR)
    assert app.view("get_debt") == UNIT * 115 // 100
    app.call("set_paused", True)
    with pytest.raises(Refused, match="Paused"):
        app.call("borrow", 1)
    app.call("repay", FUNDS)
    app.call("withdraw", 2 * UNIT)
    app.call("remove_liquidity", UNIT * 115 // 100)
    assert (app.gain(ALICE), app.gain(ADMIN, MINT_B), app.read("Market").total_debt) == (0, UNIT * 15 // 100, 0)


@BOTH_BUILDS
@pytest.mark.parametrize("legacy", [False, True])
def test_lending_refuses_old_and_uncertain_prices(build: str, legacy: bool) -> None:
    app = lending_with_a_loan(build)
    app.set_price(UNIT, UNIT // 10, legacy=legacy)
    app.wait(slots=100)
    app.call("withdraw", 1)
    app.wait(slots=1)
    with pytest.raises(Refused, match="StalePrice"):
        app.call("withdraw", 1)
    app.set_price(UNIT, UNIT // 10 + 1, legacy=legacy)
    with pytest.raises(Refused, match="UncertainPrice"):
        app.call("withdraw", 1)


@BOTH_BUILDS
def test_lending_total_debt_after_a_liquidation(build: str) -> None:
    app = lending_with_a_loan(build)
    bob = {"liquidator": BOB, "liquidator_collateral": token(BOB), "liquidator_token": token(BOB, MINT_B)}
    app.wait(seconds=60)
    with pytest.raises(Refused, match="PositionHealthy"):
        app.call("liquidate", 1000, **bob)
    app.set_price(UNIT // 2)
    app.call("liquidate", 1000, **bob)
    assert (app.gain(BOB), app.gain(BOB, MINT_B)) == (2100, -1000)
    assert (app.read("Market").total_debt == app.read("Position").debt) == app.fixed


def funded_amm(build: str) -> Example:
    app = Example("amm", build)
    pool = app.pda(b"pool", ADMIN, MINT_A, MINT_B)
    lp_mint = app.pda(b"lp_mint", pool)
    vaults = {"vault_a": app.pda(b"vault", pool, MINT_A), "vault_b": app.pda(b"vault", pool, MINT_B)}
    app.call("initialize_pool", 30, admin=ADMIN, pool=pool, mint_a=MINT_A, mint_b=MINT_B, lp_mint=lp_mint, **vaults)
    app.call("add_liquidity", FUNDS // 10, FUNDS // 5, 0, user_lp_token=app.open_token(ALICE, lp_mint), **trader(ALICE))
    return app


def trader(user: Pubkey) -> dict[str, Pubkey]:
    return {"user": user, "user_token_a": token(user), "user_token_b": token(user, MINT_B)}


@BOTH_BUILDS
def test_amm_pays_everything_back_out(build: str) -> None:
    app = funded_amm(build)
    app.call("add_liquidity", UNIT, FUNDS, UNIT)
    assert app.gain(ALICE, MINT_B) == 2 * app.gain(ALICE)
    with pytest.raises(Refused, match="error: 0xb"):
        app.call("swap", UNIT, 0, 0, True, **trader(BOB))
    app.call("swap", UNIT, UNIT, 2**40, True)
    app.call("swap", UNIT, 0, 2**40, False)
    app.call("remove_liquidity", FUNDS // 10 + UNIT, 0, 0, **trader(ALICE))
    app.call("collect_fees", admin_token_a=token(ADMIN), admin_token_b=token(ADMIN, MINT_B))
    assert app.gain(ADMIN) == app.gain(ADMIN, MINT_B) == UNIT * 30 // 10_000
    assert app.balance(app.last["vault_a"]) == app.balance(app.last["vault_b"]) == 0


@BOTH_BUILDS
def test_amm_product_after_a_swap(build: str) -> None:
    app = funded_amm(build)
    product = FUNDS // 10 * (FUNDS // 5)  # over 64 bits
    app.call("swap", UNIT, 0, 2**40, True, **trader(BOB))
    pool = app.read("Pool")
    assert pool.reserve_b == product // pool.reserve_a + app.fixed
    assert (pool.reserve_a * pool.reserve_b >= product) == app.fixed


@BOTH_BUILDS
def test_amm_look_alike_lp_mint(build: str) -> None:
    app = funded_amm(build)
    fake = {"lp_mint": FAKE_MINT, "user_lp_token": token(ATTACKER, FAKE_MINT)}
    with exploit(app, "error: 0x6"):
        app.attack("remove_liquidity", UNIT, 0, 0, **fake, **trader(ATTACKER))
        assert app.gain(ATTACKER) == UNIT


def bridge_with_a_transfer(build: str) -> Example:
    app = Example("bridge", build)
    app.call("initialize", admin=ADMIN, mint=MINT_A)
    app.call("set_fee", 100)
    app.call("lock", 1, UNIT, bytes(20), sender=ALICE, sender_token=token(ALICE))
    return app


@BOTH_BUILDS
def test_bridge_releases_each_nonce_once(build: str) -> None:
    app = bridge_with_a_transfer(build)
    app.call("confirm")
    app.call("release", 7, 1000, recipient_token=token(BOB))
    with pytest.raises(Refused, match="already in use"):
        app.call("release", 7, 1000)
    app.call("set_paused", True)
    with pytest.raises(Refused, match="Paused"):
        app.call("release", 8, 1000)
    app.call("collect_fees", admin_token=token(ADMIN))
    assert (app.gain(BOB), app.gain(ADMIN)) == (1000, UNIT // 100)


@BOTH_BUILDS
def test_bridge_books_after_a_refund(build: str) -> None:
    app = bridge_with_a_transfer(build)
    with pytest.raises(Refused, match="NotExpired"):
        app.call("refund")
    app.wait(seconds=600)
    app.call("refund")
    books = app.read("Bridge")
    assert (app.balance(books.vault) >= books.pending + books.locked + books.fees) == app.fixed


@BOTH_BUILDS
def test_vault_assets_after_a_harvest_and_a_withdrawal(build: str) -> None:
    app = Example("vault", build)
    app.call("initialize", admin=ADMIN, mint=MINT_A)
    app.call("deposit", UNIT, owner=ALICE, owner_token=token(ALICE))
    app.call("harvest", UNIT, admin_token=token(ADMIN))
    app.call("deposit", 21, owner=BOB, owner_token=token(BOB))
    assert (app.read("Position").shares, app.gain(BOB)) == (10, -20)
    app.call("withdraw", UNIT, owner=ALICE, owner_token=token(ALICE))
    assert app.gain(ALICE) == UNIT
    assert (app.balance(app.last["vault_token"]) >= app.read("Vault").total_assets) == app.fixed


@BOTH_BUILDS
def test_schedule_after_its_end(build: str) -> None:
    app = Example("schedule", build)
    app.call("create_schedule", UNIT, owner=ALICE, mint=MINT_A, owner_token=token(ALICE))
    app.wait(slots=250)
    app.call("update")
    app.call("claim")
    assert app.gain(ALICE) == -UNIT // 2
    app.wait(slots=251)
    app.call("update")
    assert (app.read("Schedule").released <= UNIT) == app.fixed
