"""Rows partitioned into buckets on disk, so that each bucket can be joined or sorted alone."""

import os
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa

from seqleak.engine.tables import Frame, as_arrow

Columns = Mapping[str, np.ndarray]
MAX_BUCKETS = 4096


def bucket_count(rows: float, per_bucket: int) -> int:
    """It follows from the data alone, so that no result depends on threads or memory."""
    return int(np.clip(np.ceil(rows / per_bucket), 1, MAX_BUCKETS))


def bucket_order(bucket: np.ndarray, buckets: int) -> tuple[np.ndarray, list[int]]:
    """The rows in the order of their buckets, and where each bucket begins in that."""
    order = np.argsort(bucket.astype(np.uint8 if buckets <= 256 else np.uint16, copy=False), kind="stable")
    return order, [0, *np.cumsum(np.bincount(bucket, minlength=buckets)).tolist()]


def partition(frame: Frame, bucket: np.ndarray, buckets: int) -> list[pa.Table]:
    """The rows of each bucket, in their order."""
    if buckets == 1:
        return [as_arrow(frame)]
    order, bounds = bucket_order(bucket, buckets)
    ordered = as_arrow(frame).take(order)
    return [ordered[start:stop] for start, stop in pairwise(bounds)]


def select(columns: Columns, keep: np.ndarray) -> Columns:
    rows = np.flatnonzero(keep)
    return {name: column.take(rows) for name, column in columns.items()}


def concatenate(parts: Sequence[Columns]) -> dict[str, np.ndarray]:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


@dataclass(frozen=True)
class Shard:
    """An Arrow stream file with a record batch per bucket. Its reader goes straight to the bucket's bytes."""

    path: bytes
    schema: pa.Schema
    bounds: np.ndarray  # where each batch starts in the file, and the last one ends
    rows: np.ndarray  # of each bucket


def write_shard(folder: Path, buckets: Sequence[Frame]) -> Shard:
    """The name is new each time, since a cluster may run a task twice."""
    tables = [as_arrow(frame).combine_chunks() for frame in buckets]
    path, schema = os.fsencode(folder / f"{secrets.token_hex(8)}.arrows"), tables[0].schema
    with pa.BufferedOutputStream(pa.OSFile(path, "wb"), 1 << 18) as file, pa.ipc.new_stream(file, schema) as writer:
        writer.write_batch(pa.RecordBatch.from_pylist([], schema))  # makes the writer put the schema first
        bounds = [file.tell()]
        for rows in tables:
            if len(rows):
                writer.write_table(rows)
            bounds.append(file.tell())
    return Shard(path, schema, np.array(bounds), np.array([len(rows) for rows in tables], np.int32))


def read_bucket(shards: Sequence[Shard], bucket: int = 0) -> pl.DataFrame:
    batches = []
    for shard in shards:
        start, end = shard.bounds[bucket : bucket + 2].tolist()
        if start < end:
            with pa.OSFile(shard.path) as file:
                batches.append(pa.ipc.read_record_batch(file.read_at(end - start, start), shard.schema))
    return pl.DataFrame(pa.concat_batches(batches) if batches else shards[0].schema.empty_table())


def arrays(frame: pl.DataFrame) -> dict[str, np.ndarray]:
    return {column.name: column.to_numpy() for column in frame}


def discard(shards: Sequence[Shard]) -> None:
    for shard in shards:
        os.unlink(shard.path)
