"""The benchmark table: row zero, the distance rule, and each model with position held fixed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.position.arguments import as_frame, as_numbers, as_series, named_scores
from seqleak.position.columns import ADJACENT_COLUMNS, position_values
from seqleak.position.genes.features import rule_score
from seqleak.position.items import Items
from seqleak.position.model.design import Spec
from seqleak.position.model.training import TrainingSet
from seqleak.position.options import Options
from seqleak.position.pieces import Column, piece_rows
from seqleak.position.scoring.genomes import Genomes
from seqleak.position.scoring.ranks import rank
from seqleak.position.scoring.results import Metric, gain, held_fixed, share_bounds, summary
from seqleak.position.scoring.sample import Sample
from seqleak.position.scoring.tallies import Tally, precisions, wins
from seqleak.position.scratch import Scratch
from seqleak.position.study import Study, make_study
from seqleak.position.table import DISTANCE_RULE, ROW_ZERO, Table, make_table
from seqleak.stats.ranks import crossed

Areas = Sequence[Tally]  # AUROC and AUPRC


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
    if frame.is_empty():
        raise InputError("There are no items to evaluate.")
    return tabulate(make_study(_items(y, groups, frame, named_scores(scores), options), options))


def _items(y: Any, groups: Any, frame: pl.DataFrame, scores: Mapping[str, Any], options: Options) -> Items:
    """The caller's arrays, in pieces that stay in memory."""
    count, scratch = len(frame), Scratch(options.threads)

    def column(values: pl.Series | np.ndarray) -> Column:
        return Column.sliced(pl.Series(values).__getitem__, count, piece_rows(1), scratch)

    roles = {"label": as_series(y, "y", count), "row": pl.int_range(count, eager=True)}
    roles |= {} if groups is None else {"group": as_series(groups, "groups", count)}
    roles |= {name: as_series(values, name, count) for name, values in options.per_item.items()}
    items = Items(
        {series.name: column(series) for series in frame if series.name in options.feature_columns},
        {name: column(as_numbers(values, f"The score {name!r}", count)) for name, values in scores.items()},
        {name: column(series) for name, series in roles.items()},
    ).by_genome()
    unread = items.roles["label"].map(lambda piece: piece.clear(len(piece)))  # messages still list these by name
    return replace(items, features={name: items.features.get(name, unread) for name in frame.columns})


def tabulate(study: Study) -> Table:
    genomes, features = study.genomes, study.items.features
    position = genomes.tallies(_areas, study.position, study.fold)
    if not position[0].denominator[0].any():
        raise InputError("No fold has both classes. Are the items sorted by label? Give groups, or each item's fold.")
    rows = [_row(ROW_ZERO, genomes, study.position, position, study.strata.codes, study.fold)]
    if all(name in features and not features[name].missing for name in ADJACENT_COLUMNS):
        same_strand, gap = (position_values(features, name) for name in ADJACENT_COLUMNS)
        rule = same_strand.map_arrays(rule_score, gap).stored()
        rows.append(_row(DISTANCE_RULE, genomes, rule, genomes.tallies(_areas, rule), study.strata.codes))
    rows += [_model_row(study, name, score, position) for name, score in study.scores.items()]
    return make_table(rows, _settings(study) | {"notes": _notes(study, rows)})


def _areas(sample: Sample, score: np.ndarray, fold: np.ndarray | None = None) -> Areas:
    ranks = rank(sample, score, fold)
    return wins(sample, ranks), precisions(sample, ranks)


def _without_position(
    sample: Sample, score: np.ndarray, strata: np.ndarray, fold: np.ndarray | None
) -> Sequence[Tally]:
    return held_fixed(sample, rank(sample, score, strata if fold is None else crossed(fold, strata)), fold)


def _row(
    name: str, genomes: Genomes, score: Column, areas: Areas, strata: Column, fold: Column | None = None
) -> dict[str, Any]:
    census = genomes.census
    within, equalized = genomes.tallies(_without_position, score, strata, fold)
    share = share_bounds(census, areas[0], within, equalized)
    return {
        "scorer": name,
        "n_items": len(census),
        "n_pos": int(census.positives.sum()),
        "n_genomes": int(census.mixed.sum()),
        "n_dropped": census.dropped,
        **_limits("auroc", summary(census, areas[0])),
        **_limits("auprc", summary(census, areas[1], "mean")),
        **_limits("within", summary(census, within)),
        **_limits("share", share),
        **{key: share.info[key] for key in ("share_upper", "share_upper_lo", "share_upper_hi")},
        "share_flags": share.info["flags"],
    }


def _model_row(study: Study, name: str, score: Column, position: Areas) -> dict[str, Any]:
    known = score.map(pl.Series.is_finite).stored()
    kept = known.where(study.evaluated)
    genomes = study.genomes.keeping(kept)
    fold = None if study.fold is None else study.fold.where(kept)

    def areas_of_fit(training: TrainingSet) -> Areas:
        return genomes.tallies(_areas, study.predict(training).where(kept), fold)

    try:
        genomes.census.require_both_classes()
        if known.true_count < len(known):  # a fair gain compares two fits on the same items
            position = areas_of_fit(study.training.keeping(known))
        with_model = areas_of_fit(study.training.with_scores([score], known))
    except InputError as error:
        raise InputError(f"The score {name!r}: {error}") from error
    own = score.where(study.evaluated).where(kept)
    row = _row(name, genomes, own, genomes.tallies(_areas, own), study.strata.codes.where(kept))
    for column, area, aggregate in (("gain", 0, None), ("gain_auprc", 1, "mean")):
        metric = gain(genomes.census, position[area], with_model[area], aggregate)
        row |= _limits(column, metric) | {f"{column}_p": metric.info["p_wilcoxon"]}
        row[f"{column}_genomes_up"] = metric.info["groups_improved"]
    return row


def _limits(column: str, metric: Metric) -> dict[str, float]:
    return {column: metric.estimate, f"{column}_lo": metric.ci[0], f"{column}_hi": metric.ci[1]}


def _settings(study: Study) -> dict[str, Any]:
    options = study.options
    return {
        "scheme": study.scheme,
        "n_strata": study.strata.count,
        "spec": study.training.design.name,
        "position_columns": options.columns,
        "folds": study.folds_name,
        "fixed_split": study.training.folds == 1,
        "fold_stratified": study.fold is not None,
        "method": "cluster" if study.genomes.block is None else "block",
        **{name: getattr(options, name) for name in ("n_boot", "block_size", "level", "aggregate", "model", "seed")},
    }


def _notes(study: Study, rows: list[dict[str, Any]]) -> list[str]:
    lacking = [row for row in rows if row["n_dropped"]]
    notes = [
        f"{row['scorer']}: dropped {row['n_dropped']:,} of the items for want of a finite score." for row in lacking
    ]
    if study.train_unscored:
        notes.append("A model lacks scores for the training items, so all fits are cross-validated on the test items.")
    if alone := int((~study.genomes.census.mixed).sum()):
        notes.append(
            f"{alone:,} of {len(study.genomes.census.names):,} genomes or groups have one class and count in no mean."
        )
    return notes
