from functools import partial

import numpy as np
import pytest

from seqleak.stats.quantiles import quantiles, sorted_keys


@pytest.mark.parametrize("count", [1, 2, 7, 1000])
@pytest.mark.parametrize("shares", [1, 12, 9000])
def test_quantiles_of_runs_equal_numpy_exactly(count, shares):
    rng = np.random.default_rng(0)
    wanted = np.linspace(0, 1, shares)
    for values in (
        rng.normal(size=count) * 10.0 ** rng.integers(-300, 300, count),
        rng.choice([-2.5, -0.0, 0.0, 5e-324, 1, 3], count),
    ):
        runs = [partial(sorted_keys, part) for part in np.split(values, np.sort(rng.integers(0, count + 1, 4)))]
        assert np.array_equal(quantiles(runs, wanted), np.quantile(values, wanted))


def test_no_values_have_no_quantiles():
    assert len(quantiles([partial(sorted_keys, np.empty(0))], np.array([0.5]))) == 0
