"""The space in which a positive and a window are near each other if they are alike.

Its first axes are the keys, which a shortcut would use and which count most. The others hold what the keys leave
unexplained of each dinucleotide. A unit is one standard deviation among the genome's windows, times the axis's weight.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from seqleak.repair.profiles import AMBIGUOUS, CPG, CPG_RATIO, DINUCLEOTIDES, GC, REPEATS, WIDTH

KEY_WEIGHT = 5
_REPEAT_UNIT = 0.3  # as a share of the window; most windows are all repeat or have none
_AMBIGUOUS_UNIT = 0.3  # of the square root of the share
_ODDNESS_UNIT = 2.5  # of the length of the residuals
_SATURATION = 3  # beyond so many units, the keys that sum up residuals hardly grow, and cannot outweigh GC
_RIDGE = 0.1
_LOTTERY = 1000 * np.sqrt(np.arange(2, WIDTH + 2))


@dataclass(frozen=True)
class Space:
    repeats: bool
    ambiguous: bool
    centre: np.ndarray
    # Each has a row per column of a profile, and a column per axis; none where that is not matched.
    contents: np.ndarray  # GC, and what GC leaves unexplained of CpG
    contrast: np.ndarray  # the direction in which the positives still differ most from the genome
    residuals: np.ndarray

    @classmethod
    def of(cls, positives: np.ndarray, windows: np.ndarray, length: int, match: Collection[str]) -> "Space":
        """From the profiles of the positives and of a sample of the genome."""
        centre, identity = windows.mean(axis=0, dtype=float), np.eye(WIDTH)
        noise = identity / (40 * length)  # a tenth of a count's own, so that no variance is zero
        covariance = (windows - centre).T @ (windows - centre) / len(windows) + noise
        contents = contrast = residuals = identity[:, :0]
        for column in [GC] * ("gc" in match) + [CPG] * ("composition" in match):
            contents = np.hstack([contents, _unexplained(identity[:, [column]], contents, covariance)])
        if "composition" in match:
            residuals = _unexplained(identity[:, DINUCLEOTIDES], contents, covariance)
            gap = (positives.mean(axis=0, dtype=float) - centre) @ residuals + 1e-9
            fisher = np.linalg.solve(residuals.T @ covariance @ residuals + _RIDGE * np.eye(len(gap)), gap)
            contrast = _unexplained(residuals @ fisher[:, None], contents, covariance)
        linear = (array.astype(np.float32) for array in (contents, contrast, residuals))
        has_n = "ambiguous" in match and bool(positives[:, AMBIGUOUS].any())
        return cls("repeats" in match, has_n, centre.astype(np.float32), *linear)

    def keys(self, points: np.ndarray) -> np.ndarray:
        return points[:, : points.shape[1] - self.residuals.shape[1]]

    def points(self, profiles: np.ndarray) -> np.ndarray:
        centred = profiles - self.centre
        keys, residuals = [centred @ self.contents], centred @ self.residuals
        if self.residuals.size:  # nearest neighbours are more ordinary than their positives, unless oddness is a key
            oddness = np.sqrt(np.einsum("ij,ij->i", residuals, residuals)) / _ODDNESS_UNIT
            keys += [_SATURATION * np.tanh(key / _SATURATION) for key in (centred @ self.contrast, oddness - 1)]
        if self.repeats:
            keys.append(profiles[:, REPEATS] / _REPEAT_UNIT)
        if self.ambiguous:
            keys.append(np.sqrt(profiles[:, AMBIGUOUS]) / _AMBIGUOUS_UNIT + (profiles[:, AMBIGUOUS] > 0))
        if not self.contents.size:  # a number that is as good as random spreads the positives over the pool
            keys.append((profiles @ _LOTTERY % 1 / KEY_WEIGHT).astype(np.float32))
        return np.hstack([KEY_WEIGHT * np.column_stack(keys), residuals])


def outside_range(positives: np.ndarray, windows: np.ndarray, match: Collection[str]) -> np.ndarray:
    """Per window: whether it has more or less GC or CpG than every positive.

    Positives are often chosen by a threshold on these, and a negative just across it is given away however near it is.
    """
    columns = [GC] * ("gc" in match) + [CPG, CPG_RATIO] * ("composition" in match)
    own, values = positives[:, columns], windows[:, columns]
    return ((values < own.min(axis=0)) | (values > own.max(axis=0))).any(axis=1)


def _unexplained(axes: np.ndarray, by: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """The axes without their regression on others of this kind, and scaled together to a mean variance of 1."""
    axes = axes - by @ (by.T @ covariance @ axes)
    return axes / np.sqrt(np.trace(axes.T @ covariance @ axes) / axes.shape[1])
