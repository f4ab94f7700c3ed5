// A secure program whose users affect each other by design: a tolled road, a farm, a vote, a wager and a subscription.
#include "../common/treasury.h"

ERROR(TooEarly, 6030, "It has not ended yet");
ERROR(TooLate, 6031, "It has ended");
ERROR(WrongOutcome, 6033, "The outcome rules this out");
ERROR(NotEmpty, 6034, "There are tolls to collect");

#define DURATION_SECS 3600
#define TOLL 5
#define PRECISION 1000000000
#define INSTALMENTS 4
#define TIP_BPS 100

typedef struct PACKED {
    Pubkey treasury, owner;
    u64 bond, tolls;
} Road;

typedef struct PACKED {
    Pubkey treasury;
    u64 rewards, rate, staked, per_token;
    i64 updated_time;
} Farm;

typedef struct PACKED {
    Pubkey farm, owner;
    u64 amount, paid_per_token;
} Plot;

typedef struct PACKED {
    Pubkey treasury, owner, grantee;
    u64 amount, ayes, noes;
} Motion;

typedef struct PACKED {
    bool approve;
} Ballot;

typedef struct PACKED {
    Pubkey referee;
    u64 on_heads, on_tails;
    bool is_decided, heads;
} Wager;

typedef struct PACKED {
    Pubkey wager, owner;
    u64 amount;
    bool heads;
} Bet;

typedef struct PACKED {
    Pubkey treasury, owner, merchant;
    u64 balance, instalment;
    i64 due_time;
} Subscription;

