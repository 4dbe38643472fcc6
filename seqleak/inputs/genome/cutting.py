"""Sequences cut from a genome.

The genome streams past once, and the regions that items cover go to a scratch file: the excerpt. Any process can then
cut any batch of items from it. Nothing is kept per item.
"""

import mmap
import os
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl
import pyarrow as pa

from seqleak.core.chromosomes import chromosome_name
from seqleak.core.errors import InputError
from seqleak.dna.sequences import gather, offsets_of
from seqleak.inputs.files import MAX_BASES, TOO_LONG
from seqleak.inputs.genome.files import stream_genome
from seqleak.inputs.names import listed

REGION_GAP = 2048  # intervals nearer than this make one region, which bounds the regions by the genome's size
MAPPED_BYTES = 16 << 20  # of the excerpt at a time
# A position in the genome is one int64: the chromosome's number, above 40 bits for the position within it.
_POSITION_BITS = 40
_LAST_POSITION = (1 << _POSITION_BITS - 1) - 1
_COMPLEMENT = bytes.maketrans(b"ACGTURYKMBDHVacgturykmbdhv", b"TGCAAYRMKVHDBtgcaayrmkvhdb")
_NOT_BASES = bytes(set(range(256)) - set(b"ACGTUNRYSWKMBDHVXacgtunryswkmbdhvx.-"))


@dataclass(frozen=True)
class Excerpt:
    bases: Path
    index: Path  # .npy with two rows: where each region starts in the genome, and in `bases`
    chromosomes: pl.Series  # by number

    def sequences(self, intervals: pl.DataFrame) -> pl.Series:
        starts, lengths = _positions(intervals, self.chromosomes)
        in_genome, in_file = np.load(self.index, mmap_mode="r")
        region = np.searchsorted(in_genome, starts, "right") - 1
        starts += in_file[region] - in_genome[region]
        minus = intervals["strand"].eq_missing("-").to_numpy()
        # Items are cut in groups of one strand and one part of the file, and then put back in their order.
        groups = starts // MAPPED_BYTES * 2 + minus
        order = np.argsort(groups, kind="stable")
        members = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
        with open(self.bases, "rb") as file:
            parts = [_cut(file, starts[some], lengths[some], minus[some[0]]) for some in members]
        return pl.Series(pa.concat_arrays(parts).take(np.argsort(order)))


def _cut(file: BinaryIO, starts: np.ndarray, lengths: np.ndarray, minus: bool) -> pa.Array:
    bases = b""
    if lengths.any():
        step = -1 if minus else 1
        mapped = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
        bases = gather(mapped, starts[::step], lengths[::step]).raw[::step].tobytes()
    bases = bases.translate(_COMPLEMENT) if minus else bases
    return pa.LargeStringArray.from_buffers(len(starts), pa.py_buffer(offsets_of(lengths)), pa.py_buffer(bases))


class GenomeCuts:
    """Writes the excerpt once for each scratch folder."""

    def __init__(self, genomes: Sequence[Path]) -> None:
        self.genomes = tuple(genomes)
        self._lock = threading.Lock()
        self._excerpts: dict[Path, Excerpt] = {}
        self._own_scratch: tempfile.TemporaryDirectory[str] | None = None

    def excerpt(self, scratch: Path | None, intervals: Callable[[], Iterable[pl.DataFrame]]) -> Excerpt:
        """Without a scratch folder, the files are temporary ones that live as long as the task."""
        with self._lock:
            if scratch is None:
                self._own_scratch = self._own_scratch or tempfile.TemporaryDirectory(prefix="seqleak-")
                scratch = Path(self._own_scratch.name)
            scratch = scratch.absolute()
            if scratch not in self._excerpts or not self._excerpts[scratch].index.exists():
                scratch.mkdir(parents=True, exist_ok=True)
                folder = Path(tempfile.mkdtemp(prefix="genome-", dir=scratch))
                self._excerpts[scratch] = _write_excerpt(self.genomes, intervals(), folder)
            return self._excerpts[scratch]


