"""`praxis test` and `praxis export-test`, and the examples' harnesses."""

import ast
import os
import runpy
import shlex
import subprocess
import sys

import pytest
from click.testing import CliRunner

from praxis_fuzz.api.regression import regression_test
from praxis_fuzz.cli import main
from support import campaign, config_of, folder_of, praxis, project_of, serious

FAILING = """
from praxis_fuzz import invariant_test, property_test, u8

@invariant_test
def test_rule(ctx):
    @ctx.invariant
    def no_shares(svm):
        assert sum(vault.total_shares for vault in svm.read_all("vault")) == 0
    assert ctx.run(iterations=200, seed=7) == []

@property_test
def test_property(ctx, amount: u8):
    vault = ctx.call("initialize").accounts.vault
    ctx.try_call("deposit", amount=amount)
    assert ctx.read(vault).total_shares < 10

@invariant_test
def test_forgetful(ctx):
    ctx.invariant(lambda: False)
"""


def test_failures_tell_what_broke_and_how_to_replay_it(tmp_path):
    (tmp_path / "test_it.py").write_text(FAILING)
    config = ("--config", config_of("vault", fixed=True))
    in_ci = os.environ | {"CI": "true"}  # where pytest shortens nothing
    run = praxis("test", *config, "-k", "not forgetful", cwd=tmp_path, env=in_ci)
    assert "ToldStep(" not in run.stdout
    assert run.returncode == 1, run.stdout + run.stderr
    for text in ("property: no_shares", "expected 0, actual", "seed:     7", "expected < 10, actual 10", "(amount=10)"):
        assert text in run.stdout
    command = next(line.partition("replay:")[2] for line in run.stdout.splitlines() if " --replay " in line)
    again = praxis(*shlex.split(command)[1:], "--iterations", 0, cwd=tmp_path)
    assert again.returncode == 1 and "property: no_shares" in again.stdout
    forgetful = praxis("test", *config, "-k", "forgetful", cwd=tmp_path)
    assert forgetful.returncode == 2 and "never checks its invariants" in forgetful.stdout


def test_the_vault_has_its_seven_properties(tmp_path):
    run = praxis("test", folder_of("vault"), "--config", config_of("vault", fixed=True), "--cases", 30, cwd=tmp_path)
    assert run.returncode == 0 and "7 passed" in run.stdout, run.stdout


@pytest.mark.parametrize("name", ["vault", "bridge", "schedule", "amm", "escrow"])
def test_planted_bugs_export_as_tests_that_tell_the_builds_apart(name, tmp_path, monkeypatch):
    project = project_of(name, tmp_path)
    findings = [each for each in serious(campaign(project, 1500)) if each.known]
    assert name == "escrow" or any(each.invariant for each in findings)
    assert findings
    for finding in findings:
        path = tmp_path / f"test_{finding.id}.py"
        options = ["--config", config_of(name), "--out", tmp_path, "--output", path]
        assert CliRunner().invoke(main, ["export-test", finding.id, *map(str, options)]).exit_code == 0
        assert "praxis_fuzz" not in path.read_text()
        [test] = [value for key, value in runpy.run_path(str(path)).items() if key.startswith("test_")]
        monkeypatch.delenv("PRAXIS_PROGRAM", raising=False)
        with pytest.raises(AssertionError):
            test()
        monkeypatch.setenv("PRAXIS_PROGRAM", str(folder_of(name) / "fixed.so"))
        test()

    bundle, text = project.store.bundle(finding.id), '"""\'\nimport planted\r\x00#'
    bundle.finding.message = bundle.finding.id = bundle.finding.steps[0].actor = bundle.transactions[0].error = text
    assert "planted" not in {
        getattr(node, "name", "") for node in ast.walk(ast.parse(regression_test(bundle, project.target, tmp_path)))
    }


@pytest.mark.parametrize("name", ["lending", "amm", "bridge", "vault", "schedule"])
def test_a_twin_keeps_its_short_harness(name, tmp_path):
    assert len((folder_of(name) / "fuzz.py").read_text().splitlines()) <= 60
    summary = campaign(project_of(name, tmp_path, fixed=True), 500)
    assert not summary.tested_nothing and not [each for each in summary.findings if each.invariant]


def test_importing_the_package_and_the_plugin_is_light():
    code = "import sys, praxis_fuzz.api.plugin; assert not {'solders', 'pydantic', 'numpy'} & set(sys.modules)\n"
    code += "from praxis_fuzz import *"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
