"""The space in which a positive and a window are near each other if they are alike.

Its first axes are the keys, which a shortcut would use and which count most. The others hold what the keys leave
unexplained of each dinucleotide. A unit is one standard deviation among the genome's windows, times the axis's weight.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from seqleak.repair.profiles import AMBIGUOUS, CPG, CPG_RATIO, DINUCLEOTIDES, GC, REPEATS, WIDTH

KEY_WEIGHT = 5
_SKEW_WEIGHT = 2.5
_REPEAT_UNIT = 0.3  # as a share of the window; most windows are all repeat or have none
_AMBIGUOUS_UNIT = 0.3  # of the square root of the share
_RIDGE = 0.1
_LOTTERY = 1000 * np.sqrt(np.arange(2, WIDTH + 2))


@dataclass(frozen=True)
class Space:
    linear: np.ndarray  # profile columns by axes: GC, CpG, the contrast, the 16 residuals, or as many as are matched
    centre: np.ndarray
    repeats: bool
    ambiguous: bool

    @classmethod
    def of(cls, positives: np.ndarray, windows: np.ndarray, length: int, match: Collection[str]) -> "Space":
        """From the profiles of the positives and of a sample of the genome."""
        centre = windows.mean(axis=0, dtype=float)
        noise = np.eye(len(centre)) / (40 * length)  # a tenth of a count's own, so that no variance is zero
        covariance = (windows - centre).T @ (windows - centre) / len(windows) + noise
        keys = [GC] * ("gc" in match) + [CPG] * ("composition" in match)
        linear = np.zeros((len(centre), 0))
        for column in keys:
            axis = _unexplained(np.eye(len(centre))[:, [column]], linear, covariance)
            linear = np.hstack([linear, _standardised(axis, covariance)])
        weighted = KEY_WEIGHT * linear
        if "composition" in match:
            residuals = _standardised(
                _unexplained(np.eye(len(centre))[:, DINUCLEOTIDES], linear, covariance), covariance
            )
            # Fisher's discriminant: the direction in which the positives still differ most from the genome.
            gap = (positives.mean(axis=0, dtype=float) - centre) @ residuals + 1e-9
            contrast = residuals @ np.linalg.solve(residuals.T @ covariance @ residuals + _RIDGE * np.eye(16), gap)
            weighted = np.hstack([weighted, KEY_WEIGHT * _standardised(contrast[:, None], covariance), residuals])
        has_n = "ambiguous" in match and bool(positives[:, AMBIGUOUS].any())
        return cls(weighted.astype(np.float32), centre.astype(np.float32), "repeats" in match, has_n)

    @property
    def residuals(self) -> int:
        return 16 * (self.linear.shape[1] > 16)

    def points(self, profiles: np.ndarray) -> np.ndarray:
        projected = (profiles - self.centre) @ self.linear
        keys, residuals = np.hsplit(projected, [projected.shape[1] - self.residuals])
        # With nothing to match, a number that is as good as random spreads the positives over the pool.
        more = [] if keys.shape[1] else [(profiles @ _LOTTERY % 1).astype(np.float32)]
        if self.residuals:  # nearest neighbours are more ordinary than their positives, unless that is matched too
            more.append(_SKEW_WEIGHT * np.sqrt(np.einsum("ij,ij->i", residuals, residuals) / 2))
        if self.repeats:
            more.append(KEY_WEIGHT / _REPEAT_UNIT * profiles[:, REPEATS])
        if self.ambiguous:
            share = profiles[:, AMBIGUOUS]
            more.append(KEY_WEIGHT * (np.sqrt(share) / _AMBIGUOUS_UNIT + (share > 0)))
        return np.column_stack([keys, *more, residuals])


def outside_range(positives: np.ndarray, windows: np.ndarray, match: Collection[str]) -> np.ndarray:
    """Per window: whether it has more or less GC or CpG than every positive.

    Positives are often chosen by a threshold on these, and a negative just across it is given away however near it is.
    """
    columns = [GC] * ("gc" in match) + [CPG, CPG_RATIO] * ("composition" in match)
    own, values = positives[:, columns], windows[:, columns]
    return ((values < own.min(axis=0)) | (values > own.max(axis=0))).any(axis=1)


def _unexplained(axes: np.ndarray, by: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """The axes without their regression on others, which are uncorrelated and have variance 1."""
    return axes - by @ (by.T @ covariance @ axes)


def _standardised(axes: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Scaled together, to a mean variance of 1."""
    return axes / np.sqrt(np.trace(axes.T @ covariance @ axes) / axes.shape[1])
