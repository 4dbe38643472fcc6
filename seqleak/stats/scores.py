"""Scores of predictions. None depends on the order of the items, and one that is undefined is at chance."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from seqleak.stats.intervals import Interval, Z
from seqleak.stats.ratios import ratio_or_zero

_BOOTSTRAP_BUDGET = 1 << 20  # draws times confusion cells
_MIN_DRAWS = 30


@dataclass(frozen=True)
class Margins:
    """All that a score needs of a confusion matrix: three counts per class, on the last axis."""

    true: np.ndarray
    predicted: np.ndarray
    correct: np.ndarray

    @classmethod
    def of(cls, truth: np.ndarray, predicted: np.ndarray, counts: np.ndarray | None = None) -> "Margins":
        """From class codes, which are not negative; `counts` says how many items each entry stands for."""
        truth, predicted = truth.astype(np.intp), predicted.astype(np.intp)
        size = 1 + max(truth.max(initial=0), predicted.max(initial=0))
        hits = truth == predicted
        return cls(
            np.bincount(truth, counts, size).astype(float),
            np.bincount(predicted, counts, size).astype(float),
            np.bincount(truth, hits if counts is None else hits * counts, size),
        )

    def mcc(self) -> np.ndarray:
        n = self.true.sum(-1)
        covariance = n * self.correct.sum(-1) - (self.true * self.predicted).sum(-1)
        variances = (n**2 - (self.true**2).sum(-1)) * (n**2 - (self.predicted**2).sum(-1))
        return np.clip(ratio_or_zero(covariance, np.sqrt(np.maximum(variances, 0))), -1, 1)

    def accuracy(self) -> np.ndarray:
        return ratio_or_zero(self.correct.sum(-1), self.true.sum(-1))

    def macro_f1(self) -> np.ndarray:
        seen = self.true + self.predicted
        return ratio_or_zero(ratio_or_zero(2 * self.correct, seen).sum(-1), (seen > 0).sum(-1))

    def macro_auroc(self) -> np.ndarray:
        """The mean AUROC of each class against the rest, for answers without a score."""
        others = self.true.sum(-1, keepdims=True) - self.true
        defined = (self.true > 0) & (others > 0)
        gains = ratio_or_zero(self.correct, self.true) - ratio_or_zero(self.predicted - self.correct, others)
        return 0.5 + ratio_or_zero((gains * defined).sum(-1), 2 * defined.sum(-1))


Metric = Callable[[Margins], np.ndarray]


def binary_mcc(hits: np.ndarray, called: np.ndarray, positives: np.ndarray, n: np.ndarray) -> np.ndarray:
    """MCC of calling some items positive, of which `hits` are."""
    hits, called, positives, n = (np.asarray(count, float) for count in (hits, called, positives, n))
    variances = called * (n - called) * (positives * (n - positives))  # weighted counts can round to just below 0
    return ratio_or_zero(n * hits - called * positives, np.sqrt(np.maximum(variances, 0)))


def mcc(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float(Margins.of(truth, predicted).mcc())


def accuracy(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float(Margins.of(truth, predicted).accuracy())


def macro_f1(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float(Margins.of(truth, predicted).macro_f1())


def bootstrap(
    truth: np.ndarray, predicted: np.ndarray, draws: int = 1000, seed: int = 0, metric: Metric = Margins.mcc
) -> Interval | None:
    """The 95% percentile interval of a score. Resampling items is a multinomial draw on the confusion cells."""
    if not draws or not len(truth):
        return None
    size = 1 + int(max(truth.max(), predicted.max()))
    cells, counts = np.unique(truth.astype(np.int64) * size + predicted, return_counts=True)
    rows, columns = np.divmod(cells, size)
    affordable = min(draws, max(_MIN_DRAWS, _BOOTSTRAP_BUDGET // max(len(cells), size)))
    drawn = np.random.default_rng(seed).multinomial(len(truth), counts / len(truth), affordable)

    def per_class(classes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        bins = np.arange(affordable)[:, None] * size + classes
        return np.bincount(bins.ravel(), weights.ravel(), affordable * size).reshape(affordable, size)

    scores = metric(
        Margins(per_class(rows, drawn), per_class(columns, drawn), per_class(rows, drawn * (rows == columns)))
    )
    if affordable == draws:
        low, high = np.quantile(scores, [0.025, 0.975])
        return float(low), float(high)
    # So many cells make the score normal, and a few draws give its spread better than its tails.
    value, reach = float(metric(Margins.of(rows, columns, counts))), Z * float(scores.std(ddof=1))
    return max(value - reach, -1.0), min(value + reach, 1.0)


def ranks(values: np.ndarray) -> np.ndarray:
    """Ranks from 1; equal values share their mean rank."""
    _, levels, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[levels]


def auroc(truth: np.ndarray, score: np.ndarray) -> float:
    """The chance that an item of class 1 scores above one of class 0; a tie counts half."""
    positives = int(np.count_nonzero(truth))
    pairs = positives * (len(truth) - positives)
    return float(ranks(score)[truth != 0].sum() - positives * (positives + 1) / 2) / pairs if pairs else 0.5


def auroc_interval(truth: np.ndarray, score: np.ndarray) -> Interval:
    """DeLong's 95% interval."""
    pooled, variance = ranks(score), 0.0
    for side in (truth != 0, truth == 0):
        if not 1 < side.sum() < len(truth):
            return 0.0, 1.0
        beaten = np.sort(pooled[side] - ranks(score[side])) / (~side).sum()
        variance += beaten.var(ddof=1) / len(beaten)
    value, reach = auroc(truth, score), Z * math.sqrt(variance)
    return max(value - reach, 0.0), min(value + reach, 1.0)


def standardised_pairs(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both arrays in one fixed order, centred and of unit length, so that their dot product is their correlation."""

    def standardised(values: np.ndarray) -> np.ndarray:
        if not len(values) or values.min() == values.max():
            return np.zeros(len(values))
        centred = values / np.abs(values).max()
        centred -= centred.mean()
        return centred / math.sqrt((centred**2).sum())

    order = np.lexsort((second, first))
    return standardised(first[order].astype(float)), standardised(second[order].astype(float))


def pearson(truth: np.ndarray, predicted: np.ndarray) -> float:
    first, second = standardised_pairs(truth, predicted)
    return float(np.clip((first * second).sum(), -1, 1))


def spearman(truth: np.ndarray, predicted: np.ndarray) -> float:
    return pearson(ranks(truth), ranks(predicted))
