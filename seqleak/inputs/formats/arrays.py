"""Arrays as a table: one-hot sequences, with the labels and ids that are stored beside them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.inputs.files import BLOCK, MAX_BASES, TOO_LONG
from seqleak.inputs.formats.array_files import Array
from seqleak.inputs.formats.one_hot import decoded
from seqleak.inputs.names import columns_named, listed, split_in_name, split_word
from seqleak.inputs.table import Table

_MOST_ROWS = 1 << 17
_LABEL_NAMES = ("y", "ys", "ydata", "out", "output", "outputs", "targets")  # besides those of columns
# DeepSEA's arrays are trainxdata and traindata.
_DEEPSEA = re.compile(r"^(train|valid|test)(x?)data$")


@dataclass(frozen=True)
class _Field:
    array: Array
    item_axis: int
    columns: tuple[str, ...]
    alphabet: str | None = None  # of a one-hot array


def open_arrays(path: Path | None, format: str, arrays: Mapping[str, Array], alphabet: str) -> Table:
    """Names such as x_train and test/y put arrays into splits, which then make a column `split`."""
    name = "The array" if path is None else str(path)
    by_split: dict[str, dict[str, Array]] = defaultdict(dict)
    for key, array in arrays.items():
        words = _DEEPSEA.sub(lambda match: f"{match[1]}_{match[2] or 'y'}", key).replace("/", "_")
        split, rest = split_in_name(words)
        by_split["" if split is None else split_word(words)][words if split is None else rest] = array
    if any(_is_one_hot(array, alphabet) for split, some in by_split.items() if split for array in some.values()):
        by_split.pop("", None)
    notes: list[str] = []
    parts = {split: _fields(name, some, alphabet, notes) for split, some in by_split.items()}
    parts = dict(sorted(parts.items(), key=lambda part: split_in_name(part[0])[0] or 0))
    if not parts or not all(parts.values()):
        shapes = listed(f"{key} {array.shape}".strip() for key, array in arrays.items()) or "none"
        raise InputError(
            f"{name} has no one-hot array, which has axes for items, positions and {len(alphabet)} channels. "
            f"Its arrays: {shapes}. Give --alphabet for other channels, such as ACGTN."
        )
    fields = [field for some in parts.values() for field in some]
    columns = dict.fromkeys(column for field in fields for column in field.columns)
    labels = next((field.columns for field in fields if field.columns[0] == "label_0"), ())

    def read(wanted: Sequence[str]) -> Iterator[pl.DataFrame]:
        for split, some in parts.items():
            for frame in _frames(name, some, set(wanted)):
                frame = frame.with_columns(split=pl.lit(split)) if split else frame
                yield frame.with_columns(**{column: pl.lit(None) for column in wanted if column not in frame})

    return Table(
        path,
        format,
        (*columns, *["split"] * ("" not in parts and "split" not in columns)),
        read,
        unit="item",
        notes=tuple(notes),
        label_columns=labels,
        alphabet=alphabet if any(field.alphabet for field in fields) else None,
    )


def _long_axes(array: Array) -> list[int]:
    """Convolutions ask for extra axes of length 1, but the first axis may count one item."""
    return [axis for axis, size in enumerate(array.shape) if size != 1 or axis == 0]


def _is_one_hot(array: Array, alphabet: str) -> bool:
    sizes = [array.shape[axis] for axis in _long_axes(array)]
    return array.dtype.kind in "biuf" and len(sizes) == 3 and len(alphabet) in sizes


def _is_label(key: str) -> bool:
    return key.lower() in _LABEL_NAMES or bool(columns_named("label", [key]))


def _fields(name: str, arrays: Mapping[str, Array], alphabet: str, notes: list[str]) -> list[_Field]:
    one_hot = [key for key, array in arrays.items() if _is_one_hot(array, alphabet) and not _is_label(key)]
    if not one_hot and any(len(_long_axes(array)) > 2 for array in arrays.values()):
        return []
    shape = arrays[(one_hot or list(arrays))[0]].shape
    others = {key: array for key, array in arrays.items() if key not in one_hot}
    # MATLAB writes the axes in reverse, which shows in the labels.
    labels = [array.shape for key, array in others.items() if _is_label(key) and array.shape]
    reverse = bool(one_hot and labels) and labels[0][0] != shape[0] and labels[0][-1] == shape[-1] != len(alphabet)
    reverse = reverse or (bool(one_hot) and len(alphabet) not in shape[1:])
    count = shape[-reverse] if shape else 0
    fields = []
    for key, array in arrays.items():
        axis = max(len(array.shape) - 1, 0) * reverse
        fits = bool(array.shape) and array.shape[axis] == count
        if not fits and (key in one_hot or _is_label(key)):
            raise InputError(f"{name}: {key!r} has the shape {array.shape}, but there are {count:,} sequences.")
        if key in one_hot:
            if max(np.delete(array.shape, axis)) > MAX_BASES:
                raise InputError(f"{name}: the sequences are {TOO_LONG}.")
            fields.append(_Field(array, axis, ("sequence" if len(one_hot) == 1 else key,), alphabet))
        elif fits and count and len(_long_axes(array)) <= 2 and array.dtype.kind in "biufSU":
            is_only_label = _is_label(key) and len(labels) == 1
            column = "label" if is_only_label or (not key and array.dtype.kind not in "SU") else key or "column_1"
            width = int(np.prod(array.shape)) // count
            fields.append(
                _Field(array, axis, (column,) if width == 1 else tuple(f"{column}_{i}" for i in range(width)))
            )
        elif fits:
            notes.append(f"{name}: the array {key!r} has more than a row of values for each item, and is not read.")
    return fields


def _frames(name: str, fields: list[_Field], wanted: set[str]) -> Iterator[pl.DataFrame]:
    chosen = [field for field in fields if wanted.intersection(field.columns)]
    shape = fields[0].array.shape
    count, first = shape[fields[0].item_axis], 0
    if not chosen:
        yield pl.int_range(count, eager=True).to_frame("item")
    item_bytes = sum(max(field.array.dtype.itemsize, 1) * int(np.prod(field.array.shape)) for field in chosen)
    item_bytes = item_bytes // max(count, 1) + 1000 * any(field.array.dtype.kind in "SO" for field in chosen)
    items = min(_MOST_ROWS, 4 * BLOCK // max(item_bytes, 1) + 1)
    for parts in zip(*(field.array.slices(field.item_axis, items) for field in chosen), strict=True):
        columns = []
        for field, values in zip(chosen, parts, strict=True):
            columns += _columns(name, field, np.moveaxis(values, field.item_axis, 0), first)
        first += len(columns[0])
        yield pl.DataFrame(columns)


def _columns(name: str, field: _Field, values: np.ndarray, first: int) -> list[pl.Series]:
    if field.alphabet is None:
        rows = values.reshape(len(values), -1).T
        if rows.dtype.kind in "SUO":
            return [pl.Series(n, row.tolist()).cast(pl.String) for n, row in zip(field.columns, rows, strict=True)]
        native = rows.astype(rows.dtype.newbyteorder("="), order="C")
        return [pl.Series(column, row) for column, row in zip(field.columns, native, strict=True)]
    values = values.reshape(len(values), *(size for size in values.shape[1:] if size != 1))
    sequences = decoded(values if values.shape[2] == len(field.alphabet) else values.swapaxes(1, 2), field.alphabet)
    if sequences.has_nulls():
        raise InputError(
            f"{name}: item {first + sequences.is_null().arg_true()[0] + 1:,} is not one-hot. Each position needs a 1 "
            "in one channel and 0 in the others, or the same value in all for N."
        )
    return [sequences.alias(field.columns[0])]
