// Calls that want a signature and forget to ask whose it is. Most of them move no funds.
#include "../common/treasury.h"

ERROR(NotTheHolder, 6040, "The pass is somebody else's");

typedef struct PACKED {
    Pubkey authority, admin, manager;
    u64 limit, visits;
    bool paused;
} Desk;

typedef struct PACKED {
    Pubkey treasury, pass_mint;
    u64 amount;
} Locker;

// Bug: without these checks, any signer will do.
#ifdef FIXED
#define ONLY(role) HAS_ONE(desk, office, role)
#define HOLDS(pass, wallet) REQUIRE(key_eq(&as_token(pass)->owner, wallet->key), NotTheHolder)
#else
#define ONLY(role)
#define HOLDS(pass, wallet)
#endif

#define AT_DESK(signer)     \
    ACCOUNTS(signer, desk); \
    SIGNER(signer);         \
    MUT(desk);              \
    LOAD(Desk, office, desk)

INSTRUCTION(open_desk) {
    ACCOUNTS(authority, desk, system_program);
    SIGNER(authority);
    MUT(authority, desk);
    PDA(desk, TEXT("desk"), KEY(authority));
    PROGRAM(system_program, SYSTEM_PROGRAM);

    INIT(Desk, office, desk, authority);
    office->authority = office->admin = *authority->key;
    return OK;
}

// No call needs the manager, so nobody can be shown to be locked out.
INSTRUCTION(appoint) {
    ARGS(Pubkey manager);
    AT_DESK(authority);
    ONLY(authority);
    office->manager = args->manager;
    return OK;
}

INSTRUCTION(set_limit) {
    ARGS(u64 amount);
    AT_DESK(authority);
    ONLY(authority);
    if (!office->limit) office->limit = args->amount;
    return OK;
}

INSTRUCTION(pause) {
    AT_DESK(admin);
    ONLY(admin);
    office->paused = true;
    return OK;
}

INSTRUCTION(close_desk) {
    AT_DESK(authority);
    MUT(authority);
    ONLY(authority);
    close_account(desk, authority);
    return OK;
}

// No bug: anyone may visit, though the signer has the name of a role.
INSTRUCTION(visit) {
    ARGS(u8 times);
    AT_DESK(authority);
    office->visits += args->times;
    return OK;
}

// The locker belongs to whoever holds its pass.
INSTRUCTION(fill_locker) {
    ARGS(u64 amount);
    ACCOUNTS(owner, pass_mint, locker, pass, system_program);
    SIGNER(owner);
    SIGNER(pass_mint);
    MUT(owner, pass_mint, locker, pass);
    PDA(locker, TEXT("locker"), KEY(pass_mint));
    PDA(pass, TEXT("pass"), KEY(pass_mint));
    PROGRAM(system_program, SYSTEM_PROGRAM);
    PAYIN_ACCOUNTS();
    REQUIRE(args->amount > 0, ZeroAmount);

    INIT(Locker, box, locker, owner);
    *box = (Locker){*treasury->key, *pass_mint->key, args->amount};
    create_mint(owner, pass_mint, 0, locker, nullptr);
    create_token_account(owner, pass, pass_mint, owner, &pass_seeds);
    token_mint_to(pass_mint, pass, locker, 1, &locker_seeds);
    token_transfer(owner_token, vault, owner, args->amount, nullptr);
    return OK;
}

INSTRUCTION(empty_locker) {
    ACCOUNTS(locker_authority, locker, pass);
    SIGNER(locker_authority);
    MUT(locker);
    LOAD(Locker, box, locker);
    TOKEN_ACCOUNT(pass, box->pass_mint);
    REQUIRE(as_token(pass)->amount == 1, NotTheHolder);
    HOLDS(pass, locker_authority);
    PAYOUT_ACCOUNTS();
    HAS_ONE(locker, box, treasury);

    pay_out(treasury, state, vault, destination, box->amount);
    box->amount = 0;
    return OK;
}

ANCHOR_PROGRAM(initialize, withdraw_reserve, open_desk, appoint, set_limit, pause, close_desk, visit, fill_locker,
               empty_locker)
