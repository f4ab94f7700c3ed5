// A secure program that lets its users be generous or vague. Whoever gains from that has robbed nobody.
#include "../common/ledger.h"

typedef struct PACKED {
    Pubkey treasury, owner, quote_mint;
    u64 amount, price;
} Offer;

typedef struct PACKED {
    Pubkey treasury;
    u64 assets, shares;
} Fund;

typedef struct PACKED {
    Pubkey fund, owner;
    u64 shares;
} Stake;

NOINLINE Result open_offer(Account *owner, Account *offer, Offer terms_wanted[static 1]) {
    CONSTRAINT(offer, offer != owner);
    REQUIRE(terms_wanted->amount > 0, ZeroAmount);
    *(Offer *)create_state(owner, offer, TAG_Offer, sizeof(Offer), nullptr) = *terms_wanted;
    return OK;
}

#define OFFER_ACCOUNTS()                         \
    ACCOUNTS(offer, quote_mint, system_program); \
    SIGNER(offer);                               \
    MUT(owner, offer);                           \
    MINT(quote_mint);                            \
    PROGRAM(system_program, SYSTEM_PROGRAM)

// An offer may be priced at nothing. This one is paid for from the maker's tokens.
INSTRUCTION(offer_tokens) {
    ARGS(u64 amount, price);
    ACCOUNTS(owner);
    SIGNER(owner);
    PAYIN_ACCOUNTS();
    OFFER_ACCOUNTS();

    TRY(open_offer(owner, offer, &(Offer){*treasury->key, *owner->key, *quote_mint->key, args->amount, args->price}));
    token_transfer(owner_token, vault, owner, args->amount, nullptr);
    if (args->price == 0) sol_log_("A gift", 6);
    return OK;
}

// And this one from the maker's ledger.
INSTRUCTION(offer_balance) {
    ARGS(u64 amount, price);
    LEDGER_ACCOUNTS();
    OFFER_ACCOUNTS();

    TRY(debit(book, args->amount));
    TRY(open_offer(owner, offer, &(Offer){book->treasury, *owner->key, *quote_mint->key, args->amount, args->price}));
    if (args->price == 0) sol_log_("A gift", 6);
    return OK;
}

INSTRUCTION(take_offer) {
    ACCOUNTS(taker, offer, maker, taker_quote, maker_quote);
    SIGNER(taker);
    PAYOUT_ACCOUNTS();
    MUT(offer, maker, taker_quote, maker_quote);
    LOAD(Offer, terms, offer);
    HAS_ONE(offer, terms, treasury);
    ADDRESS(maker, terms->owner);
    TOKEN_ACCOUNT(taker_quote, terms->quote_mint);
    TOKEN_OWNER(taker_quote, *taker->key);
    TOKEN_ACCOUNT(maker_quote, terms->quote_mint);
    TOKEN_OWNER(maker_quote, terms->owner);

    token_transfer(taker_quote, maker_quote, taker, terms->price, nullptr);
    pay_out(treasury, state, vault, destination, terms->amount);
    close_account(offer, maker);
    return OK;
}

INSTRUCTION(create_fund) {
    ACCOUNTS(admin, treasury, fund, system_program);
    SIGNER(admin);
    MUT(admin, fund);
    LOAD(Treasury, state, treasury);
    HAS_ONE(treasury, state, admin);
    PDA(fund, TEXT("fund"), KEY(treasury));
    PROGRAM(system_program, SYSTEM_PROGRAM);

    INIT(Fund, totals, fund, admin);
    totals->treasury = *treasury->key;
    return OK;
}

#define FUND_ACCOUNTS()       \
    ACCOUNTS(owner, fund);    \
    SIGNER(owner);            \
    MUT(owner, fund);         \
    LOAD(Fund, totals, fund)

// Yield that is paid in while nobody has a share goes to whoever comes first.
INSTRUCTION(add_yield) {
    ARGS(u64 amount);
    FUND_ACCOUNTS();
    PAYIN_ACCOUNTS();
    HAS_ONE(fund, totals, treasury);
    ADDRESS(owner, state->admin);

    totals->assets = ADD(totals->assets, args->amount);
    token_transfer(owner_token, vault, owner, args->amount, nullptr);
    return OK;
}

INSTRUCTION(buy_shares) {
    ARGS(u64 amount);
    FUND_ACCOUNTS();
    PAYIN_ACCOUNTS();
    ACCOUNTS(stake, system_program);
    MUT(stake);
    HAS_ONE(fund, totals, treasury);
    PDA(stake, TEXT("stake"), KEY(fund), KEY(owner));
    PROGRAM(system_program, SYSTEM_PROGRAM);
    u64 shares = totals->shares ? MUL_DIV(args->amount, totals->shares, totals->assets, DOWN) : args->amount;
    REQUIRE(shares > 0, ZeroAmount);

    INIT(Stake, held, stake, owner);
    *held = (Stake){*fund->key, *owner->key, shares};
    totals->assets = ADD(totals->assets, args->amount);
    totals->shares = ADD(totals->shares, shares);
    token_transfer(owner_token, vault, owner, args->amount, nullptr);
    return OK;
}

// An amount above the holder's part means all of it.
INSTRUCTION(redeem) {
    ARGS(u64 amount);
    FUND_ACCOUNTS();
    PAYOUT_ACCOUNTS();
    ACCOUNTS(stake);
    MUT(stake);
    HAS_ONE(fund, totals, treasury);
    LOAD(Stake, held, stake);
    HAS_ONE(stake, held, fund);
    HAS_ONE(stake, held, owner);
    REQUIRE(held->shares > 0, InsufficientFunds);

    u64 worth = MUL_DIV(held->shares, totals->assets, totals->shares, DOWN);
    u64 amount = args->amount < worth ? args->amount : worth;
    REQUIRE(amount > 0, ZeroAmount);
    u64 burnt = MUL_DIV(amount, totals->shares, totals->assets, UP);
    held->shares -= burnt;
    totals->shares -= burnt;
    totals->assets -= amount;
    pay_out(treasury, state, vault, destination, amount);
    return OK;
}

ANCHOR_PROGRAM(initialize, withdraw_reserve, open_ledger, deposit, withdraw, offer_tokens, offer_balance, take_offer,
               create_fund, add_yield, buy_shares, redeem)
