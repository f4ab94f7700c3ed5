// Calls to the System program, and the life cycle of an account.
#pragma once
#include "solana.h"

static const Pubkey SYSTEM_PROGRAM = {};

enum { SYSTEM_CREATE_ACCOUNT = 0, SYSTEM_ASSIGN = 1, SYSTEM_TRANSFER = 2, SYSTEM_ALLOCATE = 8 };

typedef struct PACKED {
    u32 tag;
    u64 amount;
} SystemAmount;

NOINLINE void system_transfer(Account *from, Account *to, u64 lamports) {
    SystemAmount data = {SYSTEM_TRANSFER, lamports};
    INVOKE(&SYSTEM_PROGRAM, VALUE(data), nullptr, WRITES_AND_SIGNS(from), WRITES(to));
}

// `seeds` is null for an account that signs for itself.
NOINLINE void create_account(Account *payer, Account *account, u64 size, const Pubkey *owner, const Seeds *seeds) {
    u64 rent = rent_exempt_minimum(size);
    if (*account->lamports == 0) {
        struct PACKED {
            u32 tag;
            u64 lamports, size;
            Pubkey owner;
        } create = {SYSTEM_CREATE_ACCOUNT, rent, size, *owner};
        INVOKE(&SYSTEM_PROGRAM, VALUE(create), seeds, WRITES_AND_SIGNS(payer), WRITES_AND_SIGNS(account));
        return;
    }
    // CreateAccount refuses a funded address, so a donation could otherwise block it for good.
    if (*account->lamports < rent) system_transfer(payer, account, rent - *account->lamports);
    SystemAmount allocate = {SYSTEM_ALLOCATE, size};
    INVOKE(&SYSTEM_PROGRAM, VALUE(allocate), seeds, WRITES_AND_SIGNS(account));
    struct PACKED {
        u32 tag;
        Pubkey owner;
    } assign = {SYSTEM_ASSIGN, *owner};
    INVOKE(&SYSTEM_PROGRAM, VALUE(assign), seeds, WRITES_AND_SIGNS(account));
}

// `from` belongs to this program.
INLINE void move_lamports(Account *from, Account *to, u64 lamports) {
    *from->lamports -= lamports;
    *to->lamports += lamports;
}

// Hands the account back empty, so that funding it again in the same transaction revives nothing.
NOINLINE void close_account(Account *account, Account *recipient) {
    move_lamports(account, recipient, *account->lamports);
    u64 *serialized_length = (u64 *)account->data - 1;
    *serialized_length = account->data_len = 0;
    *account->owner = SYSTEM_PROGRAM;
}
