"""One task's evaluation: the items, folds, design and bootstrap plan that all of its scorers share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.core.settings import usable_cores
from seqleak.position.arguments import as_codes, as_labels, as_numbers, as_series, require_choice, require_integer
from seqleak.position.columns import task_kind
from seqleak.position.model.design import Design, Spec, make_design
from seqleak.position.model.fit import MODELS, out_of_fold
from seqleak.position.model.folds import Folds, fixed_split, make_folds
from seqleak.position.scoring.resample import Resample
from seqleak.position.scoring.sample import Sample
from seqleak.position.scoring.strata import SCHEMES, make_strata, prognostic_strata


@dataclass(frozen=True)
class Options:
    """The keywords of `evaluate`."""

    strata: Any = None
    scheme: str | Mapping[str, Any] = "auto"
    spec: Spec = "auto"
    folds: Any = "auto"
    seed: int = 0
    n_boot: int = 2000
    method: str = "auto"
    block_size: int = 50
    aggregate: str = "mean"
    train_mask: Any = None
    eval_mask: Any = None
    position_columns: Sequence[str] | None = None
    level: float = 0.95
    model: str = "logistic"
    threads: int | None = None

    def __post_init__(self) -> None:
        require_choice("model", self.model, MODELS)
        if not isinstance(self.scheme, Mapping):
            require_choice("scheme", self.scheme, SCHEMES)
        if not isinstance(self.level, Real) or not 0 < self.level < 1:
            raise InputError(f"level must lie between 0 and 1, such as 0.95, not {self.level!r}.")
        if self.threads is not None:
            require_integer("threads", self.threads, 1, 4096)

    @classmethod
    def of(cls, **options: Any) -> Self:
        if unknown := options.keys() - cls.__dataclass_fields__:
            raise InputError(f"Unknown option {min(unknown)!r}. Choose from {', '.join(cls.__dataclass_fields__)}.")
        return cls(**options)

    @property
    def columns(self) -> list[str] | None:
        given = self.position_columns
        return None if given is None else [given] if isinstance(given, str) else list(given)


@dataclass(frozen=True)
class Study:
    options: Options
    features: pl.DataFrame  # of the evaluated items, like `sample`
    sample: Sample
    # The rest also cover the items that only teach.
    used: np.ndarray  # marks them among the items given
    evaluated: np.ndarray
    positive: np.ndarray
    design: Design
    folds: Folds

    @cached_property
    def fold(self) -> np.ndarray | None:
        """The evaluated items' folds, if a genome has several: predictions of different fits are never compared."""
        return self.folds.fold if self.folds.count > 1 and self.folds.split_a_genome(self.sample.group) else None

    @cached_property
    def position(self) -> np.ndarray:
        """Row zero's predictions."""
        return self.predict(self.design, self.folds)

    def predict(self, design: Design, folds: Folds) -> np.ndarray:
        prediction = out_of_fold(
            design, self.positive, folds, self.options.threads or usable_cores(), self.options.model, self.options.seed
        )
        return rows_of(prediction, self.evaluated)

    @cached_property
    def scheme(self) -> str | Mapping[str, Any]:
        if self.options.strata is not None:
            return "given"
        if self.options.scheme != "auto":
            return self.options.scheme
        return "prognostic" if self.design.name == "columns" else task_kind(self.features)

    @cached_property
    def strata(self) -> np.ndarray:
        if self.scheme == "given":
            given = as_series(self.options.strata, "strata", len(self.used))
            return as_codes(given.filter(self.used).filter(self.evaluated), "The stratum")[0]
        if self.scheme == "prognostic":
            return prognostic_strata(self.position, self.sample.group)
        return make_strata(self.features, self.scheme)


def make_study(
    y: Any, groups: Any, features: pl.DataFrame, scores: Mapping[str, np.ndarray], options: Options
) -> Study:
    count = len(features)
    train, evaluated = _masks(options, count)
    if any(np.isfinite(score[train]).sum() * 2 <= train.sum() for score in scores.values()):
        train = np.zeros(count, bool)
    used = train | evaluated
    positive = as_labels(as_series(y, "y", count).filter(used))
    genomes = np.zeros(count, np.int8) if groups is None else groups
    group, names = as_codes(as_series(genomes, "groups", count).filter(evaluated), "The genome or group")
    plan = Resample(group, options.method, options.n_boot, options.block_size, options.seed)
    sample = Sample.of(rows_of(positive, evaluated[used]), group, plan, options.aggregate)
    sample = replace(sample, names=names, level=options.level)
    sample.require_both_classes()
    if train.any():
        folds = fixed_split(train[used])
    else:
        given = options.folds if np.ndim(options.folds) == 0 else as_series(options.folds, "folds", count).filter(used)
        folds = make_folds(group, given, options.seed)
    spec = options.spec if options.columns is None else options.columns
    design = make_design(features if used.all() else features.filter(used), spec)
    features = features if evaluated.all() else features.filter(evaluated)
    return Study(options, features, sample, used, evaluated[used], positive, design, folds)


def as_scores(scores: Any, count: int) -> dict[str, np.ndarray]:
    """Each model's scores, from a dict, a frame with a column per model, or one array."""
    if hasattr(scores, "columns") and not isinstance(scores, Mapping):
        names = getattr(scores, "column_names", scores.columns)
        scores = {name: scores[name] for name in names}
    named = {} if scores is None else scores if isinstance(scores, Mapping) else {"model": scores}
    return {str(name): as_numbers(values, f"The score {name!r}", count) for name, values in named.items()}


def rows_of(values: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """`values[kept]`, without a copy when all are kept."""
    return values if kept.all() else values[kept]


def _masks(options: Options, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The training items and the evaluated ones."""
    train = np.zeros(count, bool) if options.train_mask is None else as_labels(options.train_mask, "train_mask", count)
    evaluated = ~train if options.eval_mask is None else as_labels(options.eval_mask, "eval_mask", count)
    if both := int((train & evaluated).sum()):
        raise InputError(f"{both:,} items are in both train_mask and eval_mask.")
    if not evaluated.any():
        raise InputError("There are no items to evaluate.")
    return train, evaluated
