"""Data that a Python program hands over."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.inputs.formats.array_files import in_memory
from seqleak.inputs.formats.arrays import open_arrays
from seqleak.inputs.formats.columnar import open_dataset, open_frame
from seqleak.inputs.names import NUMBERED_FOLD, split_in_name
from seqleak.inputs.table import Table

_NUCLEOTIDES = re.compile(r"(?i)[ACGTUNRYSWKMBDHVX.\s-]*")


def as_list(value: Any) -> list[Any]:
    """The inputs of one keyword. A list of sequences or of rows is one input."""
    if not isinstance(value, list | tuple):
        return [] if value is None else [value]
    return [value] if _are_sequences(value) or _are_rows(value) else list(value)


def is_dict_of_splits(value: Any) -> bool:
    """Unlike a dict of columns, it has only keys such as train and fold0, or only tables and one such key."""
    if not isinstance(value, Mapping) or not value:
        return False
    named = [split_in_name(str(key))[0] is not None or re.fullmatch(NUMBERED_FOLD, str(key)) for key in value]
    return all(named) or (any(named) and all(map(_is_table, value.values())))


def open_container(value: Any, alphabet: str) -> Table:
    if hasattr(value, "with_format") and hasattr(value, "column_names"):
        return open_dataset(value)
    if isinstance(value, pl.Series):
        return open_frame(value.to_frame(value.name or "sequence"))
    if isinstance(value, pl.DataFrame | pl.LazyFrame) or (hasattr(value, "__arrow_c_stream__") and _is_table(value)):
        return open_frame(value)
    if isinstance(value, list | tuple) and _are_rows(value):
        value = {key: [row.get(key) for row in value] for key in dict.fromkeys(key for row in value for key in row)}
    elif isinstance(value, list | tuple) or hasattr(value, "__array__"):
        value = {"sequence": value}
    if not isinstance(value, Mapping):
        raise InputError(
            f"An input must be a path, a frame, a dataset, a dict or a list of sequences, not {type(value).__name__}."
        )
    if any(getattr(cells, "ndim", 0) > 2 for cells in value.values()) and not any(map(_are_sequences, value.values())):
        return open_arrays(None, "frame", {str(k): in_memory(np.asarray(v)) for k, v in value.items()}, alphabet)
    columns = [as_column(str(name), cells) for name, cells in value.items()]
    if len({len(cells) for cells in columns}) != 1:
        raise InputError("The columns differ in length: " + ", ".join(f"{c.name!r} has {len(c):,}" for c in columns))
    return open_frame(pl.DataFrame(columns))


def as_column(name: str, cells: Any) -> pl.Series:
    """Values that share no type become text."""
    if isinstance(cells, str | bytes | Mapping) or not hasattr(cells, "__len__"):
        raise InputError(f"The column {name!r} must be a list or an array, not {type(cells).__name__}.")
    values = np.asarray(cells) if hasattr(cells, "__array__") and not isinstance(cells, pl.Series) else cells
    if isinstance(values, np.ndarray) and values.dtype == object:
        values = values.tolist()
    try:
        return pl.Series(name, values)
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        return pl.Series(name, [None if value is None or value != value else str(value) for value in values], pl.String)


def _is_table(value: Any) -> bool:
    return (
        isinstance(value, Mapping | str | os.PathLike)
        or any(hasattr(value, name) for name in ("columns", "column_names", "schema"))
        or not hasattr(value, "__len__")
    )


def _are_rows(values: Sequence[Any]) -> bool:
    if not values or not all(isinstance(row, Mapping) for row in values):
        return False
    return any(isinstance(cell, str) for cell in values[0].values()) and not is_dict_of_splits(values[0])


def _are_sequences(values: Any) -> bool:
    """Whether most of the first strings are nucleotides, and name no file."""
    words = [value for value in values[:50] if isinstance(value, str)] if isinstance(values, list | tuple) else []
    bases = [word for word in words if _NUCLEOTIDES.fullmatch(word[:400]) and not os.path.lexists(word[:400])]
    return 2 * len(bases) > len(words) and any(len(word) > 3 for word in bases)
