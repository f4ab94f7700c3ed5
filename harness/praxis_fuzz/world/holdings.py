"""Who holds what, and what a transaction moved."""

from collections.abc import Callable, Container, Mapping
from typing import NamedTuple

from praxis_fuzz.svm.protocol import Account, rent_exempt
from praxis_fuzz.world.addresses import NATIVE_MINT
from praxis_fuzz.world.tokens import amount_of, is_token_account

LAMPORTS = b"lamports"
MORE_THAN_RENT = 10**7  # lamports, for an account of a usual size


class Movement(NamedTuple):
    account: bytes
    holder: bytes  # a token account's owner, or else the account itself
    asset: bytes  # a mint, or LAMPORTS, which includes wrapped SOL
    amount: int


def movements(before: Callable[[bytes], Account], changes: Mapping[bytes, Account]) -> list[Movement]:
    """Changes in balances. The rent that an account's data locks up is nobody's balance."""
    moved: dict[tuple[bytes, bytes, bytes], int] = {}
    for key, new in changes.items():
        for sign, account in ((-1, before(key)), (1, new)):
            if is_token_account(account):
                mint = account.data[:32]
                place, amount = (
                    (key, account.data[32:64], LAMPORTS if mint == NATIVE_MINT else mint),
                    amount_of(account),
                )
            else:
                place, amount = (key, key, LAMPORTS), account.lamports - _rent(account)
            moved[place] = moved.get(place, 0) + sign * amount
    return [Movement(*place, amount) for place, amount in moved.items() if amount]


def net_gains(
    holders: Container[bytes],
    before: Callable[[bytes], Account],
    changes: Mapping[bytes, Account],
) -> dict[bytes, int]:
    """What these holders gained, by asset. Paying rent is no loss, and getting it back is no gain."""
    gains: dict[bytes, int] = {}
    for _, holder, asset, amount in movements(before, changes):
        if holder in holders:
            gains[asset] = gains.get(asset, 0) + amount
    if lamports := gains.get(LAMPORTS):
        rents = [_rent(new) - _rent(before(key)) for key, new in changes.items()]
        if lamports < 0:
            gains[LAMPORTS] = min(0, lamports + sum(rent for rent in rents if rent > 0))
        else:
            gains[LAMPORTS] = max(0, lamports + sum(rent for rent in rents if rent < 0))
    return gains


def added(first: Mapping[bytes, int], second: Mapping[bytes, int]) -> dict[bytes, int]:
    totals = {asset: first.get(asset, 0) + second.get(asset, 0) for asset in (*first, *second)}
    return {asset: amount for asset, amount in totals.items() if amount}


def _rent(account: Account) -> int:
    if is_token_account(account) and account.data[:32] != NATIVE_MINT:
        return account.lamports
    return min(account.lamports, rent_exempt(len(account.data))) if account.data else 0
