"""One plan of bootstrap draws, shared by every statistic so that their intervals are paired."""

from typing import Any, Self

import numpy as np

from seqleak.core.errors import InputError
from seqleak.position.arguments import as_codes, require_choice, require_integer

ENOUGH_GENOMES = 10  # for the cluster bootstrap to be the automatic choice
MIN_BLOCKS, MAX_BLOCKS = 20, 256  # per genome; the counts between blocks grow with the square of their number
MAX_DRAWS = 10**9  # replicates x units, a byte each


class Resample:
    """Draws whole genomes ("cluster"), or blocks of consecutive items within each genome ("block").

    `unit` is each item's genome or block, and `counts[r, u]` is how often replicate r draws unit u.
    """

    def __init__(
        self, groups: Any, method: str = "cluster", n_boot: int = 2000, block_size: int = 50, seed: int = 0
    ) -> None:
        require_choice("method", method, ("auto", "cluster", "block"))
        require_integer("n_boot", n_boot, 0, 100_000)
        require_integer("block_size", block_size, 1, 2**31)
        require_integer("seed", seed, 0, 2**32 - 1)
        self._group, names = as_codes(groups, "The genome or group")
        if method == "auto":
            method = "cluster" if len(names) >= ENOUGH_GENOMES else "block"
        self.method, self.n_boot = method, n_boot
        if method == "cluster":
            self.unit, self._pools = self._group, np.array([len(names)])
        else:
            self.unit, self._pools = _blocks(self._group, block_size)
        self.counts = _draw(self._pools, n_boot, seed)

    @classmethod
    def _of_clusters(cls, cluster: np.ndarray, n_boot: int, seed: int) -> Self:
        """A plan for items that are all compared with each other, but drawn in clusters numbered from 0."""
        plan = cls(cluster % MAX_BLOCKS, "cluster", n_boot, seed=seed)
        plan.method, plan._group = "block", np.zeros_like(plan.unit)
        return plan

    def _blocks_of(self, genome: int) -> slice:
        first = int(self._pools[:genome].sum())
        return slice(first, first + int(self._pools[genome]))


def places_within(group: np.ndarray) -> np.ndarray:
    """Each item's 0-based place among the items of its group, in input order."""
    sizes = np.bincount(group)
    places = np.empty(len(group), np.int64)
    places[np.argsort(group, kind="stable")] = np.arange(len(group)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return places


def _blocks(group: np.ndarray, block_size: int) -> tuple[np.ndarray, np.ndarray]:
    """Each item's block, and the number of blocks per genome."""
    sizes = np.bincount(group)
    widths = np.clip(block_size, -(-sizes // MAX_BLOCKS), np.maximum(sizes // MIN_BLOCKS, 1))
    blocks = -(-sizes // widths)
    return ((np.cumsum(blocks) - blocks)[group] + places_within(group) // widths[group]).astype(np.int32), blocks


def _draw(pools: np.ndarray, n_boot: int, seed: int) -> np.ndarray:
    """Draw from each run of units, with replacement, as many units as it has."""
    units = int(pools.sum())
    if units * n_boot > MAX_DRAWS:
        raise InputError(f"{n_boot:,} replicates of {units:,} units pass the limit of {MAX_DRAWS:,}: lower n_boot.")
    first, choices = np.repeat(np.cumsum(pools) - pools, pools), np.repeat(pools, pools)
    rng = np.random.default_rng(seed)
    counts = np.empty((n_boot if pools.max() > 1 else 0, units), np.uint8)  # a lone unit shows no variation
    for replicate in counts:
        replicate[:] = np.bincount(first + (rng.random(units) * choices).astype(np.int64), minlength=units)
    return counts


def percentile_interval(replicates: np.ndarray, level: float = 0.95) -> tuple[float, float]:
    """The central share `level` of the replicates that have a value."""
    defined = replicates[np.isfinite(replicates)]
    if not len(defined):
        return np.nan, np.nan
    low, high = np.quantile(defined, [(1 - level) / 2, (1 + level) / 2])
    return float(low), float(high)
