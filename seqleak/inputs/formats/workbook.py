"""Excel workbooks. The format cannot be streamed, and a sheet ends at a million rows."""

import logging
from pathlib import Path

import polars as pl

from seqleak.core.errors import InputError
from seqleak.inputs.files import InputPath
from seqleak.inputs.formats.header import Header, find_header
from seqleak.inputs.formats.sheet_cells import json_rows, read_cells
from seqleak.inputs.names import columns_named, listed, split_in_name
from seqleak.inputs.sequences import holds_dna
from seqleak.inputs.table import PLACE, VERBATIM, Table

_ROWS_PER_BATCH = 1 << 14

# fastexcel logs a warning for each empty column, which Python prints when no handler is set.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())


def open_workbook(path: InputPath) -> Table:
    import fastexcel

    book = fastexcel.read_excel(Path(path).read_bytes())
    grids = {
        name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
        for name in book.sheet_names
    }
    filled = [name for name, grid in grids.items() if not grid.is_empty()]
    chosen = [name for name in filled if any(map(holds_dna, grids[name]))] or filled
    if not chosen:
        raise InputError(f"{path} has no rows.")
    if len(chosen) > 1 and any(split is None or rest for split, rest in map(split_in_name, chosen)):
        raise InputError(f"{path} has several sheets of data ({listed(chosen)}). Save each as a file of its own.")

    sheets, notes = (
        [],
        [f"{path}: the sheet {name!r} holds no DNA and is left out." for name in filled if name not in chosen],
    )
    for name in chosen:
        header = find_header(path, [[(cell or "").strip() for cell in row] for row in grids[name].head(200).rows()])
        sheet, unquoted = read_cells(book, name, header)
        if len(chosen) > 1 and not columns_named("split", sheet.columns):
            sheet = sheet.with_columns(split=pl.lit(name.lower()).str.extract("(train|dev|val|test|eval)"))
        sheets.append(_filled(sheet.with_columns(json_rows(sheet, unquoted).alias(VERBATIM)), header))
        notes += header.notes(path)
    rows = pl.concat(sheets, how="diagonal_relaxed")
    return Table(
        path.typed,
        "xlsx",
        tuple(name for name in rows.columns if name not in (PLACE, VERBATIM)),
        lambda _: rows.iter_slices(_ROWS_PER_BATCH),
        header=header.written if len(sheets) == 1 else None,
        has_header=header.written is not None,
        notes=tuple(notes),
    )


def _filled(sheet: pl.DataFrame, header: Header) -> pl.DataFrame:
    rows = sheet.with_row_index(PLACE, header.first_row + 1)
    blank = pl.exclude(PLACE, VERBATIM).cast(pl.String).str.strip_chars().fill_null("") == ""
    return rows.filter(~pl.all_horizontal(blank)) if sheet.width > 1 else rows
