"""Constant segments that many items carry at one place, and the libraries into which they divide the items."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from seqleak.core.findings import Levels
from seqleak.dna.hashing import mix
from seqleak.dna.sequences import decode
from seqleak.engine.workspace import Workspace, table
from seqleak.items.stretches import MAX_FIXED_LENGTH, NO_BASE, Stretch
from seqleak.items.table import Items, sequence_items

K = 21
_SAMPLE = 2000  # distinct sequences, which measure a share of 5% to within 1%
_MIN_HOLDERS = 5
_TOGETHER = 0.8  # the Jaccard index of their holders at which two k-mers belong to one segment
_MAX_SEGMENTS, _MAX_SEEDS = 24, 256  # per stretch
_BATCH_ITEMS = 1 << 14


@dataclass(frozen=True)
class Segment:
    probes: list[tuple[Stretch, np.ndarray]]  # its first, middle and last k-mer: the place and the bases
    kmers: int

    @property
    def first_kmer(self) -> str:
        return decode(self.probes[0][1])

    def held_by(self, found: Items, numbers: np.ndarray) -> np.ndarray:
        return np.sum([(place.read(found, numbers) == bases).all(1) for place, bases in self.probes], axis=0) >= 2


@dataclass(frozen=True)
class Libraries:
    segments: list[Segment]
    shares: list[float]  # of the items that hold each segment
    library: np.ndarray  # per item, numbered from the largest; -1 in one too small to count


@table
def libraries(workspace: Workspace) -> Libraries:
    found, levels = sequence_items(workspace), workspace.thresholds["construction.library"]
    segments = [segment for element in range(len(found.stores)) for segment in _segments(found, element, levels)]
    if not segments:
        return Libraries([], [], np.zeros(len(found), np.int32))
    salts = mix(np.arange(len(segments)))

    def probe(first: int) -> tuple[np.ndarray, np.ndarray]:
        numbers = np.arange(first, min(first + _BATCH_ITEMS, len(found)))
        held = np.array([segment.held_by(found, numbers) for segment in segments])
        return salts @ held, held.sum(1)

    patterns, holders = zip(*workspace.map(probe, range(0, len(found), _BATCH_ITEMS)), strict=True)
    _, library, sizes = np.unique(np.concatenate(patterns), return_inverse=True, return_counts=True)
    rank = np.argsort(np.argsort(-sizes, kind="stable")).astype(np.int32)
    rank[sizes < levels["min_group_share"] * len(found)] = -1
    return Libraries(segments, (np.sum(holders, axis=0) / len(found)).tolist(), rank[library])


def _segments(found: Items, element: int, levels: Levels) -> Iterator[Segment]:
    # Each sequence counts once: a much repeated item is a duplicate, not a backbone.
    sample = np.unique(found.forward[:, element], return_index=True)[1][:_SAMPLE]
    lengths = found.lengths[sample, element]
    if (longest := int(lengths.max())) < K:
        return
    if lengths.min() == longest <= MAX_FIXED_LENGTH:
        stretches = [Stretch(element, "start", 0, longest)]
    else:
        width = min(longest, MAX_FIXED_LENGTH // 2)
        stretches = [Stretch(element, "start", 0, width), Stretch(element, "end", -width, width)]
    for stretch in stretches:
        bases = stretch.read(found, sample)
        columns, holders = _constant_kmers(bases, levels)
        for members in _clusters(holders, levels["min_kmers"]):
            probed = members[[0, len(members) // 2, -1]]
            probes = [(stretch.part(int(columns[i]), K), bases[holders[i].argmax(), columns[i] :][:K]) for i in probed]
            yield Segment(probes, len(members))


def _constant_kmers(bases: np.ndarray, levels: Levels) -> tuple[np.ndarray, np.ndarray]:
    """The column of each k-mer that many rows have there and few elsewhere, and which rows hold it."""
    # Three bits a letter, so that a k-mer with another letter than A, C, G or T shows in one of these bits.
    other_bits = np.uint64(NO_BASE * (8**K - 1) // 7)
    letters = np.ascontiguousarray(bases.T)
    triples = letters[:-2].astype(np.uint16) << 6 | letters[1:-1] << 3 | letters[2:]
    kmers = np.zeros((len(letters) - K + 1, len(bases)), np.uint64)
    for shift in range(0, K, 3):
        kmers <<= np.uint64(9)
        kmers |= triples[shift : shift + len(kmers)]
    needed = max(int(np.ceil(levels["min_df"] * len(bases))), _MIN_HOLDERS)
    if needed > len(bases):
        return np.zeros(0, int), np.zeros((0, len(bases)), bool)
    ordered = np.sort(kmers, axis=1)
    starts = ordered[:, : len(bases) - needed + 1]
    frequent = (starts == ordered[:, needed - 1 :]) & (starts & other_bits == 0)
    frequent[:, 1:] &= starts[:, 1:] != starts[:, :-1]
    columns, values = np.nonzero(frequent)[0], starts[frequent]
    holders = np.array([kmers[column] == value for column, value in zip(columns, values, strict=True)], bool)
    holders = holders.reshape(len(columns), len(bases))
    everywhere = np.sort(kmers, axis=None) if len(values) else values
    occurrences = np.searchsorted(everywhere, values, "right") - np.searchsorted(everywhere, values)
    placed = holders.sum(1) >= levels["pos_consistency"] * occurrences
    return columns[placed], holders[placed]


def _clusters(holders: np.ndarray, least: int) -> list[np.ndarray]:
    """Sets of at least `least` k-mers that the same rows hold, the most widely held first."""
    bits, sizes = np.packbits(holders, axis=1), holders.sum(1)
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
