"""The layout of each kind of plot."""

import math
from collections.abc import Mapping, Sequence
from itertools import cycle, islice, pairwise
from typing import Any

from seqleak.report.render.drawing import COLOURS, INK, LINE_HEIGHT, Axis, Drawing
from seqleak.report.render.text import brief, capitalised, counted, percent, score, shorten
from seqleak.report.schema import Bars, Estimate, Histogram, interval_of

# These limits keep a card under 1 MB.
MAX_CLASSES = 8
MAX_BINS = 42
MAX_BARS = 8

MAX_BARS_OF_ALL_CLASSES = 16  # with more, each name keeps only the classes that have it most
TOP_CLASSES = 3
_NAME = 28  # letters
_BAR, _CURVES = 18, 170  # heights
_DASHES = ("none", "6 3", "2 3", "8 3 2 3")  # so that print without colour tells lines apart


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


def histogram(plot: Histogram, heading: str = "Label {}") -> Drawing:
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
        drawing.text(0, top - 7, f"{heading.format(shorten(name, _NAME))} ({total:,})", font_weight="bold")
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
    _label_axis(drawing, axis, plot["x_label"])
    return drawing


def _label_axis(drawing: Drawing, axis: Axis, label: str) -> None:
    for x, words in axis.ticks():
        drawing.add("line", x1=x, x2=x, y1=drawing.height, y2=drawing.height + 4, stroke=INK, opacity=0.5)
        drawing.text(x, drawing.height + 17, words, "end" if x > 96 else "middle", opacity=0.75)
    drawing.height += 20
    drawing.paragraph(capitalised(shorten(label, 120)))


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


def gaps(rows: Sequence[tuple[str, float, float]], names: tuple[str, str], label: str) -> Drawing:
    """For each row, an observed value as a filled point, joined to an expected one as a hollow point."""
    drawing, rows = Drawing(), rows[:MAX_BINS]
    axis = _axis_to_one([value for _, *values in rows for value in values])
    for name, colour in zip(names, (COLOURS[0], None), strict=True):
        _legend(drawing, name, colour)
    drawing.height += 8
    for name, observed, expected in rows:
        y = drawing.height + 28
        drawing.text(0, y - 11, shorten(name, 42), font_weight="bold")
        drawing.rule(y, brief(observed))
        drawing.add("line", x1=axis(expected), x2=axis(observed), y1=y, y2=y, stroke=COLOURS[0], stroke_width=2)
        _dot(drawing, axis(observed), y, COLOURS[0], f"{names[0]}: {brief(observed)}")
        _dot(drawing, axis(expected), y, None, f"{names[1]}: {brief(expected)}")
        drawing.height = y + 4
    drawing.height += 10
    drawing.rule(drawing.height, opacity=0.5)
    _label_axis(drawing, axis, label)
    return drawing


def curves(lines: Mapping[str, Sequence[Estimate]], bins: Mapping[str, int], x_label: str, y_label: str) -> Drawing:
    """Each line has an estimate for each bin. `bins` gives their names and sizes."""
    drawing, styled = Drawing(), list(zip(lines.items(), COLOURS, cycle(_DASHES), strict=False))
    for (name, _), colour, dashes in styled:
        _legend(drawing, name, colour, 4)
        y = drawing.height - 4
        drawing.add("line", x1=0, x2=8, y1=y, y2=y, stroke=colour, stroke_dasharray=dashes)
    drawing.height += 6
    drawing.paragraph(y_label, 0, "start")
    axis = _axis_to_one([value for (_, points), *_ in styled for point in points for value in _ends(point)])
    bottom, step = drawing.height + 4 + _CURVES, 100 / len(bins)

    def y_of(value: float) -> float:
        return bottom - _CURVES * axis(value) / 100

    for place, words in axis.ticks():
        drawing.rule(bottom - _CURVES * place / 100, words, 0.5 if words == "0" else 0.15)
    for number, ((name, points), colour, dashes) in enumerate(styled):
        shift = 0.5 + 0.06 * (number - (len(styled) - 1) / 2)  # so that no point hides another
        shown = {(place + shift) * step: ends for place, point in enumerate(points) if (ends := _ends(point))}
        for (x1, (y1, *_)), (x2, (y2, *_)) in pairwise(shown.items()):
            drawing.add("line", x1=x1, x2=x2, y1=y_of(y1), y2=y_of(y2), stroke=colour, stroke_dasharray=dashes)
        for x, (value, *interval) in shown.items():
            for low, high in pairwise(map(y_of, interval)):
                drawing.add("line", x1=x, x2=x, y1=low, y2=high, stroke=colour, stroke_width=2)
            _dot(drawing, x, y_of(value), colour, f"{shorten(name)}: {score(value)}")
    for place, (name, size) in enumerate(bins.items()):
        drawing.text((place + 0.5) * step, bottom + 17, name, "middle", font_size=11)
        drawing.text((place + 0.5) * step, bottom + 31, f"({size:,})", "middle", font_size=11, opacity=0.75)
    drawing.height = bottom + 34
    drawing.paragraph(x_label)
    return drawing


def _axis_to_one(values: Sequence[float]) -> Axis:
    """From 0 to 1, or to the fifth beyond a value that lies outside."""
    return Axis(math.floor(5 * min([0, *values])) / 5, math.ceil(5 * max([1, *values])) / 5)


def _ends(point: Estimate) -> tuple[float, ...]:
    """The value, then the ends of its interval; nothing where there is no value."""
    return () if point["value"] is None else (point["value"], *(interval_of(point) or ()))


def _legend(drawing: Drawing, name: str, colour: str | None, x: float = 0) -> None:
    drawing.height += LINE_HEIGHT + 2
    _dot(drawing, x, drawing.height - 4, colour)
    drawing.text(2 * x, drawing.height, shorten(name, 34), dx=10)


def _dot(drawing: Drawing, x: float, y: float, colour: str | None, tip: str = "") -> None:
    """Without a colour it is hollow."""
    drawing.add("circle", tip, cx=x, cy=y, r=4 if colour else 5.5, stroke=colour or INK, fill=colour or "none")
