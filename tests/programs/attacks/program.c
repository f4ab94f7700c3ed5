// A small bank with fourteen independent bugs, each in its own instruction and each needing another kind of attack.
#include "../common/ledger.h"

ERROR(SameLedger, 6020, "The two ledgers must differ");
ERROR(NoDeposits, 6021, "The ledger has no deposits");
ERROR(NoTickets, 6022, "The ledger holds no ticket");
ERROR(TicketsHeld, 6023, "The ledger still holds tickets");

#define TICKET_PRICE 10000000
#define UNITS_PER_POINT 100
#define GIFT_LOCK_SECONDS (100l * 365 * 24 * 3600)

// Somebody whom the admin lets spend the reserve.
typedef struct PACKED {
    Pubkey treasury, authority;
} Operator;

typedef struct PACKED {
    Pubkey treasury, owner;
    u64 amount;
} Voucher;

// That it exists is what marks a voucher as used.
typedef struct PACKED {
    Pubkey voucher;
} Receipt;

INSTRUCTION(transfer) {
    ARGS(u64 amount);
    LEDGER_ACCOUNTS();
    RECIPIENT_ACCOUNT();
    // Bug: both balances are read before either is written, so a transfer to oneself is a credit with no debit.
#ifdef FIXED
    REQUIRE(ledger != recipient_ledger, SameLedger);
#endif
    u64 credited = ADD(recipient->balance, args->amount);
    TRY(debit(book, args->amount));
    recipient->balance = credited;
    return OK;
}

INSTRUCTION(gift) {
    ARGS(u64 amount);
    LEDGER_ACCOUNTS();
    RECIPIENT_ACCOUNT();
    REQUIRE(ledger != recipient_ledger, SameLedger);

    TRY(debit(book, args->amount));
    recipient->balance = ADD(recipient->balance, args->amount);
    // Bug: the gift's lock-up covers the recipient's whole balance.
#ifndef FIXED
    recipient->unlock_time = current_time() + GIFT_LOCK_SECONDS;
#endif
    return OK;
}

// Gives up part of a balance, which then stays in the vault for good.
INSTRUCTION(forfeit) {
    ARGS(u64 amount);
    LEDGER_ACCOUNTS();
#ifdef FIXED
    TRY(debit(book, args->amount));
#else
    // Bug: this wraps around.
    book->balance -= args->amount;
#endif
    return OK;
}

INSTRUCTION(close_ledger) {
    LEDGER_ACCOUNTS();
    MUT(owner);
    PAYOUT_ACCOUNTS();
    HAS_ONE(ledger, book, treasury);
    REQUIRE(current_time() >= book->unlock_time, Locked);
    REQUIRE(book->tickets == 0, TicketsHeld);

    pay_out(treasury, state, vault, destination, book->balance);
#ifdef FIXED
    close_account(ledger, owner);
#else
    // Bug: the data stays until the transaction ends, so the ledger can be funded and used again.
    move_lamports(ledger, owner, *ledger->lamports);
#endif
    return OK;
}

// Each treasury has one shared ledger, which belongs to whoever opens it.
INSTRUCTION(open_shared_ledger) {
    ACCOUNTS(owner, treasury, ledger, system_program);
    SIGNER(owner);
    MUT(owner, ledger);
    LOAD(Treasury, state, treasury);
    PDA(ledger, TEXT("shared"), KEY(treasury));
    PROGRAM(system_program, SYSTEM_PROGRAM);

#ifdef FIXED
    INIT(Ledger, book, ledger, owner);
#else
    // Bug: opening it again changes the owner and keeps the balance.
    INIT_IF_NEEDED(Ledger, book, ledger, owner);
#endif
    book->treasury = *treasury->key;
    book->owner = *owner->key;
    return OK;
}

