import math
import re
from itertools import groupby

import pytest

from seqleak.report.render import figures, plots
from seqleak.report.render.drawing import Axis
from seqleak.report.render.examples import Aligned


def shapes(drawing, tag):
    return [shape for shape in drawing.shapes if shape.tag == tag]


def test_ticks_are_few_round_and_in_place(rng):
    for _ in range(300):
        low = rng.uniform(-1, 1) * 10 ** rng.randint(-3, 6)
        axis = Axis(low, low + rng.uniform(0.1, 1) * 10 ** rng.randint(-1, 7))
        ticks = axis.ticks()
        assert 2 <= len(ticks) <= 6
        assert [x for x, _ in ticks] == pytest.approx([axis(float(t.replace(",", ""))) for _, t in ticks], abs=0.02)


def test_a_gauge_puts_value_and_levels_in_their_order(rng):
    for _ in range(300):
        low, value, high = sorted(rng.uniform(-0.2, 1) for _ in range(3))
        levels = dict(zip(("warn", "fail"), sorted(rng.random() for _ in range(2)), strict=True))
        shape = plots.gauge({"value": value, "ci": [low, high]}, levels)
        numbers = [low, value, high, *levels.values()]
        places = [shape["low"], shape["value"], shape["high"], *shape["zones"].values()]
        assert [place for _, place in sorted(zip(numbers, places, strict=True))] == sorted(places)
        assert min(places) >= 0 and max(places) <= 100


def test_a_histogram_of_many_bins_loses_no_item(rng):
    series = {f"class {i}": [rng.randint(0, 9) for _ in range(333)] for i in range(4)}
    bars = shapes(plots.histogram({"edges": list(range(334)), "series": series, "x_label": "x"}), "rect")
    rows = [list(row) for _, row in groupby(bars, lambda bar: bar.given["fill"])]
    assert [sum(int(bar.words.split()[3]) for bar in row) for row in rows] == list(map(sum, series.values()))
    assert max(map(len, rows)) <= plots.MAX_BINS


def test_heights_follow_shares_and_one_item_in_a_million_shows():
    series = {"a": [999_999, 0, 1], "b": [3, 1, 0], "absent": [0, 0, 0]}
    drawing = plots.histogram({"edges": [0, 1, 2, 3], "series": series, "cut": 1.5, "x_label": "x"})
    heights = [bar.given["height"] for bar in shapes(drawing, "rect")]
    assert heights == pytest.approx([64, 2, 64 * math.sqrt(0.75), 32], abs=0.1)
    ticks = {text.words: text.given["y"] for text in shapes(drawing, "text")}  # the last are those of b
    assert ticks["0"] != ticks["25%"] == ticks["100%"] + 32


def test_bars_pair_each_name_with_every_class():
    drawing = plots.bars({"names": ["GT at 5", "A at 0"], "series": {"yes": [0.9, 0.5], "no": [0.1, None]}})
    assert [bar.given["width"] for bar in shapes(drawing, "rect")[1::2]] == [90, 10, 50, 0]
    words = "|".join(text.words for text in shapes(drawing, "text"))
    assert words.startswith("GT at 5|90%|Label yes|10%|Label no|A at 0|50%|Label yes|n/a|Label no")


def test_curves_put_each_value_at_its_height_on_the_axis(rng):
    values = [rng.uniform(-0.3, 1) for _ in range(5)]
    points = [{"value": value, "ci": None} for value in (-0.35, None, *values)]
    drawing = plots.curves({"m": points}, dict.fromkeys("abcdefg", 1), "x", "y")
    ticks = {text.words: text.given["y"] - 4 for text in shapes(drawing, "text")}
    dots = shapes(drawing, "circle")[2:]  # after that of the legend, and the first
    assert [(ticks["0"] - dot.given["cy"]) / (ticks["0"] - ticks["1"]) for dot in dots] == pytest.approx(
        values, abs=1e-3
    )
    assert [int(dot.given["cx"] * 7 / 100) for dot in dots] == [2, 3, 4, 5, 6]


def test_agreement_is_drawn_against_the_smooth_model_with_the_closest_pairs_first(report):
    bins = {"names": ["distant", "exact"], "n": [20, 30], "observed": [0.25, 1.0], "expected": [0.5, 0.6]}
    report["agreement"] |= bins
    drawing = figures.overlap_figures(report)[-1].drawing
    dots = [(dot.given["cx"], dot.given["fill"] == "none") for dot in shapes(drawing, "circle")[2:]]
    assert dots == [(100, False), (60, True), (25, False), (50, True)]
    assert "Exact copy (30)|1.00|Distant relative (20)|0.25" in "|".join(text.words for text in shapes(drawing, "text"))


def test_a_caption_names_the_cut_as_its_rule_does_and_tells_of_outliers(report):
    check = report["checks"]["shortcut.ambiguous"]
    check["evidence"]["plot"]["outliers"] = [0, 3]
    figure, cut = (
        figures.rule_figures(report)["shortcut.ambiguous"],
        re.search(r"(above|at most) (\S+)", check["reason"])[2],
    )
    assert f"up to {cut}, " in figure.caption and "last bin also holds 3 outliers" in figure.caption
    assert "with 3 outliers →" in [text.words for text in shapes(figure.drawing, "text")]


def test_an_alignment_marks_exactly_the_differences(rng):
    top, bottom = lines = ["".join(rng.choices("ACac-", k=47)) for _ in range(2)]
    for line, given in enumerate(lines):
        columns = [(state, base) for state, bases in Aligned("", "", (), lines, ()).runs(line) for base in bases]
        assert columns == [
            ("gap" if base == "-" else "equal" if a.upper() == b.upper() else "changed", base)
            for a, b, base in zip(top, bottom, given, strict=True)
        ]
