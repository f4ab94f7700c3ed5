// Anchor's wire format, errors and log lines, and its account constraints as statements.
//
// The build defines PROGRAM_ID, TAG_<instruction>, TITLE_<instruction> and TAG_<AccountType> from the IDL,
// as Anchor's macros would from the names.
#pragma once
#include "math.h"
#include "token.h"

ERROR(InstructionMissing, 100, "8 byte instruction identifier not provided");
ERROR(InstructionFallbackNotFound, 101, "Fallback functions are not supported");
ERROR(InstructionDidNotDeserialize, 102, "The program could not deserialize the given instruction");
ERROR(ConstraintMut, 2000, "A mut constraint was violated");
ERROR(ConstraintHasOne, 2001, "A has one constraint was violated");
ERROR(ConstraintRaw, 2003, "A raw constraint was violated");
ERROR(ConstraintOwner, 2004, "An owner constraint was violated");
ERROR(ConstraintSeeds, 2006, "A seeds constraint was violated");
ERROR(ConstraintAddress, 2012, "An address constraint was violated");
ERROR(ConstraintTokenMint, 2014, "A token mint constraint was violated");
ERROR(ConstraintTokenOwner, 2015, "A token owner constraint was violated");
ERROR(AccountDiscriminatorNotFound, 3001, "No 8 byte discriminator was found on the account");
ERROR(AccountDiscriminatorMismatch, 3002, "8 byte discriminator did not match what was expected");
ERROR(AccountDidNotDeserialize, 3003, "Failed to deserialize the account");
ERROR(AccountNotEnoughKeys, 3005, "Not enough account keys given to the instruction");
ERROR(AccountOwnedByWrongProgram, 3007, "The given account is owned by a different program than expected");
ERROR(InvalidProgramId, 3008, "Program ID was not as expected");
ERROR(AccountNotSigner, 3010, "The given account did not sign");
ERROR(AccountNotInitialized, 3012, "The program expected this account to be already initialized");
ERROR(DeclaredProgramIdMismatch, 4100, "The declared program id does not match the actual program id");

#define TAG_SIZE sizeof(u64)

NOINLINE Result expect_key(const Pubkey *actual, const Pubkey *expected, Result error) {
    if (key_eq(actual, expected)) return OK;
    ctx->error_has_keys = true;
    ctx->error_keys[0] = *actual;
    ctx->error_keys[1] = *expected;
    return error;
}

NOINLINE Result expect_owner(const Account *account, const Pubkey *owner) {
    if (*account->lamports == 0 && key_eq(account->owner, &SYSTEM_PROGRAM)) return &AccountNotInitialized;
    return expect_key(account->owner, owner, &AccountOwnedByWrongProgram);
}

NOINLINE Result expect_type(const Account *account, u64 tag, u64 size) {
    if (account->data_len < TAG_SIZE) return &AccountDiscriminatorNotFound;
    if (*(u64 *)account->data != tag) return &AccountDiscriminatorMismatch;
    return account->data_len < TAG_SIZE + size ? &AccountDidNotDeserialize : OK;
}

NOINLINE Result expect_canonical_pda(const Account *account, Seeds *seeds) {
    Pubkey address;
    find_address(seeds, &address);
    return expect_key(account->key, &address, &ConstraintSeeds);
}

NOINLINE Result expect_pda(const Account *account, const Seeds *seeds) {
    Pubkey address;
    return create_address(seeds, &address) ? expect_key(account->key, &address, &ConstraintSeeds) : &ConstraintSeeds;
}

NOINLINE Result expect_mint(const Account *account) {
    TRY(expect_owner(account, &TOKEN_PROGRAM));
    return holds_mint(account) ? OK : &AccountDidNotDeserialize;
}

NOINLINE Result expect_token_account(const Account *account, const Pubkey *mint) {
    TRY(expect_owner(account, &TOKEN_PROGRAM));
    if (!holds_token_account(account)) return &AccountDidNotDeserialize;
    return key_eq(&as_token(account)->mint, mint) ? OK : &ConstraintTokenMint;
}

NOINLINE void *create_state(Account *payer, Account *account, u64 tag, u64 size, const Seeds *seeds) {
    create_account(payer, account, TAG_SIZE + size, ctx->program_id, seeds);
    *(u64 *)account->data = tag;
    return account->data + TAG_SIZE;
}

// Handlers

#define INSTRUCTION(name) NOINLINE Result name(void)

// Declares `args`. Borsh lays out fixed-size fields as a packed struct does.
#define ARGS(...)                      \
    const struct PACKED {              \
        __VA_ARGS__;                   \
    } *args = take_data(sizeof *args); \
    if (!args) return &InstructionDidNotDeserialize

// Declares one `Account *` for each name, in order.
#define ACCOUNTS(...) EACH(NEXT_ACCOUNT, __VA_ARGS__)
#define NEXT_ACCOUNT(name)                                                              \
    CHECK(name, ctx->accounts_taken < ctx->account_count ? OK : &AccountNotEnoughKeys); \
    [[maybe_unused]] Account *name = ctx->accounts[ctx->accounts_taken++];

