// A model of a bridge that learns who signed from the instructions sysvar, and accepts a forged one.
#include "../common/treasury.h"

ERROR(NotApproved, 6010, "The guardian did not sign");

// Sysvar1nstructions1111111111111111111111111
static const Pubkey INSTRUCTIONS_SYSVAR = {
    {0x66d17b1817d5a706, 0xc0c2fd5504d4da35, 0xa57556218fc624c1, 0x000000085fcbbadb}};

typedef struct PACKED {
    u8 flags;
    Pubkey key;
} SysvarMeta;

// The sysvar holds a count, each instruction's offset, the instructions, and last the index of the running one.
// An instruction starts with a count and its accounts. All of these numbers are u16.
NOINLINE bool signed_current_instruction(const Account *sysvar, const Pubkey *key) {
    const u8 *data = sysvar->data, is_signer = 1;
    u64 size = sysvar->data_len;
    if (size < 4) return false;
    u64 entry = 2 + 2ul * *(const u16 *)(data + size - 2);
    if (entry + 2 > size) return false;
    u64 start = *(const u16 *)(data + entry);
    if (start + 2 > size) return false;
    u64 count = *(const u16 *)(data + start);
    if (start + 2 + count * sizeof(SysvarMeta) > size) return false;
    const SysvarMeta *metas = (const SysvarMeta *)(data + start + 2);
    for (u64 i = 0; i < count; i++)
        if (metas[i].flags & is_signer && key_eq(&metas[i].key, key)) return true;
    return false;
}

// The treasury's admin is the guardian.
INSTRUCTION(complete_transfer) {
    ARGS(u64 amount);
    ACCOUNTS(relayer, instructions_sysvar);
    SIGNER(relayer);
    // Bug: any account is read as the sysvar.
#ifdef FIXED
    ADDRESS(instructions_sysvar, INSTRUCTIONS_SYSVAR);
#endif
    PAYOUT_ACCOUNTS();
    REQUIRE(signed_current_instruction(instructions_sysvar, &state->admin), NotApproved);
    return spend_reserve(treasury, state, vault, destination, args->amount);
}

ANCHOR_PROGRAM(initialize, withdraw_reserve, complete_transfer)
