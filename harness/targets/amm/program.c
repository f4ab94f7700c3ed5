// A constant-product pool as a native program: one-byte tags, no logs, and any address.
// Two bugs are planted, in remove_liquidity and swap. -DFIXED builds the twin without them.
#include "math.h"
#include "token.h"

ERROR(InvalidInstruction, 1, "The tag is unknown or the data is too short");
ERROR(NotEnoughAccounts, 2, "An account is missing");
ERROR(MissingSignature, 3, "The account did not sign");
ERROR(InvalidPool, 4, "The account is not a pool of this program");
ERROR(InvalidAddress, 5, "The account is not the expected one");
ERROR(InvalidMint, 6, "The account is not a suitable mint");
ERROR(InvalidTokenAccount, 7, "The account is not the user's token account of that mint");
ERROR(InvalidFee, 8, "The fee is over the limit");
ERROR(ZeroAmount, 9, "The amount is too small");
ERROR(SlippageExceeded, 10, "The result is worse than the user allows");
ERROR(DeadlinePassed, 11, "The deadline has passed");
ERROR(MathOverflow, 12, "The amount is too large");

#define MAX_FEE_BPS 1000
#define LP_DECIMALS 6

// Reserves are stored rather than read from the vaults, so a donation moves no price. Fees are kept apart from them.
typedef struct PACKED {
    bool is_initialized;
    Pubkey admin, mint_a, mint_b, vault_a, vault_b, lp_mint;
    u64 reserve_a, reserve_b, lp_supply, fees_a, fees_b;
    u16 fee_bps;
    u8 bump;
} Pool;

// The accounts with which every instruction but the first begins.
typedef struct {
    Account *user, *pool, *vault_a, *vault_b, *user_token_a, *user_token_b, *token_program;
} PoolAccounts;

typedef struct {
    PoolAccounts common;
    Account *lp_mint, *user_lp_token;
} LiquidityAccounts;

#define ARGS(...)                      \
    const struct PACKED {              \
        __VA_ARGS__;                   \
    } *args = take_data(sizeof *args); \
    REQUIRE(args, InvalidInstruction)

#define ACCOUNTS(Type, name)                                                            \
    REQUIRE(ctx->account_count >= sizeof(Type) / sizeof(Account *), NotEnoughAccounts); \
    const Type *name = (const Type *)ctx->accounts

#define POOL_SIGNER(pool)                                                                      \
    SEEDS(signer, TEXT("pool"), VALUE(pool->admin), VALUE(pool->mint_a), VALUE(pool->mint_b)); \
    signer.bump = pool->bump

NOINLINE bool is_mint(const Account *account) { return key_eq(account->owner, &TOKEN_PROGRAM) && holds_mint(account); }

NOINLINE bool is_token_account(const Account *account, const Pubkey *mint, const Account *user) {
    return key_eq(account->owner, &TOKEN_PROGRAM) && holds_token_account(account) &&
           key_eq(&as_token(account)->mint, mint) && key_eq(&as_token(account)->owner, user->key);
}

NOINLINE bool is_derived(const Account *account, Seeds *seeds) {
    Pubkey address;
    find_address(seeds, &address);
    return key_eq(account->key, &address);
}

NOINLINE Result load_pool(const PoolAccounts *a, Pool **found) {
    Pool *pool = *found = (Pool *)a->pool->data;
    REQUIRE(a->user->is_signer, MissingSignature);
    REQUIRE(key_eq(a->pool->owner, ctx->program_id), InvalidPool);
    REQUIRE(a->pool->data_len == sizeof *pool && pool->is_initialized, InvalidPool);
    REQUIRE(key_eq(a->vault_a->key, &pool->vault_a), InvalidAddress);
    REQUIRE(key_eq(a->vault_b->key, &pool->vault_b), InvalidAddress);
    REQUIRE(is_token_account(a->user_token_a, &pool->mint_a, a->user), InvalidTokenAccount);
    REQUIRE(is_token_account(a->user_token_b, &pool->mint_b, a->user), InvalidTokenAccount);
    REQUIRE(key_eq(a->token_program->key, &TOKEN_PROGRAM), InvalidAddress);
    return OK;
}

NOINLINE void pay_in(const PoolAccounts *a, u64 amount_a, u64 amount_b) {
    if (amount_a) token_transfer(a->user_token_a, a->vault_a, a->user, amount_a, nullptr);
    if (amount_b) token_transfer(a->user_token_b, a->vault_b, a->user, amount_b, nullptr);
}

