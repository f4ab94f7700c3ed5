// A secure program whose calls are open to anyone by design: an auction, a stream, a fundraiser and an airdrop.
#include "../common/treasury.h"

ERROR(TooEarly, 6030, "It has not ended yet");
ERROR(TooLate, 6031, "It has ended");
ERROR(BidTooLow, 6032, "A bid must beat the last one");
ERROR(WrongOutcome, 6033, "Whether the goal was met rules this out");

#define DURATION_SECS 3600
#define AIRDROP_SHARE 4

typedef struct PACKED {
    Pubkey treasury, seller, leader;
    u64 amount, bid;
    i64 end_time;
} Auction;

typedef struct PACKED {
    Pubkey treasury, beneficiary;
    u64 amount, released;
    i64 start_time;
} Stream;

typedef struct PACKED {
    Pubkey owner;
    u64 goal, raised;
    i64 end_time;
} Fundraiser;

typedef struct PACKED {
    Pubkey fundraiser, backer;
    u64 amount;
} Pledge;

typedef struct PACKED {
    Pubkey treasury;
    u64 left, each;
} Airdrop;

typedef struct PACKED {
    i64 expiry;
} Receipt;

// `owner` pays tokens in for a new account, which is a fresh keypair.
#define FUNDS(Type, record, account)                                                   \
    ACCOUNTS(owner, account, system_program);                                          \
    SIGNER(owner);                                                                     \
    SIGNER(account);                                                                   \
    CONSTRAINT(account, account != owner);                                             \
    MUT(owner, account);                                                               \
    PROGRAM(system_program, SYSTEM_PROGRAM);                                           \
    PAYIN_ACCOUNTS();                                                                  \
    REQUIRE(args->amount > 0, ZeroAmount);                                             \
    Type *record = create_state(owner, account, TAG_##Type, sizeof(Type), nullptr);    \
    token_transfer(owner_token, vault, owner, args->amount, nullptr)

// With no reserve price, the first bid of one lamport may win.
INSTRUCTION(open_auction) {
    ARGS(u64 amount);
    FUNDS(Auction, lot, auction);
    *lot = (Auction){*treasury->key, *owner->key, *owner->key, args->amount, 0, current_time() + DURATION_SECS};
    return OK;
}

// The last leader is refunded, and loses its place.
INSTRUCTION(bid) {
    ARGS(u64 amount);
    ACCOUNTS(bidder, auction, leader, system_program);
    SIGNER(bidder);
    MUT(bidder, auction, leader);
    LOAD(Auction, lot, auction);
    HAS_ONE(auction, lot, leader);
    PROGRAM(system_program, SYSTEM_PROGRAM);
    REQUIRE(current_time() < lot->end_time, TooLate);
    REQUIRE(args->amount > lot->bid, BidTooLow);

    system_transfer(bidder, auction, args->amount);
    move_lamports(auction, leader, lot->bid);
    lot->leader = *bidder->key;
    lot->bid = args->amount;
    return OK;
}

// Nobody signs: the lot can only go to the leader, and the bid to the seller.
INSTRUCTION(settle) {
    ACCOUNTS(auction, seller);
    MUT(auction, seller);
    PAYOUT_ACCOUNTS();
    LOAD(Auction, lot, auction);
    HAS_ONE(auction, lot, treasury);
    HAS_ONE(auction, lot, seller);
    TOKEN_OWNER(destination, lot->leader);
    REQUIRE(current_time() >= lot->end_time, TooEarly);

    pay_out(treasury, state, vault, destination, lot->amount);
    close_account(auction, seller);
    return OK;
}

INSTRUCTION(open_stream) {
    ARGS(u64 amount; Pubkey beneficiary);
    FUNDS(Stream, flow, stream);
    *flow = (Stream){*treasury->key, args->beneficiary, args->amount, 0, current_time()};
    return OK;
}

// Anyone may send a beneficiary some of what has vested.
INSTRUCTION(release) {
    ARGS(u64 amount);
    ACCOUNTS(stream, beneficiary);
    MUT(stream);
    PAYOUT_ACCOUNTS();
    LOAD(Stream, flow, stream);
    HAS_ONE(stream, flow, treasury);
    HAS_ONE(stream, flow, beneficiary);
    TOKEN_OWNER(destination, flow->beneficiary);
    u64 vested = MUL_DIV(flow->amount, min(current_time() - flow->start_time, DURATION_SECS), DURATION_SECS, DOWN);
    REQUIRE(args->amount > 0, ZeroAmount);
    REQUIRE(args->amount <= vested - flow->released, InsufficientFunds);

    flow->released += args->amount;
    pay_out(treasury, state, vault, destination, args->amount);
    return OK;
}

INSTRUCTION(open_fundraiser) {
    ARGS(u64 goal);
    ACCOUNTS(owner, fundraiser, system_program);
    SIGNER(owner);
    MUT(owner, fundraiser);
    PDA(fundraiser, TEXT("fundraiser"), KEY(owner));
    PROGRAM(system_program, SYSTEM_PROGRAM);

    INIT(Fundraiser, drive, fundraiser, owner);
    *drive = (Fundraiser){*owner->key, args->goal, 0, current_time() + DURATION_SECS};
    return OK;
}

// A small pledge may be the one that meets the goal, and so ends everybody's refund.
INSTRUCTION(back) {
    ARGS(u64 amount);
    ACCOUNTS(backer, fundraiser, pledge, system_program);
    SIGNER(backer);
    MUT(backer, fundraiser, pledge);
    LOAD(Fundraiser, drive, fundraiser);
    PDA(pledge, TEXT("pledge"), KEY(fundraiser), KEY(backer));
    PROGRAM(system_program, SYSTEM_PROGRAM);
    REQUIRE(current_time() < drive->end_time, TooLate);
    REQUIRE(args->amount > 0, ZeroAmount);

    INIT(Pledge, promise, pledge, backer);
    *promise = (Pledge){*fundraiser->key, *backer->key, args->amount};
    drive->raised = ADD(drive->raised, args->amount);
    system_transfer(backer, fundraiser, args->amount);
    return OK;
}

INSTRUCTION(refund) {
    ACCOUNTS(backer, fundraiser, pledge);
    MUT(backer, fundraiser, pledge);
    LOAD(Fundraiser, drive, fundraiser);
    LOAD(Pledge, promise, pledge);
    HAS_ONE(pledge, promise, fundraiser);
    HAS_ONE(pledge, promise, backer);
    REQUIRE(current_time() >= drive->end_time, TooEarly);
    REQUIRE(drive->raised < drive->goal, WrongOutcome);

    move_lamports(fundraiser, backer, promise->amount);
    close_account(pledge, backer);
    return OK;
}

INSTRUCTION(collect) {
    ACCOUNTS(owner, fundraiser);
    SIGNER(owner);
    MUT(owner, fundraiser);
    LOAD(Fundraiser, drive, fundraiser);
    HAS_ONE(fundraiser, drive, owner);
    REQUIRE(current_time() >= drive->end_time, TooEarly);
    REQUIRE(drive->raised >= drive->goal, WrongOutcome);

    move_lamports(fundraiser, owner, *fundraiser->lamports - rent_exempt_minimum(fundraiser->data_len));
    return OK;
}

INSTRUCTION(open_airdrop) {
    ARGS(u64 amount);
    FUNDS(Airdrop, pot, airdrop);
    *pot = (Airdrop){*treasury->key, args->amount, args->amount / AIRDROP_SHARE + 1};
    return OK;
}

// First come, first served, and once for each wallet while its receipt lasts.
INSTRUCTION(claim) {
    ACCOUNTS(claimant, airdrop, receipt, system_program);
    SIGNER(claimant);
    MUT(claimant, airdrop, receipt);
    PROGRAM(system_program, SYSTEM_PROGRAM);
    PAYOUT_ACCOUNTS();
    LOAD(Airdrop, pot, airdrop);
    HAS_ONE(airdrop, pot, treasury);
    PDA(receipt, TEXT("receipt"), KEY(airdrop), KEY(claimant));
    u64 amount = min(pot->each, pot->left);
    REQUIRE(amount > 0, InsufficientFunds);

    INIT(Receipt, stub, receipt, claimant);
    stub->expiry = current_time() + DURATION_SECS;
    pot->left -= amount;
    pay_out(treasury, state, vault, destination, amount);
    return OK;
}

// Whoever clears away an expired receipt keeps its rent.
INSTRUCTION(prune) {
    ACCOUNTS(caller, receipt);
    SIGNER(caller);
    MUT(caller, receipt);
    LOAD(Receipt, stub, receipt);
    REQUIRE(current_time() >= stub->expiry, TooEarly);
    close_account(receipt, caller);
    return OK;
}

ANCHOR_PROGRAM(initialize, withdraw_reserve, open_auction, bid, settle, open_stream, release, open_fundraiser, back,
               refund, collect, open_airdrop, claim, prune)
