"""Archives, checks, and a corpus that outlives its IDL."""

import json
import shutil

import pytest

from campaign_support import ESCROW, SAMPLES, invoke
from praxis_fuzz.config import Config
from praxis_fuzz.executor.executor import Executor
from praxis_fuzz.executor.target import Target
from praxis_fuzz.findings.corpus import Corpus
from support import campaign, folder_of, project_of

ARCHIVE = SAMPLES / "archive-v1.corpus"


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    project = project_of("escrow", tmp_path_factory.mktemp("campaign"))
    campaign(project, 200)
    return project.store.corpus


def test_export_import_export_is_byte_identical(corpus, tmp_path):
    invoke("corpus", "export", tmp_path / "first", corpus.folder)
    invoke("corpus", "import", tmp_path / "first", "--out", tmp_path)
    copy = Corpus(tmp_path / "corpus")
    assert [path.name for path in copy.input_files()] == [path.name for path in corpus.input_files()]
    shutil.copy(copy.input_files()[0], copy.folder / "a duplicate by another name")
    invoke("corpus", "export", tmp_path / "second", "--out", tmp_path)
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    assert invoke("corpus", "check", *ESCROW, "--out", tmp_path).exit_code == 0


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content[:-40], "damaged"),
        (lambda content: content[:40] + bytes([content[40] ^ 1]) + content[41:], "damaged"),
        (lambda content: content.replace(b"corpus\1", b"corpus\2"), "version 2"),
        (lambda content: b"", "not a corpus archive"),
    ],
)
def test_a_bad_archive_imports_nothing(tmp_path, damage, cause):
    (tmp_path / "bad").write_bytes(damage(ARCHIVE.read_bytes()))
    result = invoke("corpus", "import", tmp_path / "bad", "--out", tmp_path)
    assert (result.exit_code, cause in result.stderr, (tmp_path / "corpus").exists()) == (2, True, False)


def test_check_lists_each_invalid_input_and_why(tmp_path):
    (tmp_path / "ragged").write_bytes(bytes(33))
    (tmp_path / "orphan").write_bytes(b"\0abcd".ljust(32, b"\0"))
    result = invoke("corpus", "check", *ESCROW, tmp_path)
    assert result.exit_code == 1
    assert "ragged: it has 33 bytes" in result.stdout
    assert "orphan: its recipe 61626364" in result.stdout


def test_show_prints_actions():
    assert ": make(seed=" in invoke("corpus", "show", *ESCROW, SAMPLES / "corpus-v1").stdout


def calls_with(corpus, tmp_path, edit):
    idl = json.loads((folder_of("escrow") / "idl.json").read_text())
    edit(idl["instructions"])
    (tmp_path / "idl.json").write_text(json.dumps(idl))
    target = Target(Config.for_program(folder_of("escrow") / "program.so", tmp_path / "idl.json", None))
    executor = Executor(target)
    return [executor.run(data) for data in corpus.load(target.book)]


def test_a_corpus_outlives_new_and_reordered_instructions(corpus, tmp_path):
    def edit(instructions):
        instructions.reverse()
        instructions.insert(0, instructions[0] | {"name": "added", "discriminator": [9] * 8})

    before, after = (
        [[(step.instructions, step.success) for step in trace] for trace in calls_with(corpus, tmp_path, each)]
        for each in (len, edit)
    )
    assert all(new == old for new, old in zip(after, before, strict=True))


def test_a_corpus_outlives_new_and_reordered_accounts(corpus, tmp_path):
    def edit(instructions):
        for instruction in instructions:
            instruction["accounts"] = [{"name": "added"}, *instruction["accounts"][1:], instruction["accounts"][0]]

    def first_calls(traces):
        """The binary still wants the old order, so later calls would start from another state.

        Attacks, free choices and relative amounts count slots by position, and so may move to a neighbour.
        """
        calls = [trace[0].calls[0] for trace in traces if not any(trace[0].raw[6:]) and trace[0].calls]
        return [(call.name, {slot: key for slot, key in call.scope.items() if slot != "added"}) for call in calls]

    before, after = (first_calls(calls_with(corpus, tmp_path, each)) for each in (len, edit))
    assert before
    assert all(new == old for new, old in zip(after, before, strict=True))