NOINLINE void pay_out(const PoolAccounts *a, const Pool *pool, u64 amount_a, u64 amount_b) {
    POOL_SIGNER(pool);
    if (amount_a) token_transfer(a->vault_a, a->user_token_a, a->pool, amount_a, &signer);
    if (amount_b) token_transfer(a->vault_b, a->user_token_b, a->pool, amount_b, &signer);
}

NOINLINE Result initialize_pool(void) {
    typedef struct {
        Account *admin, *pool, *mint_a, *mint_b, *vault_a, *vault_b, *lp_mint, *token_program, *system_program;
    } Accounts;
    ARGS(u16 fee_bps);
    ACCOUNTS(Accounts, a);
    SEEDS(pool_seeds, TEXT("pool"), KEY(a->admin), KEY(a->mint_a), KEY(a->mint_b));
    SEEDS(vault_a_seeds, TEXT("vault"), KEY(a->pool), KEY(a->mint_a));
    SEEDS(vault_b_seeds, TEXT("vault"), KEY(a->pool), KEY(a->mint_b));
    SEEDS(lp_mint_seeds, TEXT("lp_mint"), KEY(a->pool));
    REQUIRE(a->admin->is_signer, MissingSignature);
    REQUIRE(is_mint(a->mint_a) && is_mint(a->mint_b) && !key_eq(a->mint_a->key, a->mint_b->key), InvalidMint);
    REQUIRE(is_derived(a->pool, &pool_seeds), InvalidAddress);
    REQUIRE(is_derived(a->vault_a, &vault_a_seeds), InvalidAddress);
    REQUIRE(is_derived(a->vault_b, &vault_b_seeds), InvalidAddress);
    REQUIRE(is_derived(a->lp_mint, &lp_mint_seeds), InvalidAddress);
    REQUIRE(key_eq(a->token_program->key, &TOKEN_PROGRAM), InvalidAddress);
    REQUIRE(key_eq(a->system_program->key, &SYSTEM_PROGRAM), InvalidAddress);
    REQUIRE(args->fee_bps <= MAX_FEE_BPS, InvalidFee);

    create_account(a->admin, a->pool, sizeof(Pool), ctx->program_id, &pool_seeds);
    create_token_account(a->admin, a->vault_a, a->mint_a, a->pool, &vault_a_seeds);
    create_token_account(a->admin, a->vault_b, a->mint_b, a->pool, &vault_b_seeds);
    create_mint(a->admin, a->lp_mint, LP_DECIMALS, a->pool, &lp_mint_seeds);
    Pool *pool = (Pool *)a->pool->data;
    pool->is_initialized = true;
    pool->admin = *a->admin->key;
    pool->mint_a = *a->mint_a->key;
    pool->mint_b = *a->mint_b->key;
    pool->vault_a = *a->vault_a->key;
    pool->vault_b = *a->vault_b->key;
    pool->lp_mint = *a->lp_mint->key;
    pool->fee_bps = args->fee_bps;
    pool->bump = pool_seeds.bump;
    return OK;
}

// The first deposit sets the price. Later ones take only what the pool's ratio needs.
NOINLINE Result add_liquidity(void) {
    ARGS(u64 max_amount_a, max_amount_b, min_lp_amount);
    ACCOUNTS(LiquidityAccounts, a);
    Pool *pool;
    TRY(load_pool(&a->common, &pool));
    REQUIRE(key_eq(a->lp_mint->key, &pool->lp_mint), InvalidMint);
    REQUIRE(is_token_account(a->user_lp_token, a->lp_mint->key, a->common.user), InvalidTokenAccount);

    u64 amount_a = args->max_amount_a, amount_b = args->max_amount_b, minted = min(amount_a, amount_b);
    if (pool->lp_supply > 0) {
        u64 share_a = MUL_DIV(amount_a, pool->lp_supply, pool->reserve_a, DOWN);
        u64 share_b = MUL_DIV(amount_b, pool->lp_supply, pool->reserve_b, DOWN);
        minted = min(share_a, share_b);
        amount_a = MUL_DIV(minted, pool->reserve_a, pool->lp_supply, UP);
        amount_b = MUL_DIV(minted, pool->reserve_b, pool->lp_supply, UP);
    }
    REQUIRE(minted > 0, ZeroAmount);
    REQUIRE(minted >= args->min_lp_amount, SlippageExceeded);
    pool->reserve_a = ADD(pool->reserve_a, amount_a);
    pool->reserve_b = ADD(pool->reserve_b, amount_b);
    pool->lp_supply = ADD(pool->lp_supply, minted);
    pay_in(&a->common, amount_a, amount_b);
    POOL_SIGNER(pool);
    token_mint_to(a->lp_mint, a->user_lp_token, a->common.pool, minted, &signer);
    return OK;
}

