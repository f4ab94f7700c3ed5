// A lending market with one collateral token, one debt token and a Pyth price of the first in the second.
// The rule: a market's total_debt is the sum of its positions' debt. liquidate breaks it, unless built with -DFIXED.
#include "anchor.h"
#include "pyth.h"

ERROR(MathOverflow, 6000, "The amount is too large");
ERROR(ZeroAmount, 6001, "The amount must be positive");
ERROR(InvalidMints, 6002, "The mints must differ and have the same decimals");
ERROR(InvalidConfig, 6003, "The setting is out of range");
ERROR(Paused, 6004, "The market is paused");
ERROR(InvalidPrice, 6005, "The account holds no usable price");
ERROR(StalePrice, 6006, "The price is too old");
ERROR(UncertainPrice, 6007, "The price's confidence interval is too wide");
ERROR(InsufficientCollateral, 6008, "The collateral does not cover the debt");
ERROR(PositionHealthy, 6009, "The position cannot be liquidated");

#define MAX_LTV_BPS 7500
#define LIQUIDATION_THRESHOLD_BPS 8500
#define LIQUIDATION_BONUS_BPS 500
#define DEFAULT_RATE_BPS 500
#define MAX_RATE_BPS 1000
#define SECONDS_PER_YEAR 31536000ul

typedef struct PACKED {
    Pubkey admin, collateral_mint, debt_mint, collateral_vault, liquidity_vault, price_feed;
    u64 total_collateral, total_debt;
    u64 interest_index; // the yearly rate in basis points, summed over each second so far
    i64 last_update;
    u16 ltv_bps, rate_bps;
    bool paused;
    u8 bump;
} Market;

typedef struct PACKED {
    Pubkey market, owner;
    u64 collateral, debt;
    u64 interest_index; // the market's, when interest was last added to `debt`
} Position;

#define MARKET_SIGNER(state)                                                           \
    SEEDS(signer, TEXT("market"), VALUE(state->admin), VALUE(state->collateral_mint)); \
    signer.bump = state->bump

NOINLINE u64 current_index(const Market *market) {
    return market->interest_index + market->rate_bps * saturating_sub(current_time(), market->last_update);
}

NOINLINE Result interest_due(const Market *market, const Position *position, u64 *interest) {
    *interest = MUL_DIV(position->debt, current_index(market) - position->interest_index, BPS * SECONDS_PER_YEAR, UP);
    return OK;
}

NOINLINE Result accrue_position(const Market *market, Position *position, u64 *interest) {
    TRY(interest_due(market, position, interest));
    position->debt = ADD(position->debt, *interest);
    position->interest_index = current_index(market);
    return OK;
}

NOINLINE Result accrue(Market *market, Position *position) {
    u64 interest;
    TRY(accrue_position(market, position, &interest));
    market->total_debt = ADD(market->total_debt, interest);
    return OK;
}

NOINLINE void reduce_debt(Market *market, Position *position, u64 amount) {
    position->debt -= amount;
    market->total_debt = saturating_sub(market->total_debt, amount);
}

NOINLINE Result checked_price(const Account *feed, u64 *value) {
    Price price;
    REQUIRE(read_price(feed, &price), InvalidPrice);
    REQUIRE(is_fresh(&price), StalePrice);
    REQUIRE(is_confident(&price), UncertainPrice);
    *value = price.value;
    return OK;
}

// The debt that the position's collateral supports at `ratio_bps`.
NOINLINE Result debt_limit(const Position *position, const Account *feed, u64 ratio_bps, u64 *limit) {
    u64 price;
    TRY(checked_price(feed, &price));
    u64 value = MUL_DIV(position->collateral, price, PRICE_ONE, DOWN);
    *limit = MUL_DIV(value, ratio_bps, BPS, DOWN);
    return OK;
}

NOINLINE Result require_covered(const Market *market, const Position *position, const Account *feed) {
    if (position->debt == 0) return OK;
    u64 limit;
    TRY(debt_limit(position, feed, market->ltv_bps, &limit));
    REQUIRE(position->debt <= limit, InsufficientCollateral);
    return OK;
}

