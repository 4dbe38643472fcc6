"""What reports ask of a table of items: counts by class, and a few examples."""

from typing import NamedTuple

import polars as pl

from seqleak.engine.selection import Selection
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table
from seqleak.items.table import items


class Counts(NamedTuple):
    flagged: int
    items: int


@table
def in_split(workspace: Workspace, split: int) -> Selection:
    return items(workspace).where(pl.col("split") == split)


@table
def population(workspace: Workspace, chosen: Selection) -> Table:
    """(item, label), where a measurement is no label."""
    rows = items(workspace).table.select("item", "label")
    label = pl.lit(None, pl.String) if items(workspace).labels.kind == "regression" else pl.col("label")
    return workspace.engine.tabulate(
        lambda some: rows.read(some).filter(chosen.flags(some)).with_columns(label=label), rows.slices()
    )


def count_flagged(workspace: Workspace, flagged: Table, among: Selection) -> tuple[Counts, dict[str, Counts]]:
    """How many of some items are the `item` of a flagged row: in all, and for each class that occurs, in order."""
    labels = items(workspace).labels
    views = {"population": population(workspace, among), "flagged": flagged.select("item")}
    rows = workspace.engine.fetch("flagged_counts", {"multilabel": labels.kind == "multilabel"}, **views)
    counts = {name: Counts(flagged, size) for name, size, flagged in rows.iter_rows()}
    return counts.get(None, Counts(0, 0)), {name: counts[name] for name in labels.classes if name in counts}


def count_distinct(workspace: Workspace, rows: Table, column: str) -> int:
    return workspace.engine.fetch("distinct_counts", listed=rows.select(value=column)).item() if rows else 0


def first_by_rank(workspace: Workspace, rows: Table, count: int, among: Selection | None = None) -> pl.DataFrame:
    """A row for each of the first few items, in an order that does not depend on the input's."""
    ranks = items(workspace).table.select("rank")

    def first(frame: pl.DataFrame) -> pl.DataFrame:
        return frame.sort("rank", maintain_order=True).filter(pl.col("rank").is_first_distinct()).head(count)

    def ranked(frame: pl.DataFrame) -> pl.DataFrame:
        frame = frame.filter(among.flags(frame["item"].to_numpy())) if among else frame
        return first(frame.hstack(ranks.take(frame["item"])))

    return first(pl.concat(workspace.engine.summarise(ranked, rows)))