NOINLINE Result remove_liquidity(void) {
    ARGS(u64 lp_amount, min_amount_a, min_amount_b);
    ACCOUNTS(LiquidityAccounts, a);
    Pool *pool;
    TRY(load_pool(&a->common, &pool));
    // Bug: the mint is not compared with the pool's, so burning any token redeems a share.
#ifdef FIXED
    REQUIRE(key_eq(a->lp_mint->key, &pool->lp_mint), InvalidMint);
#endif
    REQUIRE(is_token_account(a->user_lp_token, a->lp_mint->key, a->common.user), InvalidTokenAccount);
    REQUIRE(args->lp_amount > 0, ZeroAmount);

    u64 amount_a = MUL_DIV(args->lp_amount, pool->reserve_a, pool->lp_supply, DOWN);
    u64 amount_b = MUL_DIV(args->lp_amount, pool->reserve_b, pool->lp_supply, DOWN);
    REQUIRE(amount_a >= args->min_amount_a && amount_b >= args->min_amount_b, SlippageExceeded);
    pool->lp_supply = SUB(pool->lp_supply, args->lp_amount);
    pool->reserve_a -= amount_a;
    pool->reserve_b -= amount_b;
    token_burn(a->user_lp_token, a->lp_mint, a->common.user, args->lp_amount, nullptr);
    pay_out(&a->common, pool, amount_a, amount_b);
    return OK;
}

// Moves along the curve. The product of the reserves must not fall.
NOINLINE Result trade(u64 *reserve_in, u64 *reserve_out, u64 amount_in, u64 *amount_out) {
    u64 grown = ADD(*reserve_in, amount_in);
#ifdef FIXED
    u64 left = MUL_DIV(*reserve_in, *reserve_out, grown, UP);
#else
    // Bug: what stays in the pool is rounded down, which favours the trader.
    u64 left = MUL_DIV(*reserve_in, *reserve_out, grown, DOWN);
#endif
    *amount_out = *reserve_out - left;
    REQUIRE(*amount_out > 0 && left > 0, ZeroAmount);
    *reserve_in = grown;
    *reserve_out = left;
    return OK;
}

NOINLINE Result swap(void) {
    ARGS(u64 amount_in, min_amount_out; i64 deadline; bool a_to_b);
    ACCOUNTS(PoolAccounts, a);
    Pool *pool;
    TRY(load_pool(a, &pool));
    REQUIRE(current_time() <= args->deadline, DeadlinePassed);

    u64 fee = MUL_DIV(args->amount_in, pool->fee_bps, BPS, UP), amount_out;
    if (args->a_to_b) {
        TRY(trade(&pool->reserve_a, &pool->reserve_b, args->amount_in - fee, &amount_out));
        pool->fees_a = ADD(pool->fees_a, fee);
        pay_in(a, args->amount_in, 0);
        pay_out(a, pool, 0, amount_out);
    } else {
        TRY(trade(&pool->reserve_b, &pool->reserve_a, args->amount_in - fee, &amount_out));
        pool->fees_b = ADD(pool->fees_b, fee);
        pay_in(a, 0, args->amount_in);
        pay_out(a, pool, amount_out, 0);
    }
    REQUIRE(amount_out >= args->min_amount_out, SlippageExceeded);
    return OK;
}

NOINLINE Result collect_fees(void) {
    ACCOUNTS(PoolAccounts, a);
    Pool *pool;
    TRY(load_pool(a, &pool));
    REQUIRE(key_eq(a->user->key, &pool->admin), InvalidAddress);

    pay_out(a, pool, pool->fees_a, pool->fees_b);
    pool->fees_a = pool->fees_b = 0;
    return OK;
}

NOINLINE Result dispatch(void) {
    ARGS(u8 tag);
    switch (args->tag) {
    case 0: return initialize_pool();
    case 1: return add_liquidity();
    case 2: return remove_liquidity();
    case 3: return swap();
    case 4: return collect_fees();
    default: return &InvalidInstruction;
    }
}

u64 entrypoint(u8 *input) {
    deserialize(input);
    Result error = dispatch();
    return error ? error->code : 0;
}
