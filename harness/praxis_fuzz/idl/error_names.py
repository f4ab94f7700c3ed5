"""Names for the custom error codes of the target and of the programs that it commonly calls."""

from praxis_fuzz.idl.model import Idl
from praxis_fuzz.text import key_of


def _numbered(first: int, names: str) -> dict[int, str]:
    return dict(enumerate(names.split(), first))


_ANCHOR = {
    **_numbered(
        100, "InstructionMissing InstructionFallbackNotFound InstructionDidNotDeserialize InstructionDidNotSerialize"
    ),
    **_numbered(1000, "IdlInstructionStub IdlInstructionInvalidProgram IdlAccountNotEmpty"),
    1500: "EventInstructionStub",
    **_numbered(
        2000,
        """ConstraintMut ConstraintHasOne ConstraintSigner ConstraintRaw ConstraintOwner ConstraintRentExempt
        ConstraintSeeds ConstraintExecutable ConstraintState ConstraintAssociated ConstraintAssociatedInit
        ConstraintClose ConstraintAddress ConstraintZero ConstraintTokenMint ConstraintTokenOwner
        ConstraintMintMintAuthority ConstraintMintFreezeAuthority ConstraintMintDecimals ConstraintSpace
        ConstraintAccountIsNone ConstraintTokenTokenProgram ConstraintMintTokenProgram
        ConstraintAssociatedTokenTokenProgram ConstraintMintGroupPointerExtension
        ConstraintMintGroupPointerExtensionAuthority ConstraintMintGroupPointerExtensionGroupAddress
        ConstraintMintGroupMemberPointerExtension ConstraintMintGroupMemberPointerExtensionAuthority
        ConstraintMintGroupMemberPointerExtensionMemberAddress ConstraintMintMetadataPointerExtension
        ConstraintMintMetadataPointerExtensionAuthority ConstraintMintMetadataPointerExtensionMetadataAddress
        ConstraintMintCloseAuthorityExtension ConstraintMintCloseAuthorityExtensionAuthority
        ConstraintMintPermanentDelegateExtension ConstraintMintPermanentDelegateExtensionDelegate
        ConstraintMintTransferHookExtension ConstraintMintTransferHookExtensionAuthority
        ConstraintMintTransferHookExtensionProgramId ConstraintDuplicateMutableAccount""",
    ),
    **_numbered(
        2500,
        """RequireViolated RequireEqViolated RequireKeysEqViolated RequireNeqViolated RequireKeysNeqViolated
        RequireGtViolated RequireGteViolated""",
    ),
    **_numbered(
        3000,
        """AccountDiscriminatorAlreadySet AccountDiscriminatorNotFound AccountDiscriminatorMismatch
        AccountDidNotDeserialize AccountDidNotSerialize AccountNotEnoughKeys AccountNotMutable
        AccountOwnedByWrongProgram InvalidProgramId InvalidProgramExecutable AccountNotSigner AccountNotSystemOwned
        AccountNotInitialized AccountNotProgramData AccountNotAssociatedTokenAccount AccountSysvarMismatch
        AccountReallocExceedsLimit AccountDuplicateReallocs""",
    ),
    4000: "StateInvalidAddress",
    **_numbered(4100, "DeclaredProgramIdMismatch TryingToInitPayerAsProgramAccount InvalidNumericConversion"),
    5000: "Deprecated",
}

_SYSTEM = _numbered(
    0,
    """AccountAlreadyInUse ResultWithNegativeLamports InvalidProgramId InvalidAccountDataLength MaxSeedLengthExceeded
    AddressWithSeedMismatch NonceNoRecentBlockhashes NonceBlockhashNotExpired NonceUnexpectedBlockhashValue""",
)

# Token-2022 continues the list of the first token program, which ends at 19.
_TOKEN = _numbered(
    0,
    """NotRentExempt InsufficientFunds InvalidMint MintMismatch OwnerMismatch FixedSupply AlreadyInUse
    InvalidNumberOfProvidedSigners InvalidNumberOfRequiredSigners UninitializedState NativeNotSupported
    NonNativeHasBalance InvalidInstruction InvalidState Overflow AuthorityTypeNotSupported MintCannotFreeze
    AccountFrozen MintDecimalsMismatch NonNativeNotSupported ExtensionTypeMismatch ExtensionBaseMismatch
    ExtensionAlreadyInitialized ConfidentialTransferAccountHasBalance ConfidentialTransferAccountNotApproved
    ConfidentialTransferDepositsAndTransfersDisabled ConfidentialTransferElGamalPubkeyMismatch
    ConfidentialTransferBalanceMismatch MintHasSupply NoAuthorityExists TransferFeeExceedsMaximum
    MintRequiredForTransfer FeeMismatch FeeParametersMismatch ImmutableOwner AccountHasWithheldTransferFees NoMemo
    NonTransferable NonTransferableNeedsImmutableOwnership MaximumPendingBalanceCreditCounterExceeded
    MaximumDepositAmountExceeded CpiGuardSettingsLocked CpiGuardTransferBlocked CpiGuardBurnBlocked
    CpiGuardCloseAccountBlocked CpiGuardApproveBlocked CpiGuardSetAuthorityBlocked CpiGuardOwnerChangeBlocked
    ExtensionNotFound NonConfidentialTransfersDisabled ConfidentialTransferFeeAccountHasWithheldFee
    InvalidExtensionCombination InvalidLengthForAlloc AccountDecryption ProofGeneration
    InvalidProofInstructionOffset HarvestToMintDisabled SplitProofContextStateAccountsNotSupported
    NotEnoughProofContextStateAccounts MalformedCiphertext CiphertextArithmeticFailed PedersenCommitmentMismatch
    RangeProofLengthMismatch IllegalBitLength FeeCalculation IllegalMintBurnConversion InvalidScale MintPaused
    PendingBalanceNonZero""",
)

_BY_PROGRAM = {
    bytes(32): _SYSTEM,
    key_of("TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA"): _TOKEN,
    key_of("TokenzQdBNbLqP5VEhdkAS6EPFLC1PHnBqCXEpPxuEb"): _TOKEN,
    key_of("ATokenGPvbdGVxr1b2hvZbsiqW5xWH25efTNsLJA8knL"): {0: "InvalidOwner"},
}


def error_name(idl: Idl, program: bytes, is_target: bool, code: int) -> str:
    """The name of the error `code` that `program` raised, or `Custom(code)`."""
    tables = [idl.errors] if is_target else []
    if is_target and "anchor" in idl.dialect:
        tables.append(_ANCHOR)
    tables.append(_BY_PROGRAM.get(program, {}))
    return next((table[code] for table in tables if code in table), f"Custom({code})")
