"""The rules of the bridge."""

from praxis_fuzz import Ctx

PENDING = 0


def configure(ctx: Ctx) -> None:
    @ctx.invariant
    def vault_covers_the_books(svm):
        for bridge in svm.read_all("bridge"):
            assert svm.balance(bridge.vault) >= bridge.pending + bridge.locked + bridge.fees

    @ctx.invariant(at_end=True)
    def pending_transfers_add_up(svm):
        for bridge in svm.read_all("bridge"):
            transfers = svm.read_all("transfer", bridge=bridge.address, status=PENDING)
            assert bridge.pending == sum(transfer.amount for transfer in transfers)

    @ctx.invariant(after="release")
    def each_nonce_is_released_once(svm, result):
        nonce = result.accounts.bridge, result.args.nonce
        svm.tally[nonce] += 1
        assert svm.tally[nonce] == 1

    @ctx.invariant(after=("lock", "release"))
    def pause_stops_transfers(result, before):
        assert not before.read(result.accounts.bridge).paused

    @ctx.invariant(after="refund")
    def refunds_wait_for_the_timeout(svm, result):
        assert svm.clock.timestamp >= svm.read(result.accounts.transfer).expires_at
