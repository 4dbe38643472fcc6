"""Exact quantiles of more values than memory holds."""

from collections.abc import Callable, Sequence

import numpy as np

_SIGN = np.uint64(1 << 63)
_CANDIDATE_BITS = 13  # about 2**13 values are looked up in each run in a pass

Run = Callable[[], np.ndarray]  # loads some of the values, as `sorted_keys` gave them


def sorted_keys(values: np.ndarray) -> np.ndarray:
    """Finite values as integers of the same order: a positive float has bit 63 set, a negative is inverted."""
    bits = np.sort(values.astype(np.float64) + 0.0).view(np.uint64)  # adding 0 turns -0 into 0
    return np.where(bits >= _SIGN, ~bits, bits | _SIGN)


def quantiles(runs: Sequence[Run], shares: np.ndarray) -> np.ndarray:
    """What `np.quantile` gives for the values of all runs together, or nothing if there are none."""
    count = sum(len(run()) for run in runs)
    if not count or not len(shares):
        return np.empty(0)
    below, weight = np.divmod((count - 1) * shares, 1)
    ranks = np.minimum(np.concatenate([below, below + 1]), count - 1).astype(np.int64)
    low, high = np.split(_order_statistics(runs, ranks), 2)
    return np.where(weight < 0.5, low + (high - low) * weight, high - (high - low) * (1 - weight))


def _order_statistics(runs: Sequence[Run], ranks: np.ndarray) -> np.ndarray:
    """The value of each 0-based rank: the largest key with no more than that many below it, a few bits per pass."""
    keys, undecided = np.zeros(len(ranks), np.uint64), 64
    while undecided:
        step = min(undecided, max(1, _CANDIDATE_BITS - len(ranks).bit_length()))
        undecided -= step
        candidates = keys[:, None] | (np.arange(1, 1 << step, dtype=np.uint64) << np.uint64(undecided))
        smaller = sum(np.searchsorted(run(), candidates) for run in runs)
        keys |= (smaller <= ranks[:, None]).sum(axis=1, dtype=np.uint64) << np.uint64(undecided)
    return np.where(keys >= _SIGN, keys ^ _SIGN, ~keys).view(np.float64)


def quantile_of_counts(values: np.ndarray, counts: np.ndarray, share: float) -> float:
    """What np.quantile gives for each value repeated by its count."""
    order = np.argsort(values)
    ends = np.cumsum(counts[order])
    position = share * (ends[-1] - 1)
    low, high = values[order[np.searchsorted(ends, [np.floor(position), np.ceil(position)], "right")]]
    return float(low + (high - low) * (position % 1))
