"""The benchmark table: row zero, the distance rule, and each model with position held fixed."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.position.arguments import as_frame, as_labels, count_missing
from seqleak.position.columns import ADJACENT_COLUMNS, position_values
from seqleak.position.genes.features import rule_score
from seqleak.position.model.design import Spec
from seqleak.position.scoring.ranks import rank
from seqleak.position.scoring.results import Metric, gain, held_fixed, share_bounds, summary
from seqleak.position.scoring.sample import Sample
from seqleak.position.scoring.tallies import Tally, precisions, wins
from seqleak.position.study import Options, Study, as_scores, make_study, rows_of
from seqleak.position.table import DISTANCE_RULE, ROW_ZERO, Table, make_table
from seqleak.stats.ranks import crossed

Areas = tuple[Tally, Tally]  # AUROC and AUPRC


def evaluate(
    y: Any,
    groups: Any,
    features: Any,
    scores: Any,
    *,
    strata: Any = None,
    scheme: str | Mapping[str, Any] = "auto",
    spec: Spec = "auto",
    folds: Any = "auto",
    seed: int = 0,
    n_boot: int = 2000,
    method: str = "auto",
    block_size: int = 50,
    aggregate: str = "mean",
    train_mask: Any = None,
    eval_mask: Any = None,
    position_columns: Sequence[str] | None = None,
    level: float = 0.95,
    model: str = "logistic",
    threads: int | None = None,
) -> Table:
    """One row for row zero, one for the distance rule if the items are gene pairs, and one per model in `scores`.

    `groups` holds each item's genome, or is None for one genome. docs/position.md defines the columns and options.
    """
    options = Options(
        strata=strata,
        scheme=scheme,
        spec=spec,
        folds=folds,
        seed=seed,
        n_boot=n_boot,
        method=method,
        block_size=block_size,
        aggregate=aggregate,
        train_mask=train_mask,
        eval_mask=eval_mask,
        position_columns=position_columns,
        level=level,
        model=model,
        threads=threads,
    )
    frame = as_frame(features, "features")
    named = as_scores(scores, len(frame))
    return tabulate(make_study(y, groups, frame, named, options), named)


def tabulate(study: Study, scores: Mapping[str, np.ndarray]) -> Table:
    sample = study.sample
    position = _areas(sample, study.position, study.fold)
    if not position[0].denominator[0].any():
        raise InputError("No fold has both classes. Are the items sorted by label? Give groups, or each item's fold.")
    rows = [_row(ROW_ZERO, sample, study.position, position, study.strata, study.fold)]
    if _are_pairs(study.features):
        rule = rule_score(*(position_values(study.features, name) for name in ADJACENT_COLUMNS))
        rows.append(_row(DISTANCE_RULE, sample, rule, _areas(sample, rule), study.strata))
        del rule
    rows += [_model_row(study, name, rows_of(score, study.used), position) for name, score in scores.items()]
    return make_table(rows, _settings(study) | {"notes": _notes(study, rows)})


def _are_pairs(features: pl.DataFrame) -> bool:
    return all(name in features and not count_missing(features[name]) for name in ADJACENT_COLUMNS)


def _areas(sample: Sample, score: np.ndarray, fold: np.ndarray | None = None) -> Areas:
    ranks = rank(sample, score, fold)
    return wins(sample, ranks), precisions(sample, ranks)


def _row(
    name: str, sample: Sample, score: np.ndarray, areas: Areas, strata: np.ndarray, fold: np.ndarray | None = None
) -> dict[str, Any]:
    within, equalized = held_fixed(sample, rank(sample, score, strata if fold is None else crossed(fold, strata)), fold)
    share = share_bounds(sample, areas[0], within, equalized)
    return {
        "scorer": name,
        "n_items": len(sample),
        "n_pos": int(sample.positives.sum()),
        "n_genomes": int(sample.mixed.sum()),
        "n_dropped": sample.dropped,
        **_limits("auroc", summary(sample, areas[0])),
        **_limits("auprc", summary(sample, areas[1], "mean")),
        **_limits("within", summary(sample, within)),
        **_limits("share", share),
        **{key: share.info[key] for key in ("share_upper", "share_upper_lo", "share_upper_hi")},
        "share_flags": share.info["flags"],
    }


def _model_row(study: Study, name: str, score: np.ndarray, position: Areas) -> dict[str, Any]:
    known = np.isfinite(score)
    kept = rows_of(known, study.evaluated)
    sample, folds = study.sample.keeping(kept), study.folds.keeping(known)
    fold = None if study.fold is None else study.fold[kept]
    try:
        sample.require_both_classes()
        if not known.all():  # a fair gain compares two fits on the same items
            position = _areas(sample, study.predict(study.design, folds)[kept], fold)
        with_model = _areas(sample, rows_of(study.predict(study.design.with_scores([score], known), folds), kept), fold)
    except InputError as error:
        raise InputError(f"The score {name!r}: {error}") from error
    own = rows_of(rows_of(score, study.evaluated), kept)
    row = _row(name, sample, own, _areas(sample, own), rows_of(study.strata, kept))
    for column, area, aggregate in (("gain", 0, None), ("gain_auprc", 1, "mean")):
        found = gain(sample, position[area], with_model[area], aggregate)
        row |= _limits(column, found) | {f"{column}_p": found.info["p_wilcoxon"]}
        row[f"{column}_genomes_up"] = found.info["groups_improved"]
    return row


def _limits(column: str, metric: Metric) -> dict[str, float]:
    return {column: metric.estimate, f"{column}_lo": metric.ci[0], f"{column}_hi": metric.ci[1]}


def _settings(study: Study) -> dict[str, Any]:
    options = study.options
    return {
        "scheme": study.scheme,
        "n_strata": int(np.count_nonzero(np.bincount(study.strata))),
        "spec": study.design.name,
        "position_columns": options.columns,
        "folds": study.folds.name,
        "fixed_split": study.folds.count == 1,
        "fold_stratified": study.fold is not None,
        "method": "cluster" if study.sample.block is None else "block",
        **{name: getattr(options, name) for name in ("n_boot", "block_size", "level", "aggregate", "model", "seed")},
    }


def _notes(study: Study, rows: list[dict[str, Any]]) -> list[str]:
    lacking = [row for row in rows if row["n_dropped"]]
    notes = [
        f"{row['scorer']}: dropped {row['n_dropped']:,} of the items for want of a finite score." for row in lacking
    ]
    if study.options.train_mask is not None and as_labels(study.options.train_mask).any() and study.folds.count > 1:
        notes.append("A model lacks scores for the training items, so all fits are cross-validated on the test items.")
    if alone := int((~study.sample.mixed).sum()):
        notes.append(f"{alone:,} of {len(study.sample.names):,} genomes or groups have one class and count in no mean.")
    return notes