// The client allocates this ledger, at an address of its own choosing.
INSTRUCTION(open_allocated_ledger) {
    ACCOUNTS(owner, treasury, ledger);
    SIGNER(owner);
    MUT(ledger);
    LOAD(Treasury, state, treasury);
    OWNER(ledger, *ctx->program_id);
    CONSTRAINT(ledger, ledger->data_len == TAG_SIZE + sizeof(Ledger));
#ifdef FIXED
    CONSTRAINT(ledger, *(const u64 *)ledger->data == 0);
#else
    // Bug: a live ledger is accepted as well as a blank one.
    CONSTRAINT(ledger, *(const u64 *)ledger->data == 0 || *(const u64 *)ledger->data == TAG_Ledger);
#endif
    *(u64 *)ledger->data = TAG_Ledger;
    Ledger *book = (Ledger *)(ledger->data + TAG_SIZE);
    book->treasury = *treasury->key;
    book->owner = *owner->key;
    return OK;
}

// Sends lamports that somebody has left on a ledger to any account.
INSTRUCTION(send_tips) {
    ARGS(u64 amount);
    LEDGER_ACCOUNTS();
    ACCOUNTS(recipient);
    MUT(recipient);
    u64 rent = rent_exempt_minimum(ledger->data_len);
#ifdef FIXED
    REQUIRE(args->amount <= *ledger->lamports - rent, InsufficientFunds);
#else
    // Bug: the sum wraps around, and so does the payment, which then takes from its recipient.
    REQUIRE(rent + args->amount <= *ledger->lamports, InsufficientFunds);
#endif
    *ledger->lamports -= args->amount;
    *recipient->lamports += args->amount;
    return OK;
}

INSTRUCTION(tip) {
    ARGS(u64 amount);
    ACCOUNTS(payer, ledger, system_program);
    SIGNER(payer);
    MUT(payer, ledger);
    LOAD(Ledger, book, ledger);
    PROGRAM(system_program, SYSTEM_PROGRAM);
    system_transfer(payer, ledger, args->amount);
    return OK;
}

// Lowers what the admin means to keep on hand.
INSTRUCTION(lower_reserve) {
    ARGS(u64 reserve);
    ACCOUNTS(admin, treasury);
    // Bug: the admin is named, and need not sign.
#ifdef FIXED
    SIGNER(admin);
#endif
    MUT(treasury);
    LOAD(Treasury, state, treasury);
    HAS_ONE(treasury, state, admin);
    REQUIRE(args->reserve <= state->reserve, InsufficientFunds);
    state->reserve = args->reserve;
    return OK;
}

INSTRUCTION(get_average_deposit) {
    ACCOUNTS(ledger);
    LOAD(Ledger, book, ledger);
    // Bug: a new ledger has no deposits to divide by.
#ifdef FIXED
    REQUIRE(book->deposit_count > 0, NoDeposits);
#endif
    u64 average = DIV_OR_PANIC(book->balance, book->deposit_count);
    RETURN(u64, average);
}

INSTRUCTION(get_points) {
    ACCOUNTS(ledger);
    LOAD(Ledger, book, ledger);
#ifdef FIXED
    u64 points = book->balance / UNITS_PER_POINT;
#else
    // Bug: the work grows with the balance, and an ordinary one needs more than a transaction may use.
    u64 points = 0;
    for (volatile u64 left = book->balance; left >= UNITS_PER_POINT; left -= UNITS_PER_POINT) points++;
#endif
    RETURN(u64, points);
}

INSTRUCTION(appoint_operator) {
    ACCOUNTS(admin, authority, treasury, operator, system_program);
    SIGNER(admin);
    MUT(admin, operator);
    LOAD(Treasury, state, treasury);
    HAS_ONE(treasury, state, admin);
    PDA(operator, TEXT("operator"), KEY(treasury), KEY(authority));
    PROGRAM(system_program, SYSTEM_PROGRAM);

    INIT(Operator, role, operator, admin);
    *role = (Operator){*treasury->key, *authority->key};
    return OK;
}

INSTRUCTION(pay_expense) {
    ARGS(u64 amount);
    ACCOUNTS(authority, operator);
    SIGNER(authority);
    PAYOUT_ACCOUNTS();
#ifdef FIXED
    LOAD(Operator, role, operator);
#else
    // Bug: the account's type is not checked, and a ledger begins with the same two keys.
    OWNER(operator, *ctx->program_id);
    CONSTRAINT(operator, operator->data_len >= TAG_SIZE + sizeof(Operator));
    const Operator *role = (const Operator *)(operator->data + TAG_SIZE);
#endif
    HAS_ONE(operator, role, treasury);
    HAS_ONE(operator, role, authority);
    return spend_reserve(treasury, state, vault, destination, args->amount);
}

