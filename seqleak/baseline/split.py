"""The split of a task that has none. It follows from the sequences and labels alone."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from seqleak.core.settings import TEST, TRAIN
from seqleak.engine.workspace import Workspace, table
from seqleak.inputs import Task
from seqleak.items.sample import ItemSample
from seqleak.items.table import items

TEST_SHARE = 0.2


@table
def all_items(workspace: Workspace) -> ItemSample:
    """The baseline answers for every item, so it holds their labels in memory."""
    return ItemSample(items(workspace), np.arange(len(items(workspace))))


def needs_split(workspace: Workspace) -> bool:
    return items(workspace).count(split=TRAIN) == len(items(workspace))


@table
def baseline_split(workspace: Workspace) -> np.ndarray:
    """Each item's split: the task's own, or else the first fifth of each class, in order of digest, is the test set."""
    every = all_items(workspace)
    if not needs_split(workspace):
        return every.split
    letters = pl.concat_str([f"sequence_{element}" for element in range(every.of.width)], separator="|")

    def digests(part: tuple[np.ndarray, pl.DataFrame]) -> pl.DataFrame:
        numbers, batch = part
        labelled = batch.select(item=numbers, letters=letters, label=every.labels.text.gather(numbers))
        return workspace.engine.task_database.query("split_digests", labelled_items=labelled)

    digest = pl.concat(workspace.engine.executor.map(digests, _numbered(workspace))).sort("item")["digest"]
    # Equal digests mean equal sequences, so the key only settles which of their ids goes where.
    ordered = pl.DataFrame({"label": every.labels.codes, "digest": digest, "key": every.key}).with_row_index("item")
    ordered = ordered.filter(pl.col("label") >= 0).sort("label", "digest", "key", "item")
    quotas = np.maximum(1, np.round(TEST_SHARE * np.bincount(ordered["label"])))
    place = ordered.select(pl.int_range(pl.len()).over("label")).to_series().to_numpy()
    split = every.split.copy()
    split[ordered["item"].to_numpy()[place < quotas[ordered["label"]]]] = TEST
    return split


def write_split(workspace: Workspace, train_path: Path, test_path: Path) -> None:
    """Write the items in input order, with the columns that an audit of the split can use."""
    split = baseline_split(workspace)
    columns = _column_names(workspace.task)
    with open(train_path, "wb") as train_file, open(test_path, "wb") as test_file:
        for count, (numbers, batch) in enumerate(_numbered(workspace)):
            rows = batch.select(pl.col(ours).alias(name) for name, ours in columns.items())
            for file, part in ((train_file, TRAIN), (test_file, TEST)):
                rows.filter(split[numbers] == part).write_csv(file, include_header=count == 0)


def _column_names(task: Task) -> dict[str, str]:
    """The name in the file -> the reader's column."""
    elements = task.elements if len(task.elements) > 1 else ("sequence",)
    names = {"id": "id"} if task.has_ids else {}
    names |= {name: f"sequence_{element}" for element, name in enumerate(elements)} | {"label": "label"}
    names |= {name: name for name in ("chrom", "start", "end", "strand") if task.has_coords}
    extras = {task.group_column: "group", task.anchor_column: "anchor"}
    extras |= {name: f"distance_{number}" for number, name in enumerate(task.distance_columns)}
    return names | {name: ours for name, ours in extras.items() if name and name not in names}


def _numbered(workspace: Workspace) -> Iterator[tuple[np.ndarray, pl.DataFrame]]:
    first = 0
    for batch in (
        batch for shard in workspace.task.shards(workspace.engine.scratch.folder) for batch in shard.batches()
    ):
        yield first + np.arange(len(batch)), batch
        first += len(batch)
