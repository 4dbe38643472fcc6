"""Sequences cut from a genome.

The genome streams past once, and the regions that items cover go to a scratch file: the excerpt. Any process can then
cut any batch of items from it. Nothing is kept per item.
"""

import mmap
import tempfile
import threading
from collections import defaultdict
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
from seqleak.inputs.columns.intervals import LISTED_END, LISTED_START, REFERENCE_ALLELE, assembly_names
from seqleak.inputs.files import MAX_BASES, TOO_LONG
from seqleak.inputs.genome.files import Genome, stream_genome
from seqleak.inputs.names import listed

REGION_GAP = 2048  # intervals nearer than this make one region, which bounds the regions by the genome's size
MAPPED_BYTES = 16 << 20  # of the excerpt at a time
# A position in the genome is one int64: the chromosome's number, above 40 bits for the position within it.
_POSITION_BITS = 40
_LAST_POSITION = (1 << _POSITION_BITS - 1) - 1
_COMPLEMENT = bytes.maketrans(b"ACGTURYKMBDHVacgturykmbdhv", b"TGCAAYRMKVHDBtgcaayrmkvhdb")
_NOT_BASES = bytes(set(range(256)) - set(b"ACGTUNRYSWKMBDHVXacgtunryswkmbdhvx.-"))
_ALLELE_END = pl.col(LISTED_START) + pl.col(REFERENCE_ALLELE).str.len_bytes().fill_null(1)


@dataclass(frozen=True)
class Excerpt:
    bases: Path
    index: Path  # .npy with two rows: where each region starts in the genome, and in `bases`
    chromosomes: pl.Series  # their keys, by number
    sizes: pl.Series

    def with_sequences(self, batch: pl.DataFrame) -> pl.DataFrame:
        """Items with `sequence_0`, and with their context clipped at the end of the chromosome."""
        sizes = self.sizes.gather(batch.select(_number(batch, self.chromosomes)).to_series())
        batch = batch.with_columns(pl.col("start", "end").clip(upper_bound=sizes))
        if REFERENCE_ALLELE in batch:
            self._check_alleles(batch)
        return batch.insert_column(batch.get_column_index("label") + 1, self._sequences(batch).alias("sequence_0"))

    def _check_alleles(self, batch: pl.DataFrame) -> None:
        variants = batch.with_columns(start=LISTED_START, end=_ALLELE_END, strand=pl.lit("+"))
        variants = variants.with_columns(found=self._sequences(variants).str.to_uppercase())
        found, allele = pl.col("found"), pl.col(REFERENCE_ALLELE)
        if len(wrong := variants.filter(found != allele, ~(found + allele).str.contains("[^ACGT]"))):
            first = wrong.row(0, named=True)
            raise InputError(
                f"The variant at {first['chrom']}:{first['start'] + 1} has the reference allele "
                f"{first[REFERENCE_ALLELE][:30]}, where --genome has {first['found'][:30]}; {len(wrong):,} of "
                f"{len(batch):,} variants read with it differ. Likely causes: the genome is another assembly, or pos "
                "counts from 0 and not from 1."
            )

    def _sequences(self, intervals: pl.DataFrame) -> pl.Series:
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

    def __init__(self, genomes: Sequence[Genome]) -> None:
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


def _write_excerpt(genomes: Sequence[Genome], intervals: Iterable[pl.DataFrame], folder: Path) -> Excerpt:
    last_intervals, starts, ends = _covered_regions(intervals)
    bases_path, index_path = folder / "bases", folder / "regions.npy"
    offsets = offsets_of(ends - starts)[:-1]
    np.save(index_path, np.stack([starts, offsets]))
    sizes = np.zeros(len(last_intervals), np.int64)
    with open(bases_path, "wb") as file:
        for first, bases in _needed_bases(genomes, last_intervals, sizes):
            low, high = np.searchsorted(ends, first, "right"), np.searchsorted(starts, first + len(bases))
            if low < high:
                lefts, rights = (np.clip(edges[low:high] - first, 0, len(bases)) for edges in (starts, ends))
                file.seek(offsets[low] + first + lefts[0] - starts[low])
                file.write(gather(np.frombuffer(bases, np.uint8), lefts, rights - lefts).raw.data)
    return Excerpt(bases_path, index_path, last_intervals["key"], pl.Series(sizes))


def _covered_regions(intervals: Iterable[pl.DataFrame]) -> tuple[pl.DataFrame, np.ndarray, np.ndarray]:
    """For each chromosome the interval that ends last; and the starts and ends of the regions, in order."""
    last = pl.DataFrame()
    regions = [np.empty((2, 0), np.int64)]
    for frame in intervals:
        if len(too_long := frame.filter(pl.col("end") - pl.col("start") > MAX_BASES)):
            raise InputError(f"The interval {_shown(too_long.row(0, named=True))} is {TOO_LONG}.")
        assembly = pl.col("assembly") if "assembly" in frame else pl.lit(None, pl.String)
        keyed = frame.select("chrom", key=_key(frame), assembly=assembly, start=LISTED_START, end=LISTED_END)
        last = pl.concat([last, keyed], how="diagonal")
        last = last.group_by("key", maintain_order=True).agg(pl.all().get(pl.col("end").arg_max()))
        if REFERENCE_ALLELE in frame:  # a long deletion may reach past its window
            frame = frame.with_columns(
                start=pl.min_horizontal("start", LISTED_START), end=pl.max_horizontal("end", _ALLELE_END)
            )
        starts, lengths = _positions(frame, last["key"])
        regions.append(np.stack([starts, starts + lengths]))
        if sum(some.size for some in regions[1:]) > regions[0].size // 2:
            regions = [_merged(regions)]
    if last.is_empty():
        last = pl.DataFrame(schema=dict.fromkeys(("key", "chrom", "assembly"), pl.String))
    starts, ends = _merged(regions)
    return last, starts, ends


