"""The statistics behind the judgement, against scikit-learn and against simulation."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.linear_model import Ridge as TheirRidge

from seqleak.stats import ridge
from seqleak.stats.expected import expected_scorer
from seqleak.stats.residuals import ResidualPairs
from seqleak.stats.scores import mcc


@pytest.fixture
def generator():
    return np.random.default_rng(0)


def test_each_fold_gets_the_ridge_of_the_others(generator, monkeypatch):
    monkeypatch.setattr(ridge, "PENALTIES", (0.1,))
    x, weights, fold = generator.normal(3, 2, (200, 6)), generator.uniform(0.2, 1, 200), np.arange(200) % 4
    y = x[:, :2] + generator.normal(size=(200, 2))
    scores = ridge.Ridge.fit(x, y, weights, fold, 4, np.ones(6)).scores(x, fold)
    x, y = (values - np.average(values, 0, weights) for values in (x, y))
    x /= np.sqrt(np.average(x**2, 0, weights))
    for own in (fold == number for number in range(4)):
        theirs = TheirRidge(0.1 * weights.sum(), fit_intercept=False).fit(x[~own], y[~own], weights[~own])
        assert scores[own] == pytest.approx(theirs.predict(x[own]))


def test_calibration_is_a_logistic_regression_that_never_falls(generator):
    score = generator.normal(size=4000)
    label = generator.random(4000) < 1 / (1 + np.exp(1 - 2 * score))
    scores, labels = np.column_stack([score, -score]), np.column_stack([label, label]).astype(float)
    chances = ridge.Calibration.fit(scores, labels, np.ones(4000), logistic=True)(scores)
    theirs = LogisticRegression(C=100).fit(score[:, None], label).predict_proba(score[:, None])[:, 1]
    assert chances[:, 0] == pytest.approx(theirs, abs=0.01)
    assert chances[:, 1] == pytest.approx(label.mean(), abs=0.001)


def pairs_of(generator, chance, partners, copied=0.0, n=300):
    cluster = generator.integers(0, partners, n)
    theirs = (generator.random(partners) < chance)[cluster]
    ours = np.where(generator.random(n) < copied, theirs, generator.random(n) < chance)
    variance = np.full(n, chance * (1 - chance))
    return ResidualPairs((ours - chance) * (theirs - chance), variance, variance**2, cluster).correlation()


@pytest.mark.parametrize(("chance", "partners"), [(0.5, 1000), (0.5, 8), (0.005, 1000)])
def test_independent_labels_stay_within_chance(generator, chance, partners):
    z = np.array([pairs_of(generator, chance, partners).z for _ in range(500)])
    assert np.mean(np.abs(z) > 2) <= 0.05 and np.abs(z).max() < 3.7


def test_the_correlation_is_the_share_of_copied_labels(generator):
    seen = [pairs_of(generator, 0.3, 1000, copied=0.4) for _ in range(200)]
    assert np.mean([one.value for one in seen]) == pytest.approx(0.4, abs=0.02)
    assert np.mean([one.at_most >= 0.4 for one in seen]) >= 0.9


@pytest.mark.parametrize("mean", [[0.5, 0.5], [0.9, 0.1], [0.5, 0.3, 0.2]])
def test_knowing_a_share_of_the_labels_scores_that_share(generator, mean):
    codes = generator.choice(len(mean), 20_000, p=mean)
    truth, known = np.eye(len(mean))[codes], np.arange(20_000) < 4000
    expected = np.where(known[:, None], truth, mean)
    (score,) = expected_scorer("mcc", truth, expected, np.array(mean), exclusive=True)(np.ones((1, 20_000)))
    guessed = np.where(known, codes, generator.choice(len(mean), 20_000, p=mean))
    assert score == pytest.approx(0.2, abs=0.02) and score == pytest.approx(mcc(codes, guessed), abs=0.03)
