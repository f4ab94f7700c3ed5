import json

from checks_page import PAGE, page

from praxis_fuzz import is_stale, is_uncertain, run_static_checks
from praxis_fuzz.checks.pack import CHECKS
from support import config_of, folder_of, praxis


def test_the_reference_page_is_current():
    assert PAGE.read_text() == page(), "run scripts/checks_page.py"
    assert len(CHECKS) == 9


def test_price_thresholds():
    assert (is_stale(1000, 1100), is_stale(1000, 1101), is_stale(1000, 1011, max_age_slots=10)) == (False, True, True)
    assert (is_uncertain(100, 10), is_uncertain(100, 11), is_uncertain(-100, 3, max_percent=2)) == (False, True, True)


def test_an_idl_alone_gives_suspected_leads_and_exit_1():
    idl = folder_of("escrow") / "idl.json"
    run = praxis("check", "--idl", idl, "--json")
    document = json.loads(run.stdout)
    assert run.returncode == 1 and "cancel" in document["instructions"]
    assert {(each["check"], each["confidence"]) for each in document["findings"]} == {
        ("AC-001", "suspected"),
        ("AC-002", "suspected"),
    }
    assert len(run_static_checks(idl)) == len(document["findings"])


def test_with_the_binary_each_lead_is_confirmed_dropped_or_not_reached(tmp_path):
    def outcomes(name, *options):
        run = praxis("check", "--config", config_of("escrow"), "--out", tmp_path / name, "--json", *options)
        return {lead["outcome"] for lead in json.loads(run.stdout)["leads"]}

    assert outcomes("flawed", "--iterations", 600) == {"confirmed"}
    assert outcomes("fixed", "--iterations", 600, "--program", folder_of("escrow") / "fixed.so") == {"dropped"}
    assert outcomes("brief", "--iterations", 0) == {"not reached"}
