"""The shapes of the card's plots. Positions are percentages, so a plot fits any width and its text keeps its size."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, islice, pairwise
from typing import Any

from seqleak.report.render.text import percent, shorten
from seqleak.report.schema import Bars, Estimate, Histogram, Pair, interval_of

# These limits keep a card under 1 MB.
MAX_PLOTS = 12
MAX_CLASSES = 8
MAX_BINS = 42
MAX_BARS = 8
MAX_COLUMNS = 120
BLOCK_COLUMNS = 10


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    def __call__(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return round(100 * min(max(share, 0), 1), 2)

    def ticks(self) -> list[tuple[float, str]]:
        """Up to six round values, each with its position."""
        span = self.high - self.low
        if span <= 0:
            return [(self(self.low), f"{self.low:g}")]
        unit = 10 ** math.floor(math.log10(span / 5))
        step = next(unit * factor for factor in (1, 2, 5, 10) if span / (unit * factor) < 5.5)
        steps = range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)
        return [(self(number * step), f"{number * step:z,.10g}") for number in steps]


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


def histogram(plot: Histogram) -> dict[str, Any]:
    """One strip per class, on shared scales. Heights are square roots of shares, so that a small leak still shows."""
    stride = math.ceil((len(plot["edges"]) - 1) / MAX_BINS) or 1
    edges = [*plot["edges"][:-1:stride], plot["edges"][-1]]
    series = {
        name: [sum(counts[start : start + stride]) for start in range(0, len(counts), stride)]
        for name, counts in islice(plot["series"].items(), MAX_CLASSES)
        if sum(counts)
    }
    axis = Axis(edges[0], edges[-1])
    tallest = max((max(counts) / sum(counts) for counts in series.values()), default=1)

    def bins(counts: Sequence[int]) -> list[dict[str, Any]]:
        total = sum(counts)
        return [
            {
                "x": min(axis(low), 99),
                "width": max(round(axis(high) - axis(low), 2), 1),
                "height": max(round(100 * math.sqrt(count / total / tallest)), 3),
                "tip": f"{low:.4g} to {high:.4g}: {count:,} ({percent(count / total)})",
            }
            for (low, high), count in zip(pairwise(edges), counts, strict=False)
            if count
        ]

    cut = plot.get("cut")
    return {
        "strips": [{"name": shorten(name), "n": sum(counts), "bins": bins(counts)} for name, counts in series.items()],
        "ticks": axis.ticks(),
        "cut": None if cut is None else {"x": axis(cut), "value": f"{cut:z,.4g}"},
    }


def bars(plot: Bars) -> list[tuple[str, list[tuple[str, float, str]]]]:
    """Each name with one bar per class: the class, the bar's width and its share in words."""
    series = list(islice(plot["series"].items(), MAX_CLASSES))
    return [
        (shorten(name), [(shorten(label), Axis(0, 1)(shares[i] or 0), percent(shares[i])) for label, shares in series])
        for i, name in enumerate(plot["names"][:MAX_BARS])
    ]


def alignment(pair: Pair) -> list[list[list[tuple[bool, str]]]]:
    """Blocks of ten columns that can wrap. Each has two lines, and each line is runs of (equal, bases)."""
    top, bottom = pair["test_bases"][:MAX_COLUMNS], pair["fit_bases"][:MAX_COLUMNS]
    columns = [(a.upper() == b.upper(), a + b) for a, b in zip(top, bottom, strict=False)]
    blocks = [columns[start : start + BLOCK_COLUMNS] for start in range(0, len(columns), BLOCK_COLUMNS)]
    return [
        [
            [(equal, "".join(bases[line] for _, bases in run)) for equal, run in groupby(block, lambda x: x[0])]
            for line in (0, 1)
        ]
        for block in blocks
    ]
