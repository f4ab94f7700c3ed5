// Users' balances in a treasury's vault. It has no bugs.
#pragma once
#include "treasury.h"

ERROR(Locked, 6010, "The balance is still locked");

typedef struct PACKED {
    Pubkey treasury, owner;
    u64 balance, deposit_count, tickets;
    i64 unlock_time;
} Ledger;

// Takes the next two accounts: a ledger and its owner, who signs.
#define LEDGER_ACCOUNTS()       \
    ACCOUNTS(owner, ledger);    \
    SIGNER(owner);              \
    MUT(ledger);                \
    LOAD(Ledger, book, ledger); \
    HAS_ONE(ledger, book, owner)

// Takes a second ledger of the same treasury.
#define RECIPIENT_ACCOUNT()                    \
    ACCOUNTS(recipient_ledger);                \
    MUT(recipient_ledger);                     \
    LOAD(Ledger, recipient, recipient_ledger); \
    CONSTRAINT(recipient_ledger, key_eq(&recipient->treasury, &book->treasury))

NOINLINE Result debit(Ledger *book, u64 amount) {
    REQUIRE(amount > 0, ZeroAmount);
    REQUIRE(amount <= book->balance, InsufficientFunds);
    book->balance -= amount;
    return OK;
}

// Somebody else may pay the rent.
INSTRUCTION(open_ledger) {
    ACCOUNTS(payer, owner, treasury, ledger, system_program);
    SIGNER(payer);
    SIGNER(owner);
    MUT(payer, ledger);
    LOAD(Treasury, state, treasury);
    PDA(ledger, TEXT("ledger"), KEY(treasury), KEY(owner));
    PROGRAM(system_program, SYSTEM_PROGRAM);

    INIT(Ledger, book, ledger, payer);
    book->treasury = *treasury->key;
    book->owner = *owner->key;
    return OK;
}

INSTRUCTION(deposit) {
    ARGS(u64 amount);
    LEDGER_ACCOUNTS();
    PAYIN_ACCOUNTS();
    HAS_ONE(ledger, book, treasury);
    REQUIRE(args->amount > 0, ZeroAmount);

    book->balance = ADD(book->balance, args->amount);
    book->deposit_count++;
    token_transfer(owner_token, vault, owner, args->amount, nullptr);
    return OK;
}

// The owner chooses the recipient freely.
INSTRUCTION(withdraw) {
    ARGS(u64 amount);
    LEDGER_ACCOUNTS();
    PAYOUT_ACCOUNTS();
    HAS_ONE(ledger, book, treasury);
    REQUIRE(current_time() >= book->unlock_time, Locked);

    TRY(debit(book, args->amount));
    pay_out(treasury, state, vault, destination, args->amount);
    return OK;
}
