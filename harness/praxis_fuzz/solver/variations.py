"""Other ways to make a call that works, which its IDL allows and no comparison hints at."""

from collections.abc import Iterator
from itertools import cycle

from praxis_fuzz.actions.recipe import EXTRA, Recipe
from praxis_fuzz.actions.sources import Actor, Fresh, Literal, Mint, Multisig, SameAs, TokenAccount
from praxis_fuzz.solver.lab import Steps
from praxis_fuzz.solver.site import MAX_EXTRA_SLOTS, Site
from praxis_fuzz.svm.protocol import SIGNER
from praxis_fuzz.world import tokens
from praxis_fuzz.world.addresses import NATIVE_MINT, TOKEN, TOKEN_PROGRAMS, address_for

_MULTISIG_MINT = Literal(address_for("the multisig's mint"))


def with_multisigs(site: Site) -> Iterator[Steps]:
    """Where an authority need not sign because its members may follow, a multisig takes the wallet's place."""
    interface = site.plan.instruction
    if not any(slot.signer for slot in interface.remaining):
        return
    owners = (site.account(slot).owner for slot in site.keys)
    program = next((owner for owner in owners if owner in TOKEN_PROGRAMS), TOKEN)
    for slot in (slot.name for slot in interface.slots if slot.may_sign and slot.name in site.keys):
        recipe = site.recipe.bound(slot, Multisig(program), site.flags(slot) & ~SIGNER)
        for member in range(2):
            recipe = recipe.bound(f"{EXTRA}{member}", Actor(member), SIGNER)
        yield site.using(_handed_over(site, recipe, slot, program))


def with_more_accounts(site: Site) -> Iterator[Steps]:
    """Any call may be followed by more accounts, new or repeated, and an IDL seldom tells what they do."""
    passed = sum(slot.startswith(EXTRA) for slot in site.plan.slots)
    repeated = [SameAs(slot) for slot in list(site.keys)[-1:]]
    for pattern in ([Fresh()], repeated, [Fresh(), *repeated], [*repeated, Fresh()]):
        recipe = site.recipe
        for number, source in zip(range(passed, MAX_EXTRA_SLOTS), cycle(pattern)):
            recipe = recipe.bound(f"{EXTRA}{number}", source, 0)
            yield site.using(recipe)


def _handed_over(site: Site, recipe: Recipe, authority: str, program: bytes) -> Recipe:
    """The call's mints and token accounts, as they would be had the multisig always been their authority."""
    own_mint = Mint(SameAs(authority), program=program, address=_MULTISIG_MINT, freezes=1)
    for slot in site.keys:
        account = site.account(slot)
        if tokens.is_mint(account):
            recipe = recipe.bound(slot, own_mint)
        elif tokens.is_token_account(account):
            mint = Literal(NATIVE_MINT) if account.data[:32] == NATIVE_MINT else own_mint
            is_own = account.data[32:64] == site.scope[authority]
            recipe = recipe.bound(slot, TokenAccount(mint, SameAs(authority) if is_own else Actor(1)))
    return recipe
