import numpy as np

from seqleak.stats.ranks import ranks_in_cells
from seqleak.stats.ratios import ratio_or_nan, ratio_or_zero


def test_ranks_in_cells_equal_brute_force():
    rng = np.random.default_rng(0)
    cell, score, positive = rng.integers(0, 5, 200), rng.integers(-3, 4, 200) / 2, rng.random(200) < 0.3
    order, *ranked = ranks_in_cells(cell, score, positive)
    assert sorted(order) == list(range(200))
    for item, doubled, size, precision in zip(order, *ranked, strict=True):
        own = cell == cell[item]
        assert doubled == 2 * (score[own] < score[item]).sum() + (score[own] == score[item]).sum()
        assert (size, precision) == (own.sum(), positive[own & (score >= score[item])].mean())


def test_the_ratios_differ_only_where_the_divisor_is_zero():
    top, bottom = np.array([1, 0, 3]), np.array([0, 0, -2])
    assert ratio_or_zero(top, bottom).tolist() == [0, 0, -1.5]
    assert np.array_equal(ratio_or_nan(top, bottom), [np.nan, np.nan, -1.5], equal_nan=True)
