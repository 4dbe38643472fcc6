"""One plan of bootstrap draws, shared by every statistic so that their intervals are paired."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from seqleak.core.errors import InputError
from seqleak.position.arguments import as_codes, require_choice, require_integer
from seqleak.stats.draws import MAX_BLOCKS, Draws

ENOUGH_GENOMES = 10  # for the cluster bootstrap to be the automatic choice
MAX_DRAWS = 10**9  # replicates x units, a byte each


class Resample:
    """Draws whole genomes ("cluster"), or blocks of consecutive items within each genome ("block").

    `unit` is each item's genome or block, and `counts[r, u]` is how often replicate r draws unit u.
    """

    def __init__(
        self, groups: Any, method: str = "cluster", n_boot: int = 2000, block_size: int = 50, seed: int = 0
    ) -> None:
        self._group = as_codes(groups, "The genome or group")[0]
        self._draws = plan_draws(np.bincount(self._group), method, n_boot, block_size, seed)
        self.method, self.n_boot = "cluster" if self._draws.widths is None else "block", n_boot
        self.unit, self.counts = self._draws.unit(self._group), self._draws.counts

    @classmethod
    def _of_clusters(cls, cluster: np.ndarray, n_boot: int, seed: int) -> Self:
        """A plan for items that are all compared with each other, but drawn in clusters numbered from 0."""
        plan = cls(cluster % MAX_BLOCKS, "cluster", n_boot, seed=seed)
        plan.method, plan._group = "block", np.zeros_like(plan.unit)
        plan._draws = replace(plan._draws, widths=np.ones(1, int))  # the clusters are the blocks of one genome
        return plan


def plan_draws(sizes: np.ndarray, method: str, n_boot: int, block_size: int, seed: int) -> Draws:
    """The draws for genomes with these numbers of items."""
    require_choice("method", method, ("auto", "cluster", "block"))
    require_integer("n_boot", n_boot, 0, 100_000)
    require_integer("block_size", block_size, 1, 2**31)
    require_integer("seed", seed, 0, 2**32 - 1)
    if method == "cluster" or (method == "auto" and len(sizes) >= ENOUGH_GENOMES):
        draws = Draws.of_groups(len(sizes), n_boot, seed)
    else:
        draws = Draws.of_blocks(sizes, block_size, n_boot, seed)
    if draws.units * n_boot > MAX_DRAWS:
        raise InputError(
            f"{n_boot:,} replicates of {draws.units:,} units pass the limit of {MAX_DRAWS:,}: lower n_boot."
        )
    return draws