def _write_excerpt(genomes: Sequence[Path], intervals: Iterable[pl.DataFrame], folder: Path) -> Excerpt:
    last_intervals, starts, ends = _covered_regions(intervals)
    excerpt = Excerpt(folder / "bases", folder / "regions.npy", last_intervals["key"])
    offsets = offsets_of(ends - starts)[:-1]
    np.save(excerpt.index, np.stack([starts, offsets]))
    with open(excerpt.bases, "wb") as file:
        for first, bases in _needed_bases(genomes, last_intervals):
            low, high = np.searchsorted(ends, first, "right"), np.searchsorted(starts, first + len(bases))
            if low < high:
                lefts, rights = (np.clip(edges[low:high] - first, 0, len(bases)) for edges in (starts, ends))
                file.seek(offsets[low] + first + lefts[0] - starts[low])
                file.write(gather(np.frombuffer(bases, np.uint8), lefts, rights - lefts).raw.data)
    return excerpt


def _covered_regions(intervals: Iterable[pl.DataFrame]) -> tuple[pl.DataFrame, np.ndarray, np.ndarray]:
    """For each chromosome the interval that ends last; and the starts and ends of the regions, in order."""
    last = pl.DataFrame(schema={"key": pl.String, "chrom": pl.String, "start": pl.Int64, "end": pl.Int64})
    regions = [np.empty((2, 0), np.int64)]
    for frame in intervals:
        if len(too_long := frame.filter(pl.col("end") - pl.col("start") > MAX_BASES)):
            raise InputError(f"The interval {_shown(too_long.row(0, named=True))} is {TOO_LONG}.")
        keyed = frame.select(chromosome_name(pl.col("chrom")).alias("key"), "chrom", "start", "end")
        last = pl.concat([last, keyed]).group_by("key", maintain_order=True).agg(pl.all().get(pl.col("end").arg_max()))
        starts, lengths = _positions(frame, last["key"])
        regions.append(np.stack([starts, starts + lengths]))
        if sum(some.size for some in regions[1:]) > regions[0].size // 2:
            regions = [_merged(regions)]
    starts, ends = _merged(regions)
    return last, starts, ends


def _merged(regions: list[np.ndarray]) -> np.ndarray:
    joined = np.concatenate(regions, axis=1)
    joined.sort(axis=1)  # a union needs no pairing: it has a gap wherever the nth end lies before the next start
    gaps = np.flatnonzero(joined[0, 1:] > joined[1, :-1] + REGION_GAP)
    return np.stack([joined[0, np.r_[0, gaps + 1]], joined[1, np.r_[gaps, -1]]]) if joined.size else joined


def _positions(intervals: pl.DataFrame, chromosomes: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """Where the intervals start in the genome, and their lengths."""
    number = chromosome_name(pl.col("chrom")).cast(pl.Enum(chromosomes)).to_physical().cast(pl.Int64)
    start = number * (1 << _POSITION_BITS) + pl.col("start").clip(upper_bound=_LAST_POSITION)
    found = intervals.select(start=start, length=pl.col("end") - pl.col("start"))
    return found["start"].to_numpy(writable=True), found["length"].to_numpy()


def _needed_bases(genomes: Sequence[Path], last_intervals: pl.DataFrame) -> Iterator[tuple[int, bytes]]:
    """The chromosomes that have items, in blocks with their positions. Intervals outside the genome are refused."""
    numbers = {key: number for number, key in enumerate(last_intervals["key"])}
    sizes: dict[str, int] = {}
    keys: dict[str, str] = {}
    for genome in genomes:
        for name, offset, bases in stream_genome(genome):
            if name not in keys:
                keys[name] = pl.select(chromosome_name(pl.lit(name))).item()
            if (key := keys[name]) in numbers:
                if offset == 0 and key in sizes:
                    raise InputError(f"--genome has two records for {name}, so it is unclear which one to cut from.")
                if len(bases.translate(None, _NOT_BASES)) < len(bases):
                    raise InputError(f"{genome}: the record {name} has letters that are not nucleotide codes.")
                sizes[key] = offset + len(bases)
                yield (numbers[key] << _POSITION_BITS) + offset, bases
    for last in last_intervals.iter_rows(named=True):
        if last["key"] not in sizes:
            raise InputError(
                f"The chromosome {last['chrom']} is not in {listed(map(os.fspath, genomes))}, "
                f"whose records are {listed(keys, 5)}. Give the genome that the coordinates refer to."
            )
        if last["end"] > sizes[last["key"]]:
            raise InputError(
                f"The interval {_shown(last)} ends beyond its chromosome, which has {sizes[last['key']]:,} bases "
                "in --genome. Give the assembly that the coordinates refer to."
            )


def _shown(interval: dict[str, object]) -> str:
    return "{chrom}:{start}-{end}".format(**interval)
