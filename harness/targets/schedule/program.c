// Tokens that unlock evenly over 500 slots.
// The rule: released <= total. update breaks it once the schedule has ended, unless built with -DFIXED.
#include "anchor.h"

ERROR(MathOverflow, 6000, "The amount is too large");
ERROR(ZeroAmount, 6001, "The amount must be positive");

#define DURATION_SLOTS 500

typedef struct PACKED {
    Pubkey owner, mint, vault;
    u64 total, released, claimed, start_slot;
    u8 bump;
} Schedule;

INSTRUCTION(create_schedule) {
    ARGS(u64 amount);
    ACCOUNTS(owner, mint, schedule, vault, owner_token, token_program, system_program);
    SIGNER(owner);
    MUT(owner, schedule, vault, owner_token);
    MINT(mint);
    PDA(schedule, TEXT("schedule"), KEY(owner), KEY(mint));
    PDA(vault, TEXT("vault"), KEY(schedule));
    TOKEN_ACCOUNT(owner_token, *mint->key);
    TOKEN_OWNER(owner_token, *owner->key);
    PROGRAM(token_program, TOKEN_PROGRAM);
    PROGRAM(system_program, SYSTEM_PROGRAM);
    REQUIRE(args->amount > 0, ZeroAmount);

    INIT(Schedule, state, schedule, owner);
    INIT_TOKEN_ACCOUNT(vault, mint, schedule, owner);
    *state = (Schedule){*owner->key,
                        *mint->key,
                        *vault->key,
                        .total = args->amount,
                        .start_slot = current_slot(),
                        .bump = schedule_seeds.bump};
    token_transfer(owner_token, vault, owner, args->amount, nullptr);
    return OK;
}

// Anyone may bring a schedule up to date.
INSTRUCTION(update) {
    ACCOUNTS(schedule);
    MUT(schedule);
    LOAD(Schedule, state, schedule);

    u64 elapsed = saturating_sub(current_slot(), state->start_slot);
    // Bug: the release does not stop at the end of the schedule.
#ifdef FIXED
    elapsed = min(elapsed, DURATION_SLOTS);
#endif
    state->released = MUL_DIV(state->total, elapsed, DURATION_SLOTS, DOWN);
    return OK;
}

INSTRUCTION(claim) {
    ACCOUNTS(owner, schedule, vault, owner_token, token_program);
    SIGNER(owner);
    MUT(schedule, vault, owner_token);
    LOAD(Schedule, state, schedule);
    HAS_ONE(schedule, state, owner);
    HAS_ONE(schedule, state, vault);
    TOKEN_ACCOUNT(owner_token, state->mint);
    TOKEN_OWNER(owner_token, *owner->key);
    PROGRAM(token_program, TOKEN_PROGRAM);
    u64 amount = min(saturating_sub(state->released, state->claimed), as_token(vault)->amount);
    REQUIRE(amount > 0, ZeroAmount);

    state->claimed += amount;
    SEEDS(signer, TEXT("schedule"), VALUE(state->owner), VALUE(state->mint));
    signer.bump = state->bump;
    token_transfer(vault, owner_token, schedule, amount, &signer);
    return OK;
}

ANCHOR_PROGRAM(create_schedule, update, claim)
