"""A model's predictions as they were saved, read as a table or an array with one row per test item."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.impact.audited import AuditedTest, label_key
from seqleak.inputs.cells import with_decimal_points
from seqleak.inputs.formats import open_table
from seqleak.inputs.table import PLACE


def read_source(source: Any, test: AuditedTest) -> pl.DataFrame | np.ndarray:
    """From a path, a frame, or anything that NumPy takes as an array."""
    if isinstance(source, str | Path):
        path = Path(source).expanduser()
        source = _load_array(path) if path.suffix.lower() in (".npy", ".npz") else _load_table(path, test)
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    is_frame = hasattr(source, "__arrow_c_stream__") and hasattr(source, "columns")
    rows = pl.DataFrame(source) if is_frame else np.atleast_1d(source)
    if len(rows) != len(test):
        hint = " If its first line is a header, write prediction there." * (is_frame and len(rows) == len(test) + 1)
        raise InputError(f"It has {len(rows):,} predictions, but the test set has {len(test):,} items.{hint}")
    return rows


def _load_array(path: Path) -> np.ndarray:
    try:
        with open(path, "rb") as file:
            return np.lib.format.read_array(file, allow_pickle=False)
    except OSError as error:
        raise InputError(f"It cannot be read: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"It is not one array of numbers or strings, as numpy.save writes it ({error}).") from error


def _load_table(path: Path, test: AuditedTest) -> pl.DataFrame:
    """Text stays text, since the id 1e3 is no number and the class NA is no gap."""
    table = open_table(path)
    rows = pl.concat([frame.drop(PLACE) for frame in table.frames()] or [pl.DataFrame()])
    if not table.is_text:
        return rows
    names = [f"column_{number + 1}" for number in range(rows.width)]
    first = table.header or ()
    if len(rows) == len(test) - 1 and any(_is_value(cell, test) for cell in first):  # what looked like a header is data
        rows = pl.concat([pl.DataFrame([first], schema=rows.schema, orient="row"), rows])
        rows.columns = names
    elif not table.has_header:
        rows.columns = names
        if len(rows) == len(test) + 1 and rows.row(0) == (None, *map(str, range(rows.width - 1))):
            rows = rows[1:]  # the header of a data frame whose index and columns have no names
    return pl.DataFrame(list(map(with_decimal_points, rows))) if table.separator == ";" else rows


def _is_value(cell: str, test: AuditedTest) -> bool:
    return label_key(cell) in test.class_numbers or cell in test.frame["item_id"]
