"""From an empty corpus and with no harness, the fuzzer confirms each planted bug and reports nothing else."""

import json

import pytest

from praxis_fuzz.actions.attacks import ATTACKS
from praxis_fuzz.actions.attacks.staleness import staleness
from praxis_fuzz.actions.sources import Literal
from praxis_fuzz.checks.oracles import ORACLES
from praxis_fuzz.findings.archive import parse_archive
from praxis_fuzz.findings.corpus import add_recipes
from praxis_fuzz.findings.replay import verdict_on
from praxis_mutators.record import Record, pack
from support import campaign, folder_of, project_of, serious

NAMES = [attack.name for attack in ATTACKS.values()]
BANK = ("initialize", "withdraw_reserve", "open_ledger", "deposit", "withdraw")


def found(summary):
    assert all(finding.confidence == "confirmed" for finding in serious(summary))
    return {(finding.instruction, finding.check or finding.kind) for finding in serious(summary)}


def narrowed(project, names, folder):
    """The same binary behind an IDL of only these instructions, so that its other bugs stay out of the way."""
    idl = json.loads(project.config.program.idl.read_text())
    idl["instructions"] = [each for each in idl["instructions"] if each["name"] in names]
    project.config.program.idl = folder / "idl.json"
    folder.mkdir(exist_ok=True)
    project.config.program.idl.write_text(json.dumps(idl))
    return project


@pytest.mark.parametrize("seed", [1, 2])
def test_the_escrows_three_bugs_are_shrunk_to_four_actions(seed, tmp_path):
    summary = campaign(project_of("escrow", tmp_path), 400, seed)
    assert {(each.kind, each.instruction, each.account) for each in serious(summary)} == {
        ("missing-signer", "cancel", "authority"),
        ("missing-owner", "release", "escrow"),
        ("unchecked-address", "withdraw", "vault"),
    }
    assert all(each.actions <= 4 and each.confidence == "confirmed" and each.known for each in serious(summary))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("wormhole", {("complete_transfer", "AC-001")}),
        ("drift", {("update_admin", "AC-001")}),
        ("cashio", {("print_cash", "AC-002")}),
        ("mango", {("sell", "FD-002")}),
        ("solend", {("sell", "FD-003")}),
        ("loopscale", {("sweep", "CPI-001")}),
        ("hook", {("execute", "T22-001"), ("execute", "T22-002")}),
        ("amm", {("remove_liquidity", "AC-002")}),
        ("proof", {("settle", "T22-003")}),
        ("schedule", {("update", "FD-001")}),
    ],
)
def test_each_check_is_confirmed(name, expected, tmp_path):
    project = project_of(name, tmp_path)
    if name != "schedule":  # which has to bring the rule that breaks
        project.config.program.harness = None
    assert found(campaign(project, 600)) == expected


TWINS = ["escrow", "wormhole", "drift", "cashio", "mango", "solend", "loopscale", "hook", "amm", "proof", "schedule"]
TWINS += ["offices"]
SECURE = ["not_bugs", "lenient", "public", "mutual"]


@pytest.mark.parametrize("name", [*TWINS, "attacks", *SECURE])
def test_no_false_alarm(name, tmp_path):
    summary = campaign(project_of(name, tmp_path, fixed=name not in SECURE), 1000 if name in TWINS else 3000)
    assert serious(summary) == []
    assert all(each.reached and each.besieged for each in summary.instructions.values())
    assert summary.attacks["MissingSigner"] and summary.attacks["WrongOwner"]


@pytest.mark.parametrize("name", ["lenient", "public", "mutual"])
def test_rare_sequences_that_look_like_theft_are_no_finding(name, tmp_path):
    """The fuzzer found each of these, after more inputs than a test can afford."""
    archive = parse_archive((folder_of(name) / "near-misses.corpus").read_bytes(), name)
    target = project_of(name, tmp_path).target
    add_recipes(target.book, archive.recipes, name)
    for data in archive.inputs:
        trace, _, verdict = verdict_on(target, data)
        assert any(step.hostile and step.changes for step in trace)
        assert verdict is None or verdict.severity == "info"


@pytest.mark.parametrize("variant", staleness.variants)
def test_paying_into_a_feed_is_no_use_of_its_price(variant, tmp_path):
    target = project_of("attacks", tmp_path, fixed=True).target
    book, feed = target.book, min(target.world.feeds)
    set_up = [Record(recipe=book.base[name].id) for name in ("initialize", "open_ledger", "tip")]
    to_feed = book.add(book.base["send_tips"].bound("recipient", Literal(feed)))
    payment = Record(recipe=to_feed, attack=staleness.number, slot=2, variant=variant)
    trace, _, verdict = verdict_on(target, b"".join(map(pack, [*set_up, payment])))
    assert feed in trace[-1].changes and ORACLES["price"].alarm(trace[-1])
    assert verdict is None


