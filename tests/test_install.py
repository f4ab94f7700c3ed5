"""What a user installs. Building needs the package index, so those tests run only with PRAXIS_TEST_INSTALL=1."""

import json
import os
import subprocess
import sys

import pytest

from campaign_support import ESCROW, PLANTED, SAMPLES, kinds
from support import ROOT

WITHOUT_ATHERIS = "import sys; sys.modules['atheris'] = None; from praxis_fuzz.cli import main; main()"


def run(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)


def test_without_atheris_only_fuzzing_is_refused(tmp_path):
    def praxis(*arguments):
        return run(sys.executable, "-c", WITHOUT_ATHERIS, *arguments, *ESCROW, "--out", tmp_path)

    refused = praxis("fuzz")
    assert (refused.returncode, "Dockerfile" in refused.stderr) == (2, True)
    assert praxis("replay", SAMPLES / "bundle-v1.bundle").returncode == 0
    assert praxis("corpus", "minimize", SAMPLES / "corpus-v1").returncode == 0


@pytest.mark.skipif(not os.environ.get("PRAXIS_TEST_INSTALL"), reason="installs packages: set PRAXIS_TEST_INSTALL=1")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_clean_environment_fuzzes_the_example(tmp_path, source):
    scripts, project, requirement = tmp_path / "venv" / "bin", tmp_path / "project", f"git+{ROOT.as_uri()}"
    run(sys.executable, "-m", "venv", scripts.parent, check=True)
    if source == "wheel":
        run(scripts / "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT, check=True)
        [requirement] = tmp_path.glob("*.whl")
    run(scripts / "pip", "install", "--no-compile", requirement, check=True)
    project.mkdir()
    run(scripts / "praxis", "init", "--example", "escrow", cwd=project, check=True)
    result = run(scripts / "praxis", "fuzz", "--iterations", 500, "--json", cwd=project)
    assert (result.returncode, kinds(json.loads(result.stdout))) == (0, PLANTED)
