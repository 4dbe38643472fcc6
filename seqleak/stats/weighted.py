"""Scores under many weightings of the same items at once, as a bootstrap needs them. An undefined score is NaN.

Weights have one row per weighting and one column per item.
"""

from collections.abc import Callable

import numpy as np

from seqleak.stats.ratios import ratio_or_nan, ratio_or_zero
from seqleak.stats.scores import Margins

Scorer = Callable[[np.ndarray], np.ndarray]  # weights -> a score per weighting


def scorer(metric: str, truth: np.ndarray, answers: np.ndarray) -> Scorer:
    """The mean of a metric over those columns of truth and answers where it is defined."""
    columns = [_PREPARE[metric](*pair) for pair in zip(truth.T, answers.T, strict=True)]

    def score(weights: np.ndarray) -> np.ndarray:
        scores = np.array([column(weights) for column in columns])
        return ratio_or_nan(np.nansum(scores, 0), (~np.isnan(scores)).sum(0))

    return score


def class_sums(weights: np.ndarray, classes: np.ndarray, size: int) -> np.ndarray:
    bins = np.arange(len(weights))[:, None] * size + classes
    return np.bincount(bins.ravel(), weights.ravel(), len(weights) * size).reshape(-1, size)


def _of_margins(metric: Callable[[Margins], np.ndarray], classes_needed: int) -> Callable[..., Scorer]:
    def prepare(truth: np.ndarray, predicted: np.ndarray) -> Scorer:
        used, codes = np.unique(np.stack([truth, predicted]), return_inverse=True)

        def score(weights: np.ndarray) -> np.ndarray:
            true, called = (class_sums(weights, side, len(used)) for side in codes)
            correct = class_sums(weights * (truth == predicted), codes[0], len(used))
            with np.errstate(invalid="ignore"):  # fractional weights of one class can round to a variance below 0
                value = np.nan_to_num(metric(Margins(true, called, correct)))
            return np.where((true > 0).sum(1) >= classes_needed, value, np.nan)

        return score

    return prepare


def _auroc(truth: np.ndarray, scores: np.ndarray) -> Scorer:
    positives, negatives = np.flatnonzero(truth), np.flatnonzero(truth == 0)
    negatives = negatives[np.argsort(scores[negatives], kind="stable")]
    below, up_to = (np.searchsorted(scores[negatives], scores[positives], side) for side in ("left", "right"))

    def score(weights: np.ndarray) -> np.ndarray:
        running = np.zeros((len(weights), len(negatives) + 1))
        np.cumsum(weights.take(negatives, 1), 1, out=running[:, 1:])
        own = weights.take(positives, 1)
        wins = (own * (running.take(below, 1) + running.take(up_to, 1))).sum(1) / 2
        return ratio_or_nan(wins, own.sum(1) * running[:, -1])

    return score


def _pearson(truth: np.ndarray, predicted: np.ndarray) -> Scorer:
    x, y = (ratio_or_zero(values - values.mean(), np.ptp(values)) for values in (truth, predicted))
    terms = np.stack([np.ones(len(x)), x, y, x * x, y * y, x * y])

    def score(weights: np.ndarray) -> np.ndarray:
        n, sum_x, sum_y, xx, yy, xy = np.einsum("ti,wi->tw", terms, weights)
        spread_x, spread_y = n * xx - sum_x**2, n * yy - sum_y**2
        varies = (spread_x > 1e-12 * n * xx) & (spread_y > 1e-12 * n * yy)
        return np.clip(ratio_or_nan(n * xy - sum_x * sum_y, np.sqrt(np.where(varies, spread_x * spread_y, 0))), -1, 1)

    return score


_PREPARE: dict[str, Callable[[np.ndarray, np.ndarray], Scorer]] = {
    "mcc": _of_margins(Margins.mcc, 2),
    "acc": _of_margins(Margins.accuracy, 1),
    "f1": _of_margins(Margins.macro_f1, 1),
    "auroc": _auroc,
    "pearson": _pearson,
}
