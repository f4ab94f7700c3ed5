"""Ctx: set-up, calls, invariants, actions and hints, on the example programs."""

import struct
from typing import Annotated, Literal

import pytest
from solders.instruction import AccountMeta, Instruction
from solders.pubkey import Pubkey

from praxis_fuzz import Address, Ctx, HarnessError, Svm, is_stale
from praxis_fuzz.svm.litesvm import LiteSvm
from support import config_of, folder_of


@pytest.fixture
def example(tmp_path):
    return lambda name, fixed=True, **options: Ctx.from_config(config_of(name, fixed), out=tmp_path, seed=1, **options)


@pytest.mark.parametrize("backend", ["litesvm", "mollusk", LiteSvm])
def test_calls_keep_what_is_given_and_solve_the_rest(example, backend):
    ctx = example("vault", backend=backend if isinstance(backend, str) else backend())
    mint, carol = ctx.spawn_mint("usd"), ctx.spawn_signer("carol")
    vault = ctx.spawn_pda("vault", carol, mint)
    ctx.call("initialize", accounts={"admin": carol, "mint": mint})
    saved, held = ctx.snapshot(), ctx.balance(carol, mint)
    ctx.view("deposit", amount=5)
    assert ctx.call("deposit", amount=7, accounts={"owner": carol}).args.amount == 7
    assert [position.shares for position in ctx.read_all("position", owner=carol)] == [7]
    assert (ctx.read(vault).total_assets, ctx.balance(carol, mint)) == (7, held - 7)
    assert ctx.try_call("withdraw", shares=8, accounts={"owner": carol}).error == "InsufficientShares"
    ctx.restore(saved)
    assert ctx.read_all("position") == [] and isinstance(ctx.svm, Svm)
    assert ctx.read(vault).admin == carol == Pubkey.from_string(repr(carol)) == ctx.read(vault)["admin"]
    assert ctx.account(vault).owner == ctx.program_id == bytes(ctx.program_id) != carol


def test_a_call_learns_seeds_that_the_idl_lacks(example):
    ctx = example("amm")
    pool = ctx.call("initialize_pool", fee_bps=25).accounts.pool
    ctx.call("add_liquidity", max_amount_a=1000, max_amount_b=4000, accounts={"user": ctx.spawn_signer("bob")})
    assert (ctx.read(pool).fee_bps, ctx.read(pool).reserve_b) == (25, 4000)


def test_time_prices_and_views(example):
    ctx = example("lending")
    feed = ctx.spawn_price_feed(price=2)
    ctx.call("initialize_market", accounts={"price_feed": feed})
    for name, amount in (("add_liquidity", 10**6), ("deposit", 1000), ("borrow", 1000)):
        ctx.call(name, amount=amount)
    assert ctx.view("get_health_factor").return_int == 17_000
    start = ctx.clock.slot
    ctx.wait(seconds=365 * 86_400)
    ctx.set_price(feed, 1)
    assert ctx.view("get_debt").return_int == 1050 and is_stale(start, ctx.clock.slot)
    assert ctx.view("get_health_factor").return_int < 10_000


def test_bad_calls_say_why(example):
    ctx = example("vault")
    ctx.call("initialize")
    for given, message in (
        ({"amount": 0}, "deposit fails with ZeroAmount"),
        ({"amuont": 1}, "did you mean 'amount'"),
        ({"amount": -1}, "expected a u64"),
        ({"accounts": {"owner": 5}}, "5 is not an address"),
        ({"accounts": {"owner": ctx.spawn_pda("keyless")}}, "no private key"),
    ):
        with pytest.raises(HarnessError, match=message):
            ctx.call("deposit", **given)


def test_tallies_follow_the_state_and_calls_in_invariants_leave_none(example):
    ctx = example("vault", iterations=800)

    @ctx.invariant(after="deposit")
    def meddles(svm):
        svm.try_call("deposit", amount=1)

    @ctx.invariant
    def counts(svm, result):
        svm.tally["made"] += result.success * sum(call.name == "initialize" for call in result.calls)
        assert len(svm.read_all("vault")) == svm.tally["made"]

    assert ctx.run() == []

    @ctx.invariant(at_end=True, severity="critical")
    def few_vaults(svm):
        assert svm.tally["made"] < 2

    [finding] = ctx.run()
    assert (finding.invariant, finding.severity, finding.actions) == ("few_vaults", "critical", 2)
    assert "expected < 2, actual 2" in finding.message and ctx.read_all("vault") == []


def test_hints_bind_every_call(example):
    ctx = example("vault", iterations=500, mutations=[])
    ctx.hint("deposit", amount=range(10, 20))
    ctx.hint("harvest", amount=3)
    ctx.invariant(after="deposit")(lambda result: 10 <= result.args.amount < 20)
    ctx.invariant(after="harvest", name="never_three")(lambda result: result.args.amount != 3)
    assert [finding.invariant for finding in ctx.fuzz_instructions("deposit", "harvest")] == ["never_three"]


def test_actions_fuzz_a_program_with_no_idl(example, tmp_path):
    client = example("vault")
    ctx = Ctx(folder_of("vault") / "fixed.so", program_id=client.program_id, out=tmp_path, seed=1, iterations=1000)
    with pytest.raises(HarnessError, match="tested nothing"):
        ctx.run(iterations=20)
    initialize = client.instruction("initialize")
    client.execute(initialize)
    deposit, vault = client.instruction("deposit"), initialize.accounts[2].pubkey

    @ctx.action(when=lambda: not ctx.account(vault))
    def start():
        return initialize

    @ctx.action(weight=3, when=lambda: ctx.account(vault))
    def pay(amount: Annotated[int, range(1, 100)], times: Literal[1, 2], witness: Address):
        assert ctx.account(vault) and isinstance(witness, Address)
        metas = [*deposit.accounts, AccountMeta(witness, False, False)]
        return [Instruction(ctx.program_id, deposit.data[:8] + struct.pack("<Q", amount), metas)] * times

    @ctx.invariant(after="pay")
    def stays_small(svm):
        return svm.balance(initialize.accounts[3].pubkey) < 200

    [finding] = ctx.run()
    assert [step.calls[0].name for step in finding.steps][:3] == ["start", "pay", "pay"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def configure(ctx)\n", r"fuzz.py:1: .*SyntaxError"),
        ("x = 1\n", r"defines no configure"),
        ("def configure(ctx):\n    ctx.call('initialise')\n", r"fuzz.py:2: .*did you mean 'initialize'"),
        (
            "def configure(ctx):\n    ctx.invariant(lambda svm: svm.read_all('vault')[0].asets)\n",
            r"fuzz.py:2: in the inv",
        ),
        ("def configure(ctx):\n    ctx.action(name='odd')(lambda: 5)\n", r"action odd: expected an Instruction"),
    ],
)
def test_a_mistake_is_never_a_finding(example, tmp_path, source, message):
    (tmp_path / "fuzz.py").write_text(source)
    with pytest.raises(HarnessError, match=message):
        example("vault", harness=tmp_path / "fuzz.py").run(iterations=300)
    assert not list(tmp_path.glob("findings/*"))
