"""Columns that are loaded one piece at a time. The columns of a table are all cut at the same rows."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from seqleak.position.arguments import count_missing
from seqleak.position.scratch import Scratch, Stored
from seqleak.position.threads import Value
from seqleak.stats.quantiles import quantiles, sorted_keys

PIECE_ROWS, PIECE_CELLS = 1 << 17, 1 << 22
FAN_OUT = 64  # the parts that one pass cuts a table into; more would make its fragments tiny
DISTINCT_BYTES = 200  # per distinct value while they are counted
_PART = "part"


def piece_rows(width: int) -> int:
    """It follows from the table alone, so that no result depends on threads or memory."""
    return max(1, min(PIECE_ROWS, PIECE_CELLS // width))


@dataclass(frozen=True, eq=False)
class Column:
    """It has at least one piece. A derived column is computed again at each use, until it is `stored`."""

    scratch: Scratch
    lengths: Sequence[int]
    piece: Callable[[int], pl.Series]

    @classmethod
    def whole(cls, values: pl.Series | np.ndarray, scratch: Scratch) -> "Column":
        series = pl.Series(values)
        return cls(scratch, [len(series)], lambda _: series)

    @classmethod
    def sliced(cls, read: Callable[[slice], pl.Series], length: int, rows: int, scratch: Scratch) -> "Column":
        """The column of which `read` gives any range, in pieces of so many rows."""
        parts = [slice(start, stop) for start, stop in pairwise([0, *range(rows, length, rows), length])]
        return cls(scratch, [part.stop - part.start for part in parts], lambda number: read(parts[number]))

    def __len__(self) -> int:
        return sum(self.lengths)

    @property
    def numbers(self) -> range:
        return range(len(self.lengths))

    @cached_property
    def dtype(self) -> pl.DataType:
        return self.piece(0).dtype

    def array(self, number: int) -> np.ndarray:
        return self.piece(number).to_numpy()

    def each(self, function: Callable[[pl.Series], Value]) -> Iterator[Value]:
        """The function's result for each piece."""
        return self.scratch.map(lambda number: function(self.piece(number)), self.numbers)

    def derived(self, compute: Callable[[int], Any]) -> "Column":
        """A column of the same rows, from a function that gives the values of each piece by its number."""
        return replace(self, piece=lambda number: pl.Series(compute(number)))

    def map(self, function: Callable[[pl.Series], Any]) -> "Column":
        return self.derived(lambda number: function(self.piece(number)))

    def map_arrays(self, function: Callable[..., np.ndarray], *others: "Column") -> "Column":
        return self.derived(lambda number: function(*(column.array(number) for column in (self, *others))))

    def stored(self) -> "Column":
        pieces: list[Stored[pl.Series]] = list(map(self.scratch.new_store(), self.each(lambda piece: piece)))
        return replace(self, piece=lambda number: pieces[number]())

    def where(self, mask: "Column") -> "Column":
        if mask.true_count == len(self):
            return self
        return Column(self.scratch, mask.true_counts, lambda number: self.piece(number).filter(mask.piece(number)))

    @cached_property
    def true_counts(self) -> list[int]:
        return list(self.each(lambda piece: int(piece.sum())))

    @property
    def true_count(self) -> int:
        return sum(self.true_counts)

    @cached_property
    def missing(self) -> int:
        """How many values are null, NaN or infinite."""
        return sum(self.each(count_missing))

    def distinct(self, most: int) -> pl.Series:
        """The first `most` distinct values."""
        seen = pl.Series(dtype=self.dtype)
        for values in self.each(lambda piece: piece.unique(maintain_order=True).head(most)):
            seen = pl.concat([seen, values]).unique(maintain_order=True)
            if len(seen) >= most:
                break
        return seen.head(most)

    def value_counts(self, subject: str) -> pl.DataFrame:
        """Each distinct `value` and its `count`, sorted by value, with null first."""

        def summed(counts: pl.DataFrame) -> pl.DataFrame:
            return counts.group_by("value").agg(pl.col("count").sum())

        parts: list[pl.DataFrame] = []
        for counts in self.each(lambda piece: summed(piece.to_frame("value").with_columns(count=pl.lit(1, pl.Int64)))):
            parts.append(counts)
            if sum(map(len, parts[1:])) > max(len(parts[0]), PIECE_ROWS):
                parts = [summed(pl.concat(parts))]
                self.scratch.require(len(parts[0]) * DISTINCT_BYTES, f"{subject}, of which {len(parts[0]):,} are read,")
        return summed(pl.concat(parts)).sort("value")

    def quantiles(self, shares: Any) -> np.ndarray:
        """Those of the finite values; none if there is no such value."""
        runs = self.each(lambda piece: sorted_keys(piece.filter(piece.is_finite()).to_numpy()))
        return quantiles(list(map(self.scratch.new_store(), runs)), np.asarray(shares, np.float64))


