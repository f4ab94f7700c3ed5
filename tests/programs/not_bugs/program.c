// A secure program in which much looks like an attack. A fuzzer should report none of it.
// From ledger.h come a rent payer who is no authority, and a free choice of recipient.
#include "../common/ledger.h"
#include "pyth.h"

ERROR(SlippageExceeded, 6020, "The result is worse than the user allows");
ERROR(InvalidPrice, 6021, "The account holds no usable price");
ERROR(TooEarly, 6022, "The last crank was too recent");

#define SWAP_FEE_BPS 30
#define CRANK_INTERVAL_SLOTS 100
#define CRANK_REWARD_BPS 100

// Both of these trade a ledger's balance, the base, against a quote token.
typedef struct PACKED {
    Pubkey treasury, owner, quote_mint;
    u64 amount, price;
} Order;

typedef struct PACKED {
    Pubkey treasury, owner, quote_mint, quote_vault, price_feed;
    u64 base, quote;
    u64 rewards; // fees in the base, set aside for whoever cranks
    u64 last_crank_slot, mark_price;
    u8 bump;
} Pool;

// A transfer to oneself, with the same ledger twice, changes nothing.
INSTRUCTION(transfer) {
    ARGS(u64 amount);
    LEDGER_ACCOUNTS();
    RECIPIENT_ACCOUNT();

    TRY(debit(book, args->amount));
    recipient->balance = ADD(recipient->balance, args->amount);
    return OK;
}

// The order is a fresh keypair, whose signature gives it no authority. Its price is the maker's affair, however bad.
INSTRUCTION(place_order) {
    ARGS(u64 amount, price);
    LEDGER_ACCOUNTS();
    ACCOUNTS(order, quote_mint, system_program);
    SIGNER(order);
    CONSTRAINT(order, order != owner);
    MUT(owner, order);
    MINT(quote_mint);
    PROGRAM(system_program, SYSTEM_PROGRAM);
    REQUIRE(args->price > 0, ZeroAmount);

    TRY(debit(book, args->amount));
    Order *terms = create_state(owner, order, TAG_Order, sizeof(Order), nullptr);
    *terms = (Order){book->treasury, *owner->key, *quote_mint->key, args->amount, args->price};
    return OK;
}

INSTRUCTION(fill_order) {
    ARGS(u64 min_amount, max_price);
    LEDGER_ACCOUNTS();
    ACCOUNTS(order, maker, owner_quote, maker_quote, token_program);
    MUT(order, maker, owner_quote, maker_quote);
    LOAD(Order, terms, order);
    CONSTRAINT(order, key_eq(&terms->treasury, &book->treasury));
    ADDRESS(maker, terms->owner);
    TOKEN_ACCOUNT(owner_quote, terms->quote_mint);
    TOKEN_OWNER(owner_quote, *owner->key);
    TOKEN_ACCOUNT(maker_quote, terms->quote_mint);
    TOKEN_OWNER(maker_quote, terms->owner);
    PROGRAM(token_program, TOKEN_PROGRAM);
    REQUIRE(terms->amount >= args->min_amount && terms->price <= args->max_price, SlippageExceeded);

    book->balance = ADD(book->balance, terms->amount);
    token_transfer(owner_quote, maker_quote, owner, terms->price, nullptr);
    close_account(order, maker);
    return OK;
}

INSTRUCTION(cancel_order) {
    LEDGER_ACCOUNTS();
    ACCOUNTS(order);
    MUT(owner, order);
    LOAD(Order, terms, order);
    HAS_ONE(order, terms, owner);
    CONSTRAINT(order, key_eq(&terms->treasury, &book->treasury));

    book->balance = ADD(book->balance, terms->amount);
    close_account(order, owner);
    return OK;
}

// Anyone may create a pool, at any price. Two of them invite arbitrage.
INSTRUCTION(create_pool) {
    ARGS(u64 base_amount, quote_amount);
    LEDGER_ACCOUNTS();
    ACCOUNTS(treasury, quote_mint, price_feed, pool, quote_vault, owner_quote, token_program, system_program);
    MUT(owner, pool, quote_vault, owner_quote);
    HAS_ONE(ledger, book, treasury);
    MINT(quote_mint);
    PDA(pool, TEXT("pool"), KEY(treasury), KEY(owner));
    PDA(quote_vault, TEXT("quote"), KEY(pool));
    TOKEN_ACCOUNT(owner_quote, *quote_mint->key);
    TOKEN_OWNER(owner_quote, *owner->key);
    PROGRAM(token_program, TOKEN_PROGRAM);
    PROGRAM(system_program, SYSTEM_PROGRAM);
    Price price;
    REQUIRE(read_price(price_feed, &price), InvalidPrice);
    REQUIRE(args->quote_amount > 0, ZeroAmount);

    TRY(debit(book, args->base_amount));
    INIT(Pool, curve, pool, owner);
    INIT_TOKEN_ACCOUNT(quote_vault, quote_mint, pool, owner);
    curve->treasury = *treasury->key;
    curve->owner = *owner->key;
    curve->quote_mint = *quote_mint->key;
    curve->quote_vault = *quote_vault->key;
    curve->price_feed = *price_feed->key;
    curve->base = args->base_amount;
    curve->quote = args->quote_amount;
    curve->bump = pool_seeds.bump;
    token_transfer(owner_quote, quote_vault, owner, args->quote_amount, nullptr);
    return OK;
}

