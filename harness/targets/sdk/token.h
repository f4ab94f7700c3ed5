// SPL Token: account layouts and calls.
#pragma once
#include "system.h"

// TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA
static const Pubkey TOKEN_PROGRAM = {{0x93a165d7e1f6dd06, 0xac79ebce46e1cbd9, 0x91375b5fed85b41c, 0xa900ff7e85f58c3a}};
// TokenzQdBNbLqP5VEhdkAS6EPFLC1PHnBqCXEpPxuEb
static const Pubkey TOKEN_2022_PROGRAM = {
    {0xde8f75eee1f6dd06, 0xdacd6ce4bc5d4218, 0x270db9834dfc1ab6, 0xfc8ba1d828f9bdfe}};

typedef struct PACKED {
    u32 has_authority;
    Pubkey authority;
    u64 supply;
    u8 decimals, is_initialized;
    u32 has_freeze_authority;
    Pubkey freeze_authority;
} Mint;

typedef struct PACKED {
    Pubkey mint, owner;
    u64 amount;
    u32 has_delegate;
    Pubkey delegate;
    u8 state;
    u32 is_native;
    u64 native_reserve, delegated_amount;
    u32 has_close_authority;
    Pubkey close_authority;
} TokenAccount;

enum {
    TOKEN_TRANSFER = 3,
    TOKEN_MINT_TO = 7,
    TOKEN_BURN = 8,
    TOKEN_CLOSE_ACCOUNT = 9,
    TOKEN_TRANSFER_CHECKED = 12,
    TOKEN_INITIALIZE_ACCOUNT3 = 18,
    TOKEN_INITIALIZE_MINT2 = 20,
};

typedef struct PACKED {
    u8 tag;
    u64 amount;
} TokenAmount;

INLINE const Mint *as_mint(const Account *account) { return (const Mint *)account->data; }
INLINE const TokenAccount *as_token(const Account *account) { return (const TokenAccount *)account->data; }

// These two look at the data alone: the caller checks the owner.
INLINE bool holds_mint(const Account *account) {
    return account->data_len == sizeof(Mint) && as_mint(account)->is_initialized;
}

INLINE bool holds_token_account(const Account *account) {
    return account->data_len == sizeof(TokenAccount) && as_token(account)->state != 0;
}

// In all of these, `seeds` is null when the authority signed the transaction.
NOINLINE void token_transfer(Account *from, Account *to, Account *authority, u64 amount, const Seeds *seeds) {
    TokenAmount data = {TOKEN_TRANSFER, amount};
    INVOKE(&TOKEN_PROGRAM, VALUE(data), seeds, WRITES(from), WRITES(to), SIGNS(authority));
}

NOINLINE void token_mint_to(Account *mint, Account *to, Account *authority, u64 amount, const Seeds *seeds) {
    TokenAmount data = {TOKEN_MINT_TO, amount};
    INVOKE(&TOKEN_PROGRAM, VALUE(data), seeds, WRITES(mint), WRITES(to), SIGNS(authority));
}

NOINLINE void token_burn(Account *from, Account *mint, Account *authority, u64 amount, const Seeds *seeds) {
    TokenAmount data = {TOKEN_BURN, amount};
    INVOKE(&TOKEN_PROGRAM, VALUE(data), seeds, WRITES(from), WRITES(mint), SIGNS(authority));
}

NOINLINE void token_close(Account *account, Account *recipient, Account *authority, const Seeds *seeds) {
    u8 tag = TOKEN_CLOSE_ACCOUNT;
    INVOKE(&TOKEN_PROGRAM, VALUE(tag), seeds, WRITES(account), WRITES(recipient), SIGNS(authority));
}

// In these two, `seeds` are those of the new account.
NOINLINE void create_token_account(Account *payer, Account *account, Account *mint, Account *owner,
                                   const Seeds *seeds) {
    create_account(payer, account, sizeof(TokenAccount), &TOKEN_PROGRAM, seeds);
    struct PACKED {
        u8 tag;
        Pubkey owner;
    } data = {TOKEN_INITIALIZE_ACCOUNT3, *owner->key};
    INVOKE(&TOKEN_PROGRAM, VALUE(data), nullptr, WRITES(account), READS(mint));
}

NOINLINE void create_mint(Account *payer, Account *mint, u8 decimals, Account *authority, const Seeds *seeds) {
    create_account(payer, mint, sizeof(Mint), &TOKEN_PROGRAM, seeds);
    struct PACKED {
        u8 tag, decimals;
        Pubkey authority;
        bool has_freeze_authority;
    } data = {TOKEN_INITIALIZE_MINT2, decimals, *authority->key, false};
    INVOKE(&TOKEN_PROGRAM, VALUE(data), nullptr, WRITES(mint));
}
