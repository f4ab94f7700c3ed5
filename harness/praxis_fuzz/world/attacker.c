// The attacker's program, which works at any address.
//
// Data that starts with "forward:" makes it call its first account, with the other accounts and the rest of the data.
// Otherwise it stands in for any callee: it logs each account that signed for it, and succeeds.
#include "solana.h"

#define FORWARD "forward:"

NOINLINE void forward(void) {
    Meta *metas = (Meta *)(ctx + 1);
    u64 count = ctx->account_count - 1;
    for (u64 i = 0; i < count; i++) metas[i] = AS_RECEIVED(ctx->accounts[i + 1]);
    invoke(&(Instruction){ctx->accounts[0]->key, metas, count, {ctx->data, ctx->data_len}}, nullptr);
}

u64 entrypoint(u8 *input) {
    deserialize(input);
    const u64 *prefix = take_data(sizeof *prefix);
    if (prefix && *prefix == *(const u64 *)FORWARD && ctx->account_count > 0) {
        forward();
        return 0;
    }
    for (u64 i = 0; i < ctx->account_count; i++)
        if (ctx->accounts[i]->is_signer) sol_log_pubkey(ctx->accounts[i]->key);
    return 0;
}
