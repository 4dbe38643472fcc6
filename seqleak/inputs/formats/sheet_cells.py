"""The cells of a sheet. Each has a type of its own, so a column that mixes them is read as text, with every digit."""

import json
from typing import TYPE_CHECKING, Any

import polars as pl

from seqleak.inputs.formats.header import Header
from seqleak.inputs.names import columns_named

if TYPE_CHECKING:
    from fastexcel import ExcelReader


def read_cells(book: "ExcelReader", sheet: str, header: Header) -> tuple[pl.DataFrame, dict[str, pl.Series]]:
    """The rows under their names; and for each mixed column, which of its cells are numbers or booleans."""

    def load(dtypes: Any) -> pl.DataFrame:
        cells = book.load_sheet(
            sheet, header_row=None, skip_rows=header.first_row, schema_sample_rows=None, dtypes=dtypes
        )
        return pl.DataFrame(dict(zip(header.columns, cells.to_polars(), strict=False)))

    # fastexcel gives a column one type, and rounds numbers to nine decimals to make text of them.
    # Only numbers and booleans can be read as booleans, which tells 7 from "7".
    columns, unquoted = [], {}
    for cells, text, numbers, truths in zip(*map(load, (None, "string", "float", "boolean")), strict=True):
        is_number = truths.is_not_null() & ~text.is_in(["true", "false"]).fill_null(False)
        filled = cells if columns_named("label", [cells.name]) else text  # among labels, NA is a gap
        kinds = (is_number.sum(), truths.count() - is_number.sum(), filled.count() - truths.count())
        if sum(map(bool, kinds)) > 1 or cells.count() < filled.count():
            digits = numbers.cast(pl.String).str.strip_suffix(".0")
            columns.append(digits.zip_with(is_number, text).set(filled.is_null(), None))
            unquoted[cells.name] = truths.is_not_null()
        else:
            columns.append(_narrowed(cells))
    return pl.DataFrame(columns), unquoted


def json_rows(rows: pl.DataFrame, unquoted: dict[str, pl.Series]) -> pl.Expr:
    """Each row as an object in which mixed cells have their own types. Null if no column is mixed."""
    if not unquoted:
        return pl.lit(None, pl.String)
    members = {name: pl.struct(name).struct.json_encode().str.slice(1).str.head(-1) for name in rows.columns}
    for name, is_bare in unquoted.items():
        members[name] = pl.when(is_bare).then(f"{json.dumps(name)}:" + pl.col(name)).otherwise(members[name])
    return "{" + pl.concat_str(members.values(), separator=",") + "}"


def _narrowed(cells: pl.Series) -> pl.Series:
    """Integers, where Excel has only floats."""
    whole = cells.dtype == pl.Float64 and ((cells == cells.floor()) & (cells.abs() < 2**53)).all()
    return cells.cast(pl.Int64) if whole else cells
