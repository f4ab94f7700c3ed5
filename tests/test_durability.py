"""Campaigns that are stopped, killed, starved of disk, or run side by side."""

import json
import os
import random
import resource
import signal
import stat
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from campaign_support import (
    ESCROW,
    PLANTED,
    children_of,
    escrow_with_harness,
    invoke,
    kinds,
    sound_contents,
    started,
    survivors_of,
    wait_for,
)
from praxis_fuzz.cli.options import Project
from praxis_fuzz.engine.runs import earlier_totals
from praxis_fuzz.errors import InputError
from praxis_fuzz.files import write_file
from praxis_fuzz.findings.store import Store
from support import campaign, praxis, project_of

KILLS = int(os.environ.get("PRAXIS_TEST_KILLS", "3"))
ENDLESS = ("--budget-secs", 600)
NOBODY = 65534


def inputs_in(out):
    return len(Store(out).corpus.input_files())


def assert_valid(out):
    assert invoke("corpus", "check", *ESCROW, "--out", out, "--min-inputs", 0).exit_code == 0
    return sound_contents(out)


def test_a_campaign_resumes_and_keeps_its_files_private(tmp_path):
    out = tmp_path / "a" / "b"
    first = campaign(project_of("escrow", out), 300)
    files = {path: path.stat().st_mtime_ns for path in Store(out).corpus.input_files()}
    abandoned = out / "findings" / ".partial-x"
    abandoned.touch()
    os.utime(abandoned, (0, 0))
    second = campaign(project_of("escrow", out), 0)
    assert {finding.kind for finding in first.findings} & PLANTED
    assert {finding.id for finding in second.findings} == {finding.id for finding in first.findings}
    assert (second.edges, second.totals.runs, second.totals.inputs) == (first.edges, 2, 300)
    assert second.transactions < first.transactions / 2
    assert all(path.stat().st_mtime_ns == written for path, written in files.items())
    assert not abandoned.exists()
    assert not [path for path in tmp_path.rglob("*") if stat.S_IMODE(path.stat().st_mode) & 0o077]


def test_kills_lose_nothing_and_leave_nothing(tmp_path):
    scratch, rng, kept = tmp_path / "tmp", random.Random(1), set()
    scratch.mkdir()
    for number in range(KILLS):
        out = tmp_path / f"out-{number // 5}"  # most is written early in a campaign
        environment = os.environ | {"TMPDIR": str(scratch)}
        with started("fuzz", *ESCROW, "--out", out, *ENDLESS, "--parallel", 2, env=environment) as process:
            wait_for(lambda: children_of(process.pid))
            time.sleep(rng.uniform(0, 1))
            seen = {*out.glob("corpus/[!.]*"), *out.glob("findings/*.bundle")}
            process.kill()
            wait_for(lambda: not survivors_of(process))
        kept |= seen
        assert_valid(out)
        assert all(path.exists() for path in kept)
    assert not any(scratch.iterdir())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_cleanly(tmp_path, number):
    with started("fuzz", *ESCROW, "--out", tmp_path, *ENDLESS, "--json") as process:
        wait_for(lambda: inputs_in(tmp_path) > 10)
        os.killpg(process.pid, number)  # as a terminal or a service manager does
        output, errors = process.communicate()
        assert not survivors_of(process)
    summary = json.loads(output)
    assert (process.returncode, summary["finished"], summary["restarts"]) == (0, True, 0)
    assert summary["corpus"] == inputs_in(tmp_path)
    assert "Traceback" not in errors


def test_a_killed_worker_is_replaced_and_the_iterations_are_met(tmp_path):
    with started("fuzz", *ESCROW, "--out", tmp_path, "--iterations", 1501, "--parallel", 2, "--json") as process:
        wait_for(lambda: inputs_in(tmp_path))
        os.kill(children_of(process.pid)[0], signal.SIGKILL)
        summary = json.loads(process.communicate()[0])
    assert (summary["workers"], summary["restarts"], summary["inputs"], kinds(summary)) == (2, 1, 1501, PLANTED)


