"""Streaming the input's rows to the files of their parts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from seqleak.cleaning.layout import Layout
from seqleak.core.errors import InputError
from seqleak.inputs.cells import as_string
from seqleak.inputs.formats.fasta import LAST_FIELD
from seqleak.inputs.names import EVAL
from seqleak.inputs.source import Source

Write = Callable[[pl.DataFrame, pl.Series], object]  # takes rows and their item ids
Placed = Callable[[int, int], pl.DataFrame]  # the columns `part` (Int8) and `item_id` of the items start..stop


def rehearse(layout: Layout) -> None:
    """Write a sample to memory, so that a format that cannot hold the input is refused before any work."""
    layout.check()
    with _fitting(layout), _writer(layout, BytesIO(), _schema(layout, layout.task.sources)) as write:
        for rows in _samples(layout, layout.task.sources):
            write(rows, pl.int_range(len(rows), eager=True).cast(pl.String))


def write_parts(layout: Layout, files: Mapping[int, Path], names: Sequence[str], placed: Placed, moved: bool) -> None:
    """Write each part's rows in input order. If no item has `moved`, each part keeps just the columns that it had."""
    with _fitting(layout), ExitStack() as stack:
        writers = {}
        for number, path in files.items():
            sources = [source for source in layout.task.sources if moved or source.split in (None, EVAL, number)]
            file = stack.enter_context(open(path, "wb"))
            writers[number] = stack.enter_context(_writer(layout, file, _schema(layout, sources)))
        start = 0
        for source, rows in layout.task.rows():
            items = placed(start, start := start + len(rows))
            for number, write in writers.items():
                if (chosen := items["part"] == number).any():
                    write(layout.convert(source, rows.filter(chosen), names[number]), items["item_id"].filter(chosen))


@contextmanager
def _fitting(layout: Layout) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError) as error:
        cause = str(error).strip().partition("\n")[0][:200]
        raise InputError(
            f"The rows cannot be written as {layout.format} ({cause}). Try another --out-format."
        ) from None


def _samples(layout: Layout, sources: Sequence[Source]) -> Iterator[pl.DataFrame]:
    for source in sources:
        rows = source.table.sample().head(20)
        yield layout.convert(
            source, rows.drop([] if source.roles.label == LAST_FIELD else LAST_FIELD, strict=False), "x"
        )


def _schema(layout: Layout, sources: Sequence[Source]) -> pl.Schema:
    """Every column of these inputs, in a type that holds its values from all of them."""
    shapes = [rows.clear() for rows in _samples(layout, sources)]
    return pl.concat(shapes, how="diagonal_relaxed").schema


def _aligned(rows: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    missing = pl.Series().clear(len(rows))
    return pl.DataFrame({name: rows.get_column(name, default=missing).cast(kind) for name, kind in schema.items()})


@contextmanager
def _writer(layout: Layout, file: BinaryIO, schema: pl.Schema) -> Iterator[Write]:
    schema = pl.Schema({name: layout.numeric_columns.get(name, kind) for name, kind in schema.items()})

    def write_text(rows: pl.DataFrame, **style: object) -> None:
        # Through Python, so that a full disk is an OSError like any other.
        file.write(rows.write_csv(include_header=False, **style).encode())  # type: ignore[call-overload]

    if layout.format in ("parquet", "arrow"):
        with _columnar(layout, file, schema) as write:
            yield write
    elif layout.format == "jsonl":
        yield lambda rows, ids: file.write(_aligned(rows, schema).write_ndjson().encode())
    elif layout.format == "fasta":
        record = pl.format(">{}\n{}", "header", pl.col("sequence").fill_null(""))
        yield lambda rows, ids: write_text(
            layout.fasta(_aligned(rows, schema), ids).select(record), quote_style="never"
        )
    else:
        if layout.has_header:
            names = [pl.Series(str(i), [name or None], pl.String) for i, name in enumerate(layout.header(list(schema)))]
            write_text(pl.DataFrame(names), separator=layout.separator)
        yield lambda rows, ids: write_text(_flat(_aligned(rows, schema)), separator=layout.separator)


def _flat(rows: pl.DataFrame) -> pl.DataFrame:
    def flat(cells: pl.Series) -> pl.Series:
        return cells.struct.json_encode() if cells.dtype == pl.Struct else as_string(cells)

    return pl.DataFrame([flat(cells) if cells.dtype.is_nested() else cells for cells in rows])


@contextmanager
def _columnar(layout: Layout, file: BinaryIO, schema: pl.Schema) -> Iterator[Write]:
    stored, is_stream = _stored_schema(layout.task.sources[0])
    fields = [_as_stored(field, stored, schema[field.name]) for field in schema.to_frame().to_arrow().schema]
    if layout.format == "arrow" and not is_stream:  # the batches of an Arrow file cannot each bring a dictionary
        fields = [f.with_type(f.type.value_type) if pa.types.is_dictionary(f.type) else f for f in fields]
    target = pa.schema(fields, stored.metadata if stored.names == list(schema) else None)
    if layout.format == "parquet":
        writer = pq.ParquetWriter(file, target, compression="zstd")
    else:
        writer = (pa.ipc.new_stream if is_stream else pa.ipc.new_file)(file, target)
    with writer:
        yield lambda rows, ids: writer.write_table(_aligned(rows, schema).to_arrow().cast(target))


def _stored_schema(source: Source) -> tuple[pa.Schema, bool]:
    """The Arrow schema in an input's file, if it has one, and whether the file is an Arrow stream."""
    if source.table.path is None or source.table.format not in ("parquet", "arrow"):
        return pa.schema([]), False
    with pa.OSFile(bytes(source.table.path)) as file:
        if source.table.format == "parquet":
            return pq.read_schema(file), False
        is_stream = file.read(6) != b"ARROW1"
        file.seek(0)
        return (pa.ipc.open_stream if is_stream else pa.ipc.open_file)(file).schema, is_stream


def _as_stored(field: pa.Field, stored: pa.Schema, kind: pl.DataType) -> pa.Field:
    """Polars has fewer types than Arrow, so a column goes back to the one that it came from."""
    if field.name not in stored.names:
        return field
    own = stored.field(field.name)
    read_as = pl.DataFrame(pa.schema([own]).empty_table()).dtypes[0]
    is_split = kind == pl.String and pa.types.is_dictionary(own.type)
    return own.with_nullable(True) if read_as == kind or is_split else field
