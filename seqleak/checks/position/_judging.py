"""From a position model's predictions to a finding."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from seqleak.core.findings import PASS, Levels, grade
from seqleak.position.pieces import Column
from seqleak.position.scoring.ranks import Ranks, rank
from seqleak.position.scoring.results import Metric, summary
from seqleak.position.scoring.sample import Census, Sample
from seqleak.position.scoring.tallies import Tally, wins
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


def judge(sample: Sample, prediction: np.ndarray, fold: np.ndarray | None, levels: Levels, **guard: Any) -> Judgement:
    return judge_tallies(sample, auroc_tallies(sample, prediction, fold), levels, **guard)


def auroc_tallies(sample: Sample, prediction: np.ndarray, fold: np.ndarray | None) -> Sequence[Tally]:
    """Each genome's AUROC, and its variance by chance."""
    ranks = rank(sample, prediction, fold)
    return wins(sample, ranks), _variance_by_chance(sample, ranks)


def judge_tallies(
    census: Census, tallies: Sequence[Tally], levels: Levels, *, cross_validated: bool, guarded: bool, tries: int = 1
) -> Judgement:
    auroc, variances = summary(census, tallies[0]), tallies[1].per_group
    variance = np.nansum(variances) / max(np.isfinite(variances).sum(), 1) ** 2
    # Under cross-validation two items each train the fit that scores the other, which can double the variance.
    deviation = math.sqrt(variance * (2 if cross_validated else 1))
    p_value = min(1.0, tries * normal_p((auroc.estimate - 0.5) / deviation)) if deviation else 1.0
    status = grade(auroc.estimate, levels)
    if guarded and status != PASS and p_value >= ALPHA:
        return Judgement(auroc, p_value, PASS, f", but chance can explain that on so few items (p = {p_value:.2g})")
    return Judgement(auroc, p_value, status, "")


def _variance_by_chance(sample: Sample, ranks: Ranks) -> Tally:
    """Of each genome's AUROC, when labels are shuffled within each cell."""
    cell = renumbered(crossed(sample.group, ranks.stratum))[0]
    size, positives = ranks.cell_size.astype(np.float64), np.bincount(cell, sample.positive)[cell]
    pairs_per_item = positives * (size - positives) / size
    variances = sample.per_group(pairs_per_item / np.maximum(size - 1, 1) * ((ranks.doubled - size) / 2) ** 2)
    return Tally(variances[None], sample.per_group(pairs_per_item)[None] ** 2)


def histogram(x_label: str, values: np.ndarray, classes: dict[str, np.ndarray]) -> dict[str, Any]:
    edges = np.histogram_bin_edges(values, HISTOGRAM_BINS)
    series = {name: np.histogram(values[members], edges)[0].tolist() for name, members in classes.items()}
    return {"kind": "histogram", "x_label": x_label, "edges": edges.tolist(), "series": series}


def histogram_by_label(x_label: str, values: Column, positive: Column) -> dict[str, Any]:
    """`histogram` for columns in pieces, with the classes 0 and 1."""
    edges = np.histogram_bin_edges(values.quantiles([0, 1]), HISTOGRAM_BINS)
    classes = {"0": values.where(positive.map(lambda labels: ~labels)), "1": values.where(positive)}
    counts = {name: list(own.each(lambda piece: np.histogram(piece, edges)[0])) for name, own in classes.items()}
    series = {name: np.sum(per_piece, axis=0).tolist() for name, per_piece in counts.items()}
    return {"kind": "histogram", "x_label": x_label, "edges": edges.tolist(), "series": series}
