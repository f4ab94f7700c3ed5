"""The rules of the constant-product pool."""

from praxis_fuzz import Ctx


def configure(ctx: Ctx) -> None:
    @ctx.invariant(after="swap")
    def product_never_falls(svm, result, before):
        old, new = before.read(result.accounts.pool), svm.read(result.accounts.pool)
        assert new.reserve_a * new.reserve_b >= old.reserve_a * old.reserve_b

    @ctx.invariant(after="swap")
    def deadline_is_kept(svm, result):
        assert svm.clock.timestamp <= result.args.deadline

    @ctx.invariant(after=("add_liquidity", "remove_liquidity"))
    def rounding_favours_the_pool(svm, result, before):
        old, new = before.read(result.accounts.pool), svm.read(result.accounts.pool)
        assert new.reserve_a * old.lp_supply >= old.reserve_a * new.lp_supply
        assert new.reserve_b * old.lp_supply >= old.reserve_b * new.lp_supply

    @ctx.invariant
    def vaults_cover_reserves_and_fees(svm):
        for pool in svm.read_all("pool"):
            assert svm.balance(pool.vault_a) >= pool.reserve_a + pool.fees_a
            assert svm.balance(pool.vault_b) >= pool.reserve_b + pool.fees_b
