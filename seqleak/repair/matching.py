"""Giving each of a batch of similar positives its own candidate."""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import linear_sum_assignment

from seqleak.repair.pools import Pool
from seqleak.repair.regions import Regions
from seqleak.repair.space import KEY_WEIGHT

BATCH = 192
_NEIGHBOURS, _LEAST_NEIGHBOURS = 20, 512  # candidates that are looked at, per positive and per batch
_CHOICE = 4  # of which at least so many per positive must be free
# A candidate matches if its keys lie within 0.6 standard deviations, and its other dinucleotides within about one.
_KEY_LIMIT, _RESIDUAL_LIMIT = (0.6 * KEY_WEIGHT) ** 2, 16
_OUTSIDE_COST = 16
_NO_MATCH = 1e4
_CORRECTIONS, _MOST_SHIFT = 2, 1.0


def batches(keys: np.ndarray) -> Iterator[np.ndarray]:
    """The leaves of a k-d tree: rows that are alike, and so compete for the same candidates."""
    pending = [np.arange(len(keys))]
    while pending:
        rows = pending.pop()
        if len(rows) <= BATCH:
            yield rows
        else:
            values = keys[rows, keys[rows].var(axis=0).argmax()]
            pending += np.array_split(rows[np.argsort(values, kind="stable")], 2)


def free_neighbours(pool: Pool, keys: np.ndarray, length: int, taken: Regions) -> np.ndarray:
    """Candidates near any of the keys that overlap nothing taken. Where those are used up, the search widens."""
    wanted, count = _CHOICE * len(keys), max(_NEIGHBOURS, _LEAST_NEIGHBOURS // len(keys))
    found = np.zeros(0, np.intp)
    while True:
        count = min(count, len(pool.starts))
        near = np.setdiff1d(pool.tree.query(keys, count, eps=0.5)[1], found)
        found = np.append(found, near[~taken.overlap(pool.starts[near], pool.starts[near] + length)])
        if len(found) >= wanted or count == len(pool.starts):
            return found
        keys, count = keys[::3], 3 * count


def assign(pool: Pool, targets: np.ndarray, candidates: np.ndarray, only_matches: bool) -> tuple[np.ndarray, ...]:
    """Rows of the targets, their candidates, and whether each is a match; the closest pairs first.

    Nearest neighbours err towards what is common in the genome, and a model adds up such small errors. So the targets
    are shifted by the mean error, and assigned again.
    """
    points, keys = pool.points[candidates].astype(np.float32), pool.tree.m
    in_keys, in_rest = _distances(targets[:, :keys], points[:, :keys]), _distances(targets[:, keys:], points[:, keys:])
    # An unusual positive need only be matched by a window that is unusual in the same way.
    allowed = _RESIDUAL_LIMIT + np.square(targets[:, keys:]).sum(axis=1, keepdims=True) / 2
    matches = (in_keys <= _KEY_LIMIT) & (in_rest <= allowed)
    costs = in_keys + in_rest + np.float32(_OUTSIDE_COST) * pool.outside[candidates]
    if only_matches:
        costs += np.float32(_NO_MATCH) * ~matches
    short = _shortlist(costs)
    candidates, points, costs, matches = candidates[short], points[short], costs[:, short], matches[:, short]
    shift = np.zeros(targets.shape[1], np.float32)
    for _ in range(1 + _CORRECTIONS * only_matches):
        shifted = costs - 2 * (points - targets.mean(axis=0)) @ shift
        rows, columns = linear_sum_assignment(np.where(matches, shifted, _NO_MATCH) if only_matches else shifted)
        if only_matches:
            rows, columns = rows[matches[rows, columns]], columns[matches[rows, columns]]
        errors = (targets[rows] - points[columns]).sum(axis=0) / (len(rows) + _CHOICE)
        shift = np.clip(shift + 1.5 * errors, -_MOST_SHIFT, _MOST_SHIFT)
    order = np.argsort(costs[rows, columns], kind="stable")
    return rows[order], candidates[columns[order]], matches[rows, columns][order]


def _shortlist(costs: np.ndarray) -> np.ndarray:
    """The columns that come closest to being some row's best. Assignment is far quicker among these."""
    regrets = (costs - np.minimum(costs.min(axis=1, keepdims=True), _NO_MATCH / 2)).min(axis=0)
    return np.argsort(regrets, kind="stable")[: _CHOICE * len(costs) + _CHOICE]


def without_overlaps(starts: np.ndarray, length: int) -> np.ndarray:
    """Per window: whether it overlaps none before it."""
    return ~np.tril(np.abs(starts[:, None] - starts) < length, -1).any(axis=1)


def _distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Squared, from each row of one to each of the other."""
    distances = first @ (-2 * second.T)
    distances += np.square(first).sum(axis=1, keepdims=True)
    distances += np.square(second).sum(axis=1)
    return distances
