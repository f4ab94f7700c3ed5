// Each instruction wants something that its IDL does not say, as real programs do. Nothing here is a bug.
#include "anchor.h"
#include "math.h"

ERROR(Refused, 6000, "Refused");

u64 sol_sha256(const Bytes *parts, u64 count, Pubkey *digest);

static const Pubkey ADMIN = {{0x5d1c0a7be2f39461, 0x83a4c6e8f0b2d517, 0x19e7d5c3b1a08f6e, 0x2c4e6a8b0d1f3759}};
static const Pubkey FEE_ACCOUNT = {{0x7b3f9e1d5c8a2604, 0xd2b6f4a8c0e19735, 0x6e2a4c8f1b5d3907, 0x31f5b7d9a3c6e082}};
static const Pubkey VERIFIER = {{0xa1c3e5079b2d4f68, 0x4f7d1b9e3a5c8620, 0xc8e0a2467f1d3b59, 0x1a6c8e4b2d0f9573}};
static const Pubkey INSTRUCTIONS_SYSVAR = {
    {0x66d17b1817d5a706, 0xc0c2fd5504d4da35, 0xa57556218fc624c1, 0x000000085fcbbadb}};

#define BOOK_SIZE 90952
#define SPACING 60

typedef struct PACKED {
    Pubkey admin;
    u16 index;
    bool lent;
} Config;

typedef struct PACKED {
    Pubkey config;
} Page;

// A hard-coded administrator, and a big-endian seed.
INSTRUCTION(create_config) {
    ARGS(u16 index);
    ACCOUNTS(owner, config, system_program);
    SIGNER(owner);
    ADDRESS(owner, ADMIN);
    REQUIRE(args->index == 513, Refused);
    u16 seed = __builtin_bswap16(args->index);
    PDA(config, TEXT("config"), VALUE(seed));
    INIT(Config, state, config, owner);
    *state = (Config){*owner->key, args->index, false};
    return OK;
}

// An aligned argument, which is a seed in decimal digits.
INSTRUCTION(create_page) {
    ARGS(u32 start);
    ACCOUNTS(payer, config, page, system_program);
    SIGNER(payer);
    LOAD(Config, state, config);
    REQUIRE(args->start >= 100 && args->start < 1000 && args->start % SPACING == 0, Refused);
    u8 digits[] = {'0' + args->start / 100, '0' + args->start / 10 % 10, '0' + args->start % 10};
    PDA(page, TEXT("page"), KEY(config), VALUE(digits));
    INIT(Page, made, page, payer);
    made->config = *config->key;
    return OK;
}

// An account that the client allocates.
INSTRUCTION(open_book) {
    ACCOUNTS(config, book);
    LOAD(Config, state, config);
    OWNER(book, *ctx->program_id);
    CONSTRAINT(book, book->data_len == BOOK_SIZE && book->data[0] == 0);
    book->data[0] = 1;
    return OK;
}

// A token account at a hard-coded address.
INSTRUCTION(pay_fee) {
    ACCOUNTS(payer, mint, payer_token, fee_destination, token_program);
    SIGNER(payer);
    ADDRESS(fee_destination, FEE_ACCOUNT);
    TOKEN_ACCOUNT(fee_destination, *mint->key);
    PROGRAM(token_program, TOKEN_PROGRAM);
    token_transfer(payer_token, fee_destination, payer, 1000, nullptr);
    return OK;
}

// A callee that is not loaded.
INSTRUCTION(verify) {
    ACCOUNTS(payer, verifier_program);
    PROGRAM(verifier_program, VERIFIER);
    INVOKE(&VERIFIER, TEXT("verify"), nullptr, READS(payer));
    return OK;
}

// A hash of another argument.
INSTRUCTION(reveal) {
    ARGS(Pubkey secret, digest);
    Pubkey digest;
    sol_sha256(&VALUE(args->secret), 1, &digest);
    REQUIRE(key_eq(&digest, &args->digest), Refused);
    return OK;
}

// An account that the IDL does not list.
INSTRUCTION(crank) {
    ACCOUNTS(config, page);
    LOAD(Config, state, config);
    LOAD(Page, found, page);
    HAS_ONE(page, found, config);
    return OK;
}

// These two succeed only together, in one transaction.
INSTRUCTION(lend) {
    ACCOUNTS(config, instructions);
    LOAD(Config, state, config);
    ADDRESS(instructions, INSTRUCTIONS_SYSVAR);
    u16 count = *(const u16 *)instructions->data, current = *(const u16 *)(instructions->data + instructions->data_len - 2);
    REQUIRE(current + 1 < count, Refused);
    const u8 *next = instructions->data + *(const u16 *)(instructions->data + 2 + 2 * (current + 1));
    const u8 *data = next + 2 + 33ul * *(const u16 *)next + sizeof(Pubkey) + 2;
    REQUIRE(*(const u64 *)data == TAG_repay, Refused);
    state->lent = true;
    return OK;
}

INSTRUCTION(repay) {
    ACCOUNTS(config);
    LOAD(Config, state, config);
    REQUIRE(state->lent, Refused);
    state->lent = false;
    return OK;
}

// No fuzzer can guess this, so the summary has to say what blocks it.
INSTRUCTION(unlock) {
    ARGS(Pubkey secret);
    Pubkey digest;
    sol_sha256(&VALUE(args->secret), 1, &digest);
    REQUIRE(key_eq(&digest, &VERIFIER), Refused);
    return OK;
}

ANCHOR_PROGRAM(create_config, create_page, open_book, pay_fee, verify, reveal, crank, lend, repay, unlock)
