"""manifest.tsv: what became of every item."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from seqleak.cleaning.assignment import NONE, REASONS, Assignment
from seqleak.core.settings import SPLITS
from seqleak.items.table import Items
from seqleak.report.render.text import spreadsheet_column

_ROWS_AT_A_TIME = 1 << 18


def manifest(
    items: Items, assignment: Assignment, group: np.ndarray, parts: Sequence[str], had_split: bool
) -> pl.DataFrame:
    """One row per item, in input order."""
    stayed = (assignment.part == items.split) & (tuple(parts) == SPLITS)
    placed = np.where(stayed, 0, 1) if had_split else 2
    linked = pl.Series(assignment.linked).replace(NONE, None)
    return pl.DataFrame(
        {
            "item_id": items.ids,
            "orig_split": _named(SPLITS, items.split) if had_split else pl.Series(dtype=pl.String).clear(len(items)),
            "new_split": _named([*parts, "dropped"], assignment.part),
            "group": group,
            "reason": _named(
                ["kept", "moved", "assigned", *REASONS], np.where(assignment.kept, placed, 3 + assignment.reason)
            ),
            "linked_item": items.ids.gather(linked),
            "row": items.row,
        }
    )


def _named(names: Sequence[str], codes: np.ndarray) -> pl.Series:
    return pl.Series(names, dtype=pl.Enum(names)).gather(codes)


def write_manifest(rows: pl.DataFrame, path: Path) -> None:
    ids = [spreadsheet_column(pl.col(name)).alias(name) for name in ("item_id", "linked_item")]
    with open(path, "wb") as file:
        for number, some in enumerate(rows.iter_slices(_ROWS_AT_A_TIME)):
            file.write(some.with_columns(ids).write_csv(separator="\t", include_header=not number).encode())
