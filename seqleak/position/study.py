"""One task's evaluation: the items, folds, design and bootstrap plan that all of its scorers share."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.core.settings import TEST, TRAIN
from seqleak.position.columns import labels_of, names_of, task_kind
from seqleak.position.items import Items
from seqleak.position.model.design import make_design
from seqleak.position.model.fit import predictions
from seqleak.position.model.folds import make_folds, require_fold_count, splits_a_genome
from seqleak.position.model.training import TrainingSet
from seqleak.position.options import Options
from seqleak.position.pieces import Column, Columns
from seqleak.position.scoring.genomes import Genomes
from seqleak.position.scoring.strata import Strata, make_bins, prognostic_bins


@dataclass(frozen=True)
class Study:
    options: Options
    items: Items  # the evaluated ones
    genomes: Genomes  # their labels and genomes
    folds_name: str
    train_unscored: bool  # whether training items were set aside, since a model has no scores for them
    # The rest also cover the items that are only trained on.
    training: TrainingSet
    scores: Columns
    evaluated: Column

    @cached_property
    def fold(self) -> Column | None:
        """The evaluated items' folds, if a genome has several: predictions of different fits are never compared."""
        group, fold = self.genomes.group, self.training.fold
        split = group.scratch.map(
            lambda number: splits_a_genome(fold.array(number), group.array(number)), group.numbers
        )
        return fold if self.training.folds > 1 and any(split) else None

    @cached_property
    def position(self) -> Column:
        """Row zero's predictions."""
        return self.predict(self.training)

    def predict(self, training: TrainingSet) -> Column:
        return predictions(training, self.options.model, self.options.seed).where(self.evaluated)

    @cached_property
    def scheme(self) -> str | Mapping[str, Any]:
        if self.options.strata is not None:
            return "given"
        if self.options.scheme != "auto":
            return self.options.scheme
        return "prognostic" if self.training.design.name == "columns" else task_kind(self.items.features)

    @cached_property
    def strata(self) -> Strata:
        if self.scheme == "given":
            bins = [names_of(self.items.roles["strata"], "The stratum")]
        elif self.scheme == "prognostic":
            position, sample = self.position, self.genomes.sample
            bins = [position.derived(lambda number: prognostic_bins(sample(number), position.array(number))).stored()]
        else:
            bins = list(make_bins(self.items.features, self.scheme))
        return Strata.of(bins, self.genomes.group)


def make_study(items: Items, options: Options) -> Study:
    """The items must be in pieces of whole genomes."""
    train, evaluated = _masks(items.roles)
    finite = (score.where(train).map(pl.Series.is_finite).true_count for score in items.scores.values())
    unscored = train.true_count > 0 and any(2 * count <= train.true_count for count in finite)
    fixed = train.true_count > 0 and not unscored
    used_mask = train.map_arrays(np.logical_or, evaluated).stored() if fixed else evaluated
    used, evaluated = items.where(used_mask), evaluated.where(used_mask)
    positive, tested = labels_of(used.roles["label"]), used.where(evaluated)
    group = tested.roles.get("group")
    group = None if group is None else names_of(group, "The genome or group")
    genomes = Genomes.of(positive.where(evaluated), group, options)
    genomes.census.require_both_classes()
    if fixed:
        name, count, fold = "train/test", 1, evaluated.map(lambda piece: (~piece).cast(pl.Int8))
    else:
        name, count, fold = _folds(genomes, used.roles.get("folds"), options)
    design = make_design(used.features, options.spec if options.columns is None else options.columns)
    training = TrainingSet(design, positive, fold.stored(), count, used.roles.get("row"))
    return Study(options, tested, genomes, name, unscored, training, used.scores, evaluated)


def _masks(roles: Columns) -> tuple[Column, Column]:
    """The training items and the evaluated ones: by the options, else by the split if it has test items."""
    given = {name: labels_of(roles[name], name) for name in ("train_mask", "eval_mask") if name in roles}
    if not given and "split" in roles and (test := roles["split"].map(lambda split: split == TEST)).true_count:
        return roles["split"].map(lambda split: split == TRAIN), test
    lengths = roles["label"].lengths
    train = given.get("train_mask", roles["label"].derived(lambda number: np.zeros(lengths[number], bool)))
    evaluated = given.get("eval_mask", train.map(lambda piece: ~piece))
    if both := train.map_arrays(np.logical_and, evaluated).true_count:
        raise InputError(f"{both:,} items are in both train_mask and eval_mask.")
    if not evaluated.true_count:
        raise InputError("There are no items to evaluate.")
    return train, evaluated


def _folds(genomes: Genomes, given: Column | None, options: Options) -> tuple[str, int, Column]:
    """The name and the number of the folds, and each item's."""
    if given is not None:
        given = names_of(given, "folds")
        names = given.value_counts("The folds")["value"]
        require_fold_count(len(names))
        return "given", len(names), given.map(lambda piece: names.search_sorted(piece).cast(pl.Int8))
    if len(genomes.census.names) > 1:
        folds = make_folds(np.arange(len(genomes.census.names)), options.folds, options.seed)
        return folds.name, folds.count, genomes.group.map_arrays(lambda group: folds.fold[group])
    # One piece has all the items of a lone genome.
    folds = make_folds(np.zeros(len(genomes.group), np.int8), options.folds, options.seed)
    return folds.name, folds.count, genomes.group.map_arrays(lambda group: folds.fold[: len(group)])
