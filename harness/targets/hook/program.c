// A Token-2022 transfer hook that holds each owner to a spending allowance.
// Two bugs are planted, both in execute. -DFIXED builds the twin without them.
#include "anchor.h"

ERROR(AllowanceExceeded, 6000, "The transfer is over the remaining allowance");
ERROR(NotTransferring, 6001, "The hook was called outside a transfer");

#define LARGE_TRANSFER 1000000000
#define LEVY_DIVISOR 100

typedef struct PACKED {
    Pubkey mint, owner;
    u64 remaining, levy_owed;
} Allowance;

typedef struct PACKED {
    u8 kind, address_or_seeds[32];
    bool is_signer, is_writable;
} ExtraMeta;

// The transfer-hook interface's ExtraAccountMetaList.
typedef struct PACKED {
    u64 tag;
    u32 length, count;
    ExtraMeta allowance, token_program;
} MetaList;

// Token-2022 pads a mint or account to the size of an account, then adds one of these and the extensions.
enum { TYPE_MINT = 1, TYPE_ACCOUNT = 2 };

NOINLINE Result expect_extended(const Account *account, u8 type) {
    TRY(expect_owner(account, &TOKEN_2022_PROGRAM));
    const u64 multisig_size = 355;
    bool extended = account->data_len > sizeof(TokenAccount) && account->data_len != multisig_size;
    return extended && account->data[sizeof(TokenAccount)] == type ? OK : &AccountDidNotDeserialize;
}

// Token-2022 sets this flag only while it calls the hook.
NOINLINE bool is_transferring(const Account *account) {
    const u16 transfer_hook_account = 15;
    typedef struct PACKED {
        u16 type, length;
        bool transferring;
    } Extension;
    for (u64 at = sizeof(TokenAccount) + 1; at + sizeof(Extension) <= account->data_len;) {
        const Extension *extension = (const Extension *)(account->data + at);
        if (extension->type == transfer_hook_account) return extension->transferring;
        at += sizeof extension->type + sizeof extension->length + extension->length;
    }
    return false;
}

INSTRUCTION(initialize_extra_account_meta_list) {
    ACCOUNTS(authority, extra_account_meta_list, mint, system_program);
    SIGNER(authority);
    MUT(authority, extra_account_meta_list);
    CHECK(mint, expect_extended(mint, TYPE_MINT));
    CONSTRAINT(authority, as_mint(mint)->has_authority && key_eq(authority->key, &as_mint(mint)->authority));
    PDA(extra_account_meta_list, TEXT("extra-account-metas"), KEY(mint));
    PROGRAM(system_program, SYSTEM_PROGRAM);

    enum { FIXED_ADDRESS, PDA_OF_HOOK };
    // Three seeds: a literal (1) of 9 bytes, the key (3) of account 1, and the key of account 3.
    const ExtraMeta allowance = {PDA_OF_HOOK, "\1\11allowance\3\1\3\3", false, true};
    create_account(authority, extra_account_meta_list, sizeof(MetaList), ctx->program_id,
                   &extra_account_meta_list_seeds);
    MetaList *list = (MetaList *)extra_account_meta_list->data;
    *list = (MetaList){TAG_execute, sizeof list->count + 2 * sizeof(ExtraMeta), 2, allowance, {.kind = FIXED_ADDRESS}};
    *(Pubkey *)list->token_program.address_or_seeds = TOKEN_2022_PROGRAM;
    return OK;
}

INSTRUCTION(open_allowance) {
    ARGS(u64 amount);
    ACCOUNTS(owner, mint, allowance, system_program);
    SIGNER(owner);
    MUT(owner, allowance);
    CHECK(mint, expect_extended(mint, TYPE_MINT));
    PDA(allowance, TEXT("allowance"), KEY(mint), KEY(owner));
    PROGRAM(system_program, SYSTEM_PROGRAM);

    INIT(Allowance, state, allowance, owner);
    *state = (Allowance){*mint->key, *owner->key, .remaining = args->amount};
    return OK;
}

INSTRUCTION(set_allowance) {
    ARGS(u64 amount);
    ACCOUNTS(owner, allowance);
    SIGNER(owner);
    MUT(allowance);
    LOAD(Allowance, state, allowance);
    HAS_ONE(allowance, state, owner);

    state->remaining = args->amount;
    return OK;
}

// Token-2022 calls this in each transfer. Its tag is the interface's.
INSTRUCTION(execute) {
    ARGS(u64 amount);
    ACCOUNTS(source_token, mint, destination_token, owner, extra_account_meta_list, allowance, token_program);
    MUT(allowance);
    PROGRAM(token_program, TOKEN_2022_PROGRAM);
    CHECK(mint, expect_extended(mint, TYPE_MINT));
    CHECK(source_token, expect_extended(source_token, TYPE_ACCOUNT));
    CHECK(source_token, expect_key(&as_token(source_token)->mint, mint->key, &ConstraintTokenMint));
    PDA(extra_account_meta_list, TEXT("extra-account-metas"), KEY(mint));
    LOAD(Allowance, state, allowance);
    // Bug: it trusts that Token-2022 resolved the extra account, so a direct call may pass anybody's allowance.
#ifdef FIXED
    PDA(allowance, TEXT("allowance"), KEY(mint), KEY(owner));
    REQUIRE(is_transferring(source_token), NotTransferring);
#endif

    if (args->amount > LARGE_TRANSFER) {
        u64 levy = args->amount / LEVY_DIVISOR;
#ifdef FIXED
        state->levy_owed += min(levy, ~state->levy_owed);
#else
        // Bug: it moves the levy with a transfer of the same mint. The runtime refuses to re-enter Token-2022.
        struct PACKED {
            TokenAmount transfer;
            u8 decimals;
        } data = {{TOKEN_TRANSFER_CHECKED, levy}, as_mint(mint)->decimals};
        INVOKE(&TOKEN_2022_PROGRAM, VALUE(data), nullptr, AS_RECEIVED(source_token), READS(mint),
               AS_RECEIVED(destination_token), AS_RECEIVED(owner));
#endif
    }
    REQUIRE(args->amount <= state->remaining, AllowanceExceeded);
    state->remaining -= args->amount;
    return OK;
}

ANCHOR_PROGRAM(initialize_extra_account_meta_list, open_allowance, set_allowance, execute)
