// A token vault with an admin, on which the test programs build. Anyone may create their own. It has no bugs.
#pragma once
#include "anchor.h"

ERROR(MathOverflow, 6000, "The amount is too large");
ERROR(ZeroAmount, 6001, "The amount is too small");
ERROR(InsufficientFunds, 6002, "The balance is too low");

typedef struct PACKED {
    Pubkey creator, admin, mint, vault;
    u64 reserve; // the admin's own part of the vault
    u8 bump;
} Treasury;

#define TREASURY_SIGNER(state)                                                  \
    SEEDS(signer, TEXT("treasury"), VALUE(state->creator), VALUE(state->mint)); \
    signer.bump = state->bump

NOINLINE void pay_out(Account *treasury, const Treasury *state, Account *vault, Account *to, u64 amount) {
    TREASURY_SIGNER(state);
    token_transfer(vault, to, treasury, amount, &signer);
}

NOINLINE Result spend_reserve(Account *treasury, Treasury *state, Account *vault, Account *to, u64 amount) {
    REQUIRE(amount > 0, ZeroAmount);
    REQUIRE(amount <= state->reserve, InsufficientFunds);
    state->reserve -= amount;
    pay_out(treasury, state, vault, to, amount);
    return OK;
}

// Takes the next four accounts, which end the list of every instruction that pays out of a treasury.
#define PAYOUT_ACCOUNTS()                                  \
    ACCOUNTS(treasury, vault, destination, token_program); \
    MUT(treasury, vault, destination);                     \
    LOAD(Treasury, state, treasury);                       \
    HAS_ONE(treasury, state, vault);                       \
    TOKEN_ACCOUNT(destination, state->mint);               \
    CONSTRAINT(destination, destination != vault);         \
    PROGRAM(token_program, TOKEN_PROGRAM)

// Likewise for an instruction in which `owner` pays in.
#define PAYIN_ACCOUNTS()                                   \
    ACCOUNTS(treasury, vault, owner_token, token_program); \
    MUT(vault, owner_token);                               \
    LOAD(Treasury, state, treasury);                       \
    HAS_ONE(treasury, state, vault);                       \
    TOKEN_ACCOUNT(owner_token, state->mint);               \
    TOKEN_OWNER(owner_token, *owner->key);                 \
    PROGRAM(token_program, TOKEN_PROGRAM)

INSTRUCTION(initialize) {
    ARGS(u64 amount);
    ACCOUNTS(admin, mint, treasury, vault, admin_token, token_program, system_program);
    SIGNER(admin);
    MUT(admin, treasury, vault, admin_token);
    MINT(mint);
    PDA(treasury, TEXT("treasury"), KEY(admin), KEY(mint));
    PDA(vault, TEXT("vault"), KEY(treasury));
    TOKEN_ACCOUNT(admin_token, *mint->key);
    TOKEN_OWNER(admin_token, *admin->key);
    PROGRAM(token_program, TOKEN_PROGRAM);
    PROGRAM(system_program, SYSTEM_PROGRAM);
    REQUIRE(args->amount > 0, ZeroAmount);

    INIT(Treasury, state, treasury, admin);
    INIT_TOKEN_ACCOUNT(vault, mint, treasury, admin);
    *state = (Treasury){*admin->key, *admin->key, *mint->key, *vault->key, args->amount, treasury_seeds.bump};
    token_transfer(admin_token, vault, admin, args->amount, nullptr);
    return OK;
}

INSTRUCTION(withdraw_reserve) {
    ARGS(u64 amount);
    ACCOUNTS(admin);
    SIGNER(admin);
    PAYOUT_ACCOUNTS();
    HAS_ONE(treasury, state, admin);
    return spend_reserve(treasury, state, vault, destination, args->amount);
}
