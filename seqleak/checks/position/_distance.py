"""The measurement of position.distance, kept apart so that only an audit with distances imports the position model."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from seqleak.checks.position._judging import Judgement, histogram, judge
from seqleak.core.findings import SEVERITY, Finding, Levels, Rule, Skip
from seqleak.core.settings import Settings
from seqleak.engine.workspace import Workspace
from seqleak.items.sample import ItemSample, rule_sample
from seqleak.position.arguments import as_codes
from seqleak.position.items import shuffling_keys
from seqleak.position.model.design import make_design
from seqleak.position.model.fit import out_of_fold
from seqleak.position.model.folds import Folds, fixed_split, make_folds
from seqleak.position.scoring.resample import ENOUGH_GENOMES, Resample
from seqleak.position.scoring.sample import Sample

MAX_CLASSES = 20


@dataclass(frozen=True)
class _Fit:
    target: int  # the class that is scored against the rest
    prediction: np.ndarray
    judgement: Judgement


def measure(workspace: Workspace, levels: Levels) -> Finding:
    sampled, settings, names = rule_sample(workspace), workspace.settings, workspace.task.distance_columns
    distances = sampled.columns(*(f"distance_{number}" for number in range(len(names))))
    rows, dropped = _usable_rows(sampled, distances)
    tested, cluster = sampled.test[rows], _clusters(sampled, rows)
    design = make_design(distances[rows], distances.columns)
    if len(np.unique(cluster[tested])) >= ENOUGH_GENOMES:
        plan = Resample._of_clusters(cluster[tested], settings.n_boot, settings.seed)
    else:
        plan = Resample(np.zeros(tested.sum(), np.int8), "block", settings.n_boot, 1, settings.seed)

    targets, fits = _targets(sampled, rows), []
    for target in targets:
        positive = sampled.labels.membership(target)[rows]
        folds = _cross_validation(positive, cluster, settings) if sampled.of.within_test else fixed_split(~tested)
        fold = folds.fold if sampled.of.within_test else None
        prediction = out_of_fold(design, positive, folds, settings.threads)[tested]
        sample = Sample.of(positive[tested], None, plan)
        guard: dict[str, Any] = {
            "cross_validated": sampled.of.within_test,
            "guarded": settings.v2,
            "tries": len(targets),
        }
        fits.append(_Fit(target, prediction, judge(sample, prediction, fold, levels, **guard)))
    fits = [fit for fit in fits if np.isfinite(fit.judgement.auroc.estimate)]
    if not fits:
        raise Skip("There are too few test items to cross-validate a model on their distances.")

    worst = max(fits, key=lambda fit: (SEVERITY[fit.judgement.status], fit.judgement.auroc.estimate))
    classes, judgement = sampled.labels.classes, worst.judgement
    binary = sampled.labels.kind == "classification" and len(classes) == 2
    subject = "the label" if binary else f"the class {classes[worst.target]}"
    left_out = f"; {dropped:,} items without a distance were left out" if dropped else ""
    return Finding(
        judgement.status,
        f"A model that sees only {', '.join(names)} predicts {subject} with an AUROC of "
        f"{judgement.auroc.estimate:.3f}{judgement.caveat}{left_out}.",
        statistic="cross-validated AUROC" if sampled.of.within_test else "test AUROC",
        value=judgement.auroc.estimate,
        ci=judgement.ci,
        n=int(tested.sum()),
        evidence={
            "columns": list(names),
            "by_class": {classes[fit.target]: fit.judgement.auroc.estimate for fit in fits},
            "p_value": judgement.p_value,
            "n_dropped": dropped,
            "plot": _plot(sampled, rows[tested], worst, binary, distances, names),
        },
        rules=(_rule(sampled, rows, worst.prediction),) if binary and settings.v2 else (),
    )


def _usable_rows(sampled: ItemSample, distances: pl.DataFrame) -> tuple[np.ndarray, int]:
    """The fitted and test items that have a label and distances, shuffled, and how many lack a distance."""
    if sampled.labels.kind == "regression":
        raise Skip("The labels are measurements, and an AUROC needs classes.")
    wanted = (sampled.fitted | sampled.test) & sampled.labels.known
    if not (wanted & sampled.test).any():
        raise Skip("No test item has a label.")
    usable = wanted & np.isfinite(distances.to_numpy()).all(axis=1)
    if not (usable & sampled.test).any():
        raise Skip("No labelled test item has a value in every column of --distance-cols.")
    rows = np.flatnonzero(usable)
    said = [pl.Series(sampled.key[rows]), pl.Series(sampled.split[rows]), *distances[rows]]
    return rows[np.argsort(shuffling_keys(said))], int((wanted & ~usable).sum())


def _clusters(sampled: ItemSample, rows: np.ndarray) -> np.ndarray:
    for name in ("group", "chrom"):
        if name in sampled.of.table and (values := sampled.columns(name).to_series()).count():
            return as_codes(values[rows].cast(pl.String).fill_null(""), name)[0]
    return np.zeros(len(rows), np.int32)


def _targets(sampled: ItemSample, rows: np.ndarray) -> list[int]:
    """The classes that some, but not all, of the fitted items and of the test items have."""
    labels, sizes = sampled.labels, {}
    parts = (rows[sampled.fitted[rows]], rows[sampled.test[rows]])
    candidates = np.arange(len(labels.classes))
    if labels.kind == "classification":
        counts = np.bincount(labels.codes[parts[1]], minlength=len(candidates))
        candidates = candidates[1:] if len(candidates) == 2 else np.argsort(-counts, kind="stable")[: 2 * MAX_CLASSES]
    for target in candidates.tolist():
        members = labels.membership(target)
        if all(0 < members[part].sum() < len(part) for part in parts):
            sizes[target] = int(members[parts[1]].sum())
    if not sizes:
        raise Skip("The fitted items and the test items with distances do not both have two classes.")
    return sorted(sizes, key=lambda target: -sizes[target])[:MAX_CLASSES]


def _cross_validation(positive: np.ndarray, cluster: np.ndarray, settings: Settings) -> Folds:
    """Folds of whole clusters, unless that leaves a fold with one class; then the folds are stratified instead."""
    folds = make_folds(cluster, settings.folds, settings.seed)
    positives, sizes = np.bincount(folds.fold, positive), np.bincount(folds.fold)
    if cluster.any() and ((positives > 0) & (positives < sizes)).all():
        return folds
    turn = np.argsort(np.argsort(positive, kind="stable"))
    return replace(folds, fold=(turn % settings.folds).astype(np.int8), count=settings.folds)


def _rule(sampled: ItemSample, rows: np.ndarray, prediction: np.ndarray) -> Rule:
    """Class 1 for as large a share of the test items as it has among the fitted ones."""
    codes = sampled.labels.codes[rows[sampled.fitted[rows]]]
    cut = np.quantile(prediction, 1 - np.average(codes, weights=sampled.class_weights[codes]))
    score = np.full(len(sampled), np.median(prediction))
    score[rows[sampled.test[rows]]] = prediction
    called = score > cut if (prediction > cut).any() else score >= cut
    return Rule("distance", called[sampled.test].astype(np.int32), score[sampled.test])


def _plot(
    sampled: ItemSample, rows: np.ndarray, fit: _Fit, binary: bool, distances: pl.DataFrame, names: tuple[str, ...]
) -> dict[str, Any]:
    members, classes = sampled.labels.membership(fit.target)[rows], sampled.labels.classes
    series = {classes[0] if binary else f"not {classes[fit.target]}": ~members, classes[fit.target]: members}
    if len(names) > 1:
        return histogram(f"probability of {classes[fit.target]}, from position", fit.prediction, series)
    values = distances.to_series().to_numpy()[rows]
    if np.abs(values).max() <= 1000:
        return histogram(names[0], values, series)
    return histogram(f"{names[0]} (log10)", np.sign(values) * np.log10(1 + np.abs(values)), series)
