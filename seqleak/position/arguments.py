"""The arrays, frames and options that callers give, checked and brought into one form."""

from collections.abc import Collection, Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from seqleak.core.errors import InputError
from seqleak.inputs import names as inputs_names
from seqleak.inputs.cells import NO_NUMBER
from seqleak.stats.ranks import renumbered

_LABEL_WORDS = {"true": "1", "false": "0", "positive": "1", "negative": "0", "yes": "1", "no": "0"}


def as_frame(table: Any, name: str) -> pl.DataFrame:
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return table.lazy().collect()
    if not isinstance(table, dict) and not hasattr(table, "__arrow_c_stream__"):
        raise InputError(f"{name} must be a data frame or a dict of columns, not {type(table).__name__}.")
    try:
        return pl.DataFrame(table if isinstance(table, dict) else pa.table(table))
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{name} cannot be read as a table: {error}") from error


def as_vector(values: Any, name: str) -> np.ndarray:
    array = np.asarray(values)
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim != 1:
        raise InputError(f"{name} must hold one value per item, but has the shape {array.shape}.")
    return array


def as_series(values: Any, name: str, length: int | None = None) -> pl.Series:
    if not isinstance(values, pl.Series):
        array = as_vector(values, name)
        try:  # Arrow knows the missing values that pandas leaves among objects
            values = pl.Series(pa.array(array, from_pandas=True) if array.dtype == object else array)
        except pa.ArrowException as error:
            raise InputError(f"{name} must hold values of one type: {error}") from error
    if length is not None:
        require_length(name, len(values), length)
    return values.cast(pl.String) if isinstance(values.dtype, pl.Categorical | pl.Enum) else values


def as_numbers(values: Any, name: str, length: int | None = None) -> np.ndarray:
    """Float64, with NaN for what is missing."""
    series = as_series(values, name, length)
    if series.dtype == pl.String:
        text = without_blanks(series)
        series = text.cast(pl.Float64, strict=False)
        if len(words := text.filter(series.is_null()).drop_nulls()):
            raise InputError(f"{name} must hold numbers, but has {words[0]!r}.")
    if not (series.dtype.is_numeric() or series.dtype in (pl.Boolean, pl.Null)):
        raise InputError(f"{name} must hold numbers, not {series.dtype}.")
    return series.cast(pl.Float64).to_numpy()


def as_labels(values: Any, name: str = "The label", length: int | None = None) -> np.ndarray:
    """Booleans, from 0/1, -1/1 or words such as true and false."""
    series = as_series(values, name, length)
    if series.dtype == pl.Boolean and not series.null_count():
        return series.to_numpy()
    if series.dtype == pl.String:
        series = without_blanks(series)
    require_present(name, count_missing(series), len(series))
    numbers = series.str.to_lowercase().replace(_LABEL_WORDS) if series.dtype == pl.String else series
    numbers = numbers.cast(pl.Float64, strict=False) if not series.dtype.is_nested() else numbers
    distinct = numbers.unique().head(3)
    if series.dtype.is_nested() or not any(set(distinct) <= pair for pair in ({0, 1}, {-1, 1})):
        examples = listed(series.unique(maintain_order=True).head(5).to_list())
        raise InputError(f"{name} must be 0/1, -1/1 or true/false, but has {examples}.")
    return (numbers == 1).to_numpy()


def as_codes(values: Any, name: str, length: int | None = None) -> tuple[np.ndarray, pl.Series]:
    """Each value's number among the sorted distinct values, and those values."""
    series = as_series(values, name, length)
    require_names(series.dtype, name)
    require_present(name, count_missing(series), len(series))
    if series.is_empty():
        raise InputError("There are no items.")
    if series.dtype.is_signed_integer():
        codes, distinct = renumbered(series.to_numpy())
        return codes, pl.Series(distinct)
    names = series.unique().sort()
    return series.replace_strict(names, np.arange(len(names), dtype=np.int32)).to_numpy(), names


def as_groups(groups: Any, length: int) -> tuple[np.ndarray, pl.Series]:
    """Like `as_codes`; without groups, all items are of one genome."""
    if groups is None:
        return np.zeros(length, np.int32), pl.Series([0])
    return as_codes(groups, "The genome or group", length)


def named_scores(scores: Any) -> dict[str, Any]:
    """Each model's scores, from a dict, a frame with a column per model, or one array."""
    if hasattr(scores, "columns") and not isinstance(scores, Mapping):
        scores = {name: scores[name] for name in getattr(scores, "column_names", scores.columns)}
    named = {} if scores is None else scores if isinstance(scores, Mapping) else {"model": scores}
    return {str(name): values for name, values in named.items()}


def without_blanks(text: pl.Series) -> pl.Series:
    text = text.str.strip_chars()
    return text.set(text.str.to_lowercase().is_in(NO_NUMBER).fill_null(False), None)


def all_finite(columns: Iterable[np.ndarray]) -> np.ndarray:
    return np.logical_and.reduce([np.isfinite(column) for column in columns])


def count_missing(column: pl.Series) -> int:
    return column.null_count() + (int((~column.is_finite()).sum()) if column.dtype.is_float() else 0)


def require_length(name: str, length: int, items: int) -> None:
    if length != items:
        raise InputError(f"{name} has {length:,} values, but there are {items:,} items.")


def require_present(name: str, missing: int, items: int) -> None:
    if missing:
        raise InputError(f"{name} is missing for {missing:,} of {items:,} items.")


def require_names(dtype: pl.DataType, name: str) -> None:
    if dtype.is_nested() or dtype == pl.Object:
        raise InputError(f"{name} must hold names or numbers, not {dtype}.")


def require_columns(available: Collection[str], wanted: Iterable[str], purpose: str) -> None:
    if absent := [name for name in wanted if name not in available]:
        raise InputError(f"{purpose} needs the column {listed(absent)}. The table has {listed(available, 40)}.")


def require_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def require_integer(name: str, value: Any, low: int, high: int) -> None:
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}.")


def listed(values: Collection[Any], limit: int = 5) -> str:
    return inputs_names.listed((repr(value)[:60] for value in values), limit) or "none"