Columns: TypeAlias = Mapping[str, Column]


def whole_columns(frame: pl.DataFrame, scratch: Scratch) -> Columns:
    return {series.name: Column.whole(series, scratch) for series in frame}


def frame_of(columns: Columns, number: int) -> pl.DataFrame:
    return pl.DataFrame({name: column.piece(number) for name, column in columns.items()})


def stored_columns(frames: Iterable[pl.DataFrame], scratch: Scratch) -> dict[str, Column]:
    """Each frame as a piece. Where their types differ, a column takes the one that holds them all."""
    put: Callable[[pl.Series], Stored[pl.Series]] = scratch.new_store()
    pieces, lengths, empty = [], [], None
    for frame in frames:
        pieces.append({series.name: put(series) for series in frame})
        lengths.append(len(frame))
        empty = frame.clear() if empty is None else pl.concat([empty, frame.clear()], how="vertical_relaxed")
        del frame  # before the next one is made

    def load(name: str, dtype: pl.DataType, number: int) -> pl.Series:
        return pieces[number][name]().cast(dtype)

    schema = {} if empty is None else empty.schema
    return {name: Column(scratch, lengths, partial(load, name, dtype)) for name, dtype in schema.items()}


def rebatched(frames: Iterable[pl.DataFrame], rows: int) -> Iterator[pl.DataFrame]:
    """The same rows in frames of the given height, and a last one with the rest."""
    pending: list[pl.DataFrame] = []
    count = 0
    for frame in frames:
        pending.append(frame)
        count += len(frame)
        while count >= rows:
            joined = pl.concat(pending, how="vertical_relaxed")
            yield joined[:rows].rechunk()
            pending, count = [joined[rows:]], count - rows
    if count:
        yield pl.concat(pending, how="vertical_relaxed", rechunk=True)


def partition(columns: Columns, part: Column, count: int) -> Iterator[Iterator[pl.DataFrame]]:
    """For each part from 0 to `count` - 1, all of which have rows, those rows in their order, a few at a time."""
    scratch, rows = part.scratch, piece_rows(len(columns))

    def split(frames: Iterable[pl.DataFrame], parts: range) -> Iterator[Iterator[pl.DataFrame]]:
        if len(parts) == 1:
            yield (frame.drop(_PART) for frame in frames)
            return
        width = -(-len(parts) // FAN_OUT)
        put: Callable[[pl.DataFrame], Stored[pl.DataFrame]] = scratch.new_store()
        fragments: dict[int, list[Stored[pl.DataFrame]]] = {first: [] for first in parts[::width]}

        def cut(frame: pl.DataFrame) -> dict[tuple[Any, ...], pl.DataFrame]:
            first = (parts.start + (frame[_PART] - parts.start) // width * width).alias("first")
            return frame.with_columns(first).partition_by("first", as_dict=True, include_key=False)

        for cuts in scratch.map(cut, rebatched(frames, rows), small=True):
            for (first,), fragment in cuts.items():
                fragments[first].append(put(fragment))
        for first, stored in fragments.items():
            yield from split((load() for load in stored), range(first, min(first + width, parts.stop)))

    return split((frame_of({**columns, _PART: part}, number) for number in part.numbers), range(count))
