"""The solver reaches what the IDL does not describe, and feedback reaches what chance does not."""

import json
import os
from pathlib import Path

import pytest

from praxis_fuzz.cli.options import Project
from praxis_fuzz.executor.executor import Executor
from praxis_fuzz.executor.failures import failure_of
from praxis_fuzz.svm.litesvm import embedded_program
from praxis_fuzz.text import base58
from praxis_fuzz.world.addresses import TOKEN, TOKEN_2022
from praxis_fuzz.world.world import MULTISIG
from support import ROOT, campaign, folder_of, project_of, serious


def unreached(summary):
    return {name for name, each in summary.instructions.items() if not each.reached}


@pytest.fixture(scope="module")
def picky(tmp_path_factory):
    project = project_of("picky", tmp_path_factory.mktemp("picky"))
    return project, campaign(project, 3000)


def test_it_finds_what_each_instruction_wants(picky):
    assert unreached(picky[1]) == {"unlock"}
    assert serious(picky[1]) == []


def test_successes_replay_on_the_original_binary(picky):
    target = project_of("picky", picky[0].out).target
    executor, inputs = Executor(target), picky[0].store.corpus.load(target.book)
    honest = [step for data in inputs for step in executor.run(data) if step.success and not step.hostile]
    assert {call.name for step in honest for call in step.calls} >= set(target.book.base) - {"unlock"}


def test_a_result_that_needs_a_stand_in_is_labelled(picky):
    assert {name for name, each in picky[1].instructions.items() if each.needed_stand_in} == {"verify"}


def test_the_odd_amounts_of_a_seed_corpus_do_not_become_its_set_up(tmp_path):
    summary = campaign(project_of("lending", tmp_path), 600, seed=3, seeds=(ROOT / "corpus" / "lending",))
    assert unreached(summary) == set()


def test_it_says_what_blocks_an_instruction(picky):
    blocker = picky[1].instructions["unlock"].blocker
    assert blocker.error == "Refused"
    assert 'ctx.hint("unlock", secret=' in blocker.hint


def test_it_needs_neither_the_idls_address_nor_its_seeds_nor_its_names(tmp_path):
    idl = json.loads((folder_of("escrow") / "fixed-idl.json").read_text())
    declared = idl.pop("address")
    for instruction in idl["instructions"]:
        instruction["accounts"] = [
            {"name": f"slot_{number}", "signer": each.get("signer", False), "writable": each.get("writable", False)}
            for number, each in enumerate(instruction["accounts"])
        ]
    (tmp_path / "idl.json").write_text(json.dumps(idl))
    project = Project(None, folder_of("escrow") / "fixed.so", tmp_path / "idl.json", None, tmp_path, False)
    summary = campaign(project, 1000)
    assert summary.program_id == declared
    assert unreached(summary) == set()


def token_project(address, name, folder):
    if "PRAXIS_TEST_DATA" not in os.environ:
        pytest.skip("PRAXIS_TEST_DATA is not set")
    (folder / "program.so").write_bytes(embedded_program(address))
    idl = Path(os.environ["PRAXIS_TEST_DATA"], "idls", f"{name}.json")
    return Project(None, folder / "program.so", idl, base58(address), folder, False)


def stored_steps(project):
    executor = Executor(project.target)
    return [step for data in project.store.corpus.load(project.target.book) for step in executor.run(data)]


def test_it_reaches_the_token_program_with_multisigs_and_nested_calls(tmp_path):
    project = token_project(TOKEN, "spl_token", tmp_path)
    summary = campaign(project, 4000)
    assert unreached(summary) == set()
    assert serious(summary) == []
    effective = [step for step in stored_steps(project) if step.changes]
    by_multisig = {step.calls[0].name for step in effective if MULTISIG in step.instructions[0].keys}
    assert by_multisig >= {"transfer", "mint_to", "burn", "approve", "freeze_account"}
    assert "batch" in {step.calls[0].name for step in effective}


def test_it_reaches_most_of_token_2022(tmp_path):
    summary = campaign(token_project(TOKEN_2022, "spl_token_2022", tmp_path), 2000)
    assert len(unreached(summary)) <= 0.4 * len(summary.instructions)
    assert serious(summary) == []


def test_it_passes_writable_accounts_as_read_only(tmp_path):
    project = project_of("escrow", tmp_path, fixed=True)
    campaign(project, 500)
    assert "ConstraintMut" in {
        failure_of(step).error for step in stored_steps(project) if step.logs and not step.success
    }


def test_feedback_solves_the_maze_and_ten_times_the_inputs_without_it_do_not(tmp_path):
    guided = campaign(project_of("maze", tmp_path / "guided"), 1000)
    blind = campaign(project_of("maze", tmp_path / "blind"), 10_000, guided=False)
    assert [any("maze solved" in line for line in finding.logs) for finding in serious(guided)] == [True]
    assert blind.instructions["initialize"].successes and blind.inputs == 10_000
    assert blind.findings == [] and not blind.instructions["climb"].successes
