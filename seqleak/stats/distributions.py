"""How far two distributions lie apart, from their counts at the same ascending values."""

import math
from dataclasses import dataclass

import numpy as np

from seqleak.stats.intervals import Interval, Z


@dataclass(frozen=True)
class Gap:
    """The Kolmogorov-Smirnov distance, at the cut that parts the two samples best. Neither may be empty."""

    cut: float
    below: tuple[float, float]  # the share of each sample that is at most the cut
    sizes: tuple[int, int]

    @classmethod
    def of(cls, values: np.ndarray, first: np.ndarray, second: np.ndarray) -> "Gap":
        ours, theirs = (np.cumsum(counts) / counts.sum() for counts in (first, second))
        best = np.abs(ours - theirs).argmax()
        return cls(values[best].item(), (float(ours[best]), float(theirs[best])), (int(first.sum()), int(second.sum())))

    @property
    def distance(self) -> float:
        return abs(self.below[0] - self.below[1])

    def p(self) -> float:
        """Smirnov's bound on the chance of a distance as large. Ties only make it more cautious."""
        return min(1.0, 2 * math.exp(-2 * self.distance**2 / sum(1 / size for size in self.sizes)))

    def interval(self) -> Interval:
        """That of the difference between the two shares."""
        variance = sum(share * (1 - share) / size for share, size in zip(self.below, self.sizes, strict=True))
        reach = Z * math.sqrt(variance)
        return max(self.distance - reach, 0.0), min(self.distance + reach, 1.0)
