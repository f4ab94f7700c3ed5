"""The seven properties of the vault. Run them with `praxis test`, and on the twin with `--config fixed.toml`."""

from typing import Annotated, Literal

import pytest

from praxis_fuzz import Ctx, property_test, u64

Amount = Annotated[int, range(1, 10**12)]


class Vault:
    """One initialized vault, and a client for it."""

    def __init__(self, ctx):
        self.ctx, self.mint = ctx, ctx.spawn_mint(balance=2**61)
        self.admin, self.alice, self.bob = map(ctx.spawn_signer, ("admin", "alice", "bob"))
        self.address = ctx.call("initialize", accounts={"admin": self.admin, "mint": self.mint}).accounts.vault

    @property
    def state(self):
        return self.ctx.read(self.address)

    def shares(self, owner):
        return sum(position.shares for position in self.ctx.read_all("position", owner=owner))

    def deposit(self, owner, amount):
        return self.ctx.try_call("deposit", amount=amount, accounts={"owner": owner, "vault": self.address})

    def withdraw(self, owner, shares):
        return self.ctx.try_call("withdraw", shares=shares, accounts={"owner": owner, "vault": self.address})

    def harvest(self, amount):
        return self.ctx.try_call("harvest", amount=amount, accounts={"admin": self.admin, "vault": self.address})


@pytest.fixture(scope="module")
def vault():
    return Vault(Ctx.from_config())


@property_test
def test_first_deposit_is_one_to_one(vault, amount: Amount):
    assert vault.deposit(vault.alice, amount).success
    assert vault.shares(vault.alice) == vault.state.total_assets == amount


@property_test
def test_deposit_then_withdraw_gains_nothing(vault, earlier: Amount, earned: Amount, amount: Amount):
    assert vault.deposit(vault.alice, earlier).success and vault.harvest(earned).success
    held = vault.ctx.balance(vault.bob, vault.mint)
    if vault.deposit(vault.bob, amount).success:
        assert vault.withdraw(vault.bob, vault.shares(vault.bob)).success
    assert vault.ctx.balance(vault.bob, vault.mint) <= held


@property_test
def test_shares_add_up(vault, first: Amount, earned: Amount, second: Amount, taken: Amount):
    assert vault.deposit(vault.alice, first).success and vault.harvest(earned).success
    vault.deposit(vault.bob, second)
    assert vault.withdraw(vault.alice, min(taken, first)).success
    assert vault.state.total_shares == vault.shares(vault.alice) + vault.shares(vault.bob)


@property_test
def test_nobody_overdraws(vault, own: Amount, others: Amount, excess: Amount):
    assert vault.deposit(vault.alice, own).success and vault.deposit(vault.bob, others).success
    assert vault.withdraw(vault.alice, own + excess).error == "InsufficientShares"


@property_test
def test_zero_is_refused(vault, earlier: Amount):
    assert vault.deposit(vault.alice, earlier).success
    for result in (vault.deposit(vault.alice, 0), vault.withdraw(vault.alice, 0), vault.harvest(0)):
        assert result.error == "ZeroAmount"


@property_test
def test_harvest_raises_the_rate(vault, amount: Amount, earned: Amount):
    assert vault.deposit(vault.alice, amount).success
    old = vault.state
    assert vault.harvest(earned).success
    assert vault.state.total_assets * old.total_shares > old.total_assets * vault.state.total_shares


@property_test
def test_arithmetic_never_panics(vault, first: Amount, amount: u64, edge: Literal[0, 1, 2]):
    assert vault.deposit(vault.alice, first).success
    amount = (amount, 2**64 - 1, 2**64 - first)[edge]
    for result in (vault.harvest(amount), vault.deposit(vault.bob, amount), vault.withdraw(vault.alice, amount)):
        assert not result.panicked