#define RETURN(Type, value) return sol_set_return_data(&(Type){value}, sizeof(Type)), OK

// Constraints

#define CHECK(account, result)                                         \
    do {                                                               \
        Result error_ = (result);                                      \
        if (error_) FAIL_FROM("caused by account: " #account, error_); \
    } while (0)

#define CONSTRAINT(account, condition) CHECK(account, (condition) ? OK : &ConstraintRaw)
#define SIGNER(account) CHECK(account, account->is_signer ? OK : &AccountNotSigner)
#define MUT(...) EACH(MUT_ONE, __VA_ARGS__)
#define MUT_ONE(account) CHECK(account, account->is_writable ? OK : &ConstraintMut);
#define PROGRAM(account, id) CHECK(account, expect_key(account->key, &id, &InvalidProgramId))
#define ADDRESS(account, address) CHECK(account, expect_key(account->key, &address, &ConstraintAddress))
#define OWNER(account, program) CHECK(account, expect_key(account->owner, &program, &ConstraintOwner))
#define MINT(account) CHECK(account, expect_mint(account))
#define TOKEN_ACCOUNT(account, mint) CHECK(account, expect_token_account(account, &(mint)))
#define TOKEN_OWNER(account, wallet) \
    CHECK(account, expect_key(&as_token(account)->owner, &(wallet), &ConstraintTokenOwner))

// Declares `state`, which points into the account. LOAD is Account<T>; DESERIALIZE is T::try_deserialize, which does
// not look at the owner.
#define LOAD(Type, state, account)                          \
    CHECK(account, expect_owner(account, ctx->program_id)); \
    DESERIALIZE(Type, state, account)
#define DESERIALIZE(Type, state, account)                           \
    CHECK(account, expect_type(account, TAG_##Type, sizeof(Type))); \
    [[maybe_unused]] Type *state = (Type *)(account->data + TAG_SIZE)

// The field of `state` that is named like `other` holds its address.
#define HAS_ONE(account, state, other) CHECK(account, expect_key(&state->other, other->key, &ConstraintHasOne))

// Both declare `<account>_seeds`, with which the program signs for the account.
#define PDA(account, ...)                \
    SEEDS(account##_seeds, __VA_ARGS__); \
    CHECK(account, expect_canonical_pda(account, &account##_seeds))
#define PDA_WITH_BUMP(account, given_bump, ...) \
    SEEDS(account##_seeds, __VA_ARGS__);        \
    account##_seeds.bump = given_bump;          \
    CHECK(account, expect_pda(account, &account##_seeds))

// These follow a PDA constraint on the same account. All but INIT_IF_NEEDED fail if the account exists.
#define INIT(Type, state, account, payer) \
    [[maybe_unused]] Type *state = create_state(payer, account, TAG_##Type, sizeof(Type), &account##_seeds)
#define INIT_IF_NEEDED(Type, state, account, payer)                               \
    if (key_eq(account->owner, &SYSTEM_PROGRAM))                                  \
        create_state(payer, account, TAG_##Type, sizeof(Type), &account##_seeds); \
    LOAD(Type, state, account)
#define INIT_TOKEN_ACCOUNT(account, mint, owner, payer) \
    create_token_account(payer, account, mint, owner, &account##_seeds)

// The entry point

NOINLINE void log_error(Result error) {
    Bytes origin = ctx->error_origin.length ? ctx->error_origin : TEXT("occurred");
    Bytes parts[] = {TEXT("AnchorError "), origin, TEXT(". "), error->description};
    char line[512];
    u64 length = 0;
    for (u64 i = 0; i < COUNT(parts); length += parts[i++].length)
        sol_memcpy_(line + length, parts[i].start, parts[i].length);
    sol_log_(line, length);
    if (ctx->error_has_keys) {
        LOG("Left:");
        sol_log_pubkey(&ctx->error_keys[0]);
        LOG("Right:");
        sol_log_pubkey(&ctx->error_keys[1]);
    }
}

#define ROUTE(name) \
    case TAG_##name: LOG("Instruction: " TITLE_##name); return name();

#define ANCHOR_PROGRAM(...)                                                            \
    NOINLINE Result dispatch(void) {                                                   \
        static const Pubkey declared_id = {{PROGRAM_ID}};                              \
        if (!key_eq(ctx->program_id, &declared_id)) return &DeclaredProgramIdMismatch; \
        const u64 *tag = take_data(TAG_SIZE);                                          \
        if (!tag) return &InstructionMissing;                                          \
        switch (*tag) { EACH(ROUTE, __VA_ARGS__) }                                     \
        return &InstructionFallbackNotFound;                                           \
    }                                                                                  \
    u64 entrypoint(u8 *input) {                                                        \
        deserialize(input);                                                            \
        Result error = dispatch();                                                     \
        if (!error) return 0;                                                          \
        log_error(error);                                                              \
        return error->code;                                                            \
    }
