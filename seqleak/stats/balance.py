"""Whether two classes are spread over some cells more evenly than chance would spread them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seqleak.stats.chance import MAX_PERMUTED_ITEMS, hypergeometric_chances, normal_p, permutation_p, permutations
from seqleak.stats.intervals import Interval, Z


@dataclass(frozen=True)
class Balance:
    """Both classes must occur."""

    sizes: np.ndarray  # items per cell
    ones: np.ndarray  # of those, the items of class 1
    cells: np.ndarray  # how many cells are like that

    @property
    def items(self) -> int:
        return int(self.sizes @ self.cells)

    @property
    def marked(self) -> int:
        """The items of class 1."""
        return int(self.ones @ self.cells)

    @property
    def in_mixed_cells(self) -> int:
        return int((self.sizes * ((self.ones > 0) & (self.ones < self.sizes))) @ self.cells)

    @cached_property
    def value(self) -> float:
        """1 - sum |n0/N0 - n1/N1| / its mean under permuted labels: 1 for a perfect match, about 0 by chance."""
        mean, _ = self._by_chance
        return 1 - self._distance / mean if mean else 0.0

    def interval(self) -> Interval:
        """The value, give or take the spread that chance has."""
        mean, deviation = self._by_chance
        reach = Z * deviation / mean if mean else 0.0
        return self.value - reach, min(self.value + reach, 1.0)

    def p(self) -> float:
        mean, deviation = self._by_chance
        approximate = normal_p(self.value * mean / deviation) if deviation else 1.0
        if self.items > MAX_PERMUTED_ITEMS:
            return approximate
        labels, sizes = np.arange(self.items) < self.marked, self.sizes.repeat(self.cells)
        shuffled = np.add.reduceat(permutations(labels), np.cumsum(sizes) - sizes, axis=1, dtype=np.int32)
        return permutation_p(self._distances(sizes, shuffled).sum(-1) <= self._distance, approximate)

    def _distances(self, sizes: np.ndarray, ones: np.ndarray) -> np.ndarray:
        """The terms of the sum above times N0 N1, which are whole."""
        return np.abs(ones.astype(np.int64) * self.items - sizes * self.marked)

    @property
    def _distance(self) -> int:
        return int(self._distances(self.sizes, self.ones) @ self.cells)

    @cached_property
    def _by_chance(self) -> tuple[float, float]:
        """The distance's exact mean and approximate standard deviation."""
        n, marked = self.items, self.marked
        mean, covariance = 0.0, np.zeros((2, 2))
        for size in np.unique(self.sizes):
            cells = self.cells[self.sizes == size].sum()
            counts, chances = hypergeometric_chances(int(size), marked, n)
            distances = np.abs(counts * n - size * marked)
            expected = float((chances * distances).sum())
            mean += cells * expected
            deviations = np.stack([distances - expected, counts - size * marked / n])
            covariance += cells * np.einsum("ik,jk,k", deviations, deviations, chances)
        # The cells' counts have a fixed sum, so the variance that goes with that sum drops out.
        variance = covariance[0, 0] - (covariance[0, 1] ** 2 / covariance[1, 1] if covariance[1, 1] else 0)
        return float(mean), float(max(variance, 0) ** 0.5)
