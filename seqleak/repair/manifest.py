"""manifest.tsv in the user's terms, where split knew the items only by their numbers in the draft."""

import numpy as np
import polars as pl

from seqleak.items.table import SPLIT_NAME
from seqleak.repair.drafts import IS_POSITIVE, Drafts
from seqleak.repair.drawing import Drawing
from seqleak.report.render.text import spreadsheet_column

UNMATCHED = "unmatched"


def renamed(manifest: pl.DataFrame, members: pl.DataFrame, drafts: Drafts, drawing: Drawing) -> pl.DataFrame:
    """A positive goes by its id in the input, and a negative by its interval. Dropped positives come last."""
    dropped = pl.DataFrame({"owner": drawing.dropped})
    members = pl.concat([members, dropped], how="diagonal_relaxed")
    outcomes = dropped.with_columns(new_split=pl.lit("dropped"), reason=pl.lit(UNMATCHED)).drop("owner")
    owners, is_positive = drafts.positives.rows[members["owner"]], members.select(IS_POSITIVE).to_series()
    windows = drafts.genome.intervals(*members.select("address", "length").fill_null(0).to_numpy().T)
    intervals = windows.select(pl.format("{}:{}-{}", "chrom", "start", "end")).to_series()
    ids, splits = owners["item_id"].zip_with(is_positive, intervals), owners.select(SPLIT_NAME).to_series()
    rows = pl.concat([manifest, outcomes], how="diagonal").with_columns(
        item_id=ids,
        orig_split=pl.when(is_positive & drafts.workspace.task.has_split).then(splits),
        reason=pl.when(is_positive).then("reason").otherwise(pl.col("reason").replace("kept", "assigned")),
        linked_item=pl.lit(ids).gather(pl.col("linked_item").cast(pl.Int64)),
        row=pl.when(is_positive).then(owners["row"]),
        drawn_for=pl.when(~is_positive).then(owners["item_id"]),
        matched=members["matched"].fill_null(pl.Series(~np.isin(members["owner"], drawing.unmatched))),
    )
    named = ("item_id", "linked_item", "drawn_for")
    return rows.with_columns(spreadsheet_column(pl.col(name)).alias(name) for name in named)