def _merged(regions: list[np.ndarray]) -> np.ndarray:
    joined = np.concatenate(regions, axis=1)
    joined.sort(axis=1)  # a union needs no pairing: it has a gap wherever the nth end lies before the next start
    gaps = np.flatnonzero(joined[0, 1:] > joined[1, :-1] + REGION_GAP)
    return np.stack([joined[0, np.r_[0, gaps + 1]], joined[1, np.r_[gaps, -1]]]) if joined.size else joined


def _key(intervals: pl.DataFrame) -> pl.Expr:
    name = chromosome_name(pl.col("chrom"))
    return pl.col("assembly") + "\t" + name if "assembly" in intervals else name


def _number(intervals: pl.DataFrame, chromosomes: pl.Series) -> pl.Expr:
    return _key(intervals).cast(pl.Enum(chromosomes)).to_physical().cast(pl.Int64)


def _positions(intervals: pl.DataFrame, chromosomes: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """Where the intervals start in the genome, and their lengths."""
    number = _number(intervals, chromosomes)
    start = number * (1 << _POSITION_BITS) + pl.col("start").clip(upper_bound=_LAST_POSITION)
    found = intervals.select(start=start, length=pl.col("end") - pl.col("start"))
    return found["start"].to_numpy(writable=True), found["length"].to_numpy()


def _needed_bases(
    genomes: Sequence[Genome], chromosomes: pl.DataFrame, sizes: np.ndarray
) -> Iterator[tuple[int, bytes]]:
    """The chromosomes that have items, in blocks with their positions. Their sizes are filled in on the way."""
    chromosomes = chromosomes.with_row_index("number").with_columns(name=chromosome_name(pl.col("chrom")))
    for paths, own in _by_genome(genomes, chromosomes):
        numbers = dict(own.select("name", "number").iter_rows())
        names: dict[str, str] = {}
        for path in paths:
            for record, offset, bases in stream_genome(path):
                if record not in names:
                    names[record] = pl.select(chromosome_name(pl.lit(record))).item()
                if (number := numbers.get(names[record])) is None:
                    continue
                if offset == 0 and sizes[number]:
                    raise InputError(f"--genome has two records for {record}, so it is unclear which one to cut from.")
                if len(bases.translate(None, _NOT_BASES)) < len(bases):
                    raise InputError(f"{path}: the record {record} has letters that are not nucleotide codes.")
                sizes[number] = offset + len(bases)
                yield (number << _POSITION_BITS) + offset, bases
        for last in own.iter_rows(named=True):
            if not (size := sizes[last["number"]]):
                raise InputError(
                    f"The chromosome {last['chrom']} is not in {listed(paths)}, whose records are {listed(names, 5)}. "
                    "Give the genome that the coordinates refer to."
                )
            if last["end"] > size:
                raise InputError(
                    f"The interval {_shown(last)} ends beyond its chromosome, which has {size:,} bases in --genome. "
                    "Give the assembly that the coordinates refer to."
                )


def _by_genome(genomes: Sequence[Genome], chromosomes: pl.DataFrame) -> list[tuple[list[Path], pl.DataFrame]]:
    """The chromosomes with the files that hold them: those named after their assembly, or else all the others."""
    names = assembly_names(pl.Series([genome.assembly for genome in genomes], dtype=pl.String))
    files: dict[str | None, list[Path]] = defaultdict(list)
    present = set(chromosomes["assembly"])
    for genome, name in zip(genomes, names, strict=True):
        files[name if name and name in present else None].append(genome.path)
    rest = chromosomes.filter(~pl.col("assembly").is_in([name for name in files if name]).fill_null(False))
    # A genome that is named after no assembly still serves a lone one: species may say human, and a registry hg38.
    misnamed = len(present) > 1 and any(name and name not in present for name in names)
    if len(rest) and (None not in files or misnamed or rest["name"].is_duplicated().any()):
        raise InputError(
            f"--genome does not say which file is {listed(map(repr, rest['assembly'].unique(maintain_order=True)))}. "
            "Give each assembly its own, as --genome NAME=FILE,NAME=FILE."
        )
    return [
        (paths, chromosomes.filter(assembly=name) if name else rest)
        for name, paths in files.items()
        if name or len(rest)
    ]


def _shown(interval: dict[str, object]) -> str:
    return "{chrom}:{start}-{end}".format(**interval)
