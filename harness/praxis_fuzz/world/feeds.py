"""Pyth price feeds, in the legacy push format and as PriceUpdateV2."""

import struct
from hashlib import sha256
from typing import NamedTuple

from praxis_fuzz.svm.protocol import Account, Clock, rent_exempt
from praxis_fuzz.text import key_of

PYTH = key_of("FsJ3A3u2vn5cTVofAjvy6y5kwABJAqYWpe4975bi2epH")
PYTH_RECEIVER = key_of("rec5EKMGg6MxZYaMdyBfgwp4d5rB9T1VQH5pJv5LtFJ")
ONE = 10**8
_EXPONENT = -8
_LEGACY_SIZE, _UPDATE_SIZE = 3312, 134
_LEGACY_MAGIC = struct.pack("<III", 0xA1B2C3D4, 2, 3)
_UPDATE_TAG = sha256(b"account:PriceUpdateV2").digest()[:8]


class Price(NamedTuple):
    value: int
    confidence: int
    published: Clock


def is_feed(account: Account) -> bool:
    if account.owner == PYTH:
        return account.data.startswith(_LEGACY_MAGIC) and len(account.data) >= 240
    return account.owner == PYTH_RECEIVER and account.data.startswith(_UPDATE_TAG) and len(account.data) >= 133


def new_feed(owner: bytes, feed_id: bytes, price: Price) -> Account:
    if owner == PYTH:
        front = _LEGACY_MAGIC + struct.pack("<IIiII", _LEGACY_SIZE, 1, _EXPONENT, 10, 10)
        data = front.ljust(_LEGACY_SIZE, b"\0")
    else:
        data = struct.pack("<8s32xB32s16xi", _UPDATE_TAG, 1, feed_id, _EXPONENT).ljust(_UPDATE_SIZE, b"\0")
    return with_price(Account(rent_exempt(len(data)), data, owner), price)


def price_of(feed: Account) -> Price:
    if feed.owner == PYTH:
        value, confidence, slot = struct.unpack_from("<qQ8xQ", feed.data, 208)
        return Price(value, confidence, Clock(slot, *struct.unpack_from("<q", feed.data, 96)))
    value, confidence, timestamp, slot = struct.unpack_from("<qQ4xq24xQ", feed.data, 73)
    return Price(value, confidence, Clock(slot, timestamp))


def with_price(feed: Account, price: Price) -> Account:
    value, confidence, (slot, timestamp) = price
    data = bytearray(feed.data)
    if feed.owner == PYTH:
        struct.pack_into("<QQq16xQ16xq", data, 32, slot, slot, value, confidence, timestamp)
        struct.pack_into("<QqQqqQI4xQ", data, 176, slot, value, confidence, timestamp, value, confidence, 1, slot)
    else:
        struct.pack_into("<qQ", data, 73, value, confidence)
        struct.pack_into("<qqqQQ", data, 93, timestamp, timestamp - 1, value, confidence, slot)
    return feed._replace(data=bytes(data))


def steady(value: int, clock: Clock) -> Price:
    """A price as an honest feed publishes it in a calm market."""
    return Price(value, value // 1000, clock)


def aged(price: Price, now: Clock, slots: int) -> Price:
    slots = min(slots, now.slot)
    return price._replace(published=Clock(now.slot - slots, now.timestamp - slots * 2 // 5))
