"""Text that stays text in a terminal, in Markdown and in a spreadsheet, and values as people read them."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import polars as pl

MISSING = "n/a"
MAX_LISTED = 12

_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_MARKDOWN = re.compile(
    r"""
    [\\`*\[\]|~$\#{}]
    | (?<![^\W_])_ | _(?![^\W_])    # an underscore inside a word is no emphasis
    | :(?=//) | (?<=www)\.          # bare addresses become links
    | ^[-+=](?=\ |[-=\ ]*$)         # lists, rules and underlined headings
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NUMBERED_ITEM = re.compile(r"^(\d+)([.)])(?= |$)")

# Python and Polars both read these patterns.
_FORMULA = r"^(?:[\t\r\n]|[ ]*[=+@-])"
_HARMLESS = r"[ ]*(?:[+-]|[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?)[ ]*"


def terminal_text(value: object) -> str:
    """One line in which every control character is spelled out. Print it as it is, never as rich markup."""
    text = str(value)
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def markdown_text(value: object) -> str:
    """One line that Markdown shows as written, in a paragraph, a heading, a link or a table cell."""
    escaped = _MARKDOWN.sub(r"\\\g<0>", terminal_text(value).strip())
    return _NUMBERED_ITEM.sub(r"\1\\\2", escaped).translate(_ENTITIES)


def spreadsheet_cell(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet would run it. Numbers and the labels + and - are no formulas."""
    return f"'{text}" if re.match(_FORMULA, text) and not re.fullmatch(_HARMLESS, text) else text


def spreadsheet_column(text: "pl.Expr") -> "pl.Expr":
    """`spreadsheet_cell` for a Polars string expression, which keeps its name."""
    import polars as pl

    formula = text.str.contains(_FORMULA) & ~text.str.contains(f"^{_HARMLESS}$")
    return pl.when(~formula).then(text).otherwise("'" + text)


def shorten(value: object, limit: int = 80) -> str:
    """At most `limit` characters. The middle goes, since ids and paths tend to differ at their ends."""
    text = str(value)
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[len(text) - (limit - 1) // 2 :]}"


def score(value: float | None) -> str:
    return MISSING if value is None else f"{value:z.3f}"


def brief(value: float | None) -> str:
    """To the two decimals of a check's own sentence, so that a page shows one number for one quantity."""
    return MISSING if value is None else f"{value:z.2f}"


def percent(share: float | None) -> str:
    """A share to one decimal, which reads 0% or 100% only when it is exactly that."""
    if share is None:
        return MISSING
    share = round(share, 12)  # the end of an interval may miss 0 or 1 by a rounding error
    if 0 < share < 0.0005:
        return "<0.1%"
    if 0.9995 <= share < 1:
        return ">99.9%"
    return f"{100 * share:z.1f}".removesuffix(".0") + "%"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def code_spans(text: str) -> list[tuple[bool, str]]:
    """Advice marks commands with backticks. These are its pieces, each as (is a command, text)."""
    return [(index % 2 == 1, piece) for index, piece in enumerate(re.split("`([^`|<]+)`", text))]


def describe(value: Any) -> str:
    """Any JSON value as a short phrase."""
    if isinstance(value, dict):
        return shorten(listed(f"{key} {describe(entry)}" for key, entry in value.items()), 160)
    if isinstance(value, list):
        return shorten(listed(map(describe, value)), 160)
    if isinstance(value, float):
        return f"{value:.3f}".rstrip("0").rstrip(".") if abs(value) >= 0.001 else f"{value:.2g}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else shorten(value)


def listed(phrases: Iterable[str]) -> str:
    first = [shorten(phrase) for phrase in islice(phrases, MAX_LISTED + 1)]
    return ", ".join(first[:MAX_LISTED] + ["…"] * (len(first) > MAX_LISTED))


def enumerated(phrases: Iterable[str]) -> str:
    """As in: a, b and c."""
    *others, last = [*phrases] or [""]
    return f"{', '.join(others)} and {last}" if others else last


def capitalised(text: str) -> str:
    """With a capital first, unless the text starts with a name such as k-mer or cpg_oe."""
    first_word = text.partition(" ")[0].rstrip(",:")
    return text[0].upper() + text[1:] if first_word.isalpha() and first_word.islower() else text


def sentence(text: str) -> str:
    return capitalised(text) + ("" if not text or text.endswith((".", "?", "!")) else ".")
