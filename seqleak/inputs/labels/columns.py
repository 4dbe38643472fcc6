"""Labels that take one column per class or target, as one label for each item."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow as pa

from seqleak.dna.sequences import offsets_of
from seqleak.inputs.cells import NO_NUMBER, BadCell, as_string, as_text, with_decimal_points

MEAN_NOTE = "The label is the mean of"
_SAMPLE_CELLS = 1 << 20
_TRUTHS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}


@dataclass(frozen=True)
class LabelColumns:
    reading: str  # "classes": 1 marks a member; "mean" of measurements; or "values": each value of each is a class
    minus_one_is_no: bool = False  # else a row of -1 is a hidden label

    def note(self, count: int) -> str:
        return {
            "classes": f"Each of the {count:,} label columns is a class, which an item has where it holds 1.",
            "mean": f"{MEAN_NOTE} {count:,} columns of measurements. Rules on one feature, such as "
            "length, also try each column. The lookup and the group, pair and library rules see only the mean, and can "
            "miss what holds for one column: name that one alone.",
            "values": f"Each value of each of the {count:,} label columns is a class.",
        }[self.reading]

    def labels(self, frame: pl.DataFrame, columns: Sequence[str], decimal_commas: bool) -> pl.Series:
        if self.reading == "values":
            parts = [_entries([name])[0] + "=" + _entries(as_text(frame[name])) for name in columns]
            listed = pl.select(pl.concat_str(*map(pl.lit, parts), separator=";", ignore_nulls=True)).to_series()
            return ("[" + listed + "]").set(listed == "", None)
        values, is_word = _numbers(frame, columns, decimal_commas)
        known = np.isfinite(values)
        if self.reading == "mean":
            _refuse(frame, columns, is_word, "is not a number, unlike the first labels.")
            means = np.where(known, values, 0).sum(axis=1) / np.maximum(known.sum(axis=1), 1)
            return pl.Series(means).cast(pl.String).set(pl.Series(~known.any(axis=1)), None)
        _refuse(
            frame,
            columns,
            is_word | (known & ~_are_bits(values)),
            "is neither 0 nor 1, unlike the first labels. Give --task-type regression for measurements.",
        )
        members = values == 1
        names = _entries(columns).gather(np.nonzero(members)[1])
        lists = pl.Series(pa.LargeListArray.from_arrays(offsets_of(members.sum(axis=1)), names.to_arrow()))
        known &= self.minus_one_is_no or values != -1
        return ("[" + lists.list.join(";") + "]").set(pl.Series(~known.any(axis=1)), None)


def read_label_columns(sample: pl.DataFrame, columns: Sequence[str], task_type: str, commas: bool) -> LabelColumns:
    """Decide on a sample of the training rows."""
    values, is_word = _numbers(sample.head(_SAMPLE_CELLS // len(columns) + 1), columns, commas)
    if task_type == "regression":
        return LabelColumns("mean")
    if not is_word.any() and _are_bits(values[~np.isnan(values)]).all():
        return LabelColumns("classes", bool((values == -1).any() and not (values == 0).any()))
    return LabelColumns(
        "mean" if task_type == "auto" and is_word.sum() * 10 < is_word.size / len(columns) else "values"
    )


def measurements(frame: pl.DataFrame, columns: Sequence[str], decimal_commas: bool) -> np.ndarray:
    values = _numbers(frame, columns, decimal_commas)[0]
    return np.where(np.isfinite(values), values, np.nan)


def _are_bits(values: np.ndarray) -> np.ndarray:
    return (values == 0) | (np.abs(values) == 1)


def _numbers(frame: pl.DataFrame, columns: Sequence[str], decimal_commas: bool) -> tuple[np.ndarray, np.ndarray]:
    """Items x columns, NaN without a number; and where a word stands instead. All columns are converted as one."""
    cells = frame[list(columns)].get_columns()
    if len({column.dtype for column in cells}) > 1:
        cells = [column.cast(pl.Float64) if column.dtype.is_numeric() else column for column in cells]
    if len({column.dtype for column in cells}) > 1 or cells[0].dtype.is_nested():
        cells = list(map(as_string, cells))
    flat = pl.concat(cells, rechunk=True)
    flat = flat if flat.dtype.is_numeric() or flat.dtype == pl.Boolean else as_string(flat)
    numbers, is_word = flat.cast(pl.Float64, strict=False), np.zeros(len(flat), bool)
    if len(odd := (numbers.is_null() & flat.is_not_null()).arg_true()):
        text = flat.gather(odd).str.strip_chars().str.to_lowercase()
        mended = (with_decimal_points(text) if decimal_commas else text).cast(pl.Float64, strict=False)
        mended = mended.fill_null(text.replace_strict(_TRUTHS, default=None, return_dtype=pl.Float64))
        numbers = numbers.scatter(odd, mended)
        is_word[odd.to_numpy()] = (mended.is_null() & ~text.is_in(NO_NUMBER)).to_numpy()
    return numbers.to_numpy().reshape(len(columns), -1).T, is_word.reshape(len(columns), -1).T


def _entries(names: Sequence[str] | pl.Series) -> pl.Series:
    """Without the signs that would end an entry of a list."""
    return pl.Series(names, dtype=pl.String).str.replace_all(r"""[;,'"]""", "_")


def _refuse(frame: pl.DataFrame, columns: Sequence[str], bad: np.ndarray, problem: str) -> None:
    if bad.any():
        row, column = map(int, np.argwhere(bad)[0])
        raise BadCell(columns[column], row, f"{str(frame[columns[column]][row])[:60]!r} {problem}")
