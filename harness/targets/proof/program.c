// Encrypted debts. The owner settles one by proving, in zero knowledge, that its ciphertext is an encryption of zero.
// A bug is planted in settle. -DFIXED builds the twin without it.
#include "anchor.h"

ERROR(InvalidProof, 6000, "The account is not a zero-ciphertext proof context");
ERROR(ProofMismatch, 6001, "The proof is about another key or ciphertext");
ERROR(AlreadySettled, 6002, "The debt is already settled");

// ZkE1Gama1Proof11111111111111111111111111111
static const Pubkey ZK_PROOF_PROGRAM = {
    {0x28eaaee2ac756308, 0x6aa71b684d376b1a, 0x935574c038f6cc53, 0x0000004065d0056c}};

#define PROOF_ZERO_CIPHERTEXT 1

// What the ZK ElGamal proof program leaves behind once it has verified a proof.
typedef struct PACKED {
    Pubkey authority;
    u8 proof_type;
    u8 elgamal_pubkey[32], ciphertext[64];
} ProofContext;

typedef struct PACKED {
    Pubkey owner;
    u8 elgamal_pubkey[32], ciphertext[64];
    bool settled;
} Debt;

INSTRUCTION(open_debt) {
    ARGS(u8 elgamal_pubkey[32], ciphertext[64]);
    ACCOUNTS(owner, debt, system_program);
    SIGNER(owner);
    MUT(owner, debt);
    PDA(debt, TEXT("debt"), KEY(owner));
    PROGRAM(system_program, SYSTEM_PROGRAM);

    INIT(Debt, state, debt, owner);
    state->owner = *owner->key;
    sol_memcpy_(state->elgamal_pubkey, args->elgamal_pubkey, sizeof state->elgamal_pubkey);
    sol_memcpy_(state->ciphertext, args->ciphertext, sizeof state->ciphertext);
    return OK;
}

INSTRUCTION(settle) {
    ACCOUNTS(owner, debt, proof_context);
    SIGNER(owner);
    MUT(debt);
    LOAD(Debt, state, debt);
    PDA(debt, TEXT("debt"), KEY(owner));
    OWNER(proof_context, ZK_PROOF_PROGRAM);
    const ProofContext *proof = (const ProofContext *)proof_context->data;
    REQUIRE(proof_context->data_len == sizeof *proof && proof->proof_type == PROOF_ZERO_CIPHERTEXT, InvalidProof);
    // Bug: nothing ties the proof to this debt, so a proof about any ciphertext will do.
#ifdef FIXED
    REQUIRE(bytes_eq(proof->elgamal_pubkey, state->elgamal_pubkey, sizeof state->elgamal_pubkey), ProofMismatch);
    REQUIRE(bytes_eq(proof->ciphertext, state->ciphertext, sizeof state->ciphertext), ProofMismatch);
#endif
    REQUIRE(!state->settled, AlreadySettled);

    state->settled = true;
    return OK;
}

ANCHOR_PROGRAM(open_debt, settle)
