"""A model's predictions as they were saved, read as a table or an array with one row per test item."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from seqleak.core.errors import InputError
from seqleak.impact.audited import AuditedTest, label_key
from seqleak.impact.cells import unwrapped, without_records
from seqleak.impact.originals import class_labels
from seqleak.inputs.cells import with_decimal_points
from seqleak.inputs.files import first_lines, open_text, reading
from seqleak.inputs.formats import open_table
from seqleak.inputs.names import stem_and_extension
from seqleak.inputs.table import PLACE

_NAME = re.compile(r'"?[A-Za-z_]+"?')
_LIST = re.compile(r'\[[^{]*\]|"[^"]*"|[^,\t]*')


def read_source(source: Any, test: AuditedTest) -> pl.DataFrame | np.ndarray:
    """From a path, a frame, or anything that NumPy takes as an array."""
    if isinstance(source, str | Path):
        path = Path(source).expanduser()
        source = _load_array(path) if path.suffix.lower() in (".npy", ".npz") else _load_table(path, test)
    rows = _as_rows(source)
    if len(rows) != len(test):
        may_have_header = isinstance(rows, pl.DataFrame) and len(rows) == len(test) + 1
        hint = " Remove a row of units or totals; a header should say prediction." * may_have_header
        raise InputError(f"It has {len(rows):,} predictions, but the test set has {len(test):,} items.{hint}")
    return without_records(pl.DataFrame(list(map(unwrapped, rows)))) if isinstance(rows, pl.DataFrame) else rows


def _as_rows(source: Any) -> pl.DataFrame | np.ndarray:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return source.lazy().collect()
    if hasattr(source, "to_frame"):  # a series, which may have an index
        return _as_rows(source.to_frame("prediction"))
    if hasattr(source, "__arrow_c_stream__") and hasattr(source, "columns"):
        return pl.DataFrame(pa.table(source))
    first = source[0] if isinstance(source, list) and source else None
    if isinstance(first, dict):
        return pl.DataFrame(source, infer_schema_length=None)
    if isinstance(first, list) and len({len(entry) if isinstance(entry, list) else -1 for entry in source}) > 1:
        return pl.DataFrame({"prediction": source}, strict=False)
    if isinstance(first, list) and first and isinstance(first[0], dict):
        return pl.DataFrame({"prediction": source})
    return np.atleast_1d(source)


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
    if (lists := _column_of_lists(path, len(test))) is not None:
        return lists
    table = open_table(path)
    rows = pl.concat([frame.drop(PLACE) for frame in table.frames()] or [pl.DataFrame()])
    if not table.is_text:
        return rows.with_columns(_named_classes(rows[name], names, test) for name, names in class_labels(path).items())
    names = [f"column_{number + 1}" for number in range(rows.width)]
    first = table.header or ()
    if len(rows) == len(test) - 1 and any(_is_value(cell, test) for cell in first):  # what looked like a header is data
        rows = pl.concat([pl.DataFrame([first], schema=rows.schema, orient="row"), rows])
        rows.columns = names
    elif not table.has_header:
        rows.columns = names
        if len(rows) == len(test) + 1 and rows.row(0) == (None, *map(str, range(rows.width - 1))):
            rows = rows[1:].rename({names[0]: ""})  # a data frame whose index and columns have no names
    return pl.DataFrame(list(map(with_decimal_points, rows))) if table.separator == ";" else rows


def _column_of_lists(path: Path, count: int) -> pl.DataFrame | None:
    """One column with cells such as [0 1 1] or a;b, whose spaces and semicolons would be taken for separators."""
    if stem_and_extension(path.name)[1] not in ("csv", "tsv", "txt") or not path.is_file():
        return None
    first, *others = [line.strip() for line in first_lines(path)] or [""]
    has_header = bool(_NAME.fullmatch(first))
    has_lists = any(re.search(r"[\[; ]", line) for line in others) and all(map(_LIST.fullmatch, others))
    if not (has_lists and (has_header or first.startswith("["))):
        return None
    with reading(path), open_text(path) as file:
        cells = [line.strip().strip('"') for line in file]
    name = cells.pop(0) if has_header and len(cells) > count else "prediction"
    return pl.DataFrame({name: cells[:count]}) if len(cells) >= count and not any(cells[count:]) else None


def _named_classes(cells: pl.Series, names: list[str], test: AuditedTest) -> pl.Series:
    """The names that the file declares for a column's numbers, if the task uses them."""
    is_used = cells.dtype.is_integer() and set(test.class_numbers) <= set(map(label_key, names))
    return cells.replace_strict(range(len(names)), names, default=None) if is_used else cells


def _is_value(cell: str, test: AuditedTest) -> bool:
    return label_key(cell) in test.class_numbers or cell in test.frame["item_id"]
