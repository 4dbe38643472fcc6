import math

import pytest

from seqleak.report.render import plots


def test_ticks_are_few_round_and_in_place(rng):
    for _ in range(300):
        low = rng.uniform(-1, 1) * 10 ** rng.randint(-3, 6)
        axis = plots.Axis(low, low + rng.uniform(0.1, 1) * 10 ** rng.randint(-1, 7))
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
    strips = plots.histogram({"edges": list(range(334)), "series": series, "cut": None})["strips"]
    drawn = [sum(int(bar["tip"].split()[3]) for bar in strip["bins"]) for strip in strips]
    assert drawn == list(map(sum, series.values()))
    assert max(len(strip["bins"]) for strip in strips) <= plots.MAX_BINS


def test_heights_follow_shares_and_one_item_in_a_million_shows():
    series = {"a": [999_999, 0, 1], "b": [3, 1, 0], "absent": [0, 0, 0]}
    a, b = plots.histogram({"edges": [0, 1, 2, 3], "series": series, "cut": 1.5})["strips"]
    assert [bar["height"] for bar in a["bins"]] == [100, 3]
    assert [bar["height"] for bar in b["bins"]] == pytest.approx([100 * math.sqrt(0.75), 50], abs=0.5)


def test_bars_pair_each_name_with_every_class():
    assert plots.bars({"names": ["GT at 5", "A at 0"], "series": {"yes": [0.9, 0.5], "no": [0.1, None]}}) == [
        ("GT at 5", [("yes", 90, "90%"), ("no", 10, "10%")]),
        ("A at 0", [("yes", 50, "50%"), ("no", 0, "n/a")]),
    ]


def test_an_alignment_marks_exactly_the_differences(rng):
    top, bottom = ("".join(rng.choices("ACac-", k=47)) for _ in range(2))
    blocks = plots.alignment({"test_bases": top, "fit_bases": bottom})
    for line, given in enumerate((top, bottom)):
        columns = [(equal, base) for block in blocks for equal, bases in block[line] for base in bases]
        assert columns == [(a.upper() == b.upper(), base) for a, b, base in zip(top, bottom, given, strict=True)]
