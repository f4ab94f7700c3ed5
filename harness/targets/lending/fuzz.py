"""The rules of the lending market. They hold for every market, whoever opened it."""

from praxis_fuzz import Ctx

HEALTHY = 10_000  # a health factor of 1, in basis points


def configure(ctx: Ctx) -> None:
    @ctx.invariant
    def debts_add_up(svm):
        for market in svm.read_all("market"):
            positions = svm.read_all("position", market=market.address)
            assert market.total_debt == sum(position.debt for position in positions)

    @ctx.invariant
    def collateral_is_there(svm):
        for market in svm.read_all("market"):
            assert svm.balance(market.collateral_vault) >= market.total_collateral

    @ctx.invariant(after=("deposit", "borrow"))
    def pause_stops_new_business(result, before):
        assert not before.read(result.accounts.market).paused

    @ctx.invariant(after="borrow")
    def loans_start_healthy(svm, result):
        assert health(svm, result.accounts) >= HEALTHY

    @ctx.invariant(after="liquidate")
    def only_the_unhealthy_are_liquidated(result, before):
        assert health(before, result.accounts) < HEALTHY

    @ctx.invariant(after="repay")
    def views_match_the_books(svm, result):
        market, position = result.accounts.market, svm.read(result.accounts.position)
        debt = svm.view("get_debt", accounts={"market": market, "position": position.address})
        collateral = svm.view("get_collateral", accounts={"position": position.address})
        assert (debt.return_int, collateral.return_int) == (position.debt, position.collateral)


def health(svm, accounts):
    named = {slot: accounts[slot] for slot in ("market", "position", "price_feed")}
    return svm.view("get_health_factor", accounts=named).return_int
