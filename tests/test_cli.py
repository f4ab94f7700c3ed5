"""Exit codes, libFuzzer's flags, determinism and --forked, from the command line."""

import json
import os
import subprocess
import sys

import pytest

from campaign_support import ESCROW, SAMPLES, invoke, kinds
from praxis_fuzz.engine.settings import Settings
from praxis_fuzz.findings.store import Store, read_bundle
from praxis_fuzz.text import base58
from support import campaign, folder_of, praxis, project_of
from test_fork import SECRET, key, node, plain_environment  # noqa: F401

PROGRAM, IDL = folder_of("escrow") / "program.so", folder_of("escrow") / "idl.json"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--program", IDL, "--idl", IDL), "not a Solana program"),
        (("--program", PROGRAM, "--idl", PROGRAM), "program.so"),
        (("--program", "absent.so"), "No such file"),
        (("--config", "absent.toml"), "No such file"),
        ((*ESCROW, "--out", IDL), "not a folder"),
        ((*ESCROW, "--instruction", "cancle"), "did you mean 'cancel'"),
        ((*ESCROW, "--budget-secs", "nan"), "above 0"),
        ((*ESCROW, "--", "-rnus=5"), "did you mean 'runs'"),
        ((*ESCROW, "--", "-runs=many"), "whole number"),
        ((*ESCROW, "--", "--seed=1"), "-name=value"),
        ((*ESCROW, "--", "-fork=5000"), "workers"),
        ((*ESCROW, "--", "-timeout=0"), "too small"),
        ((*ESCROW, "--", "absent"), "No such file"),
        ((*ESCROW, "--", "-merge=1"), "takes the folder"),
    ],
)
def test_bad_input_is_one_line_and_exit_2(tmp_path, arguments, cause):
    result = invoke("fuzz", "--out", tmp_path, *arguments)
    [line] = result.stderr.splitlines()
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in line


def test_findings_that_are_not_known_exit_1(tmp_path):
    result = praxis("fuzz", "--program", PROGRAM, "--idl", IDL, "--out", tmp_path, "--iterations", 100)
    assert result.returncode == 1


def test_a_run_that_tests_nothing_exits_3(tmp_path):
    result = praxis("fuzz", "--program", PROGRAM, "--out", tmp_path, "--iterations", 10)
    assert (result.returncode, "tested nothing" in result.stdout) == (3, True)


def test_libfuzzer_flags_set_the_limits():
    warnings = []
    flags = ["-runs=-1", "-seed=7", "-max_total_time=9", "-timeout=3", "-jobs=2", "-mutate_depth=2", "-max_len=9"]
    settings = Settings(iterations=5).with_libfuzzer(flags, warnings.append)
    assert settings == Settings(7, None, 9, 3, 2, flags={"mutate_depth": "2"})
    assert warnings == ["-max_len has no effect in Praxis"]


def test_merge_adds_only_what_is_new_with_its_recipes(tmp_path):
    arguments = ("fuzz", *ESCROW, "--json", "--", "-merge=1", tmp_path, SAMPLES / "corpus-v1")
    assert json.loads(invoke(*arguments).stdout)["added"] > 0
    assert json.loads(invoke(*arguments).stdout)["added"] == 0
    assert invoke("corpus", "check", *ESCROW, tmp_path).exit_code == 0


def test_minimize_crash_drops_what_does_not_matter(tmp_path):
    bundle = read_bundle(SAMPLES / "bundle-v1.bundle")
    Store(tmp_path).corpus.add_recipes(bundle.recipes)
    (crash := tmp_path / "crash").write_bytes(bundle.input[:32] * 3 + bundle.input)
    flags = ("--", "-minimize_crash=1", f"-exact_artifact_path={tmp_path / 'small'}", crash)
    assert invoke("fuzz", *ESCROW, "--out", tmp_path, *flags).exit_code == 0
    assert (tmp_path / "small").stat().st_size <= len(bundle.input)
    assert "missing-signer" in invoke("replay", *ESCROW, "--out", tmp_path, tmp_path / "small").stdout


def results_in(out):
    store = Store(out)
    return [path.name for path in store.corpus.input_files()], [bundle.input for bundle in store.bundles()]


def test_a_seed_fixes_the_corpus_and_findings(tmp_path):
    for hash_seed in "12":
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        praxis("fuzz", *ESCROW, "--out", tmp_path / hash_seed, "--", "-runs=800", "-seed=5", env=environment)
    campaign(project_of("escrow", tmp_path / "uncached"), 800, seed=5, cache_bytes=0)
    campaign(project_of("escrow", tmp_path / "other"), 800, seed=6)
    first = results_in(tmp_path / "1")
    assert all(first)
    assert first == results_in(tmp_path / "2")
    assert first == results_in(tmp_path / "uncached")
    assert first != results_in(tmp_path / "other")


def test_forked_state_is_fetched_once_and_its_key_kept_nowhere(node, tmp_path):  # noqa: F811
    node.put(key(9), b"from the cluster")
    (tmp_path / "fuzz.py").write_text(
        f"def configure(ctx):\n    assert ctx.account({base58(key(9))!r}).data == b'from the cluster'\n"
    )
    (tmp_path / "praxis.toml").write_text(
        f'[program]\npath = "{PROGRAM}"\nidl = "{IDL}"\nharness = "fuzz.py"\n'
        f'[fork]\nurl = "{node.url}"\naccounts = ["{base58(key(9))}"]\n'
    )
    result = praxis("fuzz", "--forked", "--iterations", 200, "--json", cwd=tmp_path)
    summary = json.loads(result.stdout)
    assert "missing-signer" in kinds(summary)
    assert praxis(*summary["findings"][0]["replay_cmd"].split()[1:], cwd=tmp_path).returncode == 0
    assert len(node.requests) == 1
    written = [path.read_bytes() for path in (tmp_path / ".praxis").rglob("*") if path.is_file()]
    assert not any(SECRET.encode() in each for each in (*written, (result.stdout + result.stderr).encode()))


def test_help_imports_nothing_heavy():
    script = (
        "import sys\nfrom praxis_fuzz.cli import COMMANDS, main\n"
        "for name in ([], ['fuzz'], ['replay'], ['corpus']): main([*name, '--help'], standalone_mode=False)\n"
        "sys.exit(bool({'numpy', 'pydantic', 'solders', 'rich', 'atheris'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0
