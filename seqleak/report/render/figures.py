"""The plots of a report or of an impact, each with a title and a caption that says how to read it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from seqleak.core.kinds import HOMOLOGY, KINDS
from seqleak.report.render import plots
from seqleak.report.render.baselines import metric_name
from seqleak.report.render.drawing import Drawing
from seqleak.report.render.results import Result, findings
from seqleak.report.render.text import counted, describe, shorten
from seqleak.report.schema import Agreement, Bars, Histogram, Report

MAX_RULE_PLOTS = 6  # keeps a card under 1 MB
_HEIGHTS = (
    "A bar is a share of the row's items, whose number is in brackets, on a square-root scale so small ones show."
)
_BINS = {kind.name: kind.title for kind in KINDS} | {
    f"{HOMOLOGY.name} from 90%": "Homolog, 90% identical or more",
    f"{HOMOLOGY.name} under 90%": "Homolog, under 90% identical",
}


@dataclass(frozen=True)
class Figure:
    name: str  # of its file and its anchor
    title: str
    caption: str
    drawing: Drawing


def overlap_figures(report: Report) -> list[Figure]:
    found = [_similarity(report, plot)] if (plot := report.get("similarity")) else []
    return found + ([_agreement(agreement)] if (agreement := report.get("agreement")) else [])


def rule_figures(report: Report) -> dict[str, Figure]:
    """By the id of the check, for those that warn or fail."""
    drawn = [(check, plot) for check in findings(report) if (plot := check.plot) and plot["kind"] in _RULE_PLOTS]
    return {
        check.id: Figure(
            re.sub(r"\W+", "-", check.id, flags=re.ASCII)[:80],
            check.title,
            *_RULE_PLOTS[plot["kind"]](report, check, plot),
        )
        for check, plot in drawn[:MAX_RULE_PLOTS]
    }


def report_figures(report: Report) -> list[Figure]:
    return [*overlap_figures(report), *rule_figures(report).values()]


def _similarity(report: Report, plot: Histogram) -> Figure:
    series, cut = plot["series"], plot.get("cut")
    caption = [
        f"Each test item is placed by the {describe(plot['x_label'])}: from 0, for none, to 1, for a copy.",
        _HEIGHTS,
    ]
    if len(report["task"].get("elements") or ()) > 1:
        caption.append("Of an item's several sequences, the most similar one counts.")
    if cut is None:
        caption.append("Without overlap, all items stand in the first bar.")
    else:
        caption.append(f"Right of the dashed line, at {cut:g}, an item is a near copy.")
        caption.append("Without copies, the bars stand at the left, as do relatives too diverged to share k-mers.")
    caption.append(_left_out(report, series, "with the most copies"))
    drawing = plots.histogram(plot, "All {}" if list(series) == ["test items"] else "Label {}")
    return Figure("similarity", "How close the test items are to the training data", _joined(caption), drawing)


def _agreement(plot: Agreement) -> Figure:
    rows = [
        (f"{_BINS.get(name, name)} ({size:,})", observed, expected)
        for name, size, observed, expected in zip(
            plot["names"], plot["n"], plot["observed"], plot["expected"], strict=True
        )
    ]
    caption = (
        f"Each test item is paired with the partner of its {describe(plot['x_label'])}. The rows run from the most "
        "similar pairs to the least, with their number in brackets. The filled point, and the number at the left, is "
        f"the {describe(plot['y_label'])}. The ring is what the smooth model expects from composition alone. Where the "
        "two lie together, the relatives are harmless. A gap is a leak: to the right the partner gives its own label "
        "away, and to the left the opposite. A gap on few pairs may be chance."
    )
    drawing = plots.gaps(rows[::-1], ("Observed", "Expected by the smooth model"), plot["y_label"])
    return Figure("agreement", "Whether relatives share their label", caption, drawing)


def _rule_histogram(report: Report, check: Result, plot: Histogram) -> tuple[str, Drawing]:
    if plot.get("by_split"):
        placed = f"Each item is placed by its {shorten(plot['x_label'], 120)}, in a row for its split."
        to_see = "The dashed line parts the splits best. The less the rows look alike, the less test resembles train."
        return _joined([placed, _HEIGHTS, to_see, *_outliers(plot)]), plots.histogram(plot, "{}")
    caption = [f"Each test item is placed by its {shorten(plot['x_label'], 120)}, in a row for its label.", _HEIGHTS]
    if (cut := plot.get("cut")) is not None:
        whole = all(edge % 1 == 0.5 for edge in plot["edges"])  # the rule's sentence names the cut in the same way
        shown = f"{int(cut):,}" if whole else f"{cut:z.3g}"
        caption.append(f"The dashed line is the rule's cut: it answers one label up to {shown}, and the other above.")
    caption.append("The less the rows look alike, the more this one number gives away.")
    caption += [*_outliers(plot), _left_out(report, plot["series"], "that stand out most")]
    return _joined(caption), plots.histogram(plot)


def _outliers(plot: Histogram) -> list[str]:
    ends = zip(("first", "last"), plot.get("outliers") or (0, 0), strict=True)
    return [
        f"The {end} bin also holds {counted(count, 'outlier')} from beyond the axis." for end, count in ends if count
    ]


def _rule_bars(report: Report, check: Result, plot: Bars) -> tuple[str, Drawing]:
    caption = [
        f"For each {describe(plot['x_label'])}, in bold, a bar gives the share of a label's test items that have it."
    ]
    caption.append("The more the bars of a group differ, the more it gives away.")
    if plots.is_crowded(plot):
        caption.append(f"Each group shows its {plots.TOP_CLASSES} longest bars.")
    return _joined([*caption, _left_out(report, plot["series"], "that stand out most")]), plots.bars(plot)


_RULE_PLOTS: dict[str, Any] = {"histogram": _rule_histogram, "bars": _rule_bars}


def _left_out(report: Report, series: Mapping[str, Any], which: str) -> str:
    classes = len(report["task"].get("classes") or ())
    if classes <= plots.MAX_CLASSES or len(series) < plots.MAX_CLASSES:
        return ""
    if "grades" not in report["verdict"]:  # up to 0.5.0, a report kept the largest classes
        which = "with the most items"
    return f"Shown are the {plots.MAX_CLASSES} of {classes:,} classes {which}."


def _joined(sentences: list[str]) -> str:
    return " ".join(filter(None, sentences))


def impact_figures(impact: Mapping[str, Any]) -> list[Figure]:
    models, metric = impact["models"], metric_name(impact["metric"])
    bins = {f"{band['low']:g}\N{EN DASH}{band['high']:g}": band["n"] for band in next(iter(models.values()))["bands"]}
    if not any(bins.values()):
        return []
    lines = {name: model["bands"] for name, model in models.items()}
    caption = [
        "The test items are sorted by their similarity to the nearest item of train or dev, from 0, for none, to 1, "
        "for a copy, with their number in brackets.",
        f"Points give each model's {metric} on these items, and bars its 95% interval.",
        "A model that generalises scores alike in all bins; one that remembers rises to the right.",
        "A bin that is empty, or whose items cannot be scored, as when all have one label, has no point."
        * any(point["value"] is None for points in lines.values() for point in points),
        f"Shown are the first {plots.MAX_CLASSES} of {len(lines):,} models." * (len(lines) > plots.MAX_CLASSES),
    ]
    drawing = plots.curves(lines, bins, "Similarity to the training data (items)", f"Test {metric}")
    return [Figure("score-by-similarity", "Score by similarity to the training data", _joined(caption), drawing)]
