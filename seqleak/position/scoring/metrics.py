"""The metrics, on arrays. Each is computed per genome (`groups`), and has an interval when given `resample`."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.position.arguments import all_finite, as_codes, as_labels, as_numbers, require_choice
from seqleak.position.scoring.ranks import rank
from seqleak.position.scoring.resample import Resample
from seqleak.position.scoring.results import (
    MARGIN,
    Metric,
    gain,
    held_fixed,
    lost_share,
    reportable,
    result,
    share_bounds,
    summary,
)
from seqleak.position.scoring.sample import Sample
from seqleak.position.scoring.tallies import Tally, precisions, sums, wins
from seqleak.stats.draws import percentile_interval
from seqleak.stats.ranks import crossed, renumbered
from seqleak.stats.ratios import ratio_or_nan


def auroc(y: Any, score: Any, groups: Any = None, *, resample: Resample | None = None) -> Metric:
    """The area under the ROC curve, averaged over genomes."""
    return within_auc(y, score, None, groups, resample=resample)


def auprc(y: Any, score: Any, groups: Any = None, *, resample: Resample | None = None) -> Metric:
    """Step-wise average precision, averaged over genomes."""
    sample, _, (values,) = _scored(y, groups, resample, "mean", None, score=score)
    return summary(sample, precisions(sample, rank(sample, values)))


def within_auc(
    y: Any,
    score: Any,
    strata: Any = None,
    groups: Any = None,
    *,
    aggregate: str = "mean",
    resample: Resample | None = None,
) -> Metric:
    """The AUROC over the pairs of a positive and a negative that share a genome and a stratum."""
    sample, stratum, (values,) = _scored(y, groups, resample, aggregate, strata, score=score)
    return summary(sample, wins(sample, rank(sample, values, stratum)))


def position_share_bound(
    y: Any,
    score: Any,
    strata: Any = None,
    groups: Any = None,
    *,
    aggregate: str = "mean",
    resample: Resample | None = None,
) -> Metric:
    """The least share of the AUROC above chance that position accounts for. `info["share_upper"]` is the most."""
    sample, stratum, (values,) = _scored(y, groups, resample, aggregate, strata, score=score)
    return share_bounds(sample, wins(sample, rank(sample, values)), *held_fixed(sample, rank(sample, values, stratum)))


def gain_over_position(
    y: Any,
    pos_pred: Any,
    pos_plus_model_pred: Any,
    groups: Any = None,
    *,
    metric: str = "auroc",
    fold: Any = None,
    resample: Resample | None = None,
) -> Metric:
    """What the fit with a model's score adds to the fit without it. With `fold`, items meet only their own fold."""
    require_choice("metric", metric, ("auroc", "auprc"))
    predictions = {"pos_pred": pos_pred, "pos_plus_model_pred": pos_plus_model_pred}
    sample, folds, scores = _scored(y, groups, resample, "mean", fold, **predictions)
    tally = wins if metric == "auroc" else precisions
    position, with_model = (tally(sample, rank(sample, values, folds)) for values in scores)
    return gain(sample, position, with_model)


def equalized_score(score: Any, strata: Any = None, groups: Any = None) -> np.ndarray:
    """Each score's percentile in its genome and stratum: (midrank - 1/2) / cell size. NaN if it is not finite."""
    values = as_numbers(score, "score")
    kept = np.isfinite(values)
    sample = Sample.of(np.zeros(len(values), bool), groups).keeping(kept)
    percentiles = np.full(len(values), np.nan)
    percentiles[kept] = rank(sample, values[kept], _strata(strata, kept)).percentile
    return percentiles


def position_share(raw: Any, within: Any) -> Any:
    """1 - (within - 1/2) / (raw - 1/2) of two AUROCs, unclipped; NaN when `raw` is near chance."""
    raw, within = np.broadcast_arrays(np.asarray(raw, np.float64), np.asarray(within, np.float64))
    return np.where(raw > 0.5 + MARGIN, lost_share(raw, within), np.nan)[()]


