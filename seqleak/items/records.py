"""Where items stand in the user's files, so that an example can be looked up."""

from typing import Any

import numpy as np
import polars as pl

from seqleak.engine.workspace import Workspace
from seqleak.inputs import Task
from seqleak.items.sequences import distinct_sequences, sequences_of
from seqleak.items.table import items

Record = dict[str, Any]


def record(task: Task, prefix: str, split: str, row: int, source: int, place: int) -> Record:
    """An item's `split`, `row`, `file`, and `line` or `record`, with a prefix before each key."""
    located = {"split": split, "row": row, **task.sources[source].table.record(place)}
    return {prefix + key: value for key, value in located.items()}


def records(workspace: Workspace, numbers: np.ndarray | pl.Series, prefix: str = "") -> list[Record]:
    task_items = items(workspace)
    rows = task_items.table.select("split", "row", "source", "place").take(numbers).with_columns(task_items.split_name)
    return [record(workspace.task, prefix, *row) for row in rows.iter_rows()]


def linked_records(workspace: Workspace, links: pl.DataFrame) -> list[Record]:
    """The records at both ends of a few links. Where one of an item's several sequences matched, also its `column`."""
    ours, theirs = records(workspace, links["item"]), records(workspace, links["partner"], "partner_")
    if items(workspace).width > 1 and "query" in links:
        for side, key, elements in zip(
            (ours, theirs), ("column", "partner_column"), linked_elements(workspace, links), strict=True
        ):
            for record, element in zip(side, elements, strict=True):
                record[key] = workspace.task.elements[element]
    return [own | other for own, other in zip(ours, theirs, strict=True)]


def linked_elements(workspace: Workspace, links: pl.DataFrame) -> list[np.ndarray]:
    """Which element of each item is the link's `query` sequence, and which of each partner is its `target`."""
    distinct, task_items = distinct_sequences(workspace), items(workspace)
    return [
        np.argmax(sequences_of(distinct, task_items, links[side].to_numpy()) == links[sequence].to_numpy()[:, None], 1)
        for side, sequence in (("item", "query"), ("partner", "target"))
    ]
