"""`praxis diff`."""

from support import campaign, folder_of, project_of
from views_support import MEASURED, call, document, flags, measured, refused, run


def differences(project, old, new):
    result = run("diff", old, new, *flags(project), "--json")
    found = document(result)["differences"]
    assert result.exit_code == bool(found)
    return found


def test_the_escrows_fixes_show_as_short_sequences(tmp_path):
    project, folder = project_of("escrow", tmp_path), folder_of("escrow")
    campaign(project, 500)
    assert differences(project, folder / "program.so", folder / "program-v3.so") == []
    found = differences(project, folder / "program.so", folder / "fixed.so")
    unsigned = {"what": "result", "old": "succeeds", "new": "fails with AccountNotSigner"}
    [cancel] = (each for each in found if each["instruction"] == "cancel" and each["differences"] == [unsigned])
    assert sum(len(step["calls"]) for step in cancel["steps"]) == 2


def test_a_change_of_state_is_named_by_its_field(tmp_path):
    project, folder = project_of("schedule", tmp_path), folder_of("schedule")
    campaign(project, 1500)
    found = differences(project, folder / "program.so", folder / "fixed.so")
    assert "schedule: field released" in {change["what"] for each in found for change in each["differences"]}


def test_return_data_counts_and_other_steps_are_dropped(tmp_path):
    project = measured(tmp_path)
    project.store.corpus.add(call(project.target, "spend", 3) + call(project.target, "walk", 0), [])
    [found] = differences(project, MEASURED / "program.so", MEASURED / "fixed.so")
    assert found["differences"] == [{"what": "return data", "old": "", "new": b"new".hex()}]
    assert len(found["steps"]) == 1


def test_bad_input_is_refused_in_one_line(tmp_path):
    options, good = flags(measured(tmp_path)), MEASURED / "program.so"
    assert refused(run("diff", good, MEASURED / "idl.json", *options), "idl.json", "not a Solana program")
    assert refused(run("diff", tmp_path / "gone.so", good, *options), "gone.so")
    assert refused(run("diff", good, good, *options), "corpus is empty")