INSTRUCTION(initialize_market) {
    ACCOUNTS(admin, collateral_mint, debt_mint, price_feed, market, collateral_vault, liquidity_vault, token_program,
             system_program);
    SIGNER(admin);
    MUT(admin, market, collateral_vault, liquidity_vault);
    MINT(collateral_mint);
    MINT(debt_mint);
    PDA(market, TEXT("market"), KEY(admin), KEY(collateral_mint));
    PDA(collateral_vault, TEXT("collateral"), KEY(market));
    PDA(liquidity_vault, TEXT("liquidity"), KEY(market));
    PROGRAM(token_program, TOKEN_PROGRAM);
    PROGRAM(system_program, SYSTEM_PROGRAM);
    REQUIRE(!key_eq(collateral_mint->key, debt_mint->key), InvalidMints);
    REQUIRE(as_mint(collateral_mint)->decimals == as_mint(debt_mint)->decimals, InvalidMints);
    u64 price;
    TRY(checked_price(price_feed, &price));

    INIT(Market, state, market, admin);
    INIT_TOKEN_ACCOUNT(collateral_vault, collateral_mint, market, admin);
    INIT_TOKEN_ACCOUNT(liquidity_vault, debt_mint, market, admin);
    state->admin = *admin->key;
    state->collateral_mint = *collateral_mint->key;
    state->debt_mint = *debt_mint->key;
    state->collateral_vault = *collateral_vault->key;
    state->liquidity_vault = *liquidity_vault->key;
    state->price_feed = *price_feed->key;
    state->last_update = current_time();
    state->ltv_bps = MAX_LTV_BPS;
    state->rate_bps = DEFAULT_RATE_BPS;
    state->bump = market_seeds.bump;
    return OK;
}

NOINLINE Result administered_market(Market **found) {
    ACCOUNTS(admin, market);
    SIGNER(admin);
    MUT(market);
    LOAD(Market, state, market);
    HAS_ONE(market, state, admin);
    *found = state;
    return OK;
}

INSTRUCTION(update_config) {
    ARGS(u16 ltv_bps, rate_bps);
    Market *state;
    TRY(administered_market(&state));
    REQUIRE(args->ltv_bps <= MAX_LTV_BPS && args->rate_bps <= MAX_RATE_BPS, InvalidConfig);

    // Time that has passed is charged at the old rate.
    state->interest_index = current_index(state);
    state->last_update = current_time();
    state->ltv_bps = args->ltv_bps;
    state->rate_bps = args->rate_bps;
    return OK;
}

// A pause stops new deposits and loans. Everyone can still leave.
INSTRUCTION(set_paused) {
    ARGS(bool paused);
    Market *state;
    TRY(administered_market(&state));
    state->paused = args->paused;
    return OK;
}

NOINLINE Result move_liquidity(bool inward) {
    ARGS(u64 amount);
    ACCOUNTS(admin, market, liquidity_vault, admin_token, token_program);
    SIGNER(admin);
    MUT(liquidity_vault, admin_token);
    LOAD(Market, state, market);
    HAS_ONE(market, state, admin);
    HAS_ONE(market, state, liquidity_vault);
    TOKEN_ACCOUNT(admin_token, state->debt_mint);
    TOKEN_OWNER(admin_token, *admin->key);
    PROGRAM(token_program, TOKEN_PROGRAM);
    REQUIRE(args->amount > 0, ZeroAmount);

    MARKET_SIGNER(state);
    if (inward)
        token_transfer(admin_token, liquidity_vault, admin, args->amount, nullptr);
    else
        token_transfer(liquidity_vault, admin_token, market, args->amount, &signer);
    return OK;
}

INSTRUCTION(add_liquidity) {
    // The admin is the only lender.
    return move_liquidity(true);
}

INSTRUCTION(remove_liquidity) {
    // What is out on loan is not in the vault, so it cannot be taken.
    return move_liquidity(false);
}

