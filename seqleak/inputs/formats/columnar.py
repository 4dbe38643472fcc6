"""Parquet, Arrow IPC, and frames that are already in the process."""

import mmap
import os
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from seqleak.dna.sequences import batch_bounds, offsets_of
from seqleak.inputs.files import BLOCK, InputPath, reading
from seqleak.inputs.formats.arrow_types import to_frame
from seqleak.inputs.table import Table

_MAX_ROWS = 1 << 17
_PROBE_ROWS = 16
SHARD_BYTES = 32 << 20
_LEAST_SHARDS = 8  # a smaller file is still spread over the cores


def _rows_per_batch(size: float, rows: int) -> int:
    return max(1, min(_MAX_ROWS, int(BLOCK * rows / max(size, 1))))


def open_parquet(path: InputPath) -> Table:
    with pa.OSFile(os.fsencode(path)) as source, pq.ParquetFile(source) as file:
        names = tuple(file.schema_arrow.names)
        groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
    sizes = np.array([group.total_byte_size for group in groups])
    first_rows = 1 + offsets_of(np.array([group.num_rows for group in groups], np.int64))
    runs = tuple(
        (int(first_rows[run.start]), partial(_read_row_groups, path, range(run.start, run.stop)))
        for run in batch_bounds(sizes, min(SHARD_BYTES, sizes.sum() // _LEAST_SHARDS + 1))
    )
    return Table(path.typed, "parquet", names, partial(_read_row_groups, path, range(len(groups))), runs=runs)


def _read_row_groups(path: InputPath, numbers: range, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
    # pyarrow reads a batch only when it is asked for one, which keeps memory flat behind a slow consumer.
    buffer = max(1 << 14, min(1 << 20, 4 * BLOCK // len(columns)))  # for each column
    with pa.OSFile(os.fsencode(path)) as source, pq.ParquetFile(source, buffer_size=buffer, pre_buffer=False) as file:
        batches = partial(file.iter_batches, columns=list(columns), use_threads=False)
        filled = [number for number in numbers if file.metadata.row_group(number).num_rows]
        if not filled:
            return
        # The sizes in the metadata are those of encoded values, which are too small where values repeat.
        probe = next(batches(_PROBE_ROWS, filled[:1]))
        most = _rows_per_batch(probe.nbytes, len(probe))
        for number in filled:
            group = file.metadata.row_group(number)
            rows = min(most, _rows_per_batch(group.total_byte_size, group.num_rows))
            yield from map(to_frame, _joined(batches(rows, [number])))


def _joined(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Where the first rows are the longest, as contigs before reads, the batches that suit them are tiny later."""
    held, size = [], 0
    for batch in batches:
        held.append(batch)
        if (size := size + batch.nbytes) >= BLOCK // 4:
            yield pa.concat_batches(held) if len(held) > 1 else batch
            held, size = [], 0
    if held:
        yield pa.concat_batches(held)


def open_arrow(path: InputPath) -> Table:
    def batches(source: pa.NativeFile) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
        if source.read_at(6, 0) != b"ARROW1":
            source.seek(0)
            return (stream := pa.ipc.open_stream(source)).schema, stream
        file = pa.ipc.open_file(source)
        return file.schema, map(file.get_batch, range(file.num_record_batches))

    def read(columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        with pa.OSFile(os.fsencode(path)) as source:
            for batch in batches(source)[1]:
                batch.validate(full=True)
                yield from _in_slices(to_frame(batch.select(list(columns))))

    with pa.OSFile(os.fsencode(path)) as source:
        return Table(path.typed, "arrow", tuple(batches(source)[0].names), read)


def open_frame(frame: Any) -> Table:
    """A Polars frame, or an object with the Arrow stream interface."""
    with reading("The data frame"):
        if isinstance(frame, pl.LazyFrame):
            return Table(None, "frame", tuple(frame.collect_schema()), lambda columns: _streamed(frame, columns))
        if isinstance(frame, pl.DataFrame | pa.Table):
            rows = frame if isinstance(frame, pl.DataFrame) else to_frame(frame)
            return Table(None, "frame", tuple(rows.columns), lambda _: _in_slices(rows))
        stream = pa.RecordBatchReader.from_stream(frame)
    return _spooled(stream)


def open_dataset(dataset: Any) -> Table:
    """A Hugging Face Dataset. Its own iterator follows any shuffle or selection, which its Arrow table does not."""
    rows = dataset.with_format("arrow")

    def read(columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        for probe in islice(rows.iter(_PROBE_ROWS), 1):
            for batch in rows.iter(_rows_per_batch(probe.nbytes, len(probe))):
                yield to_frame(batch.select(list(columns)))

    with reading("The dataset"):
        return Table(None, "frame", tuple(rows.column_names or next(rows.iter(1)).column_names), read)


def _in_slices(frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
    return frame.iter_slices(_rows_per_batch(frame.estimated_size(), len(frame)))


def _streamed(frame: pl.LazyFrame, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
    chosen = frame.select(pl.selectors.by_name(columns))
    probe = chosen.head(_PROBE_ROWS).collect()
    yield from chosen.collect_batches(chunk_size=_rows_per_batch(probe.estimated_size(), len(probe)), lazy=True)


def _spooled(stream: pa.RecordBatchReader) -> Table:
    """A stream may be good for one reading only, so it is copied to a file that goes away with the table."""

    def batches() -> Iterator[pa.RecordBatch]:
        with reading("The data frame"):
            yield from stream

    with tempfile.TemporaryFile(prefix="seqleak-") as file:
        with pa.ipc.new_stream(file, stream.schema) as writer:
            for batch in batches():
                writer.write_batch(batch)
        file.flush()
        content = pa.py_buffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))

    def read(columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        for batch in pa.ipc.open_stream(content):
            yield from _in_slices(to_frame(batch.select(list(columns))))

    return Table(None, "frame", tuple(stream.schema.names), read)