INSTRUCTION(emergency_withdraw) {
    ARGS(u64 amount);
    ACCOUNTS(authority, operator);
    SIGNER(authority);
    PAYOUT_ACCOUNTS();
#ifndef FIXED
    // Bug: an operator account that was never initialized is taken to mean that there is no restriction.
    OWNER(operator, *ctx->program_id);
    if (operator->data_len >= TAG_SIZE && *(const u64 *)operator->data == 0)
        return spend_reserve(treasury, state, vault, destination, args->amount);
#endif
    LOAD(Operator, role, operator);
    HAS_ONE(operator, role, treasury);
    HAS_ONE(operator, role, authority);
    return spend_reserve(treasury, state, vault, destination, args->amount);
}

INSTRUCTION(buy_voucher) {
    ARGS(u64 amount);
    ACCOUNTS(owner, voucher, system_program);
    SIGNER(owner);
    MUT(owner, voucher);
    PAYIN_ACCOUNTS();
    PDA(voucher, TEXT("voucher"), KEY(treasury), KEY(owner));
    PROGRAM(system_program, SYSTEM_PROGRAM);
    REQUIRE(args->amount > 0, ZeroAmount);

    INIT(Voucher, terms, voucher, owner);
    *terms = (Voucher){*treasury->key, *owner->key, args->amount};
    token_transfer(owner_token, vault, owner, args->amount, nullptr);
    return OK;
}

INSTRUCTION(claim_voucher) {
    ARGS(u8 bump);
    ACCOUNTS(owner, voucher, receipt, system_program);
    SIGNER(owner);
    MUT(owner, receipt);
    PAYOUT_ACCOUNTS();
    LOAD(Voucher, terms, voucher);
    HAS_ONE(voucher, terms, treasury);
    HAS_ONE(voucher, terms, owner);
#ifdef FIXED
    PDA(receipt, TEXT("receipt"), KEY(voucher));
#else
    // Bug: each bump that the caller picks gives another receipt.
    PDA_WITH_BUMP(receipt, args->bump, TEXT("receipt"), KEY(voucher));
#endif
    PROGRAM(system_program, SYSTEM_PROGRAM);

    INIT(Receipt, used, receipt, owner);
    used->voucher = *voucher->key;
    pay_out(treasury, state, vault, destination, terms->amount);
    return OK;
}

// The price is in lamports, which the treasury's own account keeps until the refund.
INSTRUCTION(buy_ticket) {
    LEDGER_ACCOUNTS();
    ACCOUNTS(treasury, system_program);
    MUT(owner, treasury);
    HAS_ONE(ledger, book, treasury);
    PROGRAM(system_program, SYSTEM_PROGRAM);

    book->tickets++;
#ifdef FIXED
    u64 price = TICKET_PRICE;
#else
    // Bug: to leave the buyer rent-exempt it takes less, down to nothing, and issues the ticket all the same.
    u64 price = min(TICKET_PRICE, saturating_sub(*owner->lamports, rent_exempt_minimum(0)));
#endif
    system_transfer(owner, treasury, price);
    return OK;
}

INSTRUCTION(refund_ticket) {
    LEDGER_ACCOUNTS();
    ACCOUNTS(treasury);
    MUT(owner, treasury);
    HAS_ONE(ledger, book, treasury);
    REQUIRE(book->tickets > 0, NoTickets);
    REQUIRE(*treasury->lamports >= rent_exempt_minimum(treasury->data_len) + TICKET_PRICE, InsufficientFunds);

    move_lamports(treasury, owner, TICKET_PRICE);
    book->tickets--;
    return OK;
}

ANCHOR_PROGRAM(initialize, withdraw_reserve, open_ledger, deposit, withdraw, transfer, gift, forfeit, close_ledger,
               open_shared_ledger, open_allocated_ledger, get_average_deposit, get_points, appoint_operator,
               pay_expense, emergency_withdraw, buy_voucher, claim_voucher, buy_ticket, refund_ticket, tip, send_tips,
               lower_reserve)
