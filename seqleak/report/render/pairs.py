"""The aligned pairs of a report, chosen and captioned."""

from seqleak.core.kinds import KINDS, TRANSLATED, TWIN
from seqleak.report.render.results import MAX_EXAMPLES, findings
from seqleak.report.render.text import describe
from seqleak.report.schema import Pair, Report

_TITLES = {kind.name: kind.title for kind in KINDS}


def captioned_pairs(report: Report) -> list[tuple[str, str, Pair]]:
    """Each as a title, a caption and its entry. Twins come last, unless they illustrate the worst finding."""
    first = next((worst.entry["illustrated_by"] for worst in findings(report)), None)
    chosen = sorted(report.get("pairs") or [], key=lambda pair: (pair["kind"] != first, pair["kind"] == TWIN.name))
    return [(_TITLES.get(pair["kind"], "Link"), _caption(pair), pair) for pair in chosen[:MAX_EXAMPLES]]


def _caption(pair: Pair) -> str:
    if pair["kind"] == TRANSLATED.name:  # the protein may run either way, so no strand or base says where it begins
        ours, theirs = _item(pair["test_item"], pair["test_label"]), _item(pair["fit_item"], pair["fit_label"])
        return f"Amino acids of test item {ours} above those of item {theirs}: {pair['score']:.0%} identical in all."
    test = _item(pair["test_item"], pair["test_label"]) + ", reverse-complemented," * (pair["strand"] == "-")
    start = f" from its base {pair['fit_start'] + 1:,}" if pair["fit_start"] else ""
    return f"Test item {test} above item {_item(pair['fit_item'], pair['fit_label'])}{start}."


def _item(name: str, label: str | None) -> str:
    return describe(name) + (f" (label {describe(label)})" if describe(label) else "")
