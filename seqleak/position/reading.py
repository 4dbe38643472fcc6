"""From the files of a task to columns in pieces."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.inputs.cells import NO_NUMBER, as_booleans, as_numbers, as_text, typed
from seqleak.inputs.columns.where import read_condition
from seqleak.inputs.files import reading
from seqleak.inputs.table import PLACE, Table
from seqleak.position import arguments
from seqleak.position.pieces import Column, Columns, frame_of, rebatched, stored_columns
from seqleak.position.scratch import Scratch


def read_columns(table: Table, names: Sequence[str], rows: int, scratch: Scratch) -> Columns:
    """Those of the columns that the table has, in narrow types, and in pieces of so many rows."""
    narrowed = (
        pl.DataFrame([cells.shrink_dtype() if cells.dtype.is_integer() else cells for cells in frame.drop(PLACE)])
        for frame in table.frames(names)
    )
    columns = _stored(table, narrowed, rows, scratch)
    return (
        {name: _typed(column, table.separator == ";") for name, column in columns.items()} if table.is_text else columns
    )


def _stored(table: Table, frames: Iterable[pl.DataFrame], rows: int, scratch: Scratch) -> Columns:
    if not (columns := stored_columns(rebatched(frames, rows), scratch)):
        raise InputError(f"{table.name} has no rows.")
    return columns


def _typed(column: Column, decimal_comma: bool) -> Column:
    """A column of text as the integers, floats or booleans that all of it holds, else as trimmed text."""
    dtype = typed(_typical_cells(column, decimal_comma), decimal_comma).dtype
    if dtype.is_numeric():
        return column.map(lambda cells: as_numbers(cells, decimal_comma).cast(dtype)).stored()
    return column.map(as_booleans if dtype == pl.Boolean else as_text).stored()


def _typical_cells(column: Column, decimal_comma: bool) -> pl.Series:
    """One piece for each type that a piece seems to have. Together they have the type of the whole column."""

    def kind(cells: pl.Series) -> pl.DataType | None:
        dtype = typed(cells, decimal_comma).dtype
        return None if dtype == pl.String and as_text(cells).str.to_lowercase().is_in(NO_NUMBER).all() else dtype

    if column.dtype != pl.String or len(column.numbers) == 1:
        return column.piece(0)
    return pl.concat(map(column.piece, dict(zip(column.each(kind), column.numbers, strict=True)).values()))


def read_selection(table: Table, where: str, rows: int, scratch: Scratch) -> Column:
    """Whether each row meets the condition."""
    needed = read_condition(where, table, table.sample()).columns
    columns = _stored(table, (frame.drop(PLACE) for frame in table.frames(needed)), rows, scratch)
    typical = {name: _typical_cells(column, table.separator == ";") for name, column in columns.items()}
    height = max(map(len, typical.values()))
    sample = pl.DataFrame({name: cells.extend_constant(None, height - len(cells)) for name, cells in typical.items()})
    condition = read_condition(where, table, sample)
    selected = columns[needed[0]].derived(lambda number: condition.holds(frame_of(columns, number))).stored()
    if not selected.true_count:
        raise InputError(f"No row of {table.name} meets the condition {where}")
    return selected


def read_scores(path: Path, subject: str, length: int, rows: int, scratch: Scratch) -> Column:
    """The numbers of a .npy file. It is mapped anew for each piece, so that the pages of the last one are let go."""

    def mapped() -> np.ndarray:
        with reading(path):
            return np.load(path, mmap_mode="r")

    arguments.require_length(subject, len(arguments.as_vector(mapped(), subject)), length)
    scores = Column.sliced(
        lambda part: pl.Series(arguments.as_numbers(np.array(mapped()[part]), subject)), length, rows, scratch
    )
    return scores.stored()
