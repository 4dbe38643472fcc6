"""What `seqleak negatives` adds to the summary of a split."""

from pathlib import Path

from seqleak.core.findings import PASS
from seqleak.report.render import clean_summary
from seqleak.report.render.clean_summary import Record
from seqleak.report.render.grid import grid
from seqleak.report.render.terminal import wrapped
from seqleak.report.render.text import counted, listed, score

_WORDS = {"gc": "GC", "composition": "dinucleotides", "ambiguous": "N", "repeats": "repeat content"}


def print_result(record: Record, out_dir: Path) -> None:
    drawn = record["negatives"]
    blocks = [wrapped(_drawn(drawn)), *([_shortcuts(drawn)] if drawn["shortcuts"] else [])]
    clean_summary.print_result(record, out_dir, blocks)


def _drawn(drawn: Record) -> str:
    words = _WORDS | {"site": f"the site {drawn['site']}"}
    replacing = f" in place of {drawn['replaced']:,} other items" if drawn["replaced"] else ""
    matched = listed(words.get(word, word) for word in drawn["matched_in"])
    return f"Drew {counted(drawn['drawn'], 'negative')}{replacing}, matched in {matched}."


def _shortcuts(drawn: Record) -> str:
    """Every rule, and the checks of construction that have anything to say."""
    rows = [["Score with", f"{drawn['compared_with']} negatives", "new negatives"]]
    for name, sides in drawn["shortcuts"].items():
        if name.partition(".")[0] == "shortcut" or any(status != PASS for status, _ in sides.values()):
            rows.append([name, *(f"{score(value)} {status}" for status, value in sides.values())])
    return grid(rows)
