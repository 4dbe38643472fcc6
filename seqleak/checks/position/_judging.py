"""From a position model's predictions to a finding."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from seqleak.core.findings import PASS, Levels, grade
from seqleak.position.scoring.ranks import Ranks, rank
from seqleak.position.scoring.results import Metric, summary
from seqleak.position.scoring.sample import Sample
from seqleak.position.scoring.tallies import wins
from seqleak.stats.chance import ALPHA, normal_p
from seqleak.stats.ranks import crossed, renumbered

HISTOGRAM_BINS = 30


@dataclass(frozen=True)
class Judgement:
    auroc: Metric
    p_value: float
    status: str
    caveat: str  # why the status is lower than the value suggests, if it is

    @property
    def ci(self) -> tuple[float, float] | None:
        return None if math.isnan(self.auroc.ci[0]) else self.auroc.ci


def judge(
    sample: Sample,
    prediction: np.ndarray,
    fold: np.ndarray | None,
    levels: Levels,
    *,
    cross_validated: bool,
    guarded: bool,
    tries: int = 1,
) -> Judgement:
    ranks = rank(sample, prediction, fold)
    auroc = summary(sample, wins(sample, ranks))
    # Under cross-validation two items each teach the fit that scores the other, which can double the variance.
    deviation = math.sqrt(_variance_by_chance(sample, ranks) * (2 if cross_validated else 1))
    p_value = min(1.0, tries * normal_p((auroc.estimate - 0.5) / deviation)) if deviation else 1.0
    status = grade(auroc.estimate, levels)
    if guarded and status != PASS and p_value >= ALPHA:
        return Judgement(auroc, p_value, PASS, f", but chance can explain that on so few items (p = {p_value:.2g})")
    return Judgement(auroc, p_value, status, "")


def _variance_by_chance(sample: Sample, ranks: Ranks) -> float:
    """Of the mean AUROC over genomes, when labels are shuffled within each cell."""
    cell = renumbered(crossed(sample.group, ranks.stratum))[0]
    size, positives = ranks.cell_size.astype(np.float64), np.bincount(cell, sample.positive)[cell]
    pairs_per_item = positives * (size - positives) / size
    variances = sample.per_group(pairs_per_item / np.maximum(size - 1, 1) * ((ranks.doubled - size) / 2) ** 2)
    pairs = sample.per_group(pairs_per_item)
    compared = pairs > 0
    return float((variances[compared] / pairs[compared] ** 2).sum() / max(compared.sum(), 1) ** 2)


def histogram(x_label: str, values: np.ndarray, classes: dict[str, np.ndarray]) -> dict[str, Any]:
    edges = np.histogram_bin_edges(values, HISTOGRAM_BINS)
    series = {name: np.histogram(values[members], edges)[0].tolist() for name, members in classes.items()}
    return {"kind": "histogram", "x_label": x_label, "edges": edges.tolist(), "series": series}
