"""How the command line uses a harness file."""

from pathlib import Path

from praxis_fuzz.api.ctx import Ctx
from praxis_fuzz.executor.target import Target


def apply_harness(target: Target, path: Path) -> None:
    """Run the file's `configure(ctx)`, and leave its set-up, invariants, actions and hints in the target."""
    Ctx(target, harness=path)
