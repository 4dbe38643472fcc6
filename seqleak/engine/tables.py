"""Arrow tables in the scratch folder. They are read a slice at a time, so their size is no concern of memory."""

import os
import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl
import pyarrow as pa

from seqleak.dna.sequences import offsets_of

SLICE_ROWS = 1 << 17  # held at a time by one thread
_NO_THREADS = pa.ipc.IpcReadOptions(use_threads=False)
Frame: TypeAlias = pl.DataFrame | pa.Table | Mapping[str, Any]  # rows in memory


class Part(NamedTuple):
    """One file of a table."""

    path: bytes
    rows: int
    schema: pa.Schema


def as_arrow(frame: Frame) -> pa.Table:
    if isinstance(frame, Mapping):
        return pa.table({name: _arrow_column(column) for name, column in frame.items()})
    return frame.to_arrow() if isinstance(frame, pl.DataFrame) else frame


def _arrow_column(column: Any) -> Any:
    return column.to_arrow() if isinstance(column, pl.Series) else column


def write_part(folder: Path, frame: Frame) -> Part:
    """The name is new each time, since a cluster may run a task twice."""
    rows = as_arrow(frame).combine_chunks()
    path = os.fsencode(folder / f"{secrets.token_hex(8)}.arrows")
    if len(rows):
        with pa.OSFile(path, "wb") as file, pa.ipc.new_stream(file, rows.schema) as writer:
            writer.write_table(rows)
    return Part(path, len(rows), rows.schema)


@dataclass(frozen=True, eq=False)
class _Columns:
    """Columns that were written together. A file is mapped only while its rows are held, as its pages count as ours."""

    paths: tuple[bytes, ...]
    bounds: np.ndarray  # the first row of each file, then the number of rows
    schema: pa.Schema
    stored_as: tuple[str, ...]  # the name of each column in the files

    def _open(self, file: int) -> pa.RecordBatch:
        with pa.memory_map(self.paths[file]) as source:
            batch = pa.ipc.open_stream(source, options=_NO_THREADS).read_next_batch()
        return pa.RecordBatch.from_arrays([batch[name] for name in self.stored_as], schema=self.schema)

    def read(self, start: int, stop: int) -> pa.Table:
        first, last = np.searchsorted(self.bounds, start, "right") - 1, np.searchsorted(self.bounds, stop)
        batches = [
            self._open(file)[max(start - self.bounds[file], 0) : stop - self.bounds[file]]
            for file in range(first, last if start < stop else first)
        ]
        return pa.Table.from_batches(batches, self.schema)

    def take(self, numbers: np.ndarray) -> pa.Table:
        if not len(numbers):
            return self.schema.empty_table()
        if len(self.paths) == 1:
            return pa.table(self._open(0).take(numbers))
        file = np.searchsorted(self.bounds, numbers, "right") - 1
        order = np.argsort(file.astype(np.min_scalar_type(len(self.paths))), kind="stable")
        within, starts = (numbers - self.bounds[file])[order], offsets_of(np.bincount(file))
        pieces = [self._open(i).take(within[a:b]) for i, (a, b) in enumerate(pairwise(starts)) if a < b]
        back = np.empty_like(order)
        back[order] = np.arange(len(order))
        return pa.table(pa.concat_batches(pieces).take(back))

    def select(self, names: Mapping[str, str]) -> "_Columns":
        """Those that it has of the columns {new name: present name}."""
        own = {new: self.schema.names.index(old) for new, old in names.items() if old in self.schema.names}
        schema = pa.schema({new: self.schema.types[index] for new, index in own.items()})
        return replace(self, schema=schema, stored_as=tuple(self.stored_as[index] for index in own.values()))


