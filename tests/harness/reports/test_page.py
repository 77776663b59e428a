import pytest
from playwright.sync_api import expect, sync_playwright

from tests.harness.analysis.runs import results, store
from tests.harness.reports.conftest import FORMULA, MARKUP
from tests.support import cli, program

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Opens a page offline. It must ask for nothing else, and nothing may go wrong in it."""
    trouble, pages = [], []

    def visit(path, width=1100, **options):
        pages.append(page := browser.new_page(offline=True, viewport={"width": width, "height": 800}, **options))
        page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error))
        page.goto(path.as_uri())
        return page

    yield visit
    for page in pages:
        page.close()
    assert trouble == []


def page_of(target, tmp_path):
    cli("report", target, "--html", tmp_path / "page.html")
    return tmp_path / "page.html"


def test_the_page_leads_with_the_verdict_and_its_plot_then_the_grid_and_the_tables(visit, demo):
    page = visit(demo[0] / "report.html")

    assert page.locator("h1").inner_text().startswith("Against repo, wright helps")
    assert page.locator(".plot").bounding_box()["y"] < page.locator(".grid").bounding_box()["y"]
    wanted = ["Scenarios", "Failures by owner", "Diagnostics", "Tools"]
    assert [title for title in page.locator("main h2").all_inner_texts() if title in wanted] == wanted


def test_an_interval_is_drawn_where_its_numbers_are(visit, tmp_path):
    table = {"repo": "PFFFF FFFFF PPFFF PPPPP PPPFF FFFFF", "wright": "PPPPF PPPFF PPPPP PPPPP PPFFF PPPPF"}
    page = visit(page_of(store(tmp_path / "run", results(table)), tmp_path))

    track, bar, dot = (page.locator(f".track {part}").first.bounding_box() for part in ("", "i", "b"))

    places = bar["x"], dot["x"] + dot["width"] / 2, bar["x"] + bar["width"]
    assert [(x - track["x"]) / track["width"] * 2 - 1 for x in places] == pytest.approx([0.1915, 0.4, 0.6085], abs=0.02)


def test_a_trial_opens_to_its_checks_changes_timeline_and_loops(visit, demo):
    page = visit(demo[0] / "report.html")

    page.get_by_title("repair-typo, wright, trial 1").click()

    dialog = page.get_by_role("dialog")
    expect(dialog.locator(".checks")).to_contain_text("triple-health")
    expect(dialog.locator(".changes .added")).to_contain_text("Set Max Health(Event Player, 300)")
    expect(dialog.locator(".timeline")).to_contain_text("#2 wright_check")
    expect(dialog.locator(".loops")).to_contain_text("resolved in 1 round")
    page.get_by_label("Previous trial").click()
    expect(dialog.locator("#name")).to_have_text("repair-typo, repo, trial 2: failed")
    expect(dialog.locator(".checks")).to_contain_text("unknown action 'Set Max Helth'")
    page.keyboard.press("Escape")
    page.wait_for_url("**#closed")
    page.get_by_title("repair-typo, repo, trial 2").click()
    expect(dialog).to_be_visible()


def test_the_page_follows_light_and_dark(visit, demo):
    def brightness(scheme):
        style = visit(demo[0] / "report.html", color_scheme=scheme).evaluate(
            "(s => [s.backgroundColor, s.color])(getComputedStyle(document.body))"
        )
        return [int(colour[4:].split(",")[0]) > 128 for colour in style]

    assert (brightness("light"), brightness("dark")) == ([True, False], [False, True])


def test_nothing_is_wider_than_a_phone(visit, demo, untidy_run, tmp_path):
    for path in (demo[0] / "report.html", page_of(untidy_run, tmp_path)):
        page = visit(path, width=360)
        page.locator("a.trial").last.click()
        expect(page.get_by_role("dialog")).to_be_visible()

        for part in ("html", "dialog"):
            assert page.locator(part).evaluate("part => part.scrollWidth <= part.clientWidth"), part


def test_what_an_agent_wrote_stays_text(visit, untidy_run, tmp_path):
    page = visit(page_of(untidy_run, tmp_path))

    page.locator("a.trial").click()

    for part in ("main", ".checks", ".changes", ".timeline"):
        expect(page.locator(part)).to_contain_text(MARKUP)
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_a_single_log_gets_the_timeline_page(visit, untidy_run, tmp_path):
    page = visit(page_of(untidy_run / "trials" / FORMULA / "wright/1/calls.jsonl", tmp_path))

    expect(page.locator(".timeline")).to_contain_text(MARKUP)
    expect(page.locator(".loops")).to_contain_text("persisted: edited")
    assert page.locator("img").count() == 0


def test_a_trial_whose_view_is_lost_or_damaged_still_opens(visit, tmp_path):
    run = store(tmp_path / "run", results({"wright": "EP"}))
    (run / "trials/s0/wright/2/view.json.gz").write_bytes(b"half")
    page = visit(page_of(run, tmp_path))

    page.locator("a.trial").first.click()
    expect(page.locator(".checks")).to_contain_text("it was infra_error")
    page.get_by_label("Next trial").click()
    expect(page.locator(".checks")).to_contain_text("damaged")
