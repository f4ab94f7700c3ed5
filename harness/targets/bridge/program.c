// One side of a token bridge. Users lock tokens; the admin, as relayer, confirms them and releases incoming ones.
// The rule: the vault holds pending + locked + fees. refund breaks it, unless built with -DFIXED.
#include "anchor.h"

ERROR(MathOverflow, 6000, "The amount is too large");
ERROR(ZeroAmount, 6001, "The amount is too small");
ERROR(InvalidFee, 6002, "The fee is over the limit");
ERROR(Paused, 6003, "The bridge is paused");
ERROR(NotPending, 6004, "The transfer is already settled");
ERROR(Expired, 6005, "The transfer has timed out");
ERROR(NotExpired, 6006, "The transfer has not timed out yet");
ERROR(InsufficientLocked, 6007, "More would be released than was locked");

#define DEFAULT_FEE_BPS 30
#define MAX_FEE_BPS 1000
#define TIMEOUT_SECONDS 600

enum { PENDING, CONFIRMED, REFUNDED };

typedef struct PACKED {
    Pubkey admin, mint, vault;
    u64 pending, locked, fees;
    u16 fee_bps;
    bool paused;
    u8 bump;
} Bridge;

// Neither of these is ever closed: that it exists is what stops a nonce from being used twice.
typedef struct PACKED {
    Pubkey bridge, sender;
    u64 nonce, amount, fee; // `amount` is net of the fee
    i64 expires_at;
    u8 remote_address[20];
    u8 status;
} Transfer;

typedef struct PACKED {
    Pubkey bridge;
    u64 nonce, amount;
} Receipt;

NOINLINE void pay_out(Account *bridge, const Bridge *state, Account *vault, Account *to, u64 amount) {
    SEEDS(signer, TEXT("bridge"), VALUE(state->admin), VALUE(state->mint));
    signer.bump = state->bump;
    token_transfer(vault, to, bridge, amount, &signer);
}

INSTRUCTION(initialize) {
    ACCOUNTS(admin, mint, bridge, vault, token_program, system_program);
    SIGNER(admin);
    MUT(admin, bridge, vault);
    MINT(mint);
    PDA(bridge, TEXT("bridge"), KEY(admin), KEY(mint));
    PDA(vault, TEXT("vault"), KEY(bridge));
    PROGRAM(token_program, TOKEN_PROGRAM);
    PROGRAM(system_program, SYSTEM_PROGRAM);

    INIT(Bridge, state, bridge, admin);
    INIT_TOKEN_ACCOUNT(vault, mint, bridge, admin);
    *state = (Bridge){*admin->key, *mint->key, *vault->key, .fee_bps = DEFAULT_FEE_BPS, .bump = bridge_seeds.bump};
    return OK;
}

NOINLINE Result administered_bridge(Bridge **found) {
    ACCOUNTS(admin, bridge);
    SIGNER(admin);
    MUT(bridge);
    LOAD(Bridge, state, bridge);
    HAS_ONE(bridge, state, admin);
    *found = state;
    return OK;
}

INSTRUCTION(set_fee) {
    ARGS(u16 fee_bps);
    Bridge *state;
    TRY(administered_bridge(&state));
    REQUIRE(args->fee_bps <= MAX_FEE_BPS, InvalidFee);
    state->fee_bps = args->fee_bps;
    return OK;
}

// A pause stops lock and release. Refunds go on.
INSTRUCTION(set_paused) {
    ARGS(bool paused);
    Bridge *state;
    TRY(administered_bridge(&state));
    state->paused = args->paused;
    return OK;
}

INSTRUCTION(lock) {
    ARGS(u64 nonce, amount; u8 remote_address[20]);
    ACCOUNTS(sender, bridge, transfer, vault, sender_token, token_program, system_program);
    SIGNER(sender);
    MUT(sender, bridge, transfer, vault, sender_token);
    LOAD(Bridge, state, bridge);
    HAS_ONE(bridge, state, vault);
    PDA(transfer, TEXT("transfer"), KEY(bridge), KEY(sender), VALUE(args->nonce));
    TOKEN_ACCOUNT(sender_token, state->mint);
    TOKEN_OWNER(sender_token, *sender->key);
    PROGRAM(token_program, TOKEN_PROGRAM);
    PROGRAM(system_program, SYSTEM_PROGRAM);
    REQUIRE(!state->paused, Paused);
    u64 fee = MUL_DIV(args->amount, state->fee_bps, BPS, UP), net = args->amount - fee;
    REQUIRE(net > 0, ZeroAmount);

    INIT(Transfer, outgoing, transfer, sender);
    *outgoing = (Transfer){*bridge->key,     *sender->key, args->nonce, net, fee, current_time() + TIMEOUT_SECONDS,
                           .status = PENDING};
    sol_memcpy_(outgoing->remote_address, args->remote_address, sizeof args->remote_address);
    state->pending = ADD(state->pending, net);
    state->fees = ADD(state->fees, fee);
    token_transfer(sender_token, vault, sender, args->amount, nullptr);
    return OK;
}

