"""What a new split should look like: how many items of each kind of label every part should get."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from seqleak.core.settings import SPLITS
from seqleak.engine.engine import Engine
from seqleak.engine.tables import Table
from seqleak.items.table import Items

DROPPED = -1  # in place of a part
QUANTILES = 10
TOLERANCE = 0.02  # of a part's share of the items, and of a class's share of a part
_MAX_SHIFT = 0.01  # how far stratifying may move a class's share of a split that exists


@dataclass(frozen=True)
class Strata:
    """Items that are shared out alike: a class, a set of classes, a decile, or those without a label."""

    table: Table  # the `stratum` of each item
    classes: tuple[str, ...]
    membership: csr_array  # strata x classes: 1 where the stratum's items have the class
    before: np.ndarray  # splits x strata: the items of the input

    @classmethod
    def of(cls, engine: Engine, items: Items) -> "Strata":
        labels, by_decile = items.labels, items.labels.kind == "regression" and items.count(known=True)
        labelled = _deciles(engine, items) if by_decile else items.table.select("label")
        distinct = engine.count(labelled, "label").select("label", stratum=pl.int_range(pl.len(), dtype=pl.Int32))
        table = engine.transform(
            lambda rows: rows.join(distinct, "label", nulls_equal=True, maintain_order="left").select("stratum"),
            labelled,
        )
        names = distinct.cast({"label": pl.String})
        if labels.kind == "multilabel":
            names = names.with_columns(pl.col("label").str.split(";")).explode("label")
        pairs = names.join(
            pl.DataFrame({"label": labels.classes}, {"label": pl.String}).with_row_index("class"), "label"
        )
        shape = (len(distinct), len(labels.classes))
        membership = cross_count(pairs["stratum"].to_numpy(), pairs["class"].to_numpy(), shape)
        before = _loads(engine, items.table.select(part="split").beside(table), (len(SPLITS), len(distinct)))
        return cls(table, labels.classes, membership, before)

    def __len__(self) -> int:
        return self.membership.shape[0]

    def loads(self, engine: Engine, part_of: Table, parts: int) -> np.ndarray:
        """Parts x strata: how many items there are."""
        return _loads(engine, part_of.beside(self.table), (parts, len(self)))


def _loads(engine: Engine, assigned: Table, shape: tuple[int, int]) -> np.ndarray:
    part, stratum, count = engine.count(assigned, "part", "stratum", where=pl.col("part") != DROPPED)
    loads = np.zeros(shape, np.int64)
    loads[part.to_numpy(), stratum.to_numpy()] = count.to_numpy()
    return loads


def _deciles(engine: Engine, items: Items) -> Table:
    """Per item: the decile of its value as a `label`, or -1 where it has none."""
    known = engine.select(items.table, "value", where=pl.col("known"))
    turns = np.floor((len(known) - 1) * (np.arange(1, QUANTILES) / QUANTILES)).astype(np.int64)
    value_at = dict(engine.fetch("order_statistics", measurements=known, wanted={"turn": turns}).iter_rows())
    cuts = [value_at[turn] for turn in turns.tolist()]
    known.discard()
    return engine.transform(
        lambda rows: {"label": np.where(rows["known"], np.searchsorted(cuts, rows["value"]), -1).astype(np.int8)},
        items.table.select("known", "value"),
    )


def cross_count(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows), np.int64), (rows, columns)), shape=shape)


@dataclass(frozen=True)
class Targets:
    items: np.ndarray  # parts x strata
    needed: np.ndarray  # parts x classes: whether the class must not be missing from the part

    @classmethod
    def by_fractions(cls, totals: np.ndarray, fractions: np.ndarray, membership: csr_array) -> "Targets":
        items = np.outer(fractions, totals)
        return cls(items, items @ membership > 1 - 1e-9)

    @classmethod
    def like(cls, before: np.ndarray, membership: csr_array) -> "Targets":
        """The splits as they were, moved a little towards equal class shares: a lopsided test set may be meant."""
        sizes = before.sum(axis=1)
        common = before * (before.sum(axis=0) * sizes[sizes > 0].min() >= sizes.sum())  # rare classes stay as they are
        shift = np.outer(common.sum(axis=1), common.sum(axis=0)) / max(common.sum(), 1) - common
        largest = np.abs(shift / np.maximum(sizes, 1)[:, None]).max()
        return cls(before + shift * _MAX_SHIFT / max(largest, _MAX_SHIFT), before @ membership > 0)

    def after(self, loads: np.ndarray, membership: csr_array) -> "Targets":
        """What is still due once the parts have these items."""
        return Targets(np.maximum(self.items - loads, 0), self.needed & (loads @ membership == 0))

    @cached_property
    def fractions(self) -> np.ndarray:
        return self.items.sum(axis=1) / self.items.sum()


def size_tolerance(fractions: np.ndarray) -> np.ndarray:
    """How far each part's share of the items may be off; two points would be all of a small part."""
    return np.minimum(TOLERANCE, 0.4 * fractions)


class Miss(NamedTuple):
    """How far an allocation is from its targets, in tolerances. Where not everything can be met, sizes come first."""

    excess_size: float  # 0 while every size is within its tolerance
    overall: float  # the worst of all sizes and class shares; up to 1 is good


def miss(loads: np.ndarray, targets: np.ndarray) -> Miss:
    wanted = targets.any(axis=1)
    loads, targets = loads[wanted], targets[wanted]
    sizes, target_sizes = loads.sum(axis=1), targets.sum(axis=1)
    fractions = target_sizes / target_sizes.sum()
    in_size = np.abs(sizes / max(sizes.sum(), 1) - fractions) / size_tolerance(fractions)
    in_shares = np.abs(loads / np.maximum(sizes, 1)[:, None] - targets / target_sizes[:, None]) / TOLERANCE
    return Miss(max(in_size.max() - 1, 0), max(in_size.max(), in_shares.max()))
