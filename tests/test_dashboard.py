"""The pages in a real browser, and a hostile program in every output."""

import json
import re
import shutil
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from praxis_fuzz.cli.options import Project
from praxis_fuzz.findings.finding import Finding
from praxis_fuzz.report.builder import ReportBuilder
from support import campaign, project_of
from views_support import MEASURED, flags, run, with_calls

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
NASTY = "../<img src=x onerror=alert(1)>]]> **b** _i_ [l](//x) https://x.invalid `c` | {0} [red]r[/] \x1b[2J\x9b\n# h"
CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium on the PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails if the page loads anything else, or has an error."""
    page, problems = browser.new_page(offline=True), []
    page.set_default_timeout(10_000)
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or problems.append(request.url))

    def open_file(path, fragment=""):
        page.goto(path.as_uri() + fragment)
        return page

    yield open_file
    page.close()
    assert problems == []


@pytest.fixture(scope="module")
def dashboard(tmp_path_factory):
    project = project_of("escrow", tmp_path_factory.mktemp("escrow"))
    campaign(project, 1000)
    assert run("dashboard", *flags(project)).exit_code == 0
    return project.store.reports_folder / "escrow-dashboard.html"


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """Every output for a program whose logs, symbols, IDL and source are markup: the folder, and what was printed."""
    folder = tmp_path_factory.mktemp("hostile")
    idl = json.loads((MEASURED / "idl.json").read_text()) | {"name": NASTY, "version": NASTY}
    idl["errors"] = [{"code": 7, "name": NASTY}]
    idl["instructions"][2] |= {"name": NASTY, "args": [{"name": NASTY, "type": "u8"}]}
    (folder / "idl.json").write_text(json.dumps(idl))
    (folder / "old.so").write_bytes(
        (MEASURED / "program.so").read_bytes().replace(b"four_and_callees", b"<img src=x>\x1b[2J&")
    )
    shutil.copy(MEASURED / "program.c", folder)
    (folder / "praxis.toml").write_text(f"[program]\nname = {json.dumps(NASTY)}\npath = 'old.so'\nidl = 'idl.json'")
    project = with_calls(Project(folder / "praxis.toml", None, None, None, folder, False), ("spend", 1), ("walk", 0))
    reports, printed = project.store.reports_folder, []
    for command in (
        ["ci", *flags(project), "--iterations", 100, "--formats", "md,json,sarif,html"],
        ["coverage", *flags(project)],
        ["diff", folder / "old.so", MEASURED.parent / "vm_cases/program.so", *flags(project)],
        ["profile", "render", *flags(project, "--campaign"), "--out", reports / "base.json"],
        ["profile", "render", *flags(project, "--campaign"), "--out", reports / "stacks.folded"],
        ["profile", "diff", reports / "base.json", *flags(project, "--campaign")],
    ):
        result = run(*command, env={"GITHUB_STEP_SUMMARY": str(reports / "summary.md")})
        assert result.exit_code in (0, 1), result.output
        printed.append(result.output)
    return reports, "".join(printed)


def test_the_overview_has_charts_and_instructions(visit, dashboard):
    page = visit(dashboard)
    assert all(len(line.get_attribute("points").split()) >= 2 for line in page.locator(".chart polyline").all())
    assert page.locator(".chart:visible").count() == 2
    assert page.get_by_role("row").filter(has_text="withdraw").count() == 1


def test_findings_filter_and_replay_step_by_step(visit, dashboard):
    page = visit(dashboard)
    page.get_by_role("link", name="Findings").click()
    shown = page.locator(".finding:visible")
    shown.first.wait_for()
    assert shown.count() >= 3
    page.get_by_label("Filter findings").fill("Missing-Signer cancel")
    assert shown.count() == 1
    shown.locator("summary").first.click()
    step = shown.locator(".step:visible")
    assert "Data of" in step.inner_text() and "attacker: cancel" not in step.inner_text()
    shown.get_by_role("button").first.press("ArrowRight")
    assert "attacker: cancel" in step.inner_text() and step.locator(".gain").count() > 0
    page.get_by_label("Status").select_option("suspected")
    assert shown.count() == 0


def test_coverage_shows_the_source_and_filters_functions(visit, dashboard):
    page = visit(dashboard, "#coverage")
    assert page.locator(".code .reach2:visible", has_text="INSTRUCTION(cancel)").count() == 1
    page.get_by_label("Filter functions").fill("deserialize")
    assert page.locator(".function:visible").count() == 1


def test_the_flame_graph_zooms_and_searches_in_the_page_and_alone(visit, dashboard, hostile):
    for path, fragment, name in ((dashboard, "#profile", "cancel"), (next(hostile[0].glob("*.svg")), "", "walk")):
        page = visit(path, fragment)
        box = page.locator(f"g[data-name='{name}'][data-depth='1'] rect")
        assert float(box.get_attribute("width")) < 1200
        box.dispatch_event("click")
        assert float(box.get_attribute("width")) == pytest.approx(1200)
        page.once("dialog", lambda dialog: dialog.accept("deserialize"))
        page.locator(".search").click()
        assert page.locator(".match:visible").count() == 1
        assert re.match(r"deserialize: [1-9]", page.locator(".detail").text_content())


def test_hostile_text_cannot_drive_a_terminal_or_choose_a_path(hostile):
    reports, printed = hostile
    assert len(list(reports.iterdir())) == 11
    for text in (printed, *(path.read_text() for path in reports.iterdir())):
        assert not CONTROL.search(text)
    ElementTree.parse(next(reports.glob("*.svg")))


def test_hostile_text_stays_text_in_pages(visit, hostile):
    for path in (*hostile[0].glob("*.html"), *hostile[0].glob("*.svg")):
        page = visit(path)
        text = page.evaluate("document.documentElement.textContent")
        assert "<img src=x" in text and (path.suffix == ".svg" or "<script>document.title" in text)
        assert page.locator("img").count() == 0 and page.locator("script").count() <= 1


def test_hostile_text_stays_text_in_markdown_and_sarif(hostile):
    finding = Finding(
        id="1", kind="panic", severity="info", confidence="confirmed", message=NASTY, logs=["````", NASTY]
    )
    starts = ("- a", "1. a", "> a", "    a", "---", "<div>", "+ a")
    builder = ReportBuilder(NASTY).findings([finding.model_copy(update={"known": NASTY})]).not_tested(NASTY, *starts)
    report = next(hostile[0].glob("*-report.md")).read_text()
    assert "<script>document.title" in report
    for text in (report, (hostile[0] / "summary.md").read_text(), builder.render()):
        html = MarkdownIt("commonmark").enable("table").render(text)
        assert "**b** _i_ [l](//x) https://x.invalid `c` | {0}" in html and html.count("<h1>") == 1
        assert not re.search(r"<(img|script|a|em|b|div|hr|ol|blockquote)\b|<li>\s*<(ul|pre)|<strong>b", html)
    message = json.loads(builder.render("sarif"))["runs"][0]["results"][0]["message"]["text"]
    assert r"\[l\](//x)" in message and "{{0}}" in message
