"""The labelled items that a metric is computed on."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.engine.database import Database
from seqleak.position.arguments import as_groups, require_choice
from seqleak.position.scoring.resample import Resample
from seqleak.stats.draws import Draws

BATCH_ITEMS = 1 << 15  # sorted at a time, if their genomes are that small


@dataclass(frozen=True, kw_only=True)
class Census:
    """All that a result needs to know of the items: counts per genome, and how the genomes are combined."""

    names: pl.Series
    sizes: np.ndarray
    positives: np.ndarray
    draws: Draws | None = None
    aggregate: str = "mean"
    level: float = 0.95
    dropped: int = 0

    def __len__(self) -> int:
        return int(self.sizes.sum())

    @cached_property
    def mixed(self) -> np.ndarray:
        """Per genome: whether it has both classes."""
        return (self.positives > 0) & (self.positives < self.sizes)

    def require_both_classes(self) -> None:
        if not len(self):
            raise InputError("No item has a finite score." if self.dropped else "There are no items.")
        if self.positives.sum() in (0, len(self)):
            kind = "positive" if self.positives.any() else "negative"
            raise InputError(f"All {len(self):,} scored items are {kind}: one class is not enough, both are needed.")
        if not self.mixed.any():
            raise InputError("No genome or group has both classes, and items are compared only within their group.")


@dataclass(frozen=True, kw_only=True)
class Sample(Census):
    """The items of some whole genomes, in memory."""

    sizes: np.ndarray = field(init=False)
    positives: np.ndarray = field(init=False)
    positive: np.ndarray
    group: np.ndarray  # index into names
    block: np.ndarray | None = None  # each item's unit, under a block bootstrap
    first_genome: int = 0  # the number that the draws have for names[0]
    database: Database | None = None  # to spare each query the start of its own

    def __post_init__(self) -> None:
        for name, counted in (("sizes", self.group), ("positives", self.group[self.positive])):
            object.__setattr__(self, name, np.bincount(counted, minlength=len(self.names)))

    @classmethod
    def of(cls, positive: np.ndarray, groups: Any, resample: Resample | None = None, aggregate: str = "mean") -> Self:
        require_choice("aggregate", aggregate, ("mean", "pooled"))
        group, names = as_groups(groups, len(positive))
        if resample is None:
            return cls(positive=positive, group=group, names=names, aggregate=aggregate)
        if not isinstance(resample, Resample) or not np.array_equal(resample._group, group):
            raise InputError("resample must be a Resample of the same items and groups as the metric is given.")
        block = resample.unit if resample.method == "block" else None
        return cls(positive=positive, group=group, names=names, aggregate=aggregate, draws=resample._draws, block=block)

    def keeping(self, kept: np.ndarray) -> Self:
        """Some of the items, with the genomes and the bootstrap plan of all."""
        if kept.all():
            return self
        return replace(
            self,
            positive=self.positive[kept],
            group=self.group[kept],
            block=None if self.block is None else self.block[kept],
            dropped=self.dropped + int((~kept).sum()),
        )

    def per_group(self, weights: np.ndarray) -> np.ndarray:
        return np.bincount(self.group, weights, len(self.names))

    @cached_property
    def _by_group(self) -> np.ndarray:
        return np.argsort(self.group, kind="stable")

    def batches(self, size: int | None = None) -> Iterator[np.ndarray]:
        """The numbers of the items, whole genomes at a time. A size of 1 gives each genome by itself."""
        ends = np.concatenate([[0], np.cumsum(self.sizes)])
        cuts = ends[np.unique(ends // (size or BATCH_ITEMS), return_index=True)[1]]
        for start, stop in pairwise(np.union1d(cuts, [len(self)])):
            yield self._by_group[start:stop]
