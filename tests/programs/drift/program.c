// A model of a change of admin that needs no signature.
#include "../common/treasury.h"

INSTRUCTION(update_admin) {
    ARGS(Pubkey new_admin);
    ACCOUNTS(admin, treasury);
    // Bug: the admin is named but need not sign.
#ifdef FIXED
    SIGNER(admin);
#endif
    MUT(treasury);
    LOAD(Treasury, state, treasury);
    HAS_ONE(treasury, state, admin);

    state->admin = args->new_admin;
    return OK;
}

ANCHOR_PROGRAM(initialize, withdraw_reserve, update_admin)
