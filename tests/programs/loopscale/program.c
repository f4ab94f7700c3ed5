// A model of a vault that signs a call to a program of the caller's choosing.
#include "../common/treasury.h"

// Anyone may send the admin what the vault holds beyond the reserve.
INSTRUCTION(sweep) {
    ACCOUNTS(treasury, vault, admin_token, token_program);
    MUT(vault, admin_token);
    LOAD(Treasury, state, treasury);
    HAS_ONE(treasury, state, vault);
    TOKEN_ACCOUNT(admin_token, state->mint);
    TOKEN_OWNER(admin_token, state->admin);
    // Bug: the callee is not checked, and it receives the treasury's signature.
#ifdef FIXED
    PROGRAM(token_program, TOKEN_PROGRAM);
#endif

    TokenAmount data = {TOKEN_TRANSFER, saturating_sub(as_token(vault)->amount, state->reserve)};
    TREASURY_SIGNER(state);
    INVOKE(token_program->key, VALUE(data), &signer, WRITES(vault), WRITES(admin_token), SIGNS(treasury));
    return OK;
}

ANCHOR_PROGRAM(initialize, withdraw_reserve, sweep)
