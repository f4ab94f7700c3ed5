"""Files written by earlier releases, which must stay readable. Add samples; never rewrite one."""

from hashlib import sha256

import msgpack
import pytest

from campaign_support import ESCROW, SAMPLES, invoke
from praxis_fuzz.actions.recipe import parse_recipe
from praxis_fuzz.actions.sources import Stored
from praxis_fuzz.engine.runs import read_run
from praxis_fuzz.errors import InputError
from praxis_fuzz.executor.executor import Executor
from praxis_fuzz.files import read_file
from praxis_fuzz.findings.archive import pack_archive, parse_archive
from praxis_fuzz.findings.corpus import Corpus, add_recipes, checked_recipe
from praxis_fuzz.findings.finding import Finding
from praxis_fuzz.findings.store import read_bundle
from praxis_mutators.record import Kind, Record, unpack
from support import project_of

CORPUS = SAMPLES / "corpus-v1"


@pytest.mark.parametrize(
    ("name", "kind"), [("bundle-v1.bundle", "missing-signer"), ("bundle-v1.json", "missing-owner")]
)
def test_bundle(name, kind):
    bundle = read_bundle(SAMPLES / name)
    assert (bundle.finding.kind, len(bundle.transactions), len(bundle.finding.steps)) == (kind, 2, 2)
    assert invoke("replay", *ESCROW, SAMPLES / name).exit_code == 0


def test_finding():
    finding = Finding.model_validate_json((SAMPLES / "finding-v1.json").read_bytes())
    assert finding == read_bundle(SAMPLES / "bundle-v1.json").finding


def test_run():
    run = read_run(SAMPLES / "run-v1.json")
    assert (run.inputs, run.timeout_secs, len(run.instructions), run.totals.runs) == (300, 10, 5, 1)


def test_corpus_and_its_recipes():
    assert invoke("corpus", "check", *ESCROW, CORPUS).stdout == "4 valid inputs, 0 problems\n"
    assert invoke("corpus", "show", *ESCROW, CORPUS).exit_code == 0


def test_archive():
    content = (SAMPLES / "archive-v1.corpus").read_bytes()
    archive = parse_archive(content, "sample")
    assert set(archive.inputs) == {path.read_bytes() for path in Corpus(CORPUS).input_files()}
    assert set(archive.recipes) == {path.read_bytes() for path in Corpus(CORPUS).recipe_files()}
    assert pack_archive(archive) == content


@pytest.mark.parametrize(("name", "digest"), [("attacks", "9a04c3b25920bc71"), ("picky", "ce7b2cc8e20fc523")])
def test_stored_inputs_send_what_they_sent_when_they_were_stored(name, digest, tmp_path):
    """Base recipes and the drawing of arguments are not stored, so they are part of the format."""
    archive = parse_archive((SAMPLES / f"{name}-v1.corpus").read_bytes(), "sample")
    target = project_of(name, tmp_path).target
    add_recipes(target.book, archive.recipes, "sample")
    executor = Executor(target)
    sent = [(step.instructions, step.success) for data in archive.inputs for step in executor.run(data)]
    assert sha256(msgpack.packb(sent)).hexdigest()[:16] == digest


def test_record():
    raw = b"\x01abcd\x03\xc2\x05" + b"choices" + b"\x07" + b"sixteen argument"
    assert unpack(raw) == [Record(Kind.FORWARDED, b"abcd", 3, 2, 5, b"choices", 7, b"sixteen argument")]


def test_a_recipe_from_before_a_field_was_added_keeps_its_id():
    old = msgpack.packb([1, "make", [["maker", ["Stored", "escrow", 8], 3]], [], [], []])
    recipe = parse_recipe(old)
    assert recipe.sources == {"maker": Stored("escrow", 8)}
    assert (recipe.id, recipe.serialized) == (sha256(old).digest()[:4], old)
    assert recipe.bound("vault", Stored("escrow", 40)).id != recipe.id


@pytest.mark.parametrize(
    "source",
    [
        ["Stored", "escrow"],
        ["Stored", "escrow", 8, 32, 1],
        ["Unheard"],
        ["Derived", ["Fresh"], [["BumpOf", "maker"]]],
        ["Encoded", ["Fresh"], -1],
        ["Encoded", ["Fresh"], 1 << 40],
        ["Proof", 1, 64, [["Fresh"]] * 300],
    ],
)
def test_a_recipe_that_this_release_cannot_follow_is_refused(source):
    with pytest.raises(InputError, match="not a recipe"):
        checked_recipe(msgpack.packb([1, "make", [["maker", source, 3]], [], [], []]), "sample")


def test_a_later_corpus_is_refused(tmp_path):
    (tmp_path / ".format").write_text("praxis corpus 2\n")
    with pytest.raises(InputError, match="reads only"):
        Corpus(tmp_path)


def test_a_file_past_its_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as stream:
        stream.truncate(1 << 36)
    with pytest.raises(InputError, match="larger than the limit"):
        read_file(tmp_path / "huge", (1 << 36) - 1)
