"""A campaign started from Python. Each starts afresh, so that a seed always gives the same run."""

import os
import re
import shlex
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from praxis_fuzz.api.mistakes import NothingTested, shown
from praxis_fuzz.api.session import session
from praxis_fuzz.engine.settings import Settings
from praxis_fuzz.engine.summary import Summary
from praxis_fuzz.engine.supervisor import Supervisor
from praxis_fuzz.executor.target import Target
from praxis_fuzz.findings.bundle import Bundle
from praxis_fuzz.findings.finding import Finding
from praxis_fuzz.findings.replay import replay
from praxis_fuzz.findings.store import Store, read_bundle
from praxis_fuzz.findings.story import tell

REPLAY = "PRAXIS_REPLAY"


class _KeepingFindings(Store):
    """A scratch store whose findings are also written to a lasting one."""

    def __init__(self, scratch: Path, lasting: Store) -> None:
        super().__init__(scratch)
        self._lasting = lasting

    def save(self, bundle: Bundle) -> None:
        path = self._lasting.findings_folder / f"{bundle.finding.id}.bundle"
        # `praxis replay` does not know the set-up and the invariants, so the same Python has to run again.
        script = shlex.join(["python", *sys.argv])
        bundle.finding.replay_cmd = (
            session.test_command("--replay", shown(path)) or f"{REPLAY}={shlex.quote(str(shown(path)))} {script}"
        )
        path.unlink(missing_ok=True)  # it may come from another set-up
        self._lasting.save(bundle)


def default_out() -> Path:
    name = f"{session.test_file.stem}.{session.test_name}" if session.test_file else "script"
    return Path(".praxis", "python", re.sub(r"[^\w.-]+", "_", name)[:200])


def run_campaign(target: Target, settings: Settings, out: Path) -> Summary:
    with TemporaryDirectory(prefix="praxis-") as scratch:
        return Supervisor(target, settings, _KeepingFindings(Path(scratch), Store(out.absolute()))).run()


def worth_failing(summary: Summary, aimed_at: tuple[str, ...]) -> list[Finding]:
    findings = [each for each in summary.findings if each.confidence == "confirmed" and each.fails("medium")]
    watched = {name: each for name, each in summary.instructions.items() if name in aimed_at or not aimed_at}
    if not findings and not any(each.successes for each in watched.values()):
        errors = [f"{name}: {each.top_errors[0].error}" for name, each in watched.items() if each.top_errors]
        cause = "; ".join(errors[:5]) or "nothing was sent; without an IDL, add a @ctx.action"
        raise NothingTested(f"the run tested nothing, because no call succeeded ({cause})")
    return findings


def replay_requested(target: Target) -> list[Finding] | None:
    """None, unless the environment names a bundle to run in place of a campaign."""
    if not (path := os.environ.get(REPLAY)):
        return None
    bundle = read_bundle(Path(path))
    result = replay(target, bundle)
    if not result.reproduced:
        return []
    message = result.verdict.message if result.verdict else bundle.finding.message
    return [bundle.finding.model_copy(update={"steps": tell(target.world, result.trace), "message": message})]