def test_two_campaigns_share_a_folder(tmp_path):
    with ExitStack() as stack:
        arguments = ("fuzz", *ESCROW, "--out", tmp_path, "--iterations", 200, "--json", "--seed")
        processes = [stack.enter_context(started(*arguments, seed)) for seed in (1, 2)]
        summaries = [json.loads(process.communicate()[0]) for process in processes]
    contents = assert_valid(tmp_path)
    assert all(finding["id"] in contents for summary in summaries for finding in summary["findings"])
    assert inputs_in(tmp_path) >= max(summary["corpus"] for summary in summaries)
    assert earlier_totals(Store(tmp_path)).inputs == 400


def test_a_corpus_in_use_is_not_minimized(tmp_path):
    with started("fuzz", *ESCROW, "--out", tmp_path, *ENDLESS):
        wait_for(lambda: inputs_in(tmp_path))
        result = invoke("corpus", "minimize", *ESCROW, "--out", tmp_path)
    assert (result.exit_code, "a campaign is using" in result.stderr) == (2, True)


def test_a_full_disk_ends_it_with_one_line(tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))  # enough for inputs, and not for a bundle

    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    result = praxis("fuzz", *ESCROW, "--out", tmp_path, "--iterations", 2000, preexec_fn=limit_files, env=environment)
    [line] = result.stderr.splitlines()
    assert (result.returncode, "cannot write" in line) == (2, True)
    assert_valid(tmp_path)
    assert not list(tmp_path.rglob(".partial-*"))


def test_a_read_only_folder_is_refused_before_any_work():
    with TemporaryDirectory() as folder:  # pytest's own folders are closed to other users
        out = Path(folder)
        project = project_of("escrow", out)
        campaign(project, 0)
        before, user = sound_contents(out), os.geteuid()
        for path in (out, *out.rglob("*")):
            path.chmod(0o555)
        os.seteuid(user or NOBODY)  # root may write anywhere
        try:
            with pytest.raises(InputError, match="cannot write: Permission denied"):
                campaign(project, 10**9)
        finally:
            os.seteuid(user)
        assert sound_contents(out) == before


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_file(pipe, b"text")
    assert (os.read(reader, 10), pipe.is_fifo()) == (b"text", True)
    os.close(reader)


HANGS_ONCE = """
import time
from pathlib import Path

def configure(ctx):
    @ctx.invariant(after="cancel")
    def slow(svm):
        mark = Path(__file__).with_name("hang")
        if mark.exists():
            mark.unlink()
            time.sleep(1000)
"""


def test_a_hang_is_a_finding_and_the_run_goes_on(tmp_path):
    target = (*escrow_with_harness(tmp_path / "project", HANGS_ONCE), "--out", tmp_path / "out")
    (mark := tmp_path / "project" / "hang").touch()
    summary = json.loads(praxis("fuzz", *target, "--json", "--", "-runs=300", "-timeout=1").stdout)
    [finding] = [each for each in summary["findings"] if each["kind"] == "timeout"]
    assert (finding["instruction"], summary["timeout_secs"], summary["inputs"]) == ("cancel", 1, 300)
    assert kinds(summary) & PLANTED
    mark.touch()
    assert invoke("replay", *target, "--seed", finding["id"]).exit_code == 0
    assert invoke("replay", *target, "--seed", finding["id"]).exit_code == 1


def test_a_call_that_always_hangs_is_left_out(tmp_path):
    source = "import time\ndef configure(ctx):\n    ctx.invariant(after='take')(lambda svm: time.sleep(1000))\n"
    project = Project(escrow_with_harness(tmp_path / "project", source)[1], None, None, None, tmp_path / "out", False)
    summary = campaign(project, 1000, timeout_secs=0.5)
    assert ("timeout", "take") in {(finding.kind, finding.instruction) for finding in summary.findings}
    assert summary.inputs == 1000
