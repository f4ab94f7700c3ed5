// A treasury that buys collateral at the price of a Pyth feed. The program decides which prices it accepts.
#pragma once
#include "pyth.h"
#include "treasury.h"

ERROR(InvalidPrice, 6010, "The account holds no usable price");
ERROR(StalePrice, 6011, "The price is too old");
ERROR(UncertainPrice, 6012, "The price's confidence interval is too wide");

typedef struct PACKED {
    Pubkey treasury, collateral_mint, price_feed;
} Market;

static Result accept_price(const Price *price);

INSTRUCTION(open_market) {
    ACCOUNTS(admin, treasury, collateral_mint, price_feed, market, system_program);
    SIGNER(admin);
    MUT(admin, market);
    LOAD(Treasury, state, treasury);
    HAS_ONE(treasury, state, admin);
    MINT(collateral_mint);
    CONSTRAINT(collateral_mint, !key_eq(collateral_mint->key, &state->mint));
    PDA(market, TEXT("market"), KEY(treasury));
    PROGRAM(system_program, SYSTEM_PROGRAM);
    Price price;
    REQUIRE(read_price(price_feed, &price), InvalidPrice);

    INIT(Market, terms, market, admin);
    *terms = (Market){*treasury->key, *collateral_mint->key, *price_feed->key};
    return OK;
}

INSTRUCTION(sell) {
    ARGS(u64 amount);
    ACCOUNTS(seller, market, price_feed, seller_collateral, admin_collateral);
    SIGNER(seller);
    MUT(seller_collateral, admin_collateral);
    PAYOUT_ACCOUNTS();
    LOAD(Market, terms, market);
    HAS_ONE(market, terms, treasury);
    HAS_ONE(market, terms, price_feed);
    TOKEN_ACCOUNT(seller_collateral, terms->collateral_mint);
    TOKEN_OWNER(seller_collateral, *seller->key);
    TOKEN_ACCOUNT(admin_collateral, terms->collateral_mint);
    TOKEN_OWNER(admin_collateral, state->admin);
    Price price;
    REQUIRE(read_price(price_feed, &price), InvalidPrice);
    TRY(accept_price(&price));

    token_transfer(seller_collateral, admin_collateral, seller, args->amount, nullptr);
    return spend_reserve(treasury, state, vault, destination, MUL_DIV(args->amount, price.value, PRICE_ONE, DOWN));
}
