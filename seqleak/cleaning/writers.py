"""Streaming the input's rows to the files of their parts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from seqleak.cleaning import verbatim
from seqleak.cleaning.layout import Layout
from seqleak.cleaning.values import check_json, widened
from seqleak.core.errors import InputError
from seqleak.inputs.files import open_text, read_line
from seqleak.inputs.formats.arrow_types import to_frame
from seqleak.inputs.formats.fasta_headers import LAST_FIELD
from seqleak.inputs.names import EVAL
from seqleak.inputs.source import Source
from seqleak.inputs.table import VERBATIM


@dataclass(frozen=True)
class _Batch:
    """Rows of one input on their way to one file."""

    source: Source
    read: pl.DataFrame
    converted: pl.DataFrame  # the same columns in the same order, and perhaps a label after them
    ids: pl.Series
    lines: pl.Series | None = None  # the rows as the input spells them, if the file can take those

    @property
    def spelled(self) -> pl.DataFrame:
        """The columns that the lines hold."""
        return self.read[:, : len(self.source.table.own_columns)]

    @property
    def spelled_split(self) -> str | None:
        return self.source.roles.split if self.source.roles.split in self.source.table.own_columns else None


Write = Callable[[_Batch], object]
Placed = Callable[[int, int], pl.DataFrame]  # the columns `part` (Int8) and `item_id` of the items start..stop


def rehearse(layout: Layout) -> None:
    """Write a sample to memory, so that a format that cannot hold the input is refused before any work."""
    layout.check()
    with _fitting(layout), _writer(layout, BytesIO(), layout.task.sources) as write:
        for batch in _samples(layout, layout.task.sources):
            write(batch)


def write_parts(layout: Layout, files: Mapping[int, Path], names: Sequence[str], placed: Placed, moved: bool) -> None:
    """Write each part's rows in input order. If no item has `moved`, each part keeps just the columns that it had."""
    with _fitting(layout), ExitStack() as stack:
        writers = {}
        for number, path in files.items():
            sources = [source for source in layout.task.sources if moved or source.split in (None, EVAL, number)]
            file = stack.enter_context(open(path, "wb"))
            writers[number] = stack.enter_context(_writer(layout, file, sources))
        start = 0
        for source, rows in layout.task.rows(verbatim=any(map(layout.keeps_lines, layout.task.sources))):
            items = placed(start, start := start + len(rows))
            for number, write in writers.items():
                if (chosen := items["part"] == number).any():
                    read = rows.filter(chosen)
                    lines = read.drop_in_place(VERBATIM) if VERBATIM in read else None
                    converted = layout.convert(source, read, names[number], moved)
                    ids = items["item_id"].filter(chosen)
                    write(_Batch(source, read, converted, ids, lines if layout.keeps_lines(source) else None))


@contextmanager
def _fitting(layout: Layout) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError) as error:
        cause = str(error).strip().partition("\n")[0][:200]
        raise InputError(
            f"The rows cannot be written as {layout.format} ({cause}). Try another --out-format."
        ) from None


def _samples(layout: Layout, sources: Sequence[Source]) -> Iterator[_Batch]:
    for source in sources:
        rows = source.table.sample().head(20)
        rows = rows.drop([] if source.roles.label == LAST_FIELD else LAST_FIELD, strict=False)
        yield _Batch(
            source, rows, layout.convert(source, rows, "x"), pl.int_range(len(rows), eager=True).cast(pl.String)
        )


