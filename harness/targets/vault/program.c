// A yield vault. Deposits buy shares, and each harvest raises what a share is worth.
// The rule: the token account holds total_assets. withdraw breaks it, unless built with -DFIXED.
#include "anchor.h"

ERROR(MathOverflow, 6000, "The amount is too large");
ERROR(ZeroAmount, 6001, "The amount is too small");
ERROR(InsufficientShares, 6002, "The position holds fewer shares");
ERROR(NoShares, 6003, "There is nobody to harvest for");

#define VERSION 1

typedef struct PACKED {
    u8 version;
    Pubkey admin, mint, vault_token;
    u64 total_assets, total_shares; // assets are counted here, so a donation does not move the rate
    u8 bump;
} Vault;

typedef struct PACKED {
    Pubkey vault, owner;
    u64 shares;
} Position;

INSTRUCTION(initialize) {
    ACCOUNTS(admin, mint, vault, vault_token, token_program, system_program);
    SIGNER(admin);
    MUT(admin, vault, vault_token);
    MINT(mint);
    PDA(vault, TEXT("vault"), KEY(admin), KEY(mint));
    PDA(vault_token, TEXT("token"), KEY(vault));
    PROGRAM(token_program, TOKEN_PROGRAM);
    PROGRAM(system_program, SYSTEM_PROGRAM);

    INIT(Vault, state, vault, admin);
    INIT_TOKEN_ACCOUNT(vault_token, mint, vault, admin);
    *state = (Vault){VERSION, *admin->key, *mint->key, *vault_token->key, .bump = vault_seeds.bump};
    return OK;
}

// Buys whole shares for at most `amount`. Taking only their price means that a dear share costs nobody the remainder.
INSTRUCTION(deposit) {
    ARGS(u64 amount);
    ACCOUNTS(owner, vault, position, vault_token, owner_token, token_program, system_program);
    SIGNER(owner);
    MUT(owner, vault, position, vault_token, owner_token);
    LOAD(Vault, state, vault);
    HAS_ONE(vault, state, vault_token);
    PDA(position, TEXT("position"), KEY(vault), KEY(owner));
    TOKEN_ACCOUNT(owner_token, state->mint);
    TOKEN_OWNER(owner_token, *owner->key);
    PROGRAM(token_program, TOKEN_PROGRAM);
    PROGRAM(system_program, SYSTEM_PROGRAM);

    u64 shares = args->amount, cost = args->amount;
    if (state->total_shares > 0) {
        shares = MUL_DIV(args->amount, state->total_shares, state->total_assets, DOWN);
        cost = MUL_DIV(shares, state->total_assets, state->total_shares, UP);
    }
    REQUIRE(shares > 0, ZeroAmount);
    INIT_IF_NEEDED(Position, holding, position, owner);
    *holding = (Position){*vault->key, *owner->key, ADD(holding->shares, shares)};
    state->total_shares = ADD(state->total_shares, shares);
    state->total_assets = ADD(state->total_assets, cost);
    token_transfer(owner_token, vault_token, owner, cost, nullptr);
    return OK;
}

INSTRUCTION(withdraw) {
    ARGS(u64 shares);
    ACCOUNTS(owner, vault, position, vault_token, owner_token, token_program);
    SIGNER(owner);
    MUT(vault, position, vault_token, owner_token);
    LOAD(Vault, state, vault);
    HAS_ONE(vault, state, vault_token);
    LOAD(Position, holding, position);
    PDA(position, TEXT("position"), KEY(vault), KEY(owner));
    TOKEN_ACCOUNT(owner_token, state->mint);
    TOKEN_OWNER(owner_token, *owner->key);
    PROGRAM(token_program, TOKEN_PROGRAM);
    REQUIRE(args->shares > 0, ZeroAmount);
    REQUIRE(args->shares <= holding->shares, InsufficientShares);

    u64 amount = MUL_DIV(args->shares, state->total_assets, state->total_shares, DOWN);
    holding->shares -= args->shares;
    state->total_shares -= args->shares;
#ifdef FIXED
    state->total_assets = SUB(state->total_assets, amount);
#else
    // Bug: shares are subtracted from assets. The two are equal until the first harvest.
    state->total_assets = SUB(state->total_assets, args->shares);
#endif
    SEEDS(signer, TEXT("vault"), VALUE(state->admin), VALUE(state->mint));
    signer.bump = state->bump;
    token_transfer(vault_token, owner_token, vault, amount, &signer);
    return OK;
}

// The admin pays in what the strategy earned.
INSTRUCTION(harvest) {
    ARGS(u64 amount);
    ACCOUNTS(admin, vault, vault_token, admin_token, token_program);
    SIGNER(admin);
    MUT(vault, vault_token, admin_token);
    LOAD(Vault, state, vault);
    HAS_ONE(vault, state, admin);
    HAS_ONE(vault, state, vault_token);
    TOKEN_ACCOUNT(admin_token, state->mint);
    TOKEN_OWNER(admin_token, *admin->key);
    PROGRAM(token_program, TOKEN_PROGRAM);
    REQUIRE(args->amount > 0, ZeroAmount);
    REQUIRE(state->total_shares > 0, NoShares);

    state->total_assets = ADD(state->total_assets, args->amount);
    token_transfer(admin_token, vault_token, admin, args->amount, nullptr);
    return OK;
}

ANCHOR_PROGRAM(initialize, deposit, withdraw, harvest)
