"""The position columns of a table: which kind of task they describe, and their values."""

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.position.arguments import as_labels, as_numbers, count_missing, listed, require_columns

ADJACENT_COLUMNS = ("same_strand", "gap")
PAIR_COLUMNS = ("genes_apart", "same_strand", "gap", "max_intervening_gap", "strand_switches")
GENE_COLUMNS = (
    *("strand", "length", "gap_up", "gap_down", "same_strand_up", "same_strand_down", "rule_up", "rule_down"),
    *("operon_rule", "directon_size", "directon_pos", "density", "dist_origin", "replication_strand"),
)


def filled(features: pl.DataFrame, names: tuple[str, ...]) -> list[str]:
    """Those of the columns that the table has any value for."""
    return [name for name in names if name in features and count_missing(features[name]) < len(features)]


def task_kind(features: pl.DataFrame) -> str:
    if filled(features, ("genes_apart",)):
        return "pair" if (position_values(features, "genes_apart") != 1).any() else "adjacent"
    if filled(features, ADJACENT_COLUMNS):
        return "adjacent"
    if set(filled(features, GENE_COLUMNS)) - {"strand", "length"}:  # any table of intervals may have those two
        return "gene"
    raise InputError(
        f"None of the columns {listed(features.columns, 40)} is a known pair or gene feature. Name the position "
        "columns: --position-cols, position_columns=[...], or spec=[...] for position_model."
    )


def position_column(features: pl.DataFrame, name: str) -> pl.Series:
    """A column that must have a value for every item."""
    require_columns(features.columns, [name], "Position")
    _require_all(count_missing(features[name]), name, len(features))
    return features[name]


def position_values(features: pl.DataFrame, name: str) -> np.ndarray:
    column = position_column(features, name)
    if name == "same_strand":
        return as_labels(column, "The column 'same_strand'")
    if column.dtype.is_integer():
        return column.to_numpy()
    values = as_numbers(column, f"The column {name!r}")
    _require_all(int((~np.isfinite(values)).sum()), name, len(features))
    return values


def _require_all(missing: int, name: str, length: int) -> None:
    if missing:
        raise InputError(
            f"The position column {name!r} is missing or infinite for {missing:,} of {length:,} items. "
            "Leave out the column, or those items (--where or query=)."
        )
