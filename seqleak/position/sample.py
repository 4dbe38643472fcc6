"""The labelled items that a metric is computed on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.position.arguments import as_groups, require_choice
from seqleak.position.resample import Resample

BATCH_ITEMS = 1 << 15  # sorted at a time, if their genomes are that small


@dataclass(frozen=True)
class Sample:
    positive: np.ndarray
    group: np.ndarray  # index into names
    names: pl.Series
    resample: Resample | None = None
    block: np.ndarray | None = None  # each item's unit, under a block bootstrap
    aggregate: str = "mean"
    level: float = 0.95
    dropped: int = 0
    threads: int = 1

    @classmethod
    def of(cls, positive: np.ndarray, groups: Any, resample: Resample | None = None, aggregate: str = "mean") -> Self:
        require_choice("aggregate", aggregate, ("mean", "pooled"))
        group, names = as_groups(groups, len(positive))
        if resample is None:
            return cls(positive, group, names, aggregate=aggregate)
        if not isinstance(resample, Resample) or not np.array_equal(resample._group, group):
            raise InputError("resample must be a Resample of the same items and groups as the metric is given.")
        return cls(positive, group, names, resample, resample.unit if resample.method == "block" else None, aggregate)

    def __len__(self) -> int:
        return len(self.positive)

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
    def sizes(self) -> np.ndarray:
        return np.bincount(self.group, minlength=len(self.names))

    @cached_property
    def positives(self) -> np.ndarray:
        return np.bincount(self.group[self.positive], minlength=len(self.names))

    @cached_property
    def mixed(self) -> np.ndarray:
        """Per genome: whether it has both classes."""
        return (self.positives > 0) & (self.positives < self.sizes)

    def require_both_classes(self) -> None:
        if not len(self):
            raise InputError("No item has a finite score." if self.dropped else "There are no items.")
        if self.positive.all() or not self.positive.any():
            kind = "positive" if self.positive[0] else "negative"
            raise InputError(f"All {len(self):,} scored items are {kind}: one class is not enough, both are needed.")
        if not self.mixed.any():
            raise InputError("No genome or group has both classes, and items are compared only within their group.")

    @cached_property
    def _by_group(self) -> np.ndarray:
        return np.argsort(self.group, kind="stable")

    def batches(self, size: int | None = None) -> Iterator[np.ndarray]:
        """The numbers of the items, whole genomes at a time. A size of 1 gives each genome by itself."""
        ends = np.concatenate([[0], np.cumsum(self.sizes)])
        cuts = ends[np.unique(ends // (size or BATCH_ITEMS), return_index=True)[1]]
        for start, stop in pairwise(np.union1d(cuts, [len(self)])):
            yield self._by_group[start:stop]