@pytest.mark.parametrize(
    ("attack", "name", "instruction", "only"),
    [
        ("MissingSigner", "escrow", "cancel", ("make", "cancel")),
        ("WrongOwner", "escrow", "release", ("make", "release")),
        ("WrongPdaSeeds", "attacks", "claim_voucher", ("initialize", "buy_voucher", "claim_voucher")),
        ("FakeProgram", "loopscale", "sweep", None),
        ("DuplicateAccount", "attacks", "transfer", (*BANK, "transfer")),
        (
            "UninitializedRead",
            "attacks",
            "emergency_withdraw",
            ("initialize", "appoint_operator", "emergency_withdraw"),
        ),
        ("LamportsDrain", "attacks", "buy_ticket", ("initialize", "open_ledger", "buy_ticket", "refund_ticket")),
        ("TokenMintMismatch", "cashio", "print_cash", None),
        ("HookExtraAccountInjection", "hook", "execute", None),
        ("StalenessSimulation", "solend", "sell", None),
        (
            "DiscriminatorCollision",
            "attacks",
            "pay_expense",
            ("initialize", "open_ledger", "appoint_operator", "pay_expense"),
        ),
        ("ForgedSysvar", "wormhole", "complete_transfer", None),
        (
            "Reinitialization",
            "attacks",
            "open_allocated_ledger",
            ("initialize", "open_allocated_ledger", "deposit", "withdraw"),
        ),
        ("Revival", "attacks", "close_ledger", (*BANK, "close_ledger")),
    ],
)
def test_only_this_attack_finds_the_bug(attack, name, instruction, only, tmp_path):
    def flawed(mutations, folder):
        project = project_of(name, folder)
        project.config.fuzz.mutations = mutations
        project.config.checks.enabled = ["T22-002"] if name == "hook" else None
        if attack == "MissingSigner":  # an IDL that claims a signer, which the binary does not check
            project.config.program.idl = folder_of(name) / "fixed-idl.json"
        summary = campaign(narrowed(project, only, folder) if only else project, 400)
        return {finding.instruction for finding in serious(summary)}

    assert flawed([other for other in NAMES if other != attack], tmp_path / "without") == set()
    assert flawed(NAMES, tmp_path / "with") == {instruction}


@pytest.mark.parametrize(
    ("instruction", "kind"),
    [
        ("forfeit", "arithmetic"),
        ("gift", "locked-funds"),
        ("get_average_deposit", "arithmetic"),
        ("get_points", "compute"),
    ],
)
def test_harm_that_needs_no_attack(instruction, kind, tmp_path):
    project = narrowed(project_of("attacks", tmp_path), (*BANK, instruction), tmp_path)
    assert found(campaign(project, 800)) == {(instruction, kind)}


@pytest.mark.parametrize(
    ("only", "expected"),
    [
        (("open_ledger", "tip", "send_tips"), ("send_tips", "arithmetic")),
        (("lower_reserve",), ("lower_reserve", "AC-001")),
        (("open_allocated_ledger",), ("open_allocated_ledger", "reinitialization")),
    ],
)
def test_harm_that_no_withdrawal_shows(only, expected, tmp_path):
    project = narrowed(project_of("attacks", tmp_path), ("initialize", *only), tmp_path)
    assert found(campaign(project, 800)) == {expected}


def test_orders_that_any_signer_may_give(tmp_path):
    summary = campaign(project_of("offices", tmp_path), 400)
    assert {(each.instruction, each.kind, each.severity) for each in serious(summary)} == {
        *((name, "missing-signer", "medium") for name in ("appoint", "set_limit", "pause", "close_desk")),
        ("empty_locker", "missing-signer", "high"),
    }


def test_a_check_that_is_not_enabled_reports_nothing(tmp_path):
    project = project_of("escrow", tmp_path)
    project.config.checks.enabled = ["ac-001"]
    assert found(campaign(project, 400)) == {("cancel", "AC-001")}


def test_the_age_limit_of_a_price_is_configurable(tmp_path):
    project = project_of("solend", tmp_path, fixed=True)
    project.config.checks.max_price_age_slots = 5  # the twin accepts 100
    assert found(campaign(project, 300)) == {("sell", "FD-002")}
