"""The position columns and the labels of a task, checked over all their pieces."""

import polars as pl

from seqleak.core.errors import InputError
from seqleak.position.arguments import (
    as_labels,
    as_numbers,
    as_series,
    listed,
    require_columns,
    require_names,
    require_present,
    without_blanks,
)
from seqleak.position.pieces import Column, Columns

ADJACENT_COLUMNS = ("same_strand", "gap")
PAIR_COLUMNS = ("genes_apart", "same_strand", "gap", "max_intervening_gap", "strand_switches")
GENE_COLUMNS = (
    *("strand", "length", "gap_up", "gap_down", "same_strand_up", "same_strand_down", "rule_up", "rule_down"),
    *("operon_rule", "directon_size", "directon_pos", "density", "dist_origin", "replication_strand"),
)
_SPELLINGS = 1000  # more than two classes can have between them


def filled(features: Columns, names: tuple[str, ...]) -> list[str]:
    """Those of the columns that the table has any value for."""
    return [name for name in names if name in features and features[name].missing < len(features[name])]


def task_kind(features: Columns) -> str:
    if filled(features, ("genes_apart",)):
        apart = position_values(features, "genes_apart")
        return "pair" if any(apart.each(lambda piece: (piece != 1).any())) else "adjacent"
    if filled(features, ADJACENT_COLUMNS):
        return "adjacent"
    if set(filled(features, GENE_COLUMNS)) - {"strand", "length"}:  # any table of intervals may have those two
        return "gene"
    raise InputError(
        f"None of the columns {listed(features, 40)} is a known pair or gene feature. Name the position "
        "columns: --position-cols, position_columns=[...], or spec=[...] for position_model."
    )


def position_column(features: Columns, name: str) -> Column:
    """A column that must have a value for every item."""
    require_columns(features, [name], "Position")
    if missing := features[name].missing:
        raise InputError(
            f"The position column {name!r} is missing or infinite for {missing:,} of {len(features[name]):,} items. "
            "Leave out the column, or those items (--where or query=)."
        )
    return features[name]


def position_values(features: Columns, name: str) -> Column:
    """Such a column as numbers, or as booleans if it is `same_strand`."""
    column = position_column(features, name)
    if name == "same_strand":
        return labels_of(column, "The column 'same_strand'")
    if column.dtype.is_integer():
        return column
    return position_column({name: numbers_of(column, f"The column {name!r}")}, name)


def numbers_of(column: Column, name: str) -> Column:
    """Float64, with NaN for what is missing."""
    numbers = column.map(lambda piece: as_numbers(piece, name))
    return numbers if column.dtype.is_numeric() else numbers.stored()


def names_of(column: Column, name: str) -> Column:
    """A column of names or numbers, none of which is missing."""
    require_names(column.dtype, name)
    require_present(name, column.missing, len(column))
    return column.map(lambda piece: as_series(piece, name))


def labels_of(column: Column, name: str = "The label") -> Column:
    """Booleans, from 0/1, -1/1 or words such as true and false."""
    if column.dtype in (pl.String, pl.Categorical, pl.Enum):
        column = column.map(lambda piece: without_blanks(piece.cast(pl.String))).stored()
    require_present(name, column.missing, len(column))
    if column.dtype == pl.Boolean:
        return column
    spellings = column.distinct(_SPELLINGS)
    as_labels(spellings, name)  # 0/1 in one piece and -1/1 in another would pass the pieces' own checks
    return column.map(lambda piece: as_labels(piece, name)).stored()