@dataclass(frozen=True, eq=False)
class Table:
    """Rows in a fixed order, known by their position. A Table is a small handle, which may be sent to a worker."""

    _columns: tuple[_Columns, ...]
    _length: int
    _row_number: str | None = None  # the name of a column that is counted rather than stored

    @classmethod
    def of(cls, parts: Sequence[Part]) -> "Table":
        """Parts of one schema, of which there is at least one."""
        filled = [part for part in parts if part.rows]
        bounds, schema = offsets_of(np.array([part.rows for part in filled], int)), (filled or parts)[0].schema
        return cls((_Columns(tuple(part.path for part in filled), bounds, schema, tuple(schema.names)),), bounds[-1])

    @classmethod
    def concat(cls, tables: Sequence["Table"]) -> "Table":
        """Tables that were written with the same columns, end to end."""
        groups = [table._columns for table in tables]
        assert all(len(group) == 1 and group[0].stored_as == groups[0][0].stored_as for group in groups)
        sizes = np.concatenate([np.diff(group[0].bounds) for group in groups])
        paths = tuple(path for group in groups for path in group[0].paths)
        return cls((replace(groups[0][0], paths=paths, bounds=offsets_of(sizes)),), int(sizes.sum()))

    def __len__(self) -> int:
        return int(self._length)

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    @property
    def columns(self) -> list[str]:
        stored = [name for group in self._columns for name in group.schema.names]
        return [self._row_number, *stored] if self._row_number else stored

    def numbered(self, name: str) -> "Table":
        """With each row's position as a column."""
        return replace(self, _row_number=name)

    def beside(self, *others: "Table") -> "Table":
        """With the stored columns of tables that have a row for each of ours."""
        assert all(len(other) == len(self) for other in others)
        return replace(self, _columns=(*self._columns, *(group for other in others for group in other._columns)))

    def select(self, *names: str, **renamed: str) -> "Table":
        wanted = {name: name for name in names} | renamed
        assert set(wanted.values()) <= set(self.columns), f"{wanted} are not all in {self.columns}"
        groups = [selected for group in self._columns if len((selected := group.select(wanted)).schema)]
        row_number = next((new for new, old in wanted.items() if old == self._row_number), None)
        return Table(tuple(groups), self._length, row_number)

    def used_by(self, *expressions: pl.Expr) -> "Table":
        """Only the columns that the expressions read."""
        names = {name for expression in expressions for name in expression.meta.root_names()}
        return self.select(*sorted(names)) if names else Table((), self._length, "row")

    def slices(self, rows: int | None = None) -> list[slice]:
        """There is always one, so that a function of each slice gives its columns even for an empty table."""
        rows = rows or SLICE_ROWS
        return [slice(start, min(start + rows, len(self))) for start in range(0, max(len(self), 1), rows)]

    def parts(self) -> list[slice]:
        """The slices in which the first columns were written."""
        return [slice(start, stop) for start, stop in pairwise(self._columns[0].bounds.tolist())] or [slice(0, 0)]

    def read(self, rows: slice | None = None) -> pl.DataFrame:
        """Consecutive rows. Without a slice it reads all, which is for tables of a bounded size."""
        return pl.DataFrame(self._read(rows or slice(0, len(self))))

    def frames(self) -> Iterator[pl.DataFrame]:
        return map(self.read, self.slices())

    def take(self, numbers: np.ndarray | pl.Series) -> pl.DataFrame:
        """The rows at any positions, in the order given."""
        numbers = np.asarray(numbers)
        return pl.DataFrame(self._assemble([group.take(numbers) for group in self._columns], numbers))

    def column(self, name: str, numbers: np.ndarray | pl.Series) -> np.ndarray:
        return self.select(name).take(numbers).to_series().to_numpy()

    def discard(self) -> None:
        """Free the disk. No other table may share its files."""
        for path in {path for group in self._columns for path in group.paths}:
            os.unlink(path)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """How DuckDB scans the table, as often as a query needs."""
        batches = (batch for rows in self.slices() for batch in self._read(rows).to_batches())
        return pa.RecordBatchReader.from_batches(self._read(slice(0, 0)).schema, batches).__arrow_c_stream__()

    def _read(self, rows: slice) -> pa.Table:
        numbers = np.arange(rows.start, rows.stop if self._row_number else rows.start, dtype=np.int32)
        return self._assemble([group.read(rows.start, rows.stop) for group in self._columns], numbers)

    def _assemble(self, pieces: list[pa.Table], numbers: np.ndarray) -> pa.Table:
        counted = [pa.array(numbers.astype(np.int32, copy=False))] if self._row_number else []
        return pa.table([*counted, *(column for piece in pieces for column in piece.columns)], self.columns)
