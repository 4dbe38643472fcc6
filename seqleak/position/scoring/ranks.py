"""Where each score stands in its cell: among the items of the same genome and stratum."""

from dataclasses import dataclass

import numpy as np

from seqleak.position.scoring.sample import Sample
from seqleak.stats.ranks import crossed, ranks_in_cells


@dataclass(frozen=True)
class Ranks:
    stratum: np.ndarray
    doubled: np.ndarray  # items that score lower, twice, plus items that tie (itself too): 2 x midrank - 1
    cell_size: np.ndarray
    precision: np.ndarray  # the share of positives among the items that score at least as high

    @property
    def percentile(self) -> np.ndarray:
        return self.doubled / (2.0 * self.cell_size)


def rank(sample: Sample, score: np.ndarray, strata: np.ndarray | None = None) -> Ranks:
    stratum = np.zeros(len(sample), np.uint8) if strata is None else strata
    ranks = Ranks(stratum, np.empty(len(sample), np.uint32), np.empty(len(sample), np.uint32), np.empty(len(sample)))
    for items in sample.batches():
        cell = crossed(sample.group[items] - sample.group[items[0]], stratum[items])
        order, *ranked = ranks_in_cells(cell, score[items], sample.positive[items])
        items = items[order]
        ranks.doubled[items], ranks.cell_size[items], ranks.precision[items] = ranked
    return ranks