def _aligned(rows: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    missing = pl.Series(dtype=pl.String).clear(len(rows))
    return pl.DataFrame({name: rows.get_column(name, default=missing) for name in columns})


@contextmanager
def _writer(layout: Layout, file: BinaryIO, sources: Sequence[Source]) -> Iterator[Write]:
    """The file has every column of these inputs."""
    shapes = [batch.converted.clear() for batch in _samples(layout, sources)]
    columns = list(dict.fromkeys(name for shape in shapes for name in shape.columns))
    if layout.format in ("parquet", "arrow"):
        schema = pl.concat(shapes, how="diagonal_relaxed").schema
        with _columnar(layout, file, _with_numbers(layout, schema)) as write:
            yield write
    elif layout.format == "jsonl":
        yield lambda batch: file.write(_json_lines(layout, batch).encode())
    elif layout.format == "fasta":
        yield lambda batch: file.write(_fasta(layout, batch, columns).encode())
    elif layout.format == "fastq":
        record = pl.format("@{}\n{}\n+\n{}", "header", "sequence", "quality")
        yield lambda batch: file.write(_csv(batch.converted.select(record), quote_style="never").encode())
    elif layout.format == "vcf":
        file.write(_vcf_header(sources).encode())
        yield lambda batch: file.write(_vcf_records(batch).encode())
    else:
        line_end = _line_end(layout, sources[0])
        style = {"separator": layout.separator, "line_terminator": line_end}
        file.write(_preamble(layout, sources[0], columns, style).encode())
        yield lambda batch: file.write(_delimited(layout, batch, columns, style).encode())


def _with_numbers(layout: Layout, schema: pl.Schema) -> pl.Schema:
    return pl.Schema({name: layout.numeric_columns.get(name, dtype) for name, dtype in schema.items()})


def _csv(rows: pl.DataFrame, **style: Any) -> str:
    # As a string for Python to write, so that a full disk is an OSError like any other.
    return str(rows.write_csv(include_header=False, **style))


def _joined(lines: pl.Series | None, rows: pl.DataFrame, spell: Callable[[pl.DataFrame], str], end: str) -> str:
    """The lines as one text. Rows that have none are spelled anew."""
    if lines is None or lines.null_count() == len(lines):
        return spell(rows)
    if len(lacking := lines.is_null().arg_true()):
        lines = lines.scatter(lacking, [spell(rows[row]).removesuffix(end) for row in lacking])
    return _csv(lines.to_frame(), quote_style="never", line_terminator=end)


def _json_lines(layout: Layout, batch: _Batch) -> str:
    def spell(rows: pl.DataFrame) -> str:
        for cells in rows:
            check_json(cells)
        return rows.cast(_with_numbers(layout, rows.schema)).write_ndjson()

    lines = batch.lines
    if lines is not None:
        lines = verbatim.json_lines(lines, batch.spelled, batch.converted, batch.spelled_split)
    return _joined(lines, batch.converted, spell, "\n")


def _fasta(layout: Layout, batch: _Batch, columns: list[str]) -> str:
    record = pl.format(">{}\n{}", "header", pl.col("sequence").fill_null(""))
    return _csv(layout.fasta(_aligned(batch.converted, columns), batch.ids).select(record), quote_style="never")


def _vcf_header(sources: Sequence[Source]) -> str:
    """The first input's, with the declarations that only the others have."""
    first, *others = (source.table.preamble for source in sources)
    declared = {line.partition(",")[0] for line in first}
    more = {line.partition(",")[0]: line for lines in others for line in lines if "=<ID=" in line}
    lines = [*first[:-1], *(line for key, line in more.items() if key not in declared), *first[-1:]]
    return "".join(line + "\n" for line in lines)


def _vcf_records(batch: _Batch) -> str:
    if batch.lines is None:  # a rehearsal
        return ""
    return _csv(verbatim.vcf_lines(batch.lines, batch.converted, batch.spelled_split).to_frame(), quote_style="never")


def _delimited(layout: Layout, batch: _Batch, columns: list[str], style: dict[str, str]) -> str:
    rows, width, lines = _aligned(batch.converted, columns), batch.spelled.width, None
    if batch.lines is not None and batch.converted.columns[:width] == columns[:width]:
        lines = verbatim.delimited_lines(batch.lines, batch.spelled, rows, batch.spelled_split, layout.separator)
    return _joined(lines, rows, lambda rows: _csv(layout.flat(rows), **style), style["line_terminator"])


def _line_end(layout: Layout, source: Source) -> str:
    if not layout.keeps_lines(source):
        return "\n"
    with open_text(source.table.location, newline="") as file:
        line = read_line(file, source.table.location)
    return line[len(line.rstrip("\r\n")) :] or "\n"


def _preamble(layout: Layout, source: Source, columns: list[str], style: dict[str, str]) -> str:
    """What stands above the first row: the input's own comments and header, while they still fit."""
    table = source.table
    if layout.keeps_lines(source) and list(table.own_columns) == columns and table.has_header == layout.has_header:
        return "".join(line + style["line_terminator"] for line in table.preamble)
    names = [pl.Series(str(i), [name or None], pl.String) for i, name in enumerate(layout.header(columns))]
    return _csv(pl.DataFrame(names), **style) if layout.has_header else ""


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

    def write(batch: _Batch) -> None:
        rows, missing = batch.converted, pl.Series().clear(len(batch.converted))
        columns = {name: widened(rows.get_column(name, default=missing), dtype) for name, dtype in schema.items()}
        writer.write_table(pl.DataFrame(columns).to_arrow().cast(target))

    with writer:
        yield write


def _stored_schema(source: Source) -> tuple[pa.Schema, bool]:
    """The Arrow schema in an input's file, if it has one, and whether the file is an Arrow stream."""
    if source.table.path is None or source.table.format not in ("parquet", "arrow"):
        return pa.schema([]), False
    with pa.OSFile(bytes(source.table.location)) as file:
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
    read_as = to_frame(pa.table([pa.nulls(0, own.type)], [own.name])).dtypes[0]
    is_split = kind == pl.String and pa.types.is_dictionary(own.type)
    if read_as != kind and not is_split:
        return field
    try:
        pa.nulls(0, field.type).cast(own.type)
    except pa.ArrowNotImplementedError:
        return field
    return own.with_nullable(True)