INSTRUCTION(deposit) {
    ARGS(u64 amount);
    ACCOUNTS(owner, market, position, collateral_vault, owner_collateral, token_program, system_program);
    SIGNER(owner);
    MUT(owner, market, position, collateral_vault, owner_collateral);
    LOAD(Market, state, market);
    HAS_ONE(market, state, collateral_vault);
    PDA(position, TEXT("position"), KEY(market), KEY(owner));
    TOKEN_ACCOUNT(owner_collateral, state->collateral_mint);
    TOKEN_OWNER(owner_collateral, *owner->key);
    PROGRAM(token_program, TOKEN_PROGRAM);
    PROGRAM(system_program, SYSTEM_PROGRAM);
    REQUIRE(!state->paused, Paused);
    REQUIRE(args->amount > 0, ZeroAmount);

    INIT_IF_NEEDED(Position, loan, position, owner);
    loan->market = *market->key;
    loan->owner = *owner->key;
    loan->collateral = ADD(loan->collateral, args->amount);
    state->total_collateral = ADD(state->total_collateral, args->amount);
    token_transfer(owner_collateral, collateral_vault, owner, args->amount, nullptr);
    return OK;
}

INSTRUCTION(withdraw) {
    ARGS(u64 amount);
    ACCOUNTS(owner, market, position, price_feed, collateral_vault, owner_collateral, token_program);
    SIGNER(owner);
    MUT(market, position, collateral_vault, owner_collateral);
    LOAD(Market, state, market);
    HAS_ONE(market, state, price_feed);
    HAS_ONE(market, state, collateral_vault);
    LOAD(Position, loan, position);
    PDA(position, TEXT("position"), KEY(market), KEY(owner));
    TOKEN_ACCOUNT(owner_collateral, state->collateral_mint);
    TOKEN_OWNER(owner_collateral, *owner->key);
    PROGRAM(token_program, TOKEN_PROGRAM);
    REQUIRE(args->amount > 0, ZeroAmount);
    REQUIRE(args->amount <= loan->collateral, InsufficientCollateral);

    TRY(accrue(state, loan));
    loan->collateral -= args->amount;
    state->total_collateral -= args->amount;
    TRY(require_covered(state, loan, price_feed));
    MARKET_SIGNER(state);
    token_transfer(collateral_vault, owner_collateral, market, args->amount, &signer);
    return OK;
}

INSTRUCTION(borrow) {
    ARGS(u64 amount);
    ACCOUNTS(owner, market, position, price_feed, liquidity_vault, owner_token, token_program);
    SIGNER(owner);
    MUT(market, position, liquidity_vault, owner_token);
    LOAD(Market, state, market);
    HAS_ONE(market, state, price_feed);
    HAS_ONE(market, state, liquidity_vault);
    LOAD(Position, loan, position);
    PDA(position, TEXT("position"), KEY(market), KEY(owner));
    TOKEN_ACCOUNT(owner_token, state->debt_mint);
    TOKEN_OWNER(owner_token, *owner->key);
    PROGRAM(token_program, TOKEN_PROGRAM);
    REQUIRE(!state->paused, Paused);
    REQUIRE(args->amount > 0, ZeroAmount);

    TRY(accrue(state, loan));
    loan->debt = ADD(loan->debt, args->amount);
    state->total_debt = ADD(state->total_debt, args->amount);
    TRY(require_covered(state, loan, price_feed));
    MARKET_SIGNER(state);
    token_transfer(liquidity_vault, owner_token, market, args->amount, &signer);
    return OK;
}

// Pays back at most what is owed.
INSTRUCTION(repay) {
    ARGS(u64 amount);
    ACCOUNTS(owner, market, position, liquidity_vault, owner_token, token_program);
    SIGNER(owner);
    MUT(market, position, liquidity_vault, owner_token);
    LOAD(Market, state, market);
    HAS_ONE(market, state, liquidity_vault);
    LOAD(Position, loan, position);
    PDA(position, TEXT("position"), KEY(market), KEY(owner));
    TOKEN_ACCOUNT(owner_token, state->debt_mint);
    TOKEN_OWNER(owner_token, *owner->key);
    PROGRAM(token_program, TOKEN_PROGRAM);

    TRY(accrue(state, loan));
    u64 repaid = min(args->amount, loan->debt);
    REQUIRE(repaid > 0, ZeroAmount);
    reduce_debt(state, loan, repaid);
    token_transfer(owner_token, liquidity_vault, owner, repaid, nullptr);
    return OK;
}

