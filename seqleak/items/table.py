"""The task's items: two tables and a store of bases, and the counts that describe them.

An item's number is its position in the input. Whatever must not depend on row order breaks ties by `rank`.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from seqleak.core.findings import Skip
from seqleak.core.settings import DEV, SPLITS, TEST, TRAIN
from seqleak.engine.engine import Engine
from seqleak.engine.selection import Selection
from seqleak.engine.store import Spans, Store
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table
from seqleak.inputs import LabelScheme, read_label_scheme
from seqleak.items.reading import InputPart, encode, read_input

ITEM_ID = pl.coalesce("id", pl.col("number").cast(pl.String)).alias("item_id")
SPLIT_NAME = pl.col("split").replace_strict(dict(enumerate(SPLITS)), return_dtype=pl.String)


@dataclass(frozen=True, eq=False)
class Items:
    """`table` has a row per `item`, with the reader's columns other than sequences, and:

    - `row` within its split, and `number` across train, dev and test, which stands in for a missing id;
    - the number of its `source` among the task's, and its `place` there, which `items/records.py` puts into words;
    - `label` in its one spelling, whether it is `known`, its class `code` or -1, and for regression its `value`;
    - `key`, a hash of all that it says except its split, and `rank`, its position in the order of keys;
    - with sequences: `copy_key`, which its exact copies share, however they are padded; `strand_key`, which those with
      the same strands and padding share; the trimmed `first_forward` hash; and whether any element is `comparable`;
    - with coordinates: `chromosome`, a hash that every name of one chromosome of one assembly shares.

    `elements` has a row per `slot`, which is item x width + element: its `address` in the store, its `length`, how
    many letters are `acgt`, the `forward` hash of its letters and the `canonical` one that its other strand shares.
    `lead` and `trail` count the N and gaps at its ends; `trimmed_forward` and `trimmed_canonical` leave those out.
    """

    table: Table
    elements: Table
    store: Store
    batches: list[slice]  # of the elements: the bases of each are few enough for one task, and lie together
    width: int  # sequences per item
    labels: LabelScheme
    tally: pl.DataFrame  # the count of each split, code and known
    dev_as_test: bool = False  # whether the dev items have the number of test, for lack of test items

    @classmethod
    def of(cls, engine: Engine, parts: list[InputPart], width: int, labels: LabelScheme) -> "Items":
        rows, elements, store, batches = encode(engine, parts, width, labels)
        return cls(rows, elements, store, batches, width, labels, _tally(engine, rows))

    def __len__(self) -> int:
        return len(self.table)

    def count(self, *conditions: pl.Expr, **equal: int | bool) -> int:
        """The items with a certain `split`, `code` or `known`."""
        return int(self.tally.filter(*conditions, **equal)["count"].sum())

    def class_sizes(self, condition: pl.Expr) -> np.ndarray:
        some = self.tally.filter(condition, pl.col("code") >= 0)
        return np.bincount(some["code"], some["count"], len(self.labels.classes)).astype(np.int64)

    def where(self, condition: pl.Expr) -> Selection:
        return Selection.where(self.table, condition)

    @property
    def split_names(self) -> tuple[str, ...]:
        """By number, as users know them."""
        return tuple(SPLITS[number] for number in (TRAIN, TEST, DEV)) if self.dev_as_test else SPLITS

    @property
    def split_name(self) -> pl.Expr:
        return pl.col("split").replace_strict(dict(enumerate(self.split_names)), return_dtype=pl.String)

    @property
    def test_only(self) -> bool:
        return self.count(split=TEST) == len(self)

    @cached_property
    def single_class_train(self) -> bool:
        return (
            self.labels.kind == "classification" and np.count_nonzero(self.class_sizes(pl.col("split") == TRAIN)) == 1
        )

    @cached_property
    def within_test(self) -> bool:
        """Whether train can teach a rule nothing, so that rules are cross-validated within the test items."""
        return self.single_class_train or not self.count(split=TRAIN)

    @property
    def fitted_split(self) -> int:
        """The split that rules are fitted on."""
        return TEST if self.within_test else TRAIN

    def slots(self, numbers: np.ndarray) -> np.ndarray:
        """Items by elements: their rows of `elements`."""
        return numbers.astype(np.int64)[:, None] * self.width + np.arange(self.width)

    def spans(self, slots: np.ndarray) -> Spans:
        return spans_of(self.store, self.elements.select("address", "length").take(slots))

    def describe(self, numbers: np.ndarray | pl.Series) -> pl.DataFrame:
        """How users know some items: item_id, split, label and row."""
        rows = self.table.select("id", "number", "split", "label", "row").take(numbers)
        return rows.select(ITEM_ID, self.split_name, "label", "row")

    def only(self, engine: Engine, kept: Selection) -> "Items":
        """Some of the items, numbered anew. `original` is the number that each has here."""
        stored = [name for name in self.table.columns if name != "item"]
        rows = kept.rows(engine, self.table.select(*stored, original="item")).numbered("item")
        elements, width = self.elements, self.width

        def kept_elements(slots: slice) -> pl.DataFrame:
            return elements.read(slots).drop("slot").filter(kept.flags(np.arange(slots.start, slots.stop) // width))

        if not width:
            return replace(self, table=rows, tally=_tally(engine, rows))
        left = engine.tabulate(kept_elements, self.batches)
        batches, left = left.parts(), engine.compact(left).numbered("slot")
        return replace(self, table=rows, elements=left, batches=batches, tally=_tally(engine, rows))


def _tally(engine: Engine, rows: Table) -> pl.DataFrame:
    return engine.count(rows, "split", "code", "known")


def spans_of(store: Store, rows: pl.DataFrame) -> Spans:
    return Spans(store, rows["address"].to_numpy(), rows["length"].to_numpy())


@table
def items(workspace: Workspace) -> Items:
    parts = read_input(workspace.engine, workspace.task)
    written = Table.of([part.part for part in parts]).select("split", "label")
    labels = read_label_scheme(
        lambda: (rows.with_columns(pl.col("split").fill_null(TRAIN)) for rows in written.frames()), workspace.task
    )
    return Items.of(workspace.engine, parts, len(workspace.task.elements), labels)


def with_dev_as_test(workspace: Workspace) -> Workspace:
    """The same, unless the task has dev items and no test items: from v3.0 it is then audited on dev."""
    engine, task_items = workspace.engine, items(workspace)
    if task_items.count(split=TEST) or not task_items.count(split=DEV) or not workspace.settings.since("v3.0"):
        return workspace
    renumbered = pl.col("split").replace(DEV, TEST)
    rows = engine.transform(lambda rows: rows.drop("item").with_columns(renumbered), task_items.table).numbered("item")
    return workspace.given(items, replace(task_items, table=rows, tally=_tally(engine, rows), dev_as_test=True))


def sequence_items(workspace: Workspace) -> Items:
    """The items, for a check that needs their sequences."""
    if not items(workspace).width:
        raise Skip("The task has no sequences; with --genome they are cut from the coordinates.")
    return items(workspace)
