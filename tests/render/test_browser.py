"""The card and the suite's index in a real browser."""

import shutil

import pytest

from seqleak.report.render.card import html_card
from seqleak.report.render.suite_index import Index, html_index
from seqleak.report.render.text import terminal_text

INSTALL = "needs a browser: apt-get install chromium && pip install playwright"
sync_api = pytest.importorskip("playwright.sync_api", reason=INSTALL)
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason=INSTALL)


@pytest.fixture(scope="module")
def browser():
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def site(report, markup, tmp_path):
    (tmp_path / "a #1").mkdir()
    (tmp_path / "a #1" / "report.html").write_text(html_card(report), encoding="utf-8")
    long = markup + "x" * 90
    suite = {
        "name": long,
        "tool": report["tool"],
        "tasks": {name: {"report": "a #1/report.json", "error": None} for name in (markup, long)},
        "cross_task": [{"task": markup, "other": long, "share": 0.5, "count": 75, "n": 150}],
    }
    suite["tasks"]["broken" + long] = {"report": None, "error": long}
    (tmp_path / "index.html").write_text(html_index(Index(suite, {markup: report, long: report})), encoding="utf-8")
    return tmp_path


@pytest.mark.parametrize("width", [320, 1200])
@pytest.mark.parametrize("name", ["a #1/report.html", "index.html"])
def test_a_page_is_quiet_self_contained_and_fits(browser, site, markup, name, width):
    page = browser.new_page(viewport={"width": width, "height": 700})
    complaints, requests = [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: requests.append(request.url))
    page.goto((site / name).as_uri())
    for summary in page.locator("summary").all():
        summary.click()
    assert (complaints, requests) == ([], [page.url])
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("img, script").count() == 0
    assert page.inner_text("h1").startswith(terminal_text(markup))
    assert page.inner_text("main").count(terminal_text(markup)) > 3


def test_a_cell_of_the_index_leads_to_its_finding(browser, site):
    page = browser.new_page()
    page.goto((site / "index.html").as_uri())
    page.locator("a[href$='#overlap.exact']").first.click()
    assert "30 of 150 test items" in page.inner_text(":target")
