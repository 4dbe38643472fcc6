import polars as pl
import pytest
from markdown_it import MarkdownIt

from seqleak.report.render.text import (
    markdown_text,
    percent,
    score,
    shorten,
    spreadsheet_cell,
    spreadsheet_column,
    terminal_text,
)

PIECES = [*"\\`*_[]()<>|&#~!$+-=.:@ \t\n1aé", "&amp;", "<b>", "](x)", "1. ", "- ", "__", "\x1b[2J", "\u202e", "\udcff"]


def awkward_texts(rng, count):
    return ["".join(rng.choices(PIECES, k=rng.randint(1, 7))) for _ in range(count)]


def test_terminal_text_spells_out_control_characters_only():
    assert terminal_text("[red]α β\x1b[0m\n\x9b\u202e\udcff") == r"[red]α β\x1b[0m\n\x9b\u202e\udcff"  # noqa: RUF001


@pytest.mark.parametrize("frame", ["{}", "# {}", "| h |\n| --- |\n| {} |", "- {}"])
def test_a_markdown_parser_reads_back_the_text(rng, frame):
    parser = MarkdownIt().enable(["table", "strikethrough"])
    blocks = [token.type for token in parser.parse(frame.format("word"))]
    for text in filter(str.strip, awkward_texts(rng, 1500)):
        tokens = parser.parse(frame.format(markdown_text(text)))
        inline = [token for token in tokens if token.type == "inline"][-1].children
        assert [token.type for token in tokens] == blocks, text
        assert [(token.type, token.content) for token in inline] == [("text", terminal_text(text).strip())], text


def test_markdown_leaves_ordinary_text_alone_and_breaks_bare_addresses():
    for text in ("prom_core_all", "chr1:100-600 (+)", "-0.25", "--homology off"):
        assert markdown_text(text) == text
    assert markdown_text("https://www.example.org") == r"https\://www\.example.org"


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1", "-1\n=2", "--"])
def test_formulas_are_disarmed(text):
    assert spreadsheet_cell(text) == "'" + text


@pytest.mark.parametrize("text", ["", "+", "-", "-1", "+.5", "-1.5e-3", "-1,5", "a=b", "chr1:1-5"])
def test_numbers_and_strand_labels_stay(text):
    assert spreadsheet_cell(text) == text


def test_the_polars_form_agrees(rng):
    texts = ["".join(rng.choices("=+-@ \t\r\n1.e,a", k=rng.randint(0, 4))) for _ in range(3000)]
    guarded = pl.DataFrame({"id": [*texts, None]}).select(spreadsheet_column(pl.col("id")))
    assert guarded["id"].to_list() == [*map(spreadsheet_cell, texts), None]


def test_numbers_are_not_rounded_to_none_or_all():
    shares = [None, 0, 1e-6, 0.125, 0.2, 0.99999, 1 - 2e-16]
    assert list(map(percent, shares)) == ["n/a", "0%", "<0.1%", "12.5%", "20%", ">99.9%", "100%"]
    assert [score(None), score(-1e-9), score(-0.25)] == ["n/a", "0.000", "-0.250"]


def test_shorten_keeps_both_ends():
    assert shorten("abcdefghij", 10) == "abcdefghij"
    assert [shorten("abcdefghij", limit) for limit in (5, 6)] == ["ab…ij", "abc…ij"]
