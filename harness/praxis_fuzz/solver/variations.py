"""Other ways to make a call that works, which its IDL allows and no comparison hints at."""

from collections.abc import Iterable, Iterator
from itertools import cycle

from praxis_fuzz.actions import naming
from praxis_fuzz.actions.recipe import EXTRA, Recipe
from praxis_fuzz.actions.sources import Actor, Fresh, Literal, Mint, Multisig, Number, SameAs, TokenAccount
from praxis_fuzz.idl.types import Blob, Int, Key
from praxis_fuzz.solver.lab import Attempt, Steps
from praxis_fuzz.solver.site import MAX_EXTRA_SLOTS, Site
from praxis_fuzz.svm.protocol import SIGNER, WRITABLE
from praxis_fuzz.world import tokens
from praxis_fuzz.world.addresses import NATIVE_MINT, TOKEN, TOKEN_PROGRAMS, address_for
from praxis_mutators.record import Record, pack

_NESTED = 3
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
        recipe = _handed_over(site, recipe, slot, program)
        yield site.using(recipe)
        # It may also be given a second role, such as the delegate's, which a later call then relies on.
        for other in (other for other in site.keys if other != slot and naming.is_role(other)):
            yield site.using(recipe.bound(other, SameAs(slot)))
        for path in (path for path, node in site.leaves.items() if isinstance(node.layout, Key)):
            yield site.using(recipe.pinned(path, SameAs(slot)))


def with_read_only_accounts(site: Site) -> Iterator[Steps]:
    """A program that does not check may go on as if it had written."""
    for slot in site.keys:
        if (flags := site.flags(slot)) & WRITABLE:
            yield site.using(site.recipe.bound(slot, site.source(slot), flags & ~WRITABLE))


def with_nested_calls(site: Site, working: Iterable[Attempt]) -> Iterator[Steps]:
    """A call that takes bytes and names no account may dispatch other calls, whose accounts follow it."""
    blobs = [path for path, node in site.leaves.items() if isinstance(node.layout, Blob) and not node.layout.text]
    if len(blobs) != 1:
        return
    for attempt in working:
        _, keys, flags, data = attempt.last.instructions[-1]
        holder, _, name = blobs[0].rpartition(".")
        listing, _, index = holder.rpartition(".")
        counts = [path.removeprefix(holder) for path, node in site.leaves.items() if isinstance(node.layout, Int)]
        recipe = site.book.base[site.call.name]
        for number, item in enumerate([f"{listing}.{n}" for n in range(_NESTED)] if index.isdigit() else [holder]):
            recipe = recipe.pinned(f"{item}.{name}".lstrip("."), Literal(data))
            for count in counts:
                recipe = recipe.pinned(item + count, Number(len(keys)))
            for place, (key, flag) in enumerate(zip(keys, flags, strict=True), number * len(keys)):
                recipe = recipe.bound(f"{EXTRA}{place}", Literal(key), flag)
            listed = recipe.pinned(listing, Number(number + 1)) if index.isdigit() else recipe
            # The call runs by itself first, since that makes its accounts.
            yield (*attempt.steps, pack(Record(recipe=site.book.draft(listed))))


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