// `owner` makes an account, which is a fresh keypair.
#define MAKES(Type, record, account)          \
    ACCOUNTS(owner, account, system_program); \
    SIGNER(owner);                            \
    SIGNER(account);                          \
    CONSTRAINT(account, account != owner);    \
    MUT(owner, account);                      \
    PROGRAM(system_program, SYSTEM_PROGRAM);  \
    Type *record = create_state(owner, account, TAG_##Type, sizeof(Type), nullptr)

#define PAYS_IN()                          \
    PAYIN_ACCOUNTS();                      \
    REQUIRE(args->amount > 0, ZeroAmount); \
    token_transfer(owner_token, vault, owner, args->amount, nullptr)

#define OWNS(Type, record, account) \
    ACCOUNTS(owner, account);       \
    SIGNER(owner);                  \
    MUT(owner, account);            \
    LOAD(Type, record, account);    \
    HAS_ONE(account, record, owner)

INSTRUCTION(open_road) {
    ARGS(u64 amount);
    MAKES(Road, way, road);
    PAYS_IN();
    *way = (Road){*treasury->key, *owner->key, args->amount, 0};
    return OK;
}

// A toll costs next to nothing, and the road cannot be closed until it is collected.
INSTRUCTION(travel) {
    ARGS(u8 trips);
    ACCOUNTS(owner, road);
    SIGNER(owner);
    MUT(road);
    LOAD(Road, way, road);
    PAYIN_ACCOUNTS();
    HAS_ONE(road, way, treasury);

    way->tolls += TOLL * (args->trips + 1);
    token_transfer(owner_token, vault, owner, TOLL * (args->trips + 1), nullptr);
    return OK;
}

// It only adds them to the bond, so it pays nothing.
INSTRUCTION(collect_tolls) {
    OWNS(Road, way, road);
    way->bond = ADD(way->bond, way->tolls);
    way->tolls = 0;
    return OK;
}

INSTRUCTION(close_road) {
    OWNS(Road, way, road);
    PAYOUT_ACCOUNTS();
    HAS_ONE(road, way, treasury);
    REQUIRE(way->tolls == 0, NotEmpty);

    pay_out(treasury, state, vault, destination, way->bond);
    close_account(road, owner);
    return OK;
}

INSTRUCTION(open_farm) {
    ARGS(u64 amount);
    MAKES(Farm, field, farm);
    PAYS_IN();
    *field = (Farm){*treasury->key, args->amount, args->amount / DURATION_SECS + 1, 0, 0, current_time()};
    return OK;
}

// Rewards for the time when nothing was staked go to the next one who stakes.
NOINLINE Result accrue(Farm *field) {
    if (field->staked == 0) return OK;
    u64 due = min(min(current_time() - field->updated_time, DURATION_SECS) * field->rate, field->rewards);
    field->per_token = ADD(field->per_token, MUL_DIV(due, PRECISION, field->staked, DOWN));
    field->rewards -= due;
    field->updated_time = current_time();
    return OK;
}

INSTRUCTION(sow) {
    ARGS(u64 amount);
    MAKES(Plot, patch, plot);
    ACCOUNTS(farm);
    MUT(farm);
    LOAD(Farm, field, farm);
    PAYS_IN();
    HAS_ONE(farm, field, treasury);

    TRY(accrue(field));
    field->staked = ADD(field->staked, args->amount);
    *patch = (Plot){*farm->key, *owner->key, args->amount, field->per_token};
    return OK;
}

// Pays the rewards, and as much of the stake as is asked for.
INSTRUCTION(reap) {
    ARGS(u64 amount);
    OWNS(Plot, patch, plot);
    ACCOUNTS(farm);
    MUT(farm);
    LOAD(Farm, field, farm);
    HAS_ONE(plot, patch, farm);
    PAYOUT_ACCOUNTS();
    HAS_ONE(farm, field, treasury);
    REQUIRE(args->amount <= patch->amount, InsufficientFunds);

    TRY(accrue(field));
    u64 reward = MUL_DIV(patch->amount, field->per_token - patch->paid_per_token, PRECISION, DOWN);
    patch->paid_per_token = field->per_token;
    patch->amount -= args->amount;
    field->staked -= args->amount;
    pay_out(treasury, state, vault, destination, ADD(reward, args->amount));
    return OK;
}

INSTRUCTION(move_motion) {
    ARGS(u64 amount; Pubkey grantee);
    MAKES(Motion, grant, motion);
    PAYS_IN();
    *grant = (Motion){*treasury->key, *owner->key, args->grantee, args->amount, 0, 0};
    return OK;
}

// Each wallet has one vote, and one vote may decide who is paid.
INSTRUCTION(vote) {
    ARGS(bool approve);
    ACCOUNTS(voter, motion, ballot, system_program);
    SIGNER(voter);
    MUT(voter, motion, ballot);
    LOAD(Motion, grant, motion);
    PDA(ballot, TEXT("ballot"), KEY(motion), KEY(voter));
    PROGRAM(system_program, SYSTEM_PROGRAM);

    INIT(Ballot, paper, ballot, voter);
    paper->approve = args->approve;
    *(args->approve ? &grant->ayes : &grant->noes) += 1;
    return OK;
}

#define MOTION_ACCOUNTS()            \
    OWNS(Motion, grant, motion);     \
    PAYOUT_ACCOUNTS();               \
    HAS_ONE(motion, grant, treasury)

INSTRUCTION(carry_motion) {
    MOTION_ACCOUNTS();
    TOKEN_OWNER(destination, grant->grantee);
    REQUIRE(grant->ayes > grant->noes, WrongOutcome);
    pay_out(treasury, state, vault, destination, grant->amount);
    close_account(motion, owner);
    return OK;
}

INSTRUCTION(drop_motion) {
    MOTION_ACCOUNTS();
    REQUIRE(grant->ayes <= grant->noes, WrongOutcome);
    pay_out(treasury, state, vault, destination, grant->amount);
    close_account(motion, owner);
    return OK;
}

INSTRUCTION(open_wager) {
    MAKES(Wager, pot, wager);
    pot->referee = *owner->key;
    return OK;
}

INSTRUCTION(place_bet) {
    ARGS(u64 amount; bool heads);
    MAKES(Bet, slip, bet);
    ACCOUNTS(wager);
    MUT(wager);
    LOAD(Wager, pot, wager);
    REQUIRE(!pot->is_decided, TooLate);
    REQUIRE(args->amount > 0, ZeroAmount);

    system_transfer(owner, wager, args->amount);
    *(args->heads ? &pot->on_heads : &pot->on_tails) += args->amount;
    *slip = (Bet){*wager->key, *owner->key, args->amount, args->heads};
    return OK;
}

INSTRUCTION(decide) {
    ARGS(bool heads);
    ACCOUNTS(referee, wager);
    SIGNER(referee);
    MUT(wager);
    LOAD(Wager, pot, wager);
    HAS_ONE(wager, pot, referee);
    REQUIRE(!pot->is_decided, TooLate);

    pot->is_decided = true;
    pot->heads = args->heads;
    return OK;
}

// The winners share the pot, however little they bet. If there are none, all bets go back.
INSTRUCTION(cash_bet) {
    OWNS(Bet, slip, bet);
    ACCOUNTS(wager);
    MUT(wager);
    LOAD(Wager, pot, wager);
    HAS_ONE(bet, slip, wager);
    REQUIRE(pot->is_decided, TooEarly);
    u64 winning = pot->heads ? pot->on_heads : pot->on_tails;
    REQUIRE(!winning || slip->heads == pot->heads, WrongOutcome);

    u64 prize = winning ? MUL_DIV(slip->amount, pot->on_heads + pot->on_tails, winning, DOWN) : slip->amount;
    move_lamports(wager, owner, prize);
    close_account(bet, owner);
    return OK;
}

INSTRUCTION(subscribe) {
    ARGS(u64 amount; Pubkey merchant);
    MAKES(Subscription, plan, subscription);
    PAYS_IN();
    u64 instalment = args->amount / INSTALMENTS + 1;
    *plan = (Subscription){*treasury->key, *owner->key, args->merchant, args->amount, instalment, current_time()};
    return OK;
}

// Anyone may have what is due paid to the merchant, and keeps a tip.
INSTRUCTION(charge) {
    ACCOUNTS(caller, subscription, merchant_token);
    SIGNER(caller);
    MUT(subscription, merchant_token);
    LOAD(Subscription, plan, subscription);
    PAYOUT_ACCOUNTS();
    HAS_ONE(subscription, plan, treasury);
    TOKEN_ACCOUNT(merchant_token, state->mint);
    TOKEN_OWNER(merchant_token, plan->merchant);
    CONSTRAINT(merchant_token, merchant_token != vault);
    REQUIRE(current_time() >= plan->due_time, TooEarly);
    u64 amount = min(plan->instalment, plan->balance), tip = MUL_DIV(amount, TIP_BPS, BPS, DOWN);
    REQUIRE(amount > 0, InsufficientFunds);

    plan->balance -= amount;
    plan->due_time += DURATION_SECS;
    pay_out(treasury, state, vault, merchant_token, amount - tip);
    pay_out(treasury, state, vault, destination, tip);
    return OK;
}

INSTRUCTION(unsubscribe) {
    OWNS(Subscription, plan, subscription);
    PAYOUT_ACCOUNTS();
    HAS_ONE(subscription, plan, treasury);
    pay_out(treasury, state, vault, destination, plan->balance);
    close_account(subscription, owner);
    return OK;
}

ANCHOR_PROGRAM(initialize, withdraw_reserve, open_road, travel, collect_tolls, close_road, open_farm, sow, reap, move_motion, vote,
               carry_motion, drop_motion, open_wager, place_bet, decide, cash_bet, subscribe, charge, unsubscribe)
