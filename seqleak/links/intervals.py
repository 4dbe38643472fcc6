"""Items whose coordinates share a base."""

import numpy as np
import polars as pl

from seqleak.engine.workspace import Workspace, table
from seqleak.items.table import items


@table
def intervals(workspace: Workspace) -> pl.DataFrame:
    """The items that have a place, in genome order. "chr1" and "1" are one chromosome."""
    found = items(workspace)
    chrom = pl.col("chrom").str.replace("(?i)^chr", "").rank("dense")
    frame = found.frame.select(chrom, "start", stop="end", item=pl.int_range(pl.len(), dtype=pl.Int32), rank=found.rank)
    ordered = frame.drop_nulls().filter(pl.col("stop") > pl.col("start")).sort("chrom", "start", "stop", "rank")
    return ordered.drop("rank").with_row_index("place")


def overlapping(
    workspace: Workspace, queries: np.ndarray, targets: np.ndarray, earlier_only: bool = False
) -> pl.DataFrame:
    """(item, partner, score, shift) for each query item that overlaps a target item; the score is the share covered."""
    placed = intervals(workspace)
    item = placed["item"].to_numpy()
    sides = {"queries": placed.filter(queries[item]), "targets": placed.filter(targets[item])}
    return workspace.query("interval_overlaps", {"earlier_only": earlier_only}, **sides)
