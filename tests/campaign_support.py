"""Campaigns as processes that a test can watch, signal and kill."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from praxis_fuzz.findings.corpus import checked_recipe, input_name
from praxis_fuzz.findings.store import Store
from support import ROOT, config_of, folder_of

ESCROW = ("--config", config_of("escrow"))
SAMPLES = ROOT / "tests" / "samples"
PLANTED = {"missing-signer", "missing-owner", "unchecked-address"}


def invoke(*arguments):
    """Run the command in this process, which spares its start-up. Not for those that fork workers."""
    from click.testing import CliRunner

    from praxis_fuzz.cli import main

    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@contextmanager
def started(*arguments, **options):
    command = [sys.executable, "-m", "praxis_fuzz", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, start_new_session=True, **pipes, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def living():
    """Process id -> its parent and its session."""
    found = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, parent, _, session = path.read_text().rpartition(")")[2].split()[:4]
            if state != "Z":
                found[int(path.parent.name)] = int(parent), int(session)
    return found


def children_of(pid):
    return [child for child, (parent, _) in living().items() if parent == pid]


def survivors_of(process):
    return [pid for pid, (_, session) in living().items() if session == process.pid]


def sound_contents(out):
    """Read everything in a campaign's folder, and return the names of its inputs and findings."""
    store = Store(out)
    for path in store.corpus.input_files():
        assert path.name == input_name(path.read_bytes())
    for path in store.corpus.recipe_files():
        assert path.name.startswith(checked_recipe(path.read_bytes(), path).id.hex())
    for bundle in store.bundles():
        assert store.crash_file(bundle).read_bytes() == bundle.input
        assert json.loads((store.findings_folder / f"{bundle.finding.id}.json").read_text())["id"] == bundle.finding.id
    for path in store.runs_folder.glob("*.json"):
        json.loads(path.read_text())
    return {path.name for path in store.corpus.input_files()} | {finding.id for finding in store.findings()}


def kinds(summary):
    return {finding["kind"] for finding in summary["findings"] if finding["severity"] != "info"}


def escrow_with_harness(folder, source):
    """A copy of the escrow, and the options that name it."""
    shutil.copytree(folder_of("escrow"), folder)
    (folder / "fuzz.py").write_text(source)
    config = folder / "praxis.toml"
    config.write_text(config.read_text().replace("[program]", '[program]\nharness = "fuzz.py"'))
    return "--config", config
