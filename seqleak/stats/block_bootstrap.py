"""Block bootstrap replicates within one genome, from counts between its blocks.

Every function takes `counts` (replicates x blocks) and one entry per item of the other arrays. It returns, per
replicate, the numerator and the denominator of its statistic.
"""

from collections.abc import Iterator

import numpy as np

MAX_THRESHOLDS = 1024
REPLICATES_AT_ONCE = 256

Fraction = tuple[np.ndarray, np.ndarray]


def resampled_wins(
    counts: np.ndarray, block: np.ndarray, positive: np.ndarray, stratum: np.ndarray, rank: np.ndarray
) -> Fraction:
    """c'Mc and c'Dc: M[u, v] is twice the U of block u's positives over block v's negatives, D twice their pairs."""
    blocks = counts.shape[1]
    keys = (stratum.astype(np.int64) << 32) | rank  # bits 63-32: the stratum; 31-0: the rank within it
    order = np.flatnonzero(positive)[np.argsort(keys[positive])]
    positive_keys, positive_block = keys[order], block[order].astype(np.intp)
    wins, pairs = np.zeros((2, blocks, blocks))
    negatives = np.flatnonzero(~positive)
    negatives = negatives[np.argsort(block[negatives], kind="stable")]

    def covered(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Per block, how many of its positives lie in these ranges of the sorted positives."""
        steps = np.bincount(np.concatenate([starts, ends]), np.repeat([1, -1], len(starts)), len(positive_keys) + 1)
        return np.bincount(positive_block, np.cumsum(steps[:-1]), blocks)

    for column, own in enumerate(np.split(negatives, np.searchsorted(block[negatives], np.arange(1, blocks)))):
        key = np.sort(keys[own])
        first, last = (np.searchsorted(positive_keys, ((key >> 32) + step) << 32) for step in (0, 1))
        tied, above = (np.searchsorted(positive_keys, key + step) for step in (0, 1))
        wins[:, column] = covered(np.concatenate([tied, above]), np.tile(last, 2))
        pairs[:, column] = 2 * covered(first, last)

    def quadratic_form(matrix: np.ndarray) -> np.ndarray:
        return np.concatenate([((weights @ matrix) * weights).sum(axis=1) for weights in _weights(counts)])

    return quadratic_form(wins), quadratic_form(pairs)


def resampled_precision(
    counts: np.ndarray, block: np.ndarray, positive: np.ndarray, rank: np.ndarray, exact: float
) -> Fraction:
    """The precision summed over the positives of one cell, and their number.

    Beyond MAX_THRESHOLDS the curve is read at evenly spaced positives, and shifted so that the unresampled items give
    their `exact` average precision.
    """
    thresholds = np.unique(rank[positive])
    if len(thresholds) > MAX_THRESHOLDS:
        thresholds = np.unique(np.quantile(rank[positive], np.linspace(0, 1, MAX_THRESHOLDS), method="lower"))
    steps, blocks = len(thresholds), counts.shape[1]
    first_called = block * (steps + 1) + steps - np.searchsorted(thresholds, rank, side="right")

    def called(chosen: np.ndarray) -> np.ndarray:
        """Blocks x thresholds: how many of these items score at least as high."""
        return (
            np.bincount(chosen, minlength=blocks * (steps + 1)).reshape(blocks, -1)[:, :-1].cumsum(axis=1, dtype=float)
        )

    def summed(weights: np.ndarray) -> np.ndarray:
        hits = weights @ true_calls
        precisions = np.diff(hits, prepend=0) * hits / np.maximum(weights @ all_calls, 1)
        return np.array([precisions.sum(axis=1), hits[:, -1]])

    true_calls, all_calls = called(first_called[positive]), called(first_called)
    coarse = np.divide(*summed(np.ones((1, blocks))))
    sums, positives = np.hstack([summed(weights) for weights in _weights(counts)])
    return sums + (exact - coarse) * positives, positives


def resampled_sums(counts: np.ndarray, block: np.ndarray, above: np.ndarray, below: np.ndarray) -> Fraction:
    """Two plain sums over the items."""
    totals = np.column_stack([np.bincount(block, values, counts.shape[1]) for values in (above, below)])
    sums = np.vstack([weights @ totals for weights in _weights(counts)])
    return sums[:, 0], sums[:, 1]


def _weights(counts: np.ndarray) -> Iterator[np.ndarray]:
    """The counts as floats, a few replicates at a time."""
    for start in range(0, len(counts), REPLICATES_AT_ONCE):
        yield counts[start : start + REPLICATES_AT_ONCE].astype(np.float64)
