"""A bounded number of items in memory, for the rules that are fitted and scored with arrays."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
import polars as pl

from seqleak.core.settings import DEV, TEST, TRAIN
from seqleak.dna.hashing import mix
from seqleak.dna.sequences import Sequences, batch_bounds
from seqleak.engine.store import Spans
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table
from seqleak.inputs import Labels
from seqleak.items.reading import BATCH_BASES
from seqleak.items.table import Items, items

MOST = {TRAIN: 200_000, DEV: 50_000, TEST: 300_000}  # a score on so many test items is good to about 0.002
Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class ItemSample:
    """Its arrays have an entry per sampled item, and other code names these items by their position in them."""

    of: Items
    numbers: np.ndarray  # ascending

    def __len__(self) -> int:
        return len(self.numbers)

    def columns(self, *names: str) -> pl.DataFrame:
        return self.of.table.select(*names).take(self.numbers)

    @cached_property
    def split(self) -> np.ndarray:
        return self.of.table.column("split", self.numbers)

    @cached_property
    def key(self) -> np.ndarray:
        return self.of.table.column("key", self.numbers)

    @cached_property
    def labels(self) -> Labels:
        return self.of.labels.of(self.columns("label").to_series())

    @cached_property
    def test(self) -> np.ndarray:
        return self.split == TEST

    @cached_property
    def fitted(self) -> np.ndarray:
        """The items that rules are fitted on."""
        return self.split == self.of.fitted_split

    @cached_property
    def class_weights(self) -> np.ndarray:
        """Per class: how many of the fitted items each one in the sample stands for."""
        codes = self.labels.codes[self.fitted]
        sampled = np.bincount(codes[codes >= 0], minlength=len(self.labels.classes))
        return np.maximum(self.of.class_sizes(pl.col("split") == self.of.fitted_split), 1) / np.maximum(sampled, 1)

    @cached_property
    def spans(self) -> list[Spans]:
        """Per element."""
        return [self.of.spans(slots) for slots in self.of.slots(self.numbers).T]

    @cached_property
    def lengths(self) -> np.ndarray:
        """Items by elements."""
        return np.stack([spans.lengths for spans in self.spans], axis=1)

    def per_element(self, elements: Table, column: str) -> np.ndarray:
        """Items by elements: a column of a table with a row per slot."""
        return elements.column(column, self.of.slots(self.numbers).ravel()).reshape(len(self), -1)

    def rows_of(self, rows: Table) -> pl.DataFrame:
        """The rows whose `item` is in the sample, with its position in place of its number."""
        frames = []
        for frame in rows.frames():
            position = np.searchsorted(self.numbers[:-1], frame["item"].to_numpy())
            frames.append(frame.with_columns(item=position).filter(self.numbers[position] == frame["item"].to_numpy()))
        return pl.concat(frames)

    def has(self, rows: Table) -> np.ndarray:
        """Per item: whether it is the `item` of any of the rows."""
        return np.bincount(self.rows_of(rows.select("item"))["item"], minlength=len(self)) > 0


def draws(seed: int, rows: pl.DataFrame) -> pl.DataFrame:
    """Items with a `draw`: a random number that follows from their key."""
    return rows.with_columns(draw=mix(rows["key"].to_numpy(), seed))


def training_seed(workspace: Workspace) -> int:
    """It orders the items for every sample, so that a smaller sample is the start of a larger one."""
    return workspace.settings.seed + 17


def class_quotas(sizes: np.ndarray, size: int) -> np.ndarray:
    """Half of a sample goes to the classes by their share, and half equally, so that small ones get more."""
    shares = sizes / max(sizes.sum(), 1) + 1 / max(int(np.count_nonzero(sizes)), 1)
    return np.minimum(sizes, np.ceil(size / 2 * shares)).astype(int)


@table
def rule_sample(workspace: Workspace) -> ItemSample:
    """All items of a split up to its bound, and else a random sample, which for train is by class."""
    task_items, engine = items(workspace), workspace.engine
    if all(task_items.count(split=split) <= most for split, most in MOST.items()):
        return ItemSample(task_items, np.arange(len(task_items)))
    quotas = pl.DataFrame({"split": list(MOST), "code": -1, "quota": list(MOST.values())})
    stratum = pl.lit(-1)
    if task_items.labels.kind == "classification" and task_items.count(split=TRAIN) > MOST[TRAIN]:
        sizes = class_quotas(task_items.class_sizes(pl.col("split") == TRAIN), MOST[TRAIN])
        by_class = pl.DataFrame({"split": TRAIN, "code": np.arange(len(sizes)), "quota": sizes})
        quotas = pl.concat([quotas.filter(pl.col("split") != TRAIN), by_class], how="vertical_relaxed")
        stratum = pl.when(pl.col("split") == TRAIN).then("code").otherwise(-1)
    seed = training_seed(workspace)
    drawn = engine.transform(
        lambda rows: draws(seed, rows).select("item", "rank", "split", "draw", code=stratum),
        task_items.table.select("item", "rank", "split", "code", "key"),
    )
    numbers = engine.fetch("sampled_items", drawn_items=drawn, quotas=quotas)["item"].sort().to_numpy()
    drawn.discard()
    return ItemSample(task_items, numbers)


def scan(
    workspace: Workspace, spans: Spans, function: Callable[[np.ndarray, Sequences], Result], where: np.ndarray
) -> Iterator[Result]:
    """Apply a function to (positions, their sequences) of some of the spans, in bounded batches, on all threads."""
    chosen = np.flatnonzero(where)
    parts = batch_bounds(spans.lengths[chosen] + 1, BATCH_BASES)
    return workspace.engine.executor.map(lambda part: function(chosen[part], spans[chosen[part]].read()), parts)
