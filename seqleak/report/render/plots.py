"""The layout of each kind of plot."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any

from seqleak.report.render.drawing import COLOURS, INK, LINE_HEIGHT, Axis, Drawing
from seqleak.report.render.text import capitalised, counted, percent, score, shorten
from seqleak.report.schema import Bars, Estimate, Histogram, interval_of

# These limits keep a card under 1 MB.
MAX_CLASSES = 8
MAX_BINS = 42
MAX_BARS = 8

MAX_BARS_OF_ALL_CLASSES = 16  # with more, each name keeps only the classes that have it most
TOP_CLASSES = 3
_NAME = 28  # letters
_BAR, _CURVES = 18, 170  # heights


@dataclass(frozen=True)
class Curve:
    name: str
    points: Sequence[Estimate]  # one for each bin
    is_control: bool = False  # drawn grey, dashed and hollow, to be told apart in print too


def gauge(entry: Estimate, levels: Mapping[str, float]) -> dict[str, Any] | None:
    """A value and its interval on a scale whose zones are the thresholds."""
    if (value := entry.get("value")) is None:
        return None
    low, high = interval_of(entry) or (value, value)
    reach = max(value, high, *levels.values())
    axis = Axis(min(0, low, value), max(reach, min(1, 1.4 * reach)) if levels else max(reach, 1))
    return {
        "value": axis(value),
        "low": axis(low),
        "high": axis(high),
        "zones": {name: axis(level) for name, level in levels.items()},
        "axis": axis,
    }


def histogram(plot: Histogram, has_labels: bool = True) -> Drawing:
    """One strip per class, on shared scales. Heights are square roots of shares, so that a small leak still shows."""
    is_tall = len(plot["series"]) < 4
    stride = math.ceil((len(plot["edges"]) - 1) / (MAX_BINS if is_tall else MAX_BINS // 2)) or 1
    edges = [*plot["edges"][:-1:stride], plot["edges"][-1]]
    series = {
        name: [sum(counts[start : start + stride]) for start in range(0, len(counts), stride)]
        for name, counts in islice(plot["series"].items(), MAX_CLASSES)
        if sum(counts)
    }
    axis, drawing, height = Axis(edges[0], edges[-1]), Drawing(), 64 if is_tall else 44
    tallest = max((max(counts) / sum(counts) for counts in series.values()), default=1)
    _mark_outliers(drawing, plot.get("outliers") or (0, 0))
    for colour, (name, counts) in zip(COLOURS, series.items(), strict=False):
        total, top = sum(counts), drawing.height + 25
        base = top + height
        heading = f"Label {shorten(name, _NAME)}: " if has_labels else ""
        drawing.text(0, top - 7, heading + counted(total, "item"), font_weight="bold")
        for y, share in ((top, tallest), (top + height / 2, tallest / 4)):
            drawing.rule(y, f"{share:.1%}" if share < 0.1 else f"{share:.0%}")
        drawing.rule(base, "0", 0.5)
        for (low, high), count in zip(pairwise(edges), counts, strict=False):
            if count:
                size = max(round(height * math.sqrt(count / total / tallest), 1), 2)
                place = {"x": min(axis(low), 99), "width": max(0.94 * (axis(high) - axis(low)), 1), "y": base - size}
                tip = f"{low:.4g} to {high:.4g}: {count:,} ({percent(count / total)})"
                drawing.add("rect", tip, **place, height=size, fill=colour)
        if (cut := plot.get("cut")) is not None:
            drawing.add("line", x1=axis(cut), x2=axis(cut), y1=top, y2=base, stroke=INK, stroke_dasharray="4 3")
        drawing.height = base
    for x, words in axis.ticks():
        drawing.add("line", x1=x, x2=x, y1=drawing.height, y2=drawing.height + 4, stroke=INK, opacity=0.5)
        drawing.text(x, drawing.height + 17, words, "end" if x > 96 else "middle", opacity=0.75)
    drawing.height += 20
    drawing.paragraph(capitalised(shorten(plot["x_label"], 120)))
    return drawing


def _mark_outliers(drawing: Drawing, outliers: Sequence[int]) -> None:
    lower, higher = outliers
    if lower:
        drawing.text(0, 12, f"← with {counted(lower, 'outlier')}", font_style="italic")
    if higher:
        drawing.text(100, 12, f"with {counted(higher, 'outlier')} →", "end", font_style="italic")
    drawing.height += LINE_HEIGHT * bool(lower or higher)


def is_crowded(plot: Bars) -> bool:
    return len(plot["series"]) > TOP_CLASSES and len(plot["series"]) * len(plot["names"]) > MAX_BARS_OF_ALL_CLASSES


def bars(plot: Bars) -> Drawing:
    """Each name with one bar per class."""
    drawing, series = Drawing(), list(zip(COLOURS, plot["series"].items(), strict=False))
    for place, name in enumerate(plot["names"][:MAX_BARS]):
        drawing.height += 22
        drawing.text(0, drawing.height - 6, shorten(name, 40), font_weight="bold")
        rows = [(shares[place] or 0, percent(shares[place]), colour, label) for colour, (label, shares) in series]
        for share, words, colour, label in sorted(rows, reverse=True)[:TOP_CLASSES] if is_crowded(plot) else rows:
            box = {"y": drawing.height, "height": _BAR - 2}
            drawing.add("rect", width=100, **box, fill=INK, opacity=0.06)
            drawing.add("rect", width=Axis(0, 1)(share), **box, fill=colour, opacity=0.5)
            drawing.text(0, drawing.height + 12, words, "end", dx=-5)
            drawing.text(0, drawing.height + 12, f"Label {shorten(label, _NAME)}", dx=4)
            drawing.height += _BAR
    drawing.paragraph("Share of the label's test items, 0 to 100%")
    return drawing


def curves(lines: Sequence[Curve], bins: Sequence[str], sizes: Sequence[int], x_label: str, y_label: str) -> Drawing:
    """Values by bin, joined by lines, with their intervals and the size of each bin."""
    drawing, lines = Drawing(), lines[:MAX_CLASSES]
    colours = [INK if line.is_control else colour for line, colour in zip(lines, COLOURS, strict=False)]
    for line, colour in zip(lines, colours, strict=True):
        drawing.height += LINE_HEIGHT + 2
        _dot(drawing, 1.5, drawing.height - 4, colour, line.is_control)
        drawing.text(1.5, drawing.height, shorten(line.name, 36), dx=10)
    drawing.height += 6
    drawing.paragraph(y_label, 0, "start")
    reached = [value for line in lines for point in line.points for value in _ends(point)]
    axis, top = Axis(min(0, math.floor(5 * min(reached, default=0)) / 5), 1), drawing.height + 4

    def y_of(value: float) -> float:
        return top + _CURVES * (1 - axis(value) / 100)

    for place, words in axis.ticks():
        drawing.rule(top + _CURVES * (1 - place / 100), words, 0.5 if words == "0" else 0.15)
    step = 100 / max(len(bins), 1)
    for number, (line, colour) in enumerate(zip(lines, colours, strict=True)):
        shift = min(0.06, 0.5 / len(lines)) * (number - (len(lines) - 1) / 2)  # so that no point hides another
        shown = [
            ((place + 0.5 + shift) * step, point, ends)
            for place, point in enumerate(line.points)
            if (ends := _ends(point))
        ]
        dashes = "4 3" if line.is_control else "none"
        for (x1, _, (y1, *_)), (x2, _, (y2, *_)) in pairwise(shown):
            drawing.add("line", x1=x1, x2=x2, y1=y_of(y1), y2=y_of(y2), stroke=colour, stroke_dasharray=dashes)
        for x, _, (value, *interval) in shown:
            if interval:
                drawing.add(
                    "line", x1=x, x2=x, y1=y_of(interval[0]), y2=y_of(interval[1]), stroke=colour, stroke_width=2
                )
            _dot(drawing, x, y_of(value), colour, line.is_control, f"{shorten(line.name)}: {score(value)}")
    drawing.height = top + _CURVES
    _label_bins(drawing, bins, sizes)
    drawing.paragraph(capitalised(shorten(x_label, 120)))
    return drawing


def _ends(point: Estimate) -> tuple[float, ...]:
    """The value, then the ends of its interval; nothing where there is no value."""
    return () if point["value"] is None else (point["value"], *(interval_of(point) or ()))


def _dot(drawing: Drawing, x: float, y: float, colour: str, hollow: bool, tip: str = "") -> None:
    drawing.add("circle", tip, cx=x, cy=y, r=4, stroke=colour, fill=colour, fill_opacity=int(not hollow))


def _label_bins(drawing: Drawing, bins: Sequence[str], sizes: Sequence[int]) -> None:
    names = [textwrap.wrap(shorten(name, 24), 8, break_long_words=False) for name in bins]
    below = drawing.height + LINE_HEIGHT * (max(map(len, names), default=0) + 1) + 2
    for place, (lines, size) in enumerate(zip(names, sizes, strict=True)):
        x = 100 * (place + 0.5) / len(bins)
        for number, line in enumerate(lines, 1):
            drawing.text(x, drawing.height + LINE_HEIGHT * number + 2, line, "middle")
        drawing.text(x, below, f"({size:,})", "middle", opacity=0.75, font_size=10)
    drawing.height = below + 2
