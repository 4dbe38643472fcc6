"""Genes in order along their contigs. Coordinates are 1-based and inclusive."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.position.arguments import as_codes, as_frame, as_numbers, as_series, listed, require_columns
from seqleak.stats.ranks import crossed

KEYS = ("genome_id", "contig")
_STRANDS = {"+": 1, "1": 1, "+1": 1, "1.0": 1, "true": 1, "-": -1, "-1": -1, "-1.0": -1, "0": -1, "false": -1}


@dataclass(frozen=True)
class Genes:
    """The genes of a table, contig after contig, each contig's in the table's order."""

    contigs: pl.DataFrame  # the key columns that the table has, one row per contig
    offsets: np.ndarray  # where each contig's genes begin, and the last one's end
    row: np.ndarray  # in the table
    start: np.ndarray
    end: np.ndarray
    strand: np.ndarray  # 1 or -1

    def __len__(self) -> int:
        return len(self.row)

    @cached_property
    def contig(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    def locate(self, index: Any, name: str, contig: np.ndarray | int) -> np.ndarray:
        """The numbers, in this table, of genes that are given by their index within a contig."""
        indices = as_integers(index, name)
        sizes = np.diff(self.offsets)[contig]
        if (outside := (indices < 0) | (indices >= sizes)).any():
            raise InputError(
                f"{name} is outside its contig's genes for {int(outside.sum()):,} pairs, such as "
                f"{indices[outside][0]}. Indices start at 0 on each contig."
            )
        return self.offsets[contig] + indices

    def find_contigs(self, count: int, **keys: Any) -> np.ndarray | int:
        """The number of the contig of each of `count` pairs, from their genome_id and contig."""
        given = {name: value for name, value in keys.items() if value is not None and name in self.contigs}
        known = self.contigs.select(pl.col(name).cast(pl.String) for name in given)
        if len(self.offsets) > 2 and (not given or known.is_duplicated().any()):
            raise InputError("The genes lie on several contigs or genomes: give each pair's genome_id and contig.")
        if not given:
            return 0
        wanted = pl.DataFrame(
            {
                name: as_series(np.full(count, value) if np.ndim(value) == 0 else value, name, count).cast(pl.String)
                for name, value in given.items()
            }
        )
        joined = wanted.join(known.with_row_index("number"), on=list(given), how="left", maintain_order="left")
        if len(lost := joined.filter(pl.col("number").is_null())):
            examples = listed(lost.drop("number").unique(maintain_order=True).rows())
            raise InputError(f"{len(lost):,} pairs are on a contig that has no genes in the table: {examples}.")
        return joined["number"].to_numpy()


def read_genes(coords: Any) -> Genes:
    frame = as_frame(coords, "coords")
    require_columns(frame.columns, ("start", "end", "strand"), "A table of genes")
    if frame.is_empty():
        raise InputError("The table of genes is empty.")
    keys = [name for name in KEYS if name in frame]
    contig = np.zeros(len(frame), np.int64)
    for name in keys:
        contig = crossed(contig, as_codes(frame[name], f"The column {name!r}")[0])
    _, first, contig = np.unique(contig, return_index=True, return_inverse=True)
    row = np.argsort(first[contig], kind="stable")  # contigs in the order of their first appearance
    offsets = np.concatenate([[0], np.cumsum(np.bincount(contig)[np.argsort(first)])])
    start, end = (as_integers(frame[name], f"The column {name!r}")[row] for name in ("start", "end"))
    if (backwards := end < start).any():
        raise InputError(f"{int(backwards.sum()):,} genes end before they start, such as row {row[backwards][0]}.")
    # Nested genes and those across the origin step back here and there; a table in another order does it all the time.
    steps_back = (np.diff(start) < 0) & (np.diff(end) < 0) & (np.diff(contig[row]) == 0)
    if steps_back.sum() > max(1, len(frame) / 4):
        raise InputError("The genes are not in genome order: sort them by start within each contig.")
    contigs = frame.select(keys)[np.sort(first)] if keys else pl.DataFrame()
    return Genes(contigs, offsets, row, start, end, _signs(frame["strand"])[row])


def as_integers(values: Any, name: str) -> np.ndarray:
    numbers = as_numbers(np.atleast_1d(values) if np.ndim(values) == 0 else values, name)
    if (wrong := ~(np.abs(numbers) < 2**40) | (numbers != np.floor(numbers))).any():
        raise InputError(f"{name} must hold whole numbers below 2^40, but has {numbers[wrong][0]}.")
    return numbers.astype(np.int64)


def _signs(strand: pl.Series) -> np.ndarray:
    signs = strand.cast(pl.String).str.strip_chars().replace_strict(_STRANDS, default=None, return_dtype=pl.Int8)
    if signs.null_count():
        raise InputError(f"A strand must be + or -, or 1 or -1, not {strand.filter(signs.is_null())[0]!r}.")
    return signs.to_numpy()
