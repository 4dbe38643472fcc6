"""Constant segments that many items carry at one place, and the libraries into which they divide the items."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from seqleak.core.findings import Levels
from seqleak.dna.hashing import mix
from seqleak.dna.sequences import decode
from seqleak.engine.tables import Frame, Table
from seqleak.engine.workspace import Workspace
from seqleak.items.regions import MAX_FIXED_LENGTH, NO_BASE, Region
from seqleak.items.sample import ItemSample
from seqleak.items.table import sequence_items

K = 21
_SAMPLE = 2000  # distinct sequences, which measure a share of 5% to within 1%
_MIN_CARRIERS = 5
_TOGETHER = 0.8  # the Jaccard index of their carriers at which two k-mers belong to one segment
_MAX_SEGMENTS, _MAX_SEEDS = 24, 256  # per region
_BATCH_ITEMS = 1 << 14


@dataclass(frozen=True)
class Segment:
    probes: list[tuple[Region, np.ndarray]]  # its first, middle and last k-mer: where it lies, and its bases
    kmers: int

    @property
    def first_kmer(self) -> str:
        return decode(self.probes[0][1])

    def carried_by(self, sample: ItemSample, numbers: np.ndarray) -> np.ndarray:
        return np.sum([(region.read(sample, numbers) == bases).all(1) for region, bases in self.probes], axis=0) >= 2


@dataclass(frozen=True)
class Libraries:
    segments: list[Segment]
    shares: list[float]  # of the items that carry each segment
    sizes: list[int]  # of the libraries, from the largest
    library: Table  # per item: its index in `sizes`, or null in a library too small to count


def find_libraries(workspace: Workspace, levels: Levels) -> Libraries:
    engine, task_items = workspace.engine, sequence_items(workspace)
    segments = [segment for element in range(task_items.width) for segment in _segments(workspace, element, levels)]
    salts = mix(np.arange(len(segments)))

    def probe(rows: pl.DataFrame) -> Frame:
        batch, everyone = ItemSample(task_items, rows["item"].to_numpy()), np.arange(len(rows))
        carried = np.array([segment.carried_by(batch, everyone) for segment in segments], bool).reshape(-1, len(rows))
        return {"pattern": salts @ carried, **{f"segment_{number}": flags for number, flags in enumerate(carried)}}

    probed = engine.transform(probe, task_items.table.select("item"), _BATCH_ITEMS if segments else None)
    least = levels["min_group_share"] * len(task_items)
    kept = engine.fetch("libraries", {"least": least}, patterns=probed.select("pattern"))
    library = pl.col("pattern").replace_strict(kept["pattern"], range(len(kept)), default=None, return_dtype=pl.Int32)
    carriers = engine.totals(probed, **{name: pl.col(name) for name in probed.columns[1:]}) if segments else {}
    shares = [count / len(task_items) for count in carriers.values()]
    return Libraries(segments, shares, kept["items"].to_list(), engine.select(probed, library=library))


def _segments(workspace: Workspace, element: int, levels: Levels) -> Iterator[Segment]:
    # Each sequence counts once: a much repeated item is a duplicate, not a backbone.
    task_items = sequence_items(workspace)
    values = {"width": task_items.width, "element": element, "most": _SAMPLE}
    numbers = workspace.engine.fetch("lowest_hashes", values, elements=task_items.elements.select("slot", "forward"))
    sample = ItemSample(task_items, numbers["item"].sort().to_numpy())
    lengths, by_hash = sample.lengths[:, element], np.searchsorted(sample.numbers, numbers["item"])
    if (longest := int(lengths.max())) < K:
        return
    if lengths.min() == longest <= MAX_FIXED_LENGTH:
        regions = [Region(element, "start", 0, longest)]
    else:
        width = min(longest, MAX_FIXED_LENGTH // 2)
        regions = [Region(element, "start", 0, width), Region(element, "end", -width, width)]
    for region in regions:
        bases = region.read(sample, by_hash)
        columns, carriers = _constant_kmers(bases, levels)
        for members in _clusters(carriers, levels["min_kmers"]):
            probed = members[[0, len(members) // 2, -1]]
            probes = [(region.part(int(columns[i]), K), bases[carriers[i].argmax(), columns[i] :][:K]) for i in probed]
            yield Segment(probes, len(members))


def _constant_kmers(bases: np.ndarray, levels: Levels) -> tuple[np.ndarray, np.ndarray]:
    """The column of each k-mer that many rows have there and few elsewhere, and which rows hold it."""
    # Three bits a letter, so that a k-mer with another letter than A, C, G or T shows in one of these bits.
    other_bits = np.uint64(NO_BASE * (8**K - 1) // 7)
    letters = np.ascontiguousarray(bases.T)
    triples = (letters[:-2].astype(np.uint16) << 6) | (letters[1:-1] << 3) | letters[2:]
    kmers = np.zeros((len(letters) - K + 1, len(bases)), np.uint64)
    for shift in range(0, K, 3):
        kmers <<= np.uint64(9)
        kmers |= triples[shift : shift + len(kmers)]
    needed = max(int(np.ceil(levels["min_df"] * len(bases))), _MIN_CARRIERS)
    if needed > len(bases):
        return np.zeros(0, int), np.zeros((0, len(bases)), bool)
    ordered = np.sort(kmers, axis=1)
    starts = ordered[:, : len(bases) - needed + 1]
    frequent = (starts == ordered[:, needed - 1 :]) & ((starts & other_bits) == 0)
    frequent[:, 1:] &= starts[:, 1:] != starts[:, :-1]
    columns, values = np.nonzero(frequent)[0], starts[frequent]
    carriers = np.array([kmers[column] == value for column, value in zip(columns, values, strict=True)], bool)
    carriers = carriers.reshape(len(columns), len(bases))
    everywhere = np.sort(kmers, axis=None) if len(values) else values
    occurrences = np.searchsorted(everywhere, values, "right") - np.searchsorted(everywhere, values)
    placed = carriers.sum(1) >= levels["pos_consistency"] * occurrences
    return columns[placed], carriers[placed]


def _clusters(carriers: np.ndarray, least: int) -> list[np.ndarray]:
    """Sets of at least `least` k-mers that the same rows hold, the most widely held first."""
    bits, sizes = np.packbits(carriers, axis=1), carriers.sum(1)
    left = np.argsort(-sizes, kind="stable")
    clusters: list[np.ndarray] = []
    for _ in range(_MAX_SEEDS):
        if not len(left) or len(clusters) == _MAX_SEGMENTS:
            break
        shared = np.bitwise_count(bits[left] & bits[left[0]]).sum(1, dtype=np.int64)
        together = shared >= _TOGETHER * (sizes[left] + sizes[left[0]] - shared)
        if together.sum() >= least:
            clusters.append(np.sort(left[together]))
        left = left[~together]
    return clusters
