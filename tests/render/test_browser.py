"""The card and the suite's index in a real browser."""

import shutil
import subprocess

import pytest
from helpers import random_dna

from seqleak.report.render.card import html_card
from seqleak.report.render.figures import report_figures
from seqleak.report.render.suite_index import Index, html_index
from seqleak.report.render.text import terminal_text

INSTALL = "needs a browser: apt-get install chromium && pip install playwright"
sync_api = pytest.importorskip("playwright.sync_api", reason=INSTALL)
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason=INSTALL)
# For each word of an element, the tops of the lines that it lies on.
LINES_OF_WORDS = """element => {
    const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), range = new Range(), words = [];
    while (texts.nextNode()) for (const word of texts.currentNode.data.matchAll(/\\S+/g)) {
        range.setStart(texts.currentNode, word.index);
        range.setEnd(texts.currentNode, word.index + word[0].length);
        words.push([...new Set([...range.getClientRects()].map(box => box.top))]);
    }
    return words;
}"""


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


@pytest.fixture
def card(browser, report):
    def opened(width=1200):
        page = browser.new_page(viewport={"width": width, "height": 800})
        page.set_content(html_card(report))
        return page

    return opened


def copied(page, element, **where):
    element.click(**where)
    return page.evaluate("getSelection().toString()").rstrip("\n")


def test_the_first_screen_has_the_grades_and_a_command_that_a_click_selects(card, report):
    report["verdict"]["causes"][0]["command"] = command = "seqleak clean 'a  <b>.csv' --mode resplit --out-dir c"
    page = card()
    shown = [page.locator(part).first.bounding_box() for part in (".grades", ".cause .worth", ".command")]
    assert all(box["y"] + box["height"] < 800 for box in shown)
    assert copied(page, page.locator(".command").first) == command
    assert page.evaluate("[...document.links].every(a => !a.hash || document.getElementById(a.hash.slice(1)))")


def test_a_command_is_folded_only_between_its_words(card, report):
    report["verdict"]["causes"][0]["command"] = "seqleak clean " + " ".join(["my-first-task --out-dir"] * 8)
    words = card(420).locator(".command").first.evaluate(LINES_OF_WORDS)
    assert len({top for tops in words for top in tops}) > 1 and all(len(tops) == 1 for tops in words)


def test_in_print_an_alignment_is_not_folded(card, report, rng):
    report["pairs"] = [report["pairs"][0] | {"test_bases": random_dna(rng, 100), "fit_bases": random_dna(rng, 100)}]
    page = card(640)  # A4 with margins of 2 cm
    page.emulate_media(media="print")
    for line in page.locator(".bases span").all():
        assert line.evaluate("span => new Set([...span.getClientRects()].map(box => box.top)).size") == 1
    assert "A click" not in page.inner_text("main")


def test_the_first_screen_says_which_sequence_of_a_pair_matches(card, report):
    examples = report["checks"]["overlap.exact"]["examples"]
    for example in examples:
        example["column"] = "miRNA"
    assert "only the miRNA matches" in card().inner_text("main")
    examples[0]["column"] = "gene"
    assert "In the examples" not in card().inner_text("main")


def test_near_copies_and_homologs_are_not_shown_by_exact_copies(card):
    page = card()
    for check in ("overlap.near", "overlap.homology"):
        shown = page.locator(f"[id='{check}'] td:last-child").all_text_contents()
        assert len(shown) == 5 and not any("100%" in cell for cell in shown)


def test_a_pass_does_not_list_what_the_task_cannot_have(card, report):
    report["verdict"]["status"] = "PASS"
    listed = card().locator(".unexamined a").evaluate_all("links => links.map(link => link.hash.slice(1))")
    assert "corpus.seen" in listed and not {"overlap.pair", "shortcut.degree", "shortcut.anchored_motif"} & set(listed)


def test_the_lines_of_an_alignment_fold_together_and_are_copied_each_by_itself(card, report, rng):
    lines = [random_dna(rng, 30) + gap + random_dna(rng, 60) for gap in ("--", "AC")]
    report["pairs"] = [report["pairs"][0] | {"test_bases": lines[0], "fit_bases": lines[1]}]
    page = card(320)
    spans = page.locator(".bases span").all()
    ends = [span.evaluate("span => [...span.getClientRects()].at(-1).right") for span in spans]
    assert ends[0] == pytest.approx(ends[1], abs=1) and spans[0].bounding_box()["height"] > 50
    assert [copied(page, span, position={"x": 4, "y": 7}) for span in spans] == [lines[0].replace("-", ""), lines[1]]
    page.click("text=Whole sequences")
    assert copied(page, page.locator(".sequence").first) == report["pairs"][0]["test_sequence"]


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
def test_in_print_a_title_stays_with_its_plot_and_the_index_loses_nothing(browser, site, report):
    def printed(name):
        page = browser.new_page()
        page.goto((site / name).as_uri())
        text = subprocess.run(["pdftotext", "-raw", "-", "-"], input=page.pdf(format="A4"), capture_output=True).stdout
        return ["".join(sheet.split()) for sheet in text.decode().split("\f")]

    sheets = printed("a #1/report.html")
    for figure in report_figures(report):
        title, end = ("".join(words.split()) for words in (figure.title, figure.caption[-40:]))
        assert any(title in sheet and end in sheet for sheet in sheets), figure.name
    index = "".join(printed("index.html"))
    assert all(words in index for words in ("Worthoftheoverlap", "BestruleMCC", "LabelsPASS", "75of150"))
