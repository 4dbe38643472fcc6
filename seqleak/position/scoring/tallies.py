"""Sufficient statistics: every metric is a fraction per genome, from which its estimate and interval follow."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from seqleak.engine.database import Database
from seqleak.position.scoring.ranks import Ranks
from seqleak.position.scoring.sample import Census, Sample
from seqleak.stats.block_bootstrap import Fraction, resampled_precision, resampled_sums, resampled_wins
from seqleak.stats.ranks import crossed, renumbered
from seqleak.stats.ratios import ratio_or_nan

Resampler = Callable[[np.ndarray, np.ndarray, np.ndarray], Fraction]  # of block counts, item blocks and item numbers


@dataclass(frozen=True)
class Tally:
    """One column per genome. Row 0 is the data; a block bootstrap adds a row per replicate."""

    numerator: np.ndarray
    denominator: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Tally"]) -> "Tally":
        """The tally of all genomes, from those of consecutive runs of them."""
        return cls(np.hstack([part.numerator for part in parts]), np.hstack([part.denominator for part in parts]))

    @property
    def per_group(self) -> np.ndarray:
        return ratio_or_nan(self.numerator[0], self.denominator[0])

    def minus(self, other: "Tally") -> "Tally":
        """The difference from another score's tally over the same comparisons."""
        return Tally(self.numerator - other.numerator, self.denominator)

    def values(self, census: Census, aggregate: str | None = None) -> np.ndarray:
        """The estimate over all genomes, followed by its bootstrap replicates."""
        above, below = self.numerator, self.denominator
        if (aggregate or census.aggregate) == "mean":
            above, below = np.nan_to_num(ratio_or_nan(above, below)), (below > 0).astype(np.float64)
        values = ratio_or_nan(above.sum(axis=1), below.sum(axis=1))
        if census.draws is None or census.draws.widths is not None:
            return values
        drawn = (np.einsum("rg,g->r", census.draws.counts, part[0]) for part in (above, below))
        return np.concatenate([values, ratio_or_nan(*drawn)])


def wins(sample: Sample, ranks: Ranks) -> Tally:
    """AUROC: how often a positive outscores a negative of its cell."""
    ranked = {
        "genome": sample.group,
        "stratum": ranks.stratum,
        "positive": sample.positive.view(np.uint8),
        "doubled_rank": ranks.doubled,
    }
    counts = (sample.database or Database(Path(tempfile.gettempdir()))).query("mann_whitney", ranked=ranked)
    above, below = np.zeros((2, len(sample.names)))
    genome = counts["genome"].to_numpy()
    above[genome], below[genome] = counts["doubled_wins"].to_numpy(), counts["doubled_pairs"].to_numpy()

    def resampled(counts: np.ndarray, block: np.ndarray, items: np.ndarray) -> Fraction:
        return resampled_wins(counts, block, sample.positive[items], ranks.stratum[items], ranks.doubled[items])

    return _tally(sample, above, below, resampled)


def precisions(sample: Sample, ranks: Ranks) -> Tally:
    """AUPRC: the precision at each positive. Cells of one class rank nothing, and are left out."""
    counted = np.flatnonzero(sample.positive)
    cell = renumbered(crossed(sample.group[counted], ranks.stratum[counted]))[0]
    counted = counted[np.bincount(cell)[cell] < ranks.cell_size[counted]]
    above = np.bincount(sample.group[counted], ranks.precision[counted], len(sample.names))
    below = np.bincount(sample.group[counted], minlength=len(sample.names))

    def resampled(counts: np.ndarray, block: np.ndarray, items: np.ndarray) -> Fraction:
        sums = np.zeros((2, len(counts)))
        for stratum in np.unique(ranks.stratum[items]):
            inside = ranks.stratum[items] == stratum
            own, positive = items[inside], sample.positive[items[inside]]
            if positive.any() and not positive.all():
                exact = ranks.precision[own[positive]].mean()
                sums += resampled_precision(counts, block[inside], positive, ranks.doubled[own], exact)
        return sums[0], sums[1]

    return _tally(sample, above, below, resampled)


def sums(sample: Sample, above: np.ndarray, below: np.ndarray) -> Tally:
    """A fraction to which each item adds a fixed amount."""
    return _tally(
        sample,
        sample.per_group(above),
        sample.per_group(below),
        lambda counts, block, items: resampled_sums(counts, block, above[items], below[items]),
    )


def _tally(sample: Sample, above: np.ndarray, below: np.ndarray, resampled: Resampler) -> Tally:
    plan = sample.draws
    if plan is None or sample.block is None or not len(plan.counts):
        return Tally(above[None].astype(np.float64), below[None].astype(np.float64))
    rows = np.zeros((2, 1 + len(plan.counts), len(above)))
    rows[:, 0] = above, below
    for items in sample.batches(1):
        genome = sample.group[items[0]]
        if below[genome]:
            blocks = plan.blocks_of(sample.first_genome + genome)
            counts = plan.counts[:, blocks]
            rows[:, 1:, genome] = resampled(counts, sample.block[items] - blocks.start, items)
    return Tally(rows[0], rows[1])