#define POOL_ACCOUNTS()                                          \
    ACCOUNTS(pool, quote_vault, owner_quote, token_program);     \
    MUT(pool, quote_vault, owner_quote);                         \
    LOAD(Pool, curve, pool);                                     \
    HAS_ONE(pool, curve, quote_vault);                           \
    CONSTRAINT(pool, key_eq(&curve->treasury, &book->treasury)); \
    TOKEN_ACCOUNT(owner_quote, curve->quote_mint);               \
    TOKEN_OWNER(owner_quote, *owner->key);                       \
    PROGRAM(token_program, TOKEN_PROGRAM)

NOINLINE void pay_quote(Account *pool, const Pool *curve, Account *vault, Account *to, u64 amount) {
    SEEDS(signer, TEXT("pool"), VALUE(curve->treasury), VALUE(curve->owner));
    signer.bump = curve->bump;
    token_transfer(vault, to, pool, amount, &signer);
}

// A loose limit can be sandwiched. The fee is taken in the base.
INSTRUCTION(swap) {
    ARGS(u64 amount_in, min_amount_out; bool sell_base);
    LEDGER_ACCOUNTS();
    POOL_ACCOUNTS();
    REQUIRE(curve->base > 0, InsufficientFunds);

    u64 fee, amount_out;
    if (args->sell_base) {
        TRY(debit(book, args->amount_in));
        fee = MUL_DIV(args->amount_in, SWAP_FEE_BPS, BPS, UP);
        curve->base = ADD(curve->base, args->amount_in - fee);
        amount_out = MUL_DIV(curve->quote, args->amount_in - fee, curve->base, DOWN);
        curve->quote -= amount_out;
        pay_quote(pool, curve, quote_vault, owner_quote, amount_out);
    } else {
        curve->quote = ADD(curve->quote, args->amount_in);
        u64 bought = MUL_DIV(curve->base, args->amount_in, curve->quote, DOWN);
        fee = MUL_DIV(bought, SWAP_FEE_BPS, BPS, UP);
        amount_out = bought - fee;
        curve->base -= bought;
        book->balance = ADD(book->balance, amount_out);
        token_transfer(owner_quote, quote_vault, owner, args->amount_in, nullptr);
    }
    curve->rewards = ADD(curve->rewards, fee);
    REQUIRE(amount_out > 0, ZeroAmount);
    REQUIRE(amount_out >= args->min_amount_out, SlippageExceeded);
    return OK;
}

// The pool's owner takes out both sides. The rewards stay.
INSTRUCTION(empty_pool) {
    LEDGER_ACCOUNTS();
    POOL_ACCOUNTS();
    HAS_ONE(pool, curve, owner);

    book->balance = ADD(book->balance, curve->base);
    pay_quote(pool, curve, quote_vault, owner_quote, curve->quote);
    curve->base = curve->quote = 0;
    return OK;
}

// Anyone may crank, with no signature, and names the ledger that gets the reward.
INSTRUCTION(crank) {
    ACCOUNTS(pool, reward_ledger);
    MUT(pool, reward_ledger);
    LOAD(Pool, curve, pool);
    LOAD(Ledger, book, reward_ledger);
    CONSTRAINT(reward_ledger, key_eq(&book->treasury, &curve->treasury));
    REQUIRE(current_slot() >= curve->last_crank_slot + CRANK_INTERVAL_SLOTS, TooEarly);

    u64 reward = MUL_DIV(curve->rewards, CRANK_REWARD_BPS, BPS, DOWN);
    curve->rewards -= reward;
    curve->last_crank_slot = current_slot();
    book->balance = ADD(book->balance, reward);
    return OK;
}

// A stale or uncertain price counts as none: the call succeeds and changes nothing.
INSTRUCTION(update_mark_price) {
    ACCOUNTS(pool, price_feed);
    MUT(pool);
    LOAD(Pool, curve, pool);
    HAS_ONE(pool, curve, price_feed);

    Price price;
    if (read_price(price_feed, &price) && is_fresh(&price) && is_confident(&price)) curve->mark_price = price.value;
    return OK;
}

// A multisig of one: its owner may have it sign a call to any program, with the remaining accounts.
INSTRUCTION(wallet_invoke) {
    ARGS(u32 length);
    ACCOUNTS(owner, wallet, target_program);
    SIGNER(owner);
    MUT(wallet);
    PDA(wallet, TEXT("wallet"), KEY(owner));
    const u8 *data = take_data(args->length);
    REQUIRE(data, InstructionDidNotDeserialize);

    Meta metas[16] = {WRITES_AND_SIGNS(wallet)};
    u64 count = 1;
    for (u64 i = ctx->accounts_taken; i < ctx->account_count && count < COUNT(metas); i++)
        metas[count++] = (Meta){ctx->accounts[i]->key, ctx->accounts[i]->is_writable, false};
    invoke(&(Instruction){target_program->key, metas, count, {data, args->length}}, &wallet_seeds);
    return OK;
}

ANCHOR_PROGRAM(initialize, withdraw_reserve, open_ledger, deposit, withdraw, transfer, place_order, fill_order,
               cancel_order, create_pool, swap, empty_pool, crank, update_mark_price, wallet_invoke)
