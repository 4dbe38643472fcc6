"""The type of each key of JSON Lines. Values that share no type are read as text, so that none is changed."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.json

_LONG_INTEGER = r"[:,\[]\s*-?[0-9]{16}"  # which a float may round
_MIXED = pa.large_binary()  # a type that JSON does not have


def common_schema(blocks: Iterable[str]) -> pl.Schema:
    """Binary marks the keys of mixed types. Any line may bring a new key or type, so this takes all the text."""
    types: dict[str, pa.DataType] = {}
    with_long_integers = set()
    for text in blocks:
        is_long = pl.Series([text]).str.contains(_LONG_INTEGER).item()
        for name, cells in _columns(text, is_long).items():
            types[name] = _wider(types.get(name, pa.null()), cells.type)
            if is_long and "int64" in str(cells.type) and not _fits_floats(cells):
                with_long_integers.add(name)
    rounded = {name: _MIXED for name in with_long_integers if "double" in str(types[name])}
    return pl.DataFrame(pa.schema(types | rounded).empty_table()).schema


def mixed_column(name: str, objects: Iterable[dict[str, Any]]) -> pl.Series:
    """Strings as they are, and other values as JSON."""
    values = (row.get(name) for row in objects)
    text = [value if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False) for value in values]
    return pl.Series(name, text, pl.String)


def _columns(text: str, has_long_integers: bool) -> dict[str, pa.Array]:
    content = text.encode()
    if not has_long_integers:
        with suppress(pa.ArrowInvalid):  # Arrow refuses the mixtures that Polars would convert
            table = pa.json.read_json(pa.py_buffer(content), pa.json.ReadOptions(False, len(content) + 1))
            has_dates = "timestamp" in str(table.schema)  # which Arrow makes of strings
            rows = pl.read_ndjson(content, infer_schema_length=None) if has_dates else pl.DataFrame(table[:0])
            return {cells.name: cells.to_arrow() for cells in rows}
    columns: dict[str, list[Any]] = {}
    for line in filter(str.strip, text.split("\n")):
        for name, value in json.loads(line).items():
            columns.setdefault(name, []).append(value)
    return {name: _array(values) for name, values in columns.items()}


def _array(values: list[Any]) -> pa.Array:
    """The values in their one type, or else no values of the type that marks a mixture."""
    with suppress(pa.ArrowException, OverflowError):
        cells = pa.array(values)
        if "bool" in str(cells.type) or not re.search("(?:true|false)[],}]", json.dumps(values)):
            return pl.Series(cells).to_arrow()
    return pa.array([], _MIXED)


def _fits_floats(cells: pa.Array) -> bool:
    return not re.search(_LONG_INTEGER, json.dumps(cells.to_pylist()))


def _wider(one: pa.DataType, other: pa.DataType) -> pa.DataType:
    try:
        return pa.unify_schemas([pa.schema({"": one}), pa.schema({"": other})], promote_options="permissive").types[0]
    except pa.ArrowException:
        return _MIXED
