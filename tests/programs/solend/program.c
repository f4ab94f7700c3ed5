// A model of a program that trades at an uncertain price.
#include "../common/market.h"

static Result accept_price(const Price *price) {
    REQUIRE(is_fresh(price), StalePrice);
    // Bug: the confidence interval is not checked.
#ifdef FIXED
    REQUIRE(is_confident(price), UncertainPrice);
#endif
    return OK;
}

ANCHOR_PROGRAM(initialize, withdraw_reserve, open_market, sell)
