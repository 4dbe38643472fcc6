"""Sequences cut from a genome. The genome streams past once, and the pieces go to a temporary file in item order."""

import os
import tempfile
import threading
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl
import pyarrow as pa

from seqleak.core.errors import InputError
from seqleak.inputs.files import MAX_BASES, TOO_LONG
from seqleak.inputs.genomes import stream_genome
from seqleak.inputs.names import listed

_COMPLEMENT = bytes.maketrans(b"ACGTURYKMBDHVacgturykmbdhv", b"TGCAAYRMKVHDBtgcaayrmkvhdb")
_NOT_BASES = bytes(set(range(256)) - set(b"ACGTUNRYSWKMBDHVXacgtunryswkmbdhvx.-"))


def _bare(chrom: str) -> str:
    """A chromosome's name as UCSC and Ensembl share it."""
    name = chrom.lower().removeprefix("chr")
    return "m" if name == "mt" else name


class GenomeCuts:
    """Cuts on first use, and keeps the result for as long as the task lives."""

    def __init__(self, genomes: Sequence[Path]) -> None:
        self.genomes = tuple(genomes)
        self._lock = threading.Lock()
        self._cut: tuple[IO[bytes], np.ndarray] | None = None

    def sequences(self, first: int, count: int, all_intervals: Callable[[], pl.DataFrame]) -> pl.Series:
        """The sequences of consecutive items."""
        with self._lock:
            if self._cut is None:
                scratch = tempfile.TemporaryFile(prefix="seqleak-")  # noqa: SIM115
                weakref.finalize(self, scratch.close)
                self._cut = scratch, _cut(self.genomes, all_intervals(), scratch)
            file, offsets = self._cut
            offsets = offsets[first : first + count + 1]
            file.seek(offsets[0])
            bases = file.read(offsets[-1] - offsets[0])
        return pl.Series(
            pa.LargeStringArray.from_buffers(count, pa.py_buffer(offsets - offsets[0]), pa.py_buffer(bases))
        )


def _cut(genomes: Sequence[Path], intervals: pl.DataFrame, file: IO[bytes]) -> np.ndarray:
    """Write each item's bases at its offset, and return the offsets."""
    lengths = (intervals["end"] - intervals["start"]).to_numpy()
    if lengths.max() > MAX_BASES:
        raise InputError(f"The interval {_shown(intervals, int(lengths.argmax()))} is {TOO_LONG}.")
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    bare = intervals["chrom"].replace_strict({name: _bare(name) for name in intervals["chrom"].unique()})
    items = intervals.with_columns(bare=bare, offset=offsets[:-1], minus=pl.col("strand").eq_missing("-"))
    by_chrom = {name: some for (name,), some in items.sort("start").partition_by("bare", as_dict=True).items()}
    sizes: dict[str, int] = {}
    records: dict[str, None] = {}
    for genome in genomes:
        for name, offset, bases in stream_genome(genome):
            records[name] = None
            if (chrom := _bare(name)) in by_chrom:
                if offset == 0 and chrom in sizes:
                    raise InputError(f"--genome has two records for {name}, so it is unclear which one to cut from.")
                if len(bases.translate(None, _NOT_BASES)) < len(bases):
                    raise InputError(f"{genome}: the record {name} has letters that are not nucleotide codes.")
                sizes[chrom] = offset + len(bases)
                _write_pieces(by_chrom[chrom], offset, bases, file)
    for chrom, some in by_chrom.items():
        if chrom not in sizes:
            raise InputError(
                f"The chromosome {some['chrom'][0]} is not in {listed(map(os.fspath, genomes))}, "
                f"whose records are {listed(records, 5)}. Give the genome that the coordinates refer to."
            )
        if len(beyond := (some["end"] > sizes[chrom]).arg_true()):
            raise InputError(
                f"The interval {_shown(some, beyond[0])} ends beyond its chromosome, which has {sizes[chrom]:,} bases "
                "in --genome. Give the assembly that the coordinates refer to."
            )
    return offsets


def _write_pieces(items: pl.DataFrame, first: int, bases: bytes, file: IO[bytes]) -> None:
    last = first + len(bases)
    touched = items.filter((items["start"] < last) & (items["end"] > first))
    for start, end, offset, minus in touched.select("start", "end", "offset", "minus").iter_rows():
        low, high = max(start, first), min(end, last)
        piece = bases[low - first : high - first]
        file.seek(offset + (end - high if minus else low - start))
        file.write(piece.translate(_COMPLEMENT)[::-1] if minus else piece)


def _shown(intervals: pl.DataFrame, row: int) -> str:
    return "{}:{}-{}".format(*intervals.select("chrom", "start", "end").row(row))