def explained_share(
    y: Any,
    score: Any,
    strata: Any = None,
    groups: Any = None,
    *,
    aggregate: str = "mean",
    resample: Resample | None = None,
) -> Metric:
    """The share of the AUROC above chance that is left when each label gives way to its stratum's positive rate."""
    sample, stratum, (values,) = _scored(y, groups, resample, aggregate, strata, score=score)
    size, positives = sample.sizes[sample.group], sample.positives[sample.group]
    _, cell, cell_size = np.unique(crossed(sample.group, stratum), return_inverse=True, return_counts=True)
    rate = ratio_or_nan(np.bincount(cell, sample.positive)[cell] - sample.positive, cell_size[cell] - 1)
    rate = np.where(np.isnan(rate), positives / size, rate)  # an item alone in its stratum gets the genome's rate
    centred = (rank(sample, values).doubled - size) / 2 * sample.mixed[sample.group]
    pairs = positives * (size - positives) / size
    # The centred ranks sum to zero, so centring the labels changes only the replicates: it steadies them.
    whole, part = (sums(sample, (labels - positives / size) * centred, pairs) for labels in (sample.positive, rate))
    excess = whole.values(sample)
    share, flags = reportable(0.5 + excess, ratio_or_nan(part.values(sample), np.maximum(excess, 0)))
    per_group = ratio_or_nan(part.per_group, np.where(whole.per_group > MARGIN, whole.per_group, 0))
    return result(sample, share, per_group, flags=",".join(flags))


def concordance(
    y: Any,
    score: Any,
    strata: Any = None,
    groups: Any = None,
    *,
    aggregate: str = "mean",
    resample: Resample | None = None,
) -> Metric:
    """For continuous labels: the share of pairs with different labels that the score orders rightly, ties half."""
    labels = as_numbers(y, "y")
    values = as_numbers(score, "score", len(labels))
    kept = all_finite([labels, values])
    sample = Sample.of(np.zeros(len(labels), bool), groups, resample, aggregate).keeping(kept)
    distinct, level = np.unique(labels[kept], return_inverse=True)
    if len(distinct) < 2:
        raise InputError("Concordance needs at least two different labels among the items with a finite score.")
    # Two different levels part at one highest bit, where they are a positive and a negative of the same cell.
    cell, tallies = _strata(strata, kept), []
    for bit in reversed(range((len(distinct) - 1).bit_length())):
        side = replace(sample, positive=((level >> bit) & 1).astype(bool))
        tallies.append(wins(side, rank(side, values[kept], cell)))
        cell = renumbered(crossed(cell, side.positive))[0]
    total = Tally(np.sum([t.numerator for t in tallies], axis=0), np.sum([t.denominator for t in tallies], axis=0))
    metric = summary(sample, total)
    return replace(metric, per_group=metric.per_group.drop("n_pos"))


def within_auc_ovr(
    y: Any,
    scores: Any,
    strata: Any = None,
    groups: Any = None,
    *,
    aggregate: str = "mean",
    resample: Resample | None = None,
) -> Metric:
    """The mean `within_auc` of each class against the rest. `scores` has a column per class, in sorted order."""
    codes, classes = as_codes(y, "y")
    columns = np.asarray(scores)
    if columns.shape != (len(codes), len(classes)):
        raise InputError(f"scores needs {len(codes):,} rows and {len(classes)} columns, but has shape {columns.shape}.")
    values, dropped = [], 0
    for code, column in enumerate(columns.T):
        sample, stratum, (score,) = _scored(codes == code, groups, resample, aggregate, strata, score=column)
        values.append(wins(sample, rank(sample, score, stratum)).values(sample))
        dropped = max(dropped, sample.dropped)
    each = np.array(values)
    macro = ratio_or_nan(np.nansum(each, axis=0), np.isfinite(each).sum(axis=0))
    per_class = pl.DataFrame({"class": classes, "value": each[:, 0]}, nan_to_null=True)
    return Metric(float(macro[0]), percentile_interval(macro[1:]), per_class, {"n_dropped": dropped})


def _scored(
    y: Any, groups: Any, resample: Resample | None, aggregate: str, strata: Any, **scores: Any
) -> tuple[Sample, np.ndarray, list[np.ndarray]]:
    """The items whose scores are all finite, with their strata and scores."""
    sample = Sample.of(as_labels(y), groups, resample, aggregate)
    columns = [as_numbers(values, name, len(sample)) for name, values in scores.items()]
    kept = all_finite(columns)
    sample = sample.keeping(kept)
    sample.require_both_classes()
    return sample, _strata(strata, kept), [column[kept] for column in columns]


def _strata(strata: Any, kept: np.ndarray) -> np.ndarray:
    codes = np.zeros(len(kept), np.uint8) if strata is None else as_codes(strata, "The stratum or fold", len(kept))[0]
    return codes[kept]
