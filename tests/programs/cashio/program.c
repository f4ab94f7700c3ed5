// A model of a stablecoin whose chain of collateral accounts is consistent but tied to nothing.
#include "../common/treasury.h"

typedef struct PACKED {
    Pubkey treasury, cash_mint;
    u8 bump;
} Issuer;

INSTRUCTION(create_issuer) {
    ACCOUNTS(admin, treasury, mint, issuer, cash_mint, token_program, system_program);
    SIGNER(admin);
    MUT(admin, issuer, cash_mint);
    LOAD(Treasury, state, treasury);
    HAS_ONE(treasury, state, admin);
    HAS_ONE(treasury, state, mint);
    PDA(issuer, TEXT("issuer"), KEY(treasury));
    PDA(cash_mint, TEXT("cash"), KEY(issuer));
    PROGRAM(token_program, TOKEN_PROGRAM);
    PROGRAM(system_program, SYSTEM_PROGRAM);

    INIT(Issuer, terms, issuer, admin);
    *terms = (Issuer){*treasury->key, *cash_mint->key, issuer_seeds.bump};
    create_mint(admin, cash_mint, as_mint(mint)->decimals, issuer, &cash_mint_seeds);
    return OK;
}

#define CASH_ACCOUNTS()                             \
    ACCOUNTS(owner, issuer, cash_mint, owner_cash); \
    SIGNER(owner);                                  \
    MUT(cash_mint, owner_cash);                     \
    LOAD(Issuer, terms, issuer);                    \
    HAS_ONE(issuer, terms, cash_mint);              \
    TOKEN_ACCOUNT(owner_cash, terms->cash_mint);    \
    TOKEN_OWNER(owner_cash, *owner->key)

// One unit of cash for one of collateral.
INSTRUCTION(print_cash) {
    ARGS(u64 amount);
    CASH_ACCOUNTS();
    PAYIN_ACCOUNTS();
    // Bug: the collateral may go to any treasury, such as the caller's own, of a worthless mint.
#ifdef FIXED
    HAS_ONE(issuer, terms, treasury);
#endif
    REQUIRE(args->amount > 0, ZeroAmount);

    token_transfer(owner_token, vault, owner, args->amount, nullptr);
    SEEDS(signer, TEXT("issuer"), VALUE(terms->treasury));
    signer.bump = terms->bump;
    token_mint_to(cash_mint, owner_cash, issuer, args->amount, &signer);
    return OK;
}

INSTRUCTION(burn_cash) {
    ARGS(u64 amount);
    CASH_ACCOUNTS();
    PAYOUT_ACCOUNTS();
    HAS_ONE(issuer, terms, treasury);
    REQUIRE(args->amount > 0, ZeroAmount);

    token_burn(owner_cash, cash_mint, owner, args->amount, nullptr);
    pay_out(treasury, state, vault, destination, args->amount);
    return OK;
}

ANCHOR_PROGRAM(initialize, withdraw_reserve, create_issuer, print_cash, burn_cash)
