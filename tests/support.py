"""Targets and campaigns for the tests."""

import subprocess
import sys
from pathlib import Path

from praxis_fuzz.cli.options import Project
from praxis_fuzz.engine.settings import Settings
from praxis_fuzz.engine.supervisor import Supervisor

ROOT = Path(__file__).parent.parent


def folder_of(name):
    example = ROOT / "harness" / "targets" / name
    return example if example.exists() else ROOT / "tests" / "programs" / name


def config_of(name, fixed=False):
    return folder_of(name) / ("fixed.toml" if fixed else "praxis.toml")


def project_of(name, out, fixed=False):
    return Project(config_of(name, fixed), None, None, None, out, False)


def campaign(project, iterations, seed=1, **settings):
    summary = Supervisor(project.target, Settings(seed, iterations, **settings), project.store).run()
    assert not summary.restarts or any(finding.kind == "timeout" for finding in summary.findings)
    return summary


def serious(summary):
    return [finding for finding in summary.findings if finding.severity != "info"]


def praxis(*arguments, **options):
    """Run the command in a process of its own."""
    command = [sys.executable, "-m", "praxis_fuzz", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)
