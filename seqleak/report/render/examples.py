"""A report's examples and aligned pairs in words, each with the place of its record in the input."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import PurePath
from typing import Any

from seqleak.core.kinds import KINDS, TRANSLATED, TWIN
from seqleak.report.render.results import Result, findings
from seqleak.report.render.text import MAX_LISTED, capitalised, describe, percent, shorten
from seqleak.report.schema import Pair, Records, Report

MAX_EXAMPLES = 5
MAX_COLUMNS = 120
MAX_WHOLE = 10_000  # bases
_TITLES = {kind.name: kind.title for kind in KINDS}
# What names an item is said in its own cell, and an offset means nothing without the alignment.
_NAMING = {"item", "label", "test_item", "test_label", "fit_item", "fit_label", "offset", *Records.__annotations__}
_WORDS = {"acgt": "A, C, G or T"}


@dataclass(frozen=True)
class Aligned:
    title: str
    caption: str
    ends: tuple[str, str]  # the test item and its partner, in words
    lines: tuple[str, str]  # the aligned letters of each
    sequences: tuple[str | None, str | None]  # whole

    def runs(self, line: int) -> list[tuple[str, str]]:
        """The letters of one line, in runs that are "equal", "changed" or "gap"."""

        def state(column: tuple[str, str]) -> str:
            return "gap" if column[line] == "-" else "equal" if column[0].upper() == column[1].upper() else "changed"

        runs = groupby(zip(*self.lines, strict=False), state)
        return [(kind, "".join(column[line] for column in run)) for kind, run in runs]


def example_table(report: Report, check: Result) -> list[list[str]]:
    """A header row and a few examples, or nothing."""
    shown = (check.entry.get("examples") or [])[:MAX_EXAMPLES]
    columns = {
        "Item": [_item(report, example) for example in shown],
        "Partner": [_partner(report, example) for example in shown],
        "Details": [_details(example) for example in shown],
    }
    filled = {name: cells for name, cells in columns.items() if any(cells)}
    return [list(filled), *map(list, zip(*filled.values(), strict=True))] if filled else []


def aligned_pairs(report: Report) -> list[Aligned]:
    """Harmless links come last, and before them twins, unless those illustrate the worst finding."""
    first = next((worst.entry["illustrated_by"] for worst in findings(report)), None)

    def order(pair: Pair) -> tuple[bool, bool, bool]:
        return not pair.get("counts", True), pair["kind"] != first, pair["kind"] == TWIN.name

    chosen = sorted(report.get("pairs") or [], key=order)
    return [
        Aligned(
            _title(pair),
            _caption(pair),
            (_item(report, pair), _partner(report, pair)),
            (pair["test_bases"][:MAX_COLUMNS], pair["fit_bases"][:MAX_COLUMNS]),
            (_whole(pair.get("test_sequence")), _whole(pair.get("fit_sequence"))),
        )
        for pair in chosen[:MAX_EXAMPLES]
    ]


def _whole(sequence: str | None) -> str | None:
    return sequence if sequence and len(sequence) <= MAX_WHOLE else None


def _title(pair: Pair) -> str:
    related = pair["kind"] == TWIN.name and pair["test_label"] == pair["fit_label"]
    title = "Twin with the same label" if related else _TITLES.get(pair["kind"], "Link")
    title += f", in the column {describe(pair['column'])}" if "column" in pair else ""
    return title if pair.get("counts", True) else f"{title}, judged harmless"


def _caption(pair: Pair) -> str:
    if pair["kind"] == TRANSLATED.name:  # the protein may run either way, so no strand or base says where it begins
        return f"Amino acids, {pair['score']:.0%} identical in all."
    turned = "reverse-complemented " * (pair["strand"] == "-")
    return (
        f"From base {pair['test_start'] + 1:,} of the {turned}item and base {pair['fit_start'] + 1:,} of its partner."
    )


def _item(report: Report, example: Mapping[str, Any]) -> str:
    name, label = (example.get(key, example.get(f"test_{key}")) for key in ("item", "label"))
    return _in_words(report, example, "", name, label, example.get("split") or "test")


def _partner(report: Report, example: Mapping[str, Any]) -> str:
    split = example.get("partner_split") or "train or dev"
    return _in_words(report, example, "partner_", example.get("fit_item"), example.get("fit_label"), split)


def _in_words(report: Report, example: Mapping[str, Any], prefix: str, name: object, label: object, split: str) -> str:
    """For example: Test item s7, label 1: test.csv, line 12, column miRNA."""
    found = place(report, example, prefix)
    if name is None and not found:
        return ""
    # Without ids, an item's name is a number of our own, which would only mislead beside its line.
    tells = name is not None and (not found or (report["task"].get("has_ids") and name != label))
    named = f" {shorten(describe(name), 48)}" if tells else ""
    words = f"{capitalised(describe(split))} item{named}" + (
        f", label {shorten(describe(label), 40)}" if describe(label) else ""
    )
    return f"{words}: {found}" if found else words


def place(report: Report, example: Mapping[str, Any], prefix: str = "") -> str:
    """For example: test.csv, line 12."""
    file, *numbers = (example.get(prefix + key) for key in ("file", "line", "record", "column"))
    named = (
        f"{key} {describe(value)}" for key, value in zip(("line", "record", "column"), numbers, strict=True) if value
    )
    return ", ".join([_short_path(report, file), *named] if file else named)


def _short_path(report: Report, file: str) -> str:
    """Without the folder that all inputs share, which the list of inputs gives."""
    paths = [PurePath(source["path"]) for source in report["task"].get("inputs") or [] if source.get("path")]
    shared = (folder for folder in PurePath(file).parents if all(folder in path.parents for path in paths))
    return shorten(next((PurePath(file).relative_to(folder) for folder in shared), file), 160)


def _details(example: Mapping[str, Any]) -> str:
    def phrase(key: str, value: Any) -> str:
        if key == "strand":
            return "other strand" * (value == "-")
        if key == "score" and isinstance(value, float | int):
            return f"similarity {percent(value)}"
        return f"{_WORDS.get(key) or shorten(key.replace('_', ' '))}: {describe(value)}"

    phrases = (phrase(key, value) for key, value in example.items() if key not in _NAMING and value is not None)
    return shorten("; ".join(filter(None, islice(phrases, MAX_LISTED))), 300)
