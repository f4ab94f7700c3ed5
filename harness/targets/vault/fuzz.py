"""The four invariants of the vault. Its properties are in test_properties.py."""

from praxis_fuzz import Ctx


def configure(ctx: Ctx) -> None:
    @ctx.invariant
    def assets_cover_shares(svm):
        for vault in svm.read_all("vault"):
            assert svm.balance(vault.vault_token) >= vault.total_assets
            assert vault.total_assets >= vault.total_shares

    @ctx.invariant
    def no_balance_wraps(svm):
        # A balance that went below zero would come back as more than was ever issued.
        for position in svm.read_all("position"):
            vault = svm.read(position.vault)
            assert position.shares <= vault.total_shares <= svm.read(vault.mint).supply

    @ctx.invariant
    def version_is_set(svm):
        for vault in svm.read_all("vault"):
            assert vault.version >= 1

    @ctx.invariant(after=("deposit", "withdraw", "harvest"))
    def nothing_works_before_initialize(result, before):
        assert result.accounts.vault in [vault.address for vault in before.read_all("vault")]