// The relayer has delivered the tokens on the other chain.
INSTRUCTION(confirm) {
    ACCOUNTS(admin, bridge, transfer);
    SIGNER(admin);
    MUT(bridge, transfer);
    LOAD(Bridge, state, bridge);
    HAS_ONE(bridge, state, admin);
    LOAD(Transfer, outgoing, transfer);
    HAS_ONE(transfer, outgoing, bridge);
    REQUIRE(outgoing->status == PENDING, NotPending);
    REQUIRE(current_time() < outgoing->expires_at, Expired);

    outgoing->status = CONFIRMED;
    state->pending -= outgoing->amount;
    state->locked = ADD(state->locked, outgoing->amount);
    return OK;
}

// Returns a transfer that timed out. The bridge keeps its fee.
INSTRUCTION(refund) {
    ACCOUNTS(sender, bridge, transfer, vault, sender_token, token_program);
    SIGNER(sender);
    MUT(bridge, transfer, vault, sender_token);
    LOAD(Bridge, state, bridge);
    HAS_ONE(bridge, state, vault);
    LOAD(Transfer, outgoing, transfer);
    HAS_ONE(transfer, outgoing, bridge);
    HAS_ONE(transfer, outgoing, sender);
    TOKEN_ACCOUNT(sender_token, state->mint);
    TOKEN_OWNER(sender_token, *sender->key);
    PROGRAM(token_program, TOKEN_PROGRAM);
    REQUIRE(outgoing->status == PENDING, NotPending);
    REQUIRE(current_time() >= outgoing->expires_at, NotExpired);

    outgoing->status = REFUNDED;
    state->pending -= outgoing->amount;
#ifdef FIXED
    pay_out(bridge, state, vault, sender_token, outgoing->amount);
#else
    // Bug: the fee goes back too, but stays on the books for the admin to collect.
    pay_out(bridge, state, vault, sender_token, outgoing->amount + outgoing->fee);
#endif
    return OK;
}

// Pays out a transfer from the other chain, once for each nonce.
INSTRUCTION(release) {
    ARGS(u64 nonce, amount);
    ACCOUNTS(admin, bridge, receipt, vault, recipient_token, token_program, system_program);
    SIGNER(admin);
    MUT(admin, bridge, receipt, vault, recipient_token);
    LOAD(Bridge, state, bridge);
    HAS_ONE(bridge, state, admin);
    HAS_ONE(bridge, state, vault);
    PDA(receipt, TEXT("receipt"), KEY(bridge), VALUE(args->nonce));
    TOKEN_ACCOUNT(recipient_token, state->mint);
    PROGRAM(token_program, TOKEN_PROGRAM);
    PROGRAM(system_program, SYSTEM_PROGRAM);
    REQUIRE(!state->paused, Paused);
    REQUIRE(args->amount > 0, ZeroAmount);
    REQUIRE(args->amount <= state->locked, InsufficientLocked);

    INIT(Receipt, incoming, receipt, admin);
    *incoming = (Receipt){*bridge->key, args->nonce, args->amount};
    state->locked -= args->amount;
    pay_out(bridge, state, vault, recipient_token, args->amount);
    return OK;
}

INSTRUCTION(collect_fees) {
    ACCOUNTS(admin, bridge, vault, admin_token, token_program);
    SIGNER(admin);
    MUT(bridge, vault, admin_token);
    LOAD(Bridge, state, bridge);
    HAS_ONE(bridge, state, admin);
    HAS_ONE(bridge, state, vault);
    TOKEN_ACCOUNT(admin_token, state->mint);
    TOKEN_OWNER(admin_token, *admin->key);
    PROGRAM(token_program, TOKEN_PROGRAM);

    pay_out(bridge, state, vault, admin_token, state->fees);
    state->fees = 0;
    return OK;
}

ANCHOR_PROGRAM(initialize, set_fee, set_paused, lock, confirm, refund, release, collect_fees)
