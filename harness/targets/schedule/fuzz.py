"""The rule of the schedule, which only passing time can break."""

from praxis_fuzz import Ctx


def configure(ctx: Ctx) -> None:
    @ctx.invariant
    def release_stops_at_the_total(svm):
        for schedule in svm.read_all("schedule"):
            assert schedule.released <= schedule.total
