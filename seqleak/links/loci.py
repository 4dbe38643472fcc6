"""Loci: runs of intervals that lie close together on a chromosome."""

import numpy as np
import polars as pl

from seqleak.engine.workspace import Workspace, table
from seqleak.items.table import items

CHROMOSOME = pl.col("chrom").str.replace("(?i)^chr", "")  # chr1 and 1 are the same


@table
def loci(workspace: Workspace, gap: int) -> pl.DataFrame:
    """Per item with coordinates: `item`, `locus`, and the `previous` item of that locus, null for its first."""
    return workspace.query("loci", {"gap": gap}, intervals=_intervals(workspace))


def neighbours(workspace: Workspace, gap: int, later: np.ndarray, earlier: np.ndarray) -> pl.DataFrame:
    """Each later `item` that is close enough to an earlier one to share its locus, and that `partner`."""
    placed = _intervals(workspace)
    numbers = placed["item"].to_numpy()
    sides = {"later": placed.filter(later[numbers]), "earlier": placed.filter(earlier[numbers])}
    return workspace.query("neighbours", {"gap": gap}, **sides)


def _intervals(workspace: Workspace) -> pl.DataFrame:
    found = items(workspace)
    number = pl.int_range(pl.len(), dtype=pl.Int32)
    return found.frame.select(CHROMOSOME, "start", stop="end", item=number, key=pl.Series(found.rank)).drop_nulls()
