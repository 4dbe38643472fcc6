"""The measurement of position.distance, kept apart so that only an audit with distances imports the position model."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from seqleak.checks.position._judging import Judgement, histogram, judge
from seqleak.core.findings import SEVERITY, Finding, Levels, Rule, Skip
from seqleak.core.settings import Settings
from seqleak.engine.workspace import Workspace
from seqleak.items.table import Items, items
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
    found, settings, names = items(workspace), workspace.settings, workspace.task.distance_columns
    distances = found.frame.select(f"distance_{number}" for number in range(len(names)))
    rows, dropped = _usable_rows(found, distances)
    tested, cluster = found.test[rows], _clusters(found, rows)
    design = make_design(distances[rows], distances.columns)
    if len(np.unique(cluster[tested])) >= ENOUGH_GENOMES:
        plan = Resample._of_clusters(cluster[tested], settings.n_boot, settings.seed)
    else:
        plan = Resample(np.zeros(tested.sum(), np.int8), "block", settings.n_boot, 1, settings.seed)

    targets, fits = _targets(found, rows), []
    for target in targets:
        positive = found.labels.membership(target)[rows]
        folds = _cross_validation(positive, cluster, settings) if found.within_test else fixed_split(~tested)
        fold = folds.fold if found.within_test else None
        prediction = out_of_fold(design, positive, folds, settings.threads)[tested]
        sample = Sample.of(positive[tested], None, plan)
        guard: dict[str, Any] = {"cross_validated": found.within_test, "guarded": settings.v2, "tries": len(targets)}
        fits.append(_Fit(target, prediction, judge(sample, prediction, fold, levels, **guard)))
    fits = [fit for fit in fits if np.isfinite(fit.judgement.auroc.estimate)]
    if not fits:
        raise Skip("There are too few test items to cross-validate a model on their distances.")

    worst = max(fits, key=lambda fit: (SEVERITY[fit.judgement.status], fit.judgement.auroc.estimate))
    classes, judgement = found.labels.classes, worst.judgement
    binary = found.labels.kind == "classification" and len(classes) == 2
    subject = "the label" if binary else f"the class {classes[worst.target]}"
    left_out = f"; {dropped:,} items without a distance were left out" if dropped else ""
    return Finding(
        judgement.status,
        f"A model that sees only {', '.join(names)} predicts {subject} with an AUROC of "
        f"{judgement.auroc.estimate:.3f}{judgement.caveat}{left_out}.",
        statistic="cross-validated AUROC" if found.within_test else "test AUROC",
        value=judgement.auroc.estimate,
        ci=judgement.ci,
        n=int(tested.sum()),
        evidence={
            "columns": list(names),
            "by_class": {classes[fit.target]: fit.judgement.auroc.estimate for fit in fits},
            "p_value": judgement.p_value,
            "n_dropped": dropped,
            "plot": _plot(found, rows[tested], worst, binary, distances, names),
        },
        rules=(_rule(found, rows, worst.prediction),) if binary and settings.v2 else (),
    )


def _usable_rows(found: Items, distances: pl.DataFrame) -> tuple[np.ndarray, int]:
    """The fitted and test items that have a label and distances, shuffled, and how many lack a distance."""
    if found.labels.kind == "regression":
        raise Skip("The labels are measurements, and an AUROC needs classes.")
    wanted = (found.fitted | found.test) & found.labels.known
    if not (wanted & found.test).any():
        raise Skip("No test item has a label.")
    usable = wanted & np.isfinite(distances.to_numpy()).all(axis=1)
    if not (usable & found.test).any():
        raise Skip("No labelled test item has a value in every column of --distance-cols.")
    rows = np.flatnonzero(usable)
    said = [pl.Series(found.key[rows]), pl.Series(found.split[rows]), *distances[rows]]
    return rows[np.argsort(shuffling_keys(said))], int((wanted & ~usable).sum())


def _clusters(found: Items, rows: np.ndarray) -> np.ndarray:
    for name in ("group", "chrom"):
        if name in found.frame and found.frame[name].count():
            return as_codes(found.frame[name][rows].cast(pl.String).fill_null(""), name)[0]
    return np.zeros(len(rows), np.int32)


def _targets(found: Items, rows: np.ndarray) -> list[int]:
    """The classes that some, but not all, of the fitted items and of the test items have."""
    labels, sizes = found.labels, {}
    parts = (rows[found.fitted[rows]], rows[found.test[rows]])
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
    """Folds of whole clusters, unless that leaves a fold with one class; then each class is dealt out evenly."""
    folds = make_folds(cluster, settings.folds, settings.seed)
    positives, sizes = np.bincount(folds.fold, positive), np.bincount(folds.fold)
    if cluster.any() and ((positives > 0) & (positives < sizes)).all():
        return folds
    turn = np.argsort(np.argsort(positive, kind="stable"))
    return replace(folds, fold=(turn % settings.folds).astype(np.int8), count=settings.folds)


def _rule(found: Items, rows: np.ndarray, prediction: np.ndarray) -> Rule:
    """Class 1 for as large a share of the test items as it has among the fitted ones."""
    cut = np.quantile(prediction, 1 - found.labels.codes[rows[found.fitted[rows]]].mean())
    score = np.full(len(found), np.median(prediction))
    score[rows[found.test[rows]]] = prediction
    called = score > cut if (prediction > cut).any() else score >= cut
    return Rule("distance", called[found.test].astype(np.int32), score[found.test])


def _plot(
    found: Items, rows: np.ndarray, fit: _Fit, binary: bool, distances: pl.DataFrame, names: tuple[str, ...]
) -> dict[str, Any]:
    members, classes = found.labels.membership(fit.target)[rows], found.labels.classes
    series = {classes[0] if binary else f"not {classes[fit.target]}": ~members, classes[fit.target]: members}
    if len(names) > 1:
        return histogram(f"probability of {classes[fit.target]}, from position", fit.prediction, series)
    values = distances.to_series().to_numpy()[rows]
    if np.abs(values).max() <= 1000:
        return histogram(names[0], values, series)
    return histogram(f"{names[0]} (log10)", np.sign(values) * np.log10(1 + np.abs(values)), series)
