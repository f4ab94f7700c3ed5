"""Other ways to make a call that works, which its IDL allows and no comparison hints at."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, cycle

from praxis_fuzz.actions import naming
from praxis_fuzz.actions.recipe import EXTRA, Recipe
from praxis_fuzz.actions.sources import Actor, Fresh, Literal, Mint, Multisig, Number, SameAs, TokenAccount
from praxis_fuzz.idl.types import Blob, Int, Key
from praxis_fuzz.solver.lab import Attempt, Steps
from praxis_fuzz.solver.site import MAX_EXTRA_SLOTS, Site
from praxis_fuzz.solver.solver import Solver
from praxis_fuzz.svm.protocol import SIGNER, WRITABLE
from praxis_fuzz.world import tokens
from praxis_fuzz.world.addresses import NATIVE_MINT, TOKEN, TOKEN_PROGRAMS, address_for
from praxis_mutators.record import Record, pack

_NESTED, _COMBINED, _REPAIR_BUDGET = 3, 48, 150
_MULTISIG_MINT = Literal(address_for("the multisig's mint"))


class Variations:
    def __init__(self, solver: Solver) -> None:
        self._solver, self._lab = solver, solver.lab
        self._by_multisig: deque[Steps] = deque(maxlen=_COMBINED)
        self._signatures: set[int] = set()

    def __call__(self, steps: Steps) -> Iterator[Attempt]:
        """Yields the attempts that end in a way that no variation did before."""
        for attempt in self._attempts(self._lab.attempt(steps)):
            if attempt.last.result and attempt.signature not in self._signatures:
                self._signatures.add(attempt.signature)
                yield attempt

    def _attempts(self, usual: Attempt) -> Iterator[Attempt]:
        if not usual.last.success:
            return
        lab, working = self._lab, [usual]
        site = Site(lab.book, usual)
        for edit in with_multisigs(site):
            if (repaired := self._solver.repair(edit, _REPAIR_BUDGET, guessing=True)) and repaired.last.success:
                working.append(repaired)
                yield repaired
                # One such call may give the multisig the role in which it makes another.
                self._by_multisig.append(path := repaired.steps)
                for other in self._by_multisig:
                    yield from map(lab.attempt, (other + path[-1:], path + other[-1:]))
        nested = (edit for dispatcher in self._dispatchers for edit in with_nested_calls(dispatcher, working))
        yield from map(lab.attempt, chain(nested, with_read_only_accounts(site), with_more_accounts(site)))

    @cached_property
    def _dispatchers(self) -> list[Site]:
        book = self._lab.book
        bare = (pack(Record(recipe=recipe.id)) for recipe in book.base.values() if not recipe.bindings)
        return [Site(book, attempt) for raw in bare if (attempt := self._lab.attempt((raw,))).last.result]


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