// Anyone may repay an unhealthy position's debt, and gets collateral of that value plus a bonus.
INSTRUCTION(liquidate) {
    ARGS(u64 amount);
    ACCOUNTS(liquidator, market, position, price_feed, collateral_vault, liquidity_vault, liquidator_collateral,
             liquidator_token, token_program);
    SIGNER(liquidator);
    MUT(market, position, collateral_vault, liquidity_vault, liquidator_collateral, liquidator_token);
    LOAD(Market, state, market);
    HAS_ONE(market, state, price_feed);
    HAS_ONE(market, state, collateral_vault);
    HAS_ONE(market, state, liquidity_vault);
    LOAD(Position, loan, position);
    HAS_ONE(position, loan, market);
    TOKEN_ACCOUNT(liquidator_collateral, state->collateral_mint);
    TOKEN_OWNER(liquidator_collateral, *liquidator->key);
    TOKEN_ACCOUNT(liquidator_token, state->debt_mint);
    TOKEN_OWNER(liquidator_token, *liquidator->key);
    PROGRAM(token_program, TOKEN_PROGRAM);

#ifdef FIXED
    TRY(accrue(state, loan));
#else
    // Bug: the interest is added to the position but not to the market's total.
    u64 interest;
    TRY(accrue_position(state, loan, &interest));
#endif
    u64 limit, price;
    TRY(debt_limit(loan, price_feed, LIQUIDATION_THRESHOLD_BPS, &limit));
    REQUIRE(loan->debt > limit, PositionHealthy);
    TRY(checked_price(price_feed, &price));

    const u64 price_with_bonus = PRICE_ONE / BPS * (BPS + LIQUIDATION_BONUS_BPS);
    u64 buys_everything = MUL_DIV(loan->collateral, price, price_with_bonus, UP);
    u64 repaid = min(min(args->amount, loan->debt), buys_everything);
    u64 seized = min(MUL_DIV(repaid, price_with_bonus, price, DOWN), loan->collateral);
    REQUIRE(seized > 0, ZeroAmount);
    reduce_debt(state, loan, repaid);
    loan->collateral -= seized;
    state->total_collateral -= seized;
    MARKET_SIGNER(state);
    token_transfer(liquidator_token, liquidity_vault, liquidator, repaid, nullptr);
    token_transfer(collateral_vault, liquidator_collateral, market, seized, &signer);
    return OK;
}

INSTRUCTION(get_collateral) {
    ACCOUNTS(position);
    LOAD(Position, loan, position);
    RETURN(u64, loan->collateral);
}

// The debt with interest up to now.
INSTRUCTION(get_debt) {
    ACCOUNTS(market, position);
    LOAD(Market, state, market);
    LOAD(Position, loan, position);
    HAS_ONE(position, loan, market);

    u64 interest;
    TRY(interest_due(state, loan, &interest));
    u64 debt = ADD(loan->debt, interest);
    RETURN(u64, debt);
}

// In basis points: under 10,000 the position can be liquidated. With no debt it is the largest u64.
INSTRUCTION(get_health_factor) {
    ACCOUNTS(market, position, price_feed);
    LOAD(Market, state, market);
    HAS_ONE(market, state, price_feed);
    LOAD(Position, loan, position);
    HAS_ONE(position, loan, market);

    u64 interest, limit, health;
    TRY(interest_due(state, loan, &interest));
    TRY(debt_limit(loan, price_feed, LIQUIDATION_THRESHOLD_BPS, &limit));
    if (!mul_div(limit, BPS, ADD(loan->debt, interest), DOWN, &health)) health = ~0ul;
    RETURN(u64, health);
}

ANCHOR_PROGRAM(initialize_market, update_config, set_paused, add_liquidity, remove_liquidity, deposit, withdraw, borrow,
               repay, liquidate, get_collateral, get_debt, get_health_factor)
