"""Mints and token accounts of both token programs, as bytes."""

import struct
from collections.abc import Mapping, Sequence
from enum import IntEnum
from functools import lru_cache

from praxis_fuzz.svm.protocol import Account, rent_exempt
from praxis_fuzz.world.addresses import NATIVE_MINT, TOKEN, TOKEN_2022, TOKEN_PROGRAMS, on_curve

DECIMALS = 6
BALANCE = 10**13
# A mint with this supply is widely held: any wallet can get some.
WIDE_SUPPLY = 1000 * BALANCE
MINT_SIZE, ACCOUNT_SIZE = 82, 165
# Offsets in a token account, and in a mint.
MINT_AT, OWNER_AT, AMOUNT_AT = 0, 32, 64
AUTHORITY_AT, SUPPLY_AT, DECIMALS_AT = 4, 36, 44
_MULTISIG_SIZE = 355


class Extension(IntEnum):
    TRANSFER_FEE = 1
    TRANSFER_FEE_AMOUNT = 2
    CLOSE_AUTHORITY = 3
    CONFIDENTIAL = 4
    DEFAULT_STATE = 6
    IMMUTABLE_OWNER = 7
    INTEREST = 10
    PERMANENT_DELEGATE = 12
    TRANSFER_HOOK = 14
    TRANSFER_HOOK_ACCOUNT = 15
    CONFIDENTIAL_FEE = 16
    METADATA_POINTER = 18
    GROUP_POINTER = 20
    MEMBER_POINTER = 22
    SCALED_AMOUNT = 25
    PAUSABLE = 26
    PAUSABLE_ACCOUNT = 27


_REQUIRED_IN_ACCOUNTS = {
    Extension.TRANSFER_FEE: (Extension.TRANSFER_FEE_AMOUNT, bytes(8)),
    Extension.TRANSFER_HOOK: (Extension.TRANSFER_HOOK_ACCOUNT, bytes(1)),
    Extension.PAUSABLE: (Extension.PAUSABLE_ACCOUNT, b""),
}


def is_token_account(account: Account) -> bool:
    _, data, owner, _ = account
    return owner in TOKEN_PROGRAMS and (len(data) == ACCOUNT_SIZE or _is_extended(data, 2)) and data[108] != 0


def is_mint(account: Account) -> bool:
    _, data, owner, _ = account
    return owner in TOKEN_PROGRAMS and (len(data) == MINT_SIZE or _is_extended(data, 1)) and data[45] == 1


def amount_of(account: Account) -> int:
    return int.from_bytes(account.data[AMOUNT_AT : AMOUNT_AT + 8], "little")


def supply_of(mint: Account) -> int:
    return int.from_bytes(mint.data[SUPPLY_AT : SUPPLY_AT + 8], "little")


def is_receipt(mint: Account) -> bool:
    """Whether a program issues this token, as it does the shares of a pool."""
    return not is_mint(mint) or not on_curve(mint.data[AUTHORITY_AT:SUPPLY_AT])


def new_mint(
    authority: bytes,
    program: bytes = TOKEN,
    decimals: int = DECIMALS,
    supply: int = WIDE_SUPPLY,
    extensions: Mapping[Extension, bytes] | None = None,
    freezer: bytes | None = None,
) -> Account:
    data = struct.pack("<I32sQBBI32s", 1, authority, supply, decimals, 1, freezer is not None, freezer or b"")
    if not extensions:
        return Account(rent_exempt(MINT_SIZE), data, program)
    data = _extended(data, 1, extensions)
    return Account(rent_exempt(len(data) + 1024), data, program)  # room for metadata to grow


@lru_cache(1024)
def new_token_account(mint_key: bytes, mint: Account, owner: bytes, amount: int) -> Account:
    native = mint_key == NATIVE_MINT
    reserve = rent_exempt(ACCOUNT_SIZE) if native else 0
    data = struct.pack("<32s32sQ36xBIQ44x", mint_key, owner, amount, 1, native, reserve)
    if mint.owner == TOKEN_2022:
        present = extensions_of(mint)
        required = dict(added for needed_by, added in _REQUIRED_IN_ACCOUNTS.items() if needed_by in present)
        data = _extended(data, 2, {Extension.IMMUTABLE_OWNER: b"", **required})
    return Account(rent_exempt(len(data)) + amount * native, data, mint.owner)


def new_multisig(program: bytes, required: int, members: Sequence[bytes]) -> Account:
    data = bytes((required, len(members), 1)) + b"".join(members)
    return Account(rent_exempt(_MULTISIG_SIZE), data.ljust(_MULTISIG_SIZE, b"\0"), program)


def extensions_of(account: Account) -> dict[int, bytes]:
    found, at = {}, ACCOUNT_SIZE + 1
    while at + 4 <= len(account.data):
        kind, length = struct.unpack_from("<HH", account.data, at)
        found[kind] = account.data[at + 4 : at + 4 + length]
        at += 4 + length
    return found


def extension_sets(authority: bytes, mint: bytes) -> list[dict[Extension, bytes]]:
    """Extensions that Token-2022 allows together, in order of how likely a program is to accept them."""
    one_percent = struct.pack("<QQH", 0, BALANCE, 100)
    fee = {Extension.TRANSFER_FEE: 2 * authority + bytes(8) + 2 * one_percent}
    pointers = (Extension.METADATA_POINTER, Extension.GROUP_POINTER, Extension.MEMBER_POINTER)
    return [
        fee,
        {
            **dict.fromkeys(pointers, authority + mint),
            Extension.INTEREST: authority + struct.pack("<qhqh", 0, 500, 0, 500),
            Extension.CLOSE_AUTHORITY: authority,
        },
        {
            **fee,
            Extension.CONFIDENTIAL: authority + b"\1" + bytes(32),
            Extension.CONFIDENTIAL_FEE: authority + bytes(32) + b"\1" + bytes(64),
            Extension.DEFAULT_STATE: b"\1",
            Extension.PERMANENT_DELEGATE: authority,
            Extension.TRANSFER_HOOK: authority + bytes(32),
            Extension.SCALED_AMOUNT: authority + struct.pack("<dqd", 1, 0, 1),
            Extension.PAUSABLE: authority + b"\0",
        },
    ]


def _is_extended(data: bytes, account_type: int) -> bool:
    return len(data) > ACCOUNT_SIZE and len(data) != _MULTISIG_SIZE and data[ACCOUNT_SIZE] == account_type


def _extended(data: bytes, account_type: int, extensions: Mapping[Extension, bytes]) -> bytes:
    entries = b"".join(struct.pack("<HH", kind, len(value)) + value for kind, value in extensions.items())
    return data.ljust(ACCOUNT_SIZE, b"\0") + bytes((account_type,)) + entries
