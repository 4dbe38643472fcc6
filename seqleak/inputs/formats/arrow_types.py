"""Arrow has types that Polars lacks. Such columns are read in the nearest type that holds every value."""

import zoneinfo
from functools import cache

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

_time_zones = cache(zoneinfo.available_timezones)


def to_frame(rows: pa.RecordBatch | pa.Table) -> pl.DataFrame:
    for number, field in enumerate(rows.schema):
        if (kind := _readable(field.type)) != field.type:
            rows = rows.set_column(number, field.name, _converted(rows.column(number), kind))
    return pl.DataFrame(rows)


def _converted(cells: pa.Array | pa.ChunkedArray, kind: pa.DataType) -> pa.Array | pa.ChunkedArray:
    if pa.types.is_run_end_encoded(cells.type):
        cells = pc.run_end_decode(cells)
    if pa.types.is_list_view(cells.type) or pa.types.is_large_list_view(cells.type):  # Arrow's own cast is unsound
        cells = pa.array(cells.to_pylist(), pa.large_list(cells.type.value_type))
    if pa.types.is_interval(cells.type) or pa.types.is_union(cells.type):
        return pa.array([None if value is None else str(value) for value in cells.to_pylist()], kind)
    return cells.cast(kind)


def _readable(kind: pa.DataType) -> pa.DataType:
    types = pa.types
    if isinstance(kind, pa.BaseExtensionType):
        return _readable(kind.storage_type)
    if types.is_run_end_encoded(kind):
        return _readable(kind.value_type)
    if types.is_decimal256(kind) or types.is_interval(kind) or types.is_union(kind):
        return pa.large_string()
    if types.is_timestamp(kind) and kind.tz not in (None, "UTC") and kind.tz not in _time_zones():
        return pa.timestamp(kind.unit, "UTC")
    if types.is_struct(kind):
        return pa.struct([field.with_type(_readable(field.type)) for field in kind])
    if types.is_list_view(kind) or types.is_large_list_view(kind):
        return pa.large_list(_readable(kind.value_type))
    is_list = types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)
    if is_list and (inner := _readable(kind.value_type)) != kind.value_type:
        return pa.large_list(inner)
    return kind
