from itertools import combinations

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from seqleak.stats import chance
from seqleak.stats.balance import Balance


@pytest.mark.parametrize("table", [[[8, 2], [1, 9]], [[500, 3], [40, 2]], [[3, 7], [9, 1]], [[9000, 800], [900, 130]]])
def test_two_classes_get_fishers_exact_test(table):
    truth, predicted = (np.repeat(codes, np.ravel(table)) for codes in ([0, 0, 1, 1], [0, 1, 0, 1]))
    high, low = (stats.fisher_exact(table, alternative=side).pvalue for side in ("greater", "less"))
    assert chance.mcc_p(truth, predicted) == approx(high)
    assert chance.mcc_p(truth, predicted, two_sided=True) == approx(2 * min(high, low))


@pytest.mark.parametrize(
    ("count", "n", "share"), [(0, 5, 0.3), (9, 10, 0.5), (130, 10_000, 0.01), (1, 4, 0), (4, 4, 1)]
)
def test_binomial(count, n, share):
    assert chance.binomial_p(count, n, share) == approx(stats.binom.sf(count - 1, n, share))


@pytest.mark.parametrize("sizes", [[5, 5, 5], [40, 3, 2], [20, 20, 1], [2] * 30, [100, 60, 30, 10]])
def test_many_classes_raise_no_more_alarms_than_promised(sizes):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    shuffled = np.random.default_rng(0).permuted(np.tile(truth, (30_000, 1)), axis=1)
    _, firsts, counts = np.unique((shuffled == truth).sum(1), return_index=True, return_counts=True)
    alarms = sum(
        count for first, count in zip(firsts, counts, strict=True) if chance.mcc_p(truth, shuffled[first]) < 0.001
    )
    assert alarms <= 45
    assert chance.mcc_p(truth, truth) < chance.ALPHA


def test_a_constant_answer_is_no_evidence():
    varied, constant = np.arange(50) % 3, np.zeros(50, int)
    assert chance.mcc_p(varied, constant) == 1
    assert chance.correlation_p(varied, constant) >= 0.5


def test_one_shared_outlier_is_no_correlation():
    first, second = np.random.default_rng(0).normal(size=(2, 100))
    first[0] = second[0] = 1000
    assert chance.correlation_p(first, second) == approx(0.005, abs=0.005)
    assert chance.correlation_p(first, second) >= chance.ALPHA


@pytest.mark.parametrize("n", [200, 3000])
def test_ranked_tests_agree_with_scipy(n):
    random = np.random.default_rng(3)
    truth = np.arange(n) % 4 == 0
    score = random.normal(size=n) + truth * 4 / n**0.5
    expected = stats.mannwhitneyu(score[truth], score[~truth], alternative="greater").pvalue
    assert chance.auroc_p(truth, score) == approx(expected, rel=0.25, abs=0.002)
    assert chance.correlation_p(truth, -score, True) == approx(stats.pearsonr(truth, score).pvalue, rel=0.25, abs=0.002)


def test_balance_against_every_permutation():
    sizes, ones = np.array([2, 2, 3, 1, 4]), np.array([1, 1, 1, 0, 2])
    cells = np.repeat(np.arange(5), sizes)

    def distance(ones):
        return np.abs(ones / 5 - (sizes - ones) / 7).sum()

    every = np.array([distance(np.bincount(cells[list(some)], minlength=5)) for some in combinations(range(12), 5)])
    assert Balance(sizes, ones, np.ones_like(sizes)).value == approx(1 - distance(ones) / every.mean())
    assert Balance(sizes, ones, np.ones_like(sizes)).p() == approx((every <= distance(ones) + 1e-9).mean(), abs=0.02)


@pytest.mark.parametrize("share", [0.5, 0.05])
def test_balance_of_many_items_has_the_spread_of_chance(share):
    random = np.random.default_rng(0)
    cells = np.unique(random.integers(0, 900, 1500), return_inverse=True)[1]
    labels = np.arange(1500) < share * 1500
    tables = (np.stack([np.bincount(cells), np.bincount(cells, random.permutation(labels))]) for _ in range(300))
    alike = (np.unique(table.astype(int), axis=1, return_counts=True) for table in tables)
    drawn = [Balance(*kinds, counts) for kinds, counts in alike]
    values = [balance.value for balance in drawn]
    assert np.mean(values) == approx(0, abs=0.005)
    assert drawn[0].value - drawn[0].interval()[0] == approx(1.96 * np.std(values), rel=0.2)


def test_one_hit_among_a_few_positives_is_no_evidence_in_a_large_split():
    truth, score = np.arange(3000) < 5, np.zeros(3000)
    score[4:34] = np.arange(1, 31)
    assert chance.auroc_p(truth, score) == approx(1 - 0.99**5, abs=0.01)


def test_strong_evidence_goes_beyond_the_number_of_permutations():
    assert chance.correlation_p(np.arange(100), np.arange(100)) < 1e-12
