"""Replaying a finding elsewhere, on another build, and from a bundle that cannot be trusted."""

import json
import shutil

import msgpack
import pytest

from campaign_support import ESCROW, SAMPLES, escrow_with_harness, invoke
from praxis_fuzz.errors import InputError
from praxis_fuzz.findings.bundle import Bundle
from praxis_fuzz.findings.store import Store, read_bundle
from praxis_fuzz.text import key_of
from support import config_of, folder_of

BUNDLE = SAMPLES / "bundle-v1.bundle"


def test_a_bundle_alone_gives_the_recorded_trace_in_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(folder_of("escrow"), tmp_path / "elsewhere"))
    result = invoke("replay", shutil.copy(BUNDLE, "attachment"), "--json")
    document = json.loads(result.stdout)
    assert (result.exit_code, document["differences"]) == (0, [])
    recorded = read_bundle(BUNDLE).finding.steps
    assert [step["logs"] for step in document["steps"]] == [step.logs for step in recorded]


def test_on_the_fixed_build_the_bug_is_gone(tmp_path):
    result = invoke("replay", "--config", config_of("escrow", fixed=True), BUNDLE)
    assert result.exit_code == 1
    assert "the bug is gone" in result.stdout
    assert "recorded success, now" in result.stdout


def test_on_another_faulty_build_it_is_still_there():
    result = invoke("replay", *ESCROW, "--program", folder_of("escrow") / "program-v3.so", BUNDLE)
    assert (result.exit_code, "still in this build" in result.stdout) == (0, True)


def test_a_bundle_converts_to_json_and_back(tmp_path):
    assert invoke("replay", BUNDLE, "--convert", tmp_path / "a.json").exit_code == 0
    assert invoke("replay", tmp_path / "a.json", "--convert", tmp_path / "b.bundle").exit_code == 0
    assert (tmp_path / "b.bundle").read_bytes() == read_bundle(BUNDLE).to_bytes()


def test_each_file_of_a_finding_replays(tmp_path):
    store, bundle = Store(tmp_path), read_bundle(BUNDLE)
    store.save(bundle)
    ways = [["--seed", bundle.finding.id[:5]], *([path, "--", "-runs=1"] for path in store.findings_folder.iterdir())]
    assert [invoke("replay", *ESCROW, "--out", tmp_path, *way).exit_code for way in ways] == [0] * 4
    assert invoke("replay", *ESCROW, "--out", tmp_path, "--seed", "zz").exit_code == 2
    assert invoke("replay", *ESCROW, BUNDLE, "--", "-rnus=1").exit_code == 2


def test_a_finding_that_no_longer_holds_gives_way_to_a_longer_one(tmp_path):
    store, bundle = Store(tmp_path), read_bundle(BUNDLE)
    longer = bundle.model_copy(update={"finding": bundle.finding.model_copy(update={"actions": 9})})
    store.save(bundle)
    store.save(longer)
    assert store.bundles() == [bundle]
    store.outdated.add(bundle.finding.id)
    store.save(longer)
    assert store.bundles() == [longer]


def test_a_timeout_in_native_code_replays_without_hanging(tmp_path):
    source = "def configure(ctx):\n    ctx.invariant(after='cancel')(lambda svm: sum(range(10**10)))\n"
    bundle = read_bundle(BUNDLE)
    bundle.finding.kind, bundle.timeout_secs = "timeout", 0.5
    (tmp_path / "slow.bundle").write_bytes(bundle.to_bytes())
    result = invoke("replay", *escrow_with_harness(tmp_path / "project", source), tmp_path / "slow.bundle", "--json")
    assert (result.exit_code, len(json.loads(result.stdout)["steps"])) == (0, 1)


def replay_edited(tmp_path, edit):
    document = json.loads(read_bundle(BUNDLE).to_json())
    edit(document)
    (tmp_path / "edited.json").write_text(json.dumps(document))
    return invoke("replay", *ESCROW, tmp_path / "edited.json")


def test_another_environment_is_a_warning(tmp_path):
    result = replay_edited(tmp_path, lambda bundle: bundle["environment"].update(architecture="sparc\x1b[2J"))
    assert (result.exit_code, "recorded with architecture sparc" in result.stderr) == (0, True)
    assert "\x1b" not in result.stderr


def test_a_bundle_with_nothing_in_it_does_not_reproduce(tmp_path):
    assert replay_edited(tmp_path, lambda bundle: bundle.update(input="", transactions=[])).exit_code == 1


def spoil_the_rent(bundle):
    rent, transaction = key_of("SysvarRent111111111111111111111111111111111").hex(), bundle["transactions"][0]
    transaction["given"].append({"address": rent, "lamports": 1, "data": "", "owner": rent})
    transaction["instructions"][0].update(keys=[rent], flags="02")


@pytest.mark.parametrize(
    "content",
    [
        b'{"recipes":[' + b"1," * 400_000 + b"1]}",
        msgpack.packb({"format": 1, "finding": "{}", "recipes": [[[]] * 1000] * 400}),
    ],
    ids=["json", "msgpack"],
)
def test_a_bundle_of_countless_values_is_refused_before_they_are_checked(content):
    with pytest.raises(InputError, match="too many values"):
        Bundle.from_bytes(content, "sample")


@pytest.mark.parametrize(
    "edit",
    [
        spoil_the_rent,
        lambda bundle: bundle.update(format=2),
        lambda bundle: bundle.update(recipes=["00"]),
        lambda bundle: bundle["transactions"][0]["instructions"][0].update(flags=""),
        lambda bundle: bundle["transactions"][0].update(instructions=[]),
    ],
)
def test_a_damaged_bundle_is_refused_in_one_line(tmp_path, edit):
    result = replay_edited(tmp_path, edit)
    assert (result.exit_code, len(result.stderr.splitlines())) == (2, 1)
