"""The columns of a task's items, and their arrangement in pieces that hold whole genomes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from seqleak.dna.hashing import combine, hash_text
from seqleak.inputs.cells import as_string
from seqleak.position.arguments import as_series, require_names
from seqleak.position.pieces import Column, Columns, partition, piece_rows, rebatched, stored_columns
from seqleak.position.scratch import Scratch

# Measured peaks. Scoring a piece takes about as much whatever the columns are; sorting it holds them a few times over.
SCORING_BYTES, SORTING_BYTES, SORTING_COPIES = 220, 40, 3
_KINDS = ("features", "scores", "roles", "loci")


@dataclass(frozen=True)
class Items:
    """`roles` has "label", and may have "group", "split", "row" (in the source) and the per-item options."""

    features: Columns  # the position features, and the columns to split by
    scores: Columns
    roles: Columns
    loci: Columns = field(default_factory=dict)  # what to sort by within a genome

    def __len__(self) -> int:
        return len(self.roles["label"])

    @property
    def scratch(self) -> Scratch:
        return self.roles["label"].scratch

    @property
    def _flat(self) -> Columns:
        """All columns, under names that cannot clash."""
        return {f"{kind}/{name}": column for kind in _KINDS for name, column in getattr(self, kind).items()}

    @classmethod
    def _of_flat(cls, columns: Columns) -> Self:
        kinds: dict[str, dict[str, Column]] = {kind: {} for kind in _KINDS}
        for key, column in columns.items():
            kind, _, name = key.partition("/")
            kinds[kind][name] = column
        return cls(**kinds)

    def where(self, mask: Column) -> Self:
        return self._of_flat({key: column.where(mask) for key, column in self._flat.items()})

    def parts(self, part: Column, count: int) -> Iterator[Self]:
        """The items of each value of `part`, from 0 to `count` - 1."""
        for frames in partition(self._flat, part, count):
            yield self._of_flat(stored_columns(rebatched(frames, piece_rows(len(self._flat))), self.scratch))

    def by_genome(self, sort: bool = False) -> Self:
        """In pieces of whole genomes, which follow in the order of their names.

        Items keep their order within a piece, unless they are to be sorted along their genomes.
        """
        items = replace(self, roles={name: column for name, column in self.roles.items() if name != "row" or not sort})
        piece, sizes, subject = self._pieces()
        item_bytes = max(SCORING_BYTES, SORTING_BYTES * sort + SORTING_COPIES * _row_bytes(items._flat))
        self.scratch.fit_pieces(int(sizes.max()) * item_bytes, 0, subject)

        def arranged(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
            frame = pl.concat(frames, rechunk=True)
            return _along_genomes(frame) if sort else frame

        frames = self.scratch.map(arranged, partition(items._flat, piece, len(sizes)))
        return self._of_flat(stored_columns(frames, self.scratch))

    def _pieces(self) -> tuple[Column, np.ndarray, str]:
        """Each item's piece, the size of each piece, and words for what makes the largest so large."""
        zeros = self.roles["label"].map(lambda labels: np.zeros(len(labels), np.int64))
        if "group" not in self.roles:
            return zeros, np.array([len(self)]), f"With no genome column (--group-col), all {len(self):,} items"
        require_names(self.roles["group"].dtype, "The genome or group")
        group = self.roles["group"].map(lambda names: as_series(names, "groups"))
        genomes = group.value_counts("The names of the genomes or groups")
        sizes = genomes["count"].to_numpy()
        # A piece takes the genomes that start within its rows.
        firsts = np.unique((np.cumsum(sizes) - sizes) // piece_rows(len(self._flat)), return_index=True)[1]
        bounds = genomes["value"][firsts[1:]]
        piece = group.map(lambda names: bounds.search_sorted(names, "right").cast(pl.Int64)) if len(bounds) else zeros
        largest = genomes["value"][int(sizes.argmax())]
        return piece, np.add.reduceat(sizes, firsts), f"The {sizes.max():,} items of the genome or group {largest!r}"


def _row_bytes(columns: Columns) -> int:
    """Judged by the first piece that has rows. Polars does not count the 16 bytes that point to each string."""
    lengths = next(iter(columns.values())).lengths
    number = int(np.argmax(lengths))
    pieces = (column.piece(number) for column in columns.values())
    return sum(int(piece.estimated_size()) // len(piece) + 16 * (piece.dtype == pl.String) for piece in pieces)


def _along_genomes(frame: pl.DataFrame) -> pl.DataFrame:
    """Sorted by genome and locus. Items at one locus, or without one, are shuffled whatever their order was."""

    def of(kind: str, names: Sequence[str] | None = None) -> list[pl.Series]:
        if names is None:
            return [series for series in frame if series.name.startswith(f"{kind}/")]
        return [frame[f"{kind}/{name}"] for name in names if f"{kind}/{name}" in frame]

    shuffled = shuffling_keys([*of("features"), *of("roles", ("label", "group", "split"))], of("scores"))
    keys = pl.DataFrame([*of("roles", ["group"]), *of("loci"), pl.Series("shuffled", shuffled)])
    order = keys.select(pl.arg_sort_by(keys.columns)).to_series()
    return frame.drop(series.name for series in of("loci"))[order]


def shuffling_keys(columns: Sequence[pl.Series], tie_breaks: Sequence[pl.Series] = ()) -> np.ndarray:
    """Keys that sort rows into a random order that depends only on their values, and that scatter equal rows.

    `tie_breaks` only decides which of the equal rows goes where, so adding a model leaves row zero as it was.
    """
    keys = _hashed(columns)
    order = np.lexsort([_hashed(tie_breaks), keys] if tie_breaks else [keys])
    ordered, occurrence = keys[order], np.empty(len(keys), np.uint32)
    occurrence[order] = np.arange(1, len(keys) + 1) - np.searchsorted(ordered, ordered)
    return combine(keys, occurrence)


def _hashed(columns: Sequence[pl.Series]) -> np.ndarray:
    def bits(cells: pl.Series) -> np.ndarray:
        if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
            return cells.cast(pl.Float64).to_numpy().view(np.uint64)
        return hash_text(as_string(cells))

    # A slice at a time, since the hash of a text takes many times its memory.
    hashes, rows = np.empty(len(columns[0]), np.uint64), piece_rows(len(columns))
    for start in range(0, len(hashes), rows):
        hashes[start : start + rows] = combine(*(bits(cells[start : start + rows]) for cells in columns))
    return hashes
