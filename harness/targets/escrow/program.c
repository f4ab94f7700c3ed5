// A token escrow. A maker locks token A and names a price in token B; takers fill the offer in whole or in part.
// Three bugs are planted, in cancel, release and withdraw. -DFIXED builds the twin without them.
#include "anchor.h"

ERROR(MathOverflow, 6000, "The amount is too large");
ERROR(ZeroAmount, 6001, "The amount must be positive");
ERROR(SameMint, 6002, "The two mints must differ");
ERROR(SlippageExceeded, 6003, "The offer costs more than the taker allows");

typedef struct PACKED {
    Pubkey authority, mint_a, mint_b, vault;
    u64 seed;
    u64 offered, wanted; // the rate: `wanted` of B for `offered` of A
} Escrow;

INSTRUCTION(make) {
    ARGS(u64 seed, amount, price);
    ACCOUNTS(maker, mint_a, mint_b, maker_token_a, escrow, vault, vault_authority, token_program, system_program);
    SIGNER(maker);
    MUT(maker, maker_token_a, escrow, vault);
    MINT(mint_a);
    MINT(mint_b);
    TOKEN_ACCOUNT(maker_token_a, *mint_a->key);
    TOKEN_OWNER(maker_token_a, *maker->key);
    PDA(escrow, TEXT("escrow"), KEY(maker), VALUE(args->seed));
    PDA(vault, TEXT("vault"), KEY(escrow));
    PDA(vault_authority, TEXT("authority"));
    PROGRAM(token_program, TOKEN_PROGRAM);
    PROGRAM(system_program, SYSTEM_PROGRAM);
    REQUIRE(args->amount > 0 && args->price > 0, ZeroAmount);
    REQUIRE(!key_eq(mint_a->key, mint_b->key), SameMint);

    INIT(Escrow, state, escrow, maker);
    INIT_TOKEN_ACCOUNT(vault, mint_a, vault_authority, maker);
    *state = (Escrow){*maker->key, *mint_a->key, *mint_b->key, *vault->key, args->seed, args->amount, args->price};
    token_transfer(maker_token_a, vault, maker, args->amount, nullptr);
    return OK;
}

INSTRUCTION(take) {
    ARGS(u64 amount, max_payment);
    ACCOUNTS(taker, escrow, vault, vault_authority, taker_token_a, taker_token_b, maker_token_b, token_program);
    SIGNER(taker);
    MUT(vault, taker_token_a, taker_token_b, maker_token_b);
    LOAD(Escrow, state, escrow);
    HAS_ONE(escrow, state, vault);
    PDA(vault_authority, TEXT("authority"));
    TOKEN_ACCOUNT(taker_token_a, state->mint_a);
    TOKEN_OWNER(taker_token_a, *taker->key);
    TOKEN_ACCOUNT(taker_token_b, state->mint_b);
    TOKEN_OWNER(taker_token_b, *taker->key);
    TOKEN_ACCOUNT(maker_token_b, state->mint_b);
    TOKEN_OWNER(maker_token_b, state->authority);
    PROGRAM(token_program, TOKEN_PROGRAM);
    REQUIRE(args->amount > 0, ZeroAmount);

    u64 payment = MUL_DIV(args->amount, state->wanted, state->offered, UP);
    REQUIRE(payment <= args->max_payment, SlippageExceeded);
    token_transfer(taker_token_b, maker_token_b, taker, payment, nullptr);
    token_transfer(vault, taker_token_a, vault_authority, args->amount, &vault_authority_seeds);
    return OK;
}

// Takes part of the deposit back and leaves the offer open.
INSTRUCTION(withdraw) {
    ARGS(u64 amount);
    ACCOUNTS(authority, escrow, vault, vault_authority, destination, token_program);
    SIGNER(authority);
    MUT(vault, destination);
    LOAD(Escrow, state, escrow);
    HAS_ONE(escrow, state, authority);
    PDA(vault_authority, TEXT("authority"));
    TOKEN_ACCOUNT(vault, state->mint_a);
    TOKEN_OWNER(vault, *vault_authority->key);
    // Bug: all vaults share one authority, so without its seeds the vault may be that of another escrow.
#ifdef FIXED
    PDA(vault, TEXT("vault"), KEY(escrow));
#endif
    TOKEN_ACCOUNT(destination, state->mint_a);
    PROGRAM(token_program, TOKEN_PROGRAM);
    REQUIRE(args->amount > 0, ZeroAmount);

    token_transfer(vault, destination, vault_authority, args->amount, &vault_authority_seeds);
    return OK;
}

// Hands the whole deposit to a recipient who has paid in some other way.
INSTRUCTION(release) {
    ACCOUNTS(authority, escrow, vault, vault_authority, destination, token_program);
    SIGNER(authority);
    MUT(vault, destination);
#ifdef FIXED
    LOAD(Escrow, state, escrow);
    HAS_ONE(escrow, state, authority);
    HAS_ONE(escrow, state, vault);
#else
    // Bug: the owner is not checked, so a copy under another program is believed.
    DESERIALIZE(Escrow, state, escrow);
    CONSTRAINT(authority, key_eq(authority->key, &state->authority));
    CONSTRAINT(vault, key_eq(vault->key, &state->vault));
#endif
    PDA(vault_authority, TEXT("authority"));
    TOKEN_ACCOUNT(vault, state->mint_a);
    TOKEN_ACCOUNT(destination, state->mint_a);
    PROGRAM(token_program, TOKEN_PROGRAM);

    token_transfer(vault, destination, vault_authority, as_token(vault)->amount, &vault_authority_seeds);
    return OK;
}

// Returns what is left and closes the escrow.
INSTRUCTION(cancel) {
    ACCOUNTS(authority, escrow, vault, vault_authority, destination, token_program);
    // Bug: the authority is compared with the stored key, but need not sign.
#ifdef FIXED
    SIGNER(authority);
#endif
    MUT(authority, escrow, vault, destination);
    LOAD(Escrow, state, escrow);
    HAS_ONE(escrow, state, authority);
    HAS_ONE(escrow, state, vault);
    PDA(vault_authority, TEXT("authority"));
    TOKEN_ACCOUNT(vault, state->mint_a);
    TOKEN_ACCOUNT(destination, state->mint_a);
    PROGRAM(token_program, TOKEN_PROGRAM);

    token_transfer(vault, destination, vault_authority, as_token(vault)->amount, &vault_authority_seeds);
    token_close(vault, authority, vault_authority, &vault_authority_seeds);
    close_account(escrow, authority);
    return OK;
}

ANCHOR_PROGRAM(make, take, withdraw, release, cancel)
