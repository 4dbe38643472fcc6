"""Trimming leaves no cut that tells the classes apart, and keeps nearly all that can be kept."""

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.stats import ks_2samp

from seqleak.stats.trimming import TOLERANCE, separation, trim


def most_that_can_stay(features, classes):
    """By a linear programme, for two classes that stay equally large."""
    sign, limits = 2 * classes - 1, []
    for values in features:
        for below in values <= np.quantile(values, np.linspace(0.02, 0.98, 20))[:, None]:
            slack = TOLERANCE * np.sqrt(below.mean() * (1 - below.mean()))
            limits += [sign * below - slack, -sign * below - slack]
    return -linprog(-np.ones(len(sign)), limits, np.zeros(len(limits)), [sign], [0], bounds=(0, 1)).fun


@pytest.mark.parametrize("shifts", [(1.2,), (1.2, 0.8), (0.3, 0.3, 0.3)])
def test_nearly_as_many_stay_as_can(shifts):
    rng, classes = np.random.default_rng(len(shifts)), np.arange(1600) % 2
    features = [rng.normal(shift * classes) for shift in shifts]
    stays = trim(features, classes, [True] * len(shifts))
    assert stays.sum() >= 0.9 * most_that_can_stay(features, classes)
    for values in features:
        assert ks_2samp(*(values[stays & (classes == code)] for code in (0, 1))).statistic < 0.06


def test_a_class_that_the_other_covers_is_spared():
    rng, classes = np.random.default_rng(0), np.arange(4000) % 2
    left = np.bincount(classes[trim([rng.integers(100, 300 - 100 * classes)], classes, [True])])
    assert left[1] > 1880
    assert 900 < left[0] < 1050


def test_each_of_several_classes_is_matched():
    rng, classes, kept = np.random.default_rng(1), np.arange(4000) % 4, []
    for _ in range(8):  # the share that stays has a standard deviation of 0.07
        values = rng.normal(0.4 * classes)
        stays = trim([values], classes, [True])
        assert np.ptp([values[stays & (classes == code)].mean() for code in range(4)]) < 0.15
        kept.append(stays.mean())
    assert np.mean(kept) > 0.45


def test_chance_costs_nothing():
    rng, classes = np.random.default_rng(2), np.arange(600) % 2
    features = list(rng.normal(size=(5, 600)))
    assert [separation(values, classes) for values in features] == [0] * 5
    assert trim(features, classes, [False] * 5).all()


def test_classes_apart_leave_nothing():
    classes = np.arange(200) % 2
    assert separation(100 * classes, classes) == pytest.approx(1)
    assert not trim([100 * classes], classes, [False]).any()


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("shift", [8, 20])
def test_a_tail_of_a_rare_class_cannot_hide_in_a_bin(side, shift):
    rng, classes = np.random.default_rng(3), (np.arange(1500) % 10 == 0).astype(int)
    values = side * (rng.integers(100, 200, 1500) + shift * classes)
    assert separation(values, classes) > 0
    stays = trim([values], classes, [True])
    values, classes = values[stays], classes[stays]
    assert max(abs(np.corrcoef(values > cut, classes)[0, 1]) for cut in np.unique(values)[:-1]) < 0.08
