"""How many of one class are rearrangements of the others, from the counts of both in cells of equal base counts.

Unrelated sequences share cells too, and short ones nearly always do. So the control is the task itself: a
negative that is no shuffle meets a positive in its cell as often as a positive of like composition does.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from seqleak.stats.chance import normal_p
from seqleak.stats.intervals import Interval, Z
from seqleak.stats.ratios import ratio_or_zero


def neighbourhoods(axes: np.ndarray, sizes: np.ndarray, most: int) -> np.ndarray:
    """Per cell: one of at most so many boxes of equally many sequences, made by halving along each axis in turn."""
    varying = [axis for axis in axes if axis.min() < axis.max()]
    box = np.zeros(len(sizes), np.intp)
    for level in range(max(most, 1).bit_length() - 1 if varying else 0):
        order, totals = np.lexsort((varying[level % len(varying)], box)), np.bincount(box, sizes)
        middles = np.cumsum(totals) - totals / 2
        box[order] = 2 * box[order] + (np.cumsum(sizes[order]) - sizes[order] / 2 > middles[box[order]])
    return box


class _Estimate(NamedTuple):
    """Of the shuffles per positive."""

    value: float
    error: float


@dataclass(frozen=True)
class Shuffles:
    """Each array has an entry per cell."""

    negatives: np.ndarray
    positives: np.ndarray
    neighbourhood: np.ndarray

    @property
    def share(self) -> float:
        """Of the negatives.

        The estimate by mixing is cautious, but shuffles of one positive also meet each other, which hides up to half
        of them from it. The estimate by matching counts those, but errs when the classes differ in composition.
        """
        least = max(self._by_mixing.value, 0.0)
        return min(self._scale * min(max(self._by_matching, least), 2 * least), 1.0)

    def interval(self) -> Interval:
        """The share, give or take the spread that chance has."""
        reach = Z * self._scale * self._by_mixing.error
        return max(self.share - reach, 0.0), min(self.share + reach, 1.0)

    def p(self) -> float:
        value, error = self._by_mixing
        return normal_p(value / error) if error else 1.0

    @property
    def _scale(self) -> float:
        return float(self.positives.sum() / self.negatives.sum())

    def _around(self, counts: np.ndarray) -> np.ndarray:
        return np.bincount(self.neighbourhood, counts)[self.neighbourhood]

    @cached_property
    def _by_mixing(self) -> _Estimate:
        """From how much better the classes mix in the cells than when labels are permuted in each neighbourhood.

        Relatives with one label, and whatever else tells the classes apart, only lower it.
        """
        sizes = self.negatives + self.positives
        around = self._around(sizes)
        rate = self._around(self.positives) / around
        pairs, variance, weights = sizes * (sizes - 1.0), rate * (1 - rate), 1 / np.maximum(sizes, 2)
        # Summed over the ordered pairs of a cell: the product of their labels less the rate, negative if they differ.
        products = (self.positives - sizes * rate) ** 2 - self.positives * (1 - rate) ** 2 - self.negatives * rate**2
        by_chance = -ratio_or_zero(pairs * variance, around - 1)
        if not (per_shuffle := float((weights * 2 * variance * self.positives).sum())):
            return _Estimate(0.0, 0.0)
        deviation = math.sqrt((weights**2 * 2 * pairs * variance**2).sum())
        return _Estimate(float((weights * (by_chance - products)).sum()) / per_shuffle, deviation / per_shuffle)

    @cached_property
    def _by_matching(self) -> float:
        """From the negatives that are missing from the cells without a positive.

        By Good and Turing, a new sequence falls in such a cell as often as a positive is alone in its own.
        """
        alone = self.positives == 1
        weight = ratio_or_zero(np.ones(len(alone)), self._around(self.positives))
        # A positive meets one positive fewer than a negative does, so for the negatives each is left out in turn.
        unmatched = np.where(self.positives == 0, weight > 0, alone * weight)
        missing = self.negatives * (self._around(alone) * weight - unmatched)
        return float(ratio_or_zero(missing.sum(), (alone * (1 - weight)).sum()))
