from praxis_fuzz.actions.attacks.base import FOLLOW, attack, nth
from praxis_fuzz.actions.naming import AMOUNT
from praxis_fuzz.actions.scope import Scope
from praxis_fuzz.actions.sources import token_account
from praxis_fuzz.world import tokens
from praxis_fuzz.world.state import MINTS

_PLENTY, _SCARCE, _REAL = 0, 1, 2


@attack(7, "TokenMintMismatch", "token-mismatch", (_PLENTY, _SCARCE, _REAL, _PLENTY | FOLLOW))
def token_mint_mismatch(scope: Scope, slot: str, honest: bytes, variant: int) -> bytes | None:
    """Pass a worthless mint with the right authority and decimals, another real mint, or an account of either."""
    account = scope.account(scope[slot])
    is_holding = tokens.is_token_account(account)
    mint_key = account.data[:32] if is_holding else scope[slot]
    mint = scope.account(mint_key)
    if not tokens.is_mint(mint):
        return None
    if variant >= _REAL:
        other = nth([key for key in scope.candidates(MINTS) if key != mint_key], variant - _REAL)
    else:
        other = scope.fresh("look-alike mint")
        authority, decimals = mint.data[tokens.AUTHORITY_AT : tokens.SUPPLY_AT], mint.data[tokens.DECIMALS_AT]
        supply = tokens.BALANCE if variant == _PLENTY else AMOUNT
        scope.supplies[other] = tokens.new_mint(authority, mint.owner, decimals, supply)
    if other is None:
        return None
    if is_holding:
        return token_account(scope, other, account.data[32:64])
    for name, key in scope.items():
        if tokens.is_token_account(held := scope.account(key)) and held.data[:64] == mint_key + scope.wallet:
            scope[name] = token_account(scope, other, scope.wallet)
    return other
