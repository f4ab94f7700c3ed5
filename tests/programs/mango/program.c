// A model of a program that trades at a stale price.
#include "../common/market.h"

static Result accept_price(const Price *price) {
    // Bug: the price's age is not checked.
#ifdef FIXED
    REQUIRE(is_fresh(price), StalePrice);
#endif
    REQUIRE(is_confident(price), UncertainPrice);
    return OK;
}

ANCHOR_PROGRAM(initialize, withdraw_reserve, open_market, sell)
