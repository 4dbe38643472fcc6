"""Bootstrap draws of whole groups, or of blocks of consecutive items within each group."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from seqleak.stats.ranks import index_in_group

MIN_BLOCKS, MAX_BLOCKS = 20, 256  # per group; the counts between blocks grow with the square of their number


@dataclass(frozen=True, eq=False)
class Draws:
    """Each replicate draws from each pool of units, with replacement, as many units as the pool has."""

    pools: np.ndarray  # the number of units in each: one pool of groups, or a pool of blocks per group
    widths: np.ndarray | None  # per group, the items in a block; None when whole groups are drawn
    n_boot: int
    seed: int

    @classmethod
    def of_groups(cls, groups: int, n_boot: int, seed: int) -> Self:
        return cls(np.array([groups]), None, n_boot, seed)

    @classmethod
    def of_blocks(cls, sizes: np.ndarray, block_size: int, n_boot: int, seed: int) -> Self:
        widths = np.clip(block_size, -(-sizes // MAX_BLOCKS), np.maximum(sizes // MIN_BLOCKS, 1))
        return cls(-(-sizes // widths), widths, n_boot, seed)

    @property
    def units(self) -> int:
        return int(self.pools.sum())

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.cumsum(self.pools) - self.pools

    @cached_property
    def counts(self) -> np.ndarray:
        """Replicates x units: how often each was drawn. Lone units show no variation, and give no replicates."""
        first, choices = np.repeat(self._starts, self.pools), np.repeat(self.pools, self.pools)
        rng, units = np.random.default_rng(self.seed), self.units
        counts = np.empty((self.n_boot if self.pools.max() > 1 else 0, units), np.uint8)
        for replicate in counts:
            replicate[:] = np.bincount(first + (rng.random(units) * choices).astype(np.int64), minlength=units)
        return counts

    def blocks_of(self, group: int) -> slice:
        return slice(int(self._starts[group]), int(self._starts[group] + self.pools[group]))

    def unit(self, group: np.ndarray) -> np.ndarray:
        """Each item's block or group, given all the items of some groups, in order."""
        if self.widths is None:
            return group
        return (self._starts[group] + index_in_group(group) // self.widths[group]).astype(np.int32)


def percentile_interval(replicates: np.ndarray, level: float = 0.95) -> tuple[float, float]:
    """The central share `level` of the replicates that have a value."""
    defined = replicates[np.isfinite(replicates)]
    if not len(defined):
        return np.nan, np.nan
    low, high = np.quantile(defined, [(1 - level) / 2, (1 + level) / 2])
    return float(low), float(high)
