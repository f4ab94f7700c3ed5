"""Addresses as the user sees them. The core uses raw bytes."""

from functools import lru_cache
from typing import Any

from solders.keypair import Keypair
from solders.pubkey import Pubkey

from praxis_fuzz.errors import HarnessError
from praxis_fuzz.idl.constructs import key_bytes

AddressLike = Pubkey | Keypair | bytes | str


class Address(Pubkey):
    """A solders Pubkey that prints as base58, and also equals its 32 bytes and its base58 text."""

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Pubkey):
            return Pubkey.__eq__(self, other)
        return other == (str(self) if isinstance(other, str) else bytes(self))

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = Pubkey.__hash__

    def __repr__(self) -> str:
        return str(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return address_of, (bytes(self),)


@lru_cache(1 << 14)
def address_of(key: bytes) -> Address:
    return Address(key)


def raw_key(address: Any) -> bytes:
    if isinstance(address, Pubkey):
        return bytes(address)
    try:
        return key_bytes(address)
    except ValueError:
        raise HarnessError(f"{address!r:.80} is not an address") from None
