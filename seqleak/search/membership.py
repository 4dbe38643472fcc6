"""How much of each sequence is found in the reference genomes. Each genome is read once, a piece at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from seqleak.core.findings import Levels
from seqleak.dna.kmer_set import KmerSet, spaced_kmers
from seqleak.dna.sequences import LETTER_BITS, Sequences, encode
from seqleak.engine.workspace import Workspace
from seqleak.inputs.genome import resolve_genomes, stream_genome
from seqleak.items.sample import rule_sample, scan
from seqleak.search.aligners import place

SEARCH_PIECE = 1 << 17  # bases; the k-mers of a piece stay in cache
ALIGN_PIECE = 40_000_000  # bases; minimap2 needs about 0.4 GB for them
MAX_KMERS, MIN_PER_ITEM = 12_000_000, 4  # a larger task gives fewer k-mers per sequence, so that the set stays small


@dataclass(frozen=True)
class Membership:
    shares: np.ndarray  # per sampled item and element, from 0 to 1; NaN where there is too little sequence to place
    genome_bases: dict[Path, int]
    method: dict[str, float]  # the parameters that were used


def genome_membership(workspace: Workspace, levels: Levels) -> Membership:
    """Of the items that rules are fitted and scored on."""
    settings = workspace.settings
    genomes = _Genomes(resolve_genomes(settings.genome, settings.genome_registry))
    placeable = _of_elements(workspace, "acgt") >= max(levels["min_len"], 1)
    if settings.genome_method == "minimap2":
        measure, method = _by_alignment, {name: levels[name] for name in ("align_cov", "align_ident")}
    else:
        affordable = max(MAX_KMERS // placeable.size, MIN_PER_ITEM)
        measure, method = _by_kmers, {"k": levels["k"], "per_item": min(levels["per_item"], affordable)}
    shares = measure(workspace, placeable, genomes, method) if placeable.any() else np.nan
    return Membership(np.where(placeable, shares, np.nan), genomes.bases, method)


def _of_elements(workspace: Workspace, column: str) -> np.ndarray:
    sample = rule_sample(workspace)
    return sample.per_element(sample.of.elements, column)


class _Genomes:
    def __init__(self, paths: Iterable[Path]) -> None:
        self.bases = dict.fromkeys(paths, 0)

    def pieces(self, size: int, overlap: int) -> Iterator[bytes]:
        """All records in a row, parted by N, in pieces of `size + overlap` bases that start `size` apart."""
        pending = bytearray()
        for path in self.bases:
            for _, offset, bases in stream_genome(path):
                self.bases[path] += len(bases)
                pending += b"N" * (offset == 0)
                pending += bases
                while len(pending) >= size + overlap:
                    yield bytes(memoryview(pending)[: size + overlap])
                    del pending[:size]
        if pending:
            yield bytes(pending)


def _by_kmers(workspace: Workspace, placeable: np.ndarray, genomes: _Genomes, levels: Levels) -> np.ndarray:
    """The share of a sample of each sequence's k-mers that occur in a genome."""
    k, per_item = levels["k"], levels["per_item"]
    elements, spans = range(placeable.shape[1]), rule_sample(workspace).spans

    def sample(numbers: np.ndarray, sequences: Sequences) -> tuple[np.ndarray, np.ndarray]:
        return spaced_kmers(Sequences(sequences.codes, sequences.offsets), k, per_item)

    sampled = np.empty(np.minimum(_of_elements(workspace, "acgt")[placeable], per_item).sum(), np.uint64)
    count = 0
    for element in elements:
        for codes, _ in scan(workspace, spans[element], sample, placeable[:, element]):
            sampled[count : count + len(codes)] = codes
            count += len(codes)
    shares = np.full(placeable.shape, np.nan)
    if not count:
        return shares
    wanted = KmerSet(sampled[:count], k)
    del sampled

    def search(piece: bytes) -> np.ndarray:
        return wanted.search(Sequences(encode(piece) & LETTER_BITS, np.array([0, len(piece)])))

    present = np.zeros(len(wanted), bool)
    for indices in workspace.engine.executor.map(search, genomes.pieces(SEARCH_PIECE, k - 1)):
        present[indices] = True

    # Sampling again costs little, and spares keeping an owner for each k-mer.
    def share_found(numbers: np.ndarray, sequences: Sequences) -> tuple[np.ndarray, np.ndarray]:
        codes, owners = sample(numbers, sequences)
        found = np.bincount(owners, present[wanted.index(codes)], len(numbers))
        with np.errstate(invalid="ignore"):
            return numbers, found / np.bincount(owners, minlength=len(numbers))

    for element in elements:
        for numbers, share in scan(workspace, spans[element], share_found, placeable[:, element]):
            shares[numbers, element] = share
    return shares


def _by_alignment(workspace: Workspace, placeable: np.ndarray, genomes: _Genomes, levels: Levels) -> np.ndarray:
    """1 for a sequence whose A, C, G and T align almost entirely, else 0."""
    sample = rule_sample(workspace)
    # minimap2 breaks ties by a query's name, so each distinct sequence is asked once, named by the rank of its hash.
    _, firsts, names = np.unique(_of_elements(workspace, "forward"), return_index=True, return_inverse=True)
    names = names.reshape(placeable.shape)
    asked = np.zeros_like(placeable)
    asked.flat[firsts] = placeable.flat[firsts]

    def named(element: int, numbers: np.ndarray, sequences: Sequences) -> tuple[np.ndarray, Sequences]:
        return names[numbers, element], sequences

    queries = (
        batch
        for element in range(asked.shape[1])
        for batch in scan(workspace, sample.spans[element], partial(named, element), asked[:, element])
    )
    needed = levels["align_cov"] * _of_elements(workspace, "acgt").flat[firsts]
    members = np.zeros(len(firsts))
    for hits in place(workspace, queries, genomes.pieces(ALIGN_PIECE, 2 * int(sample.lengths.max()))):
        query, covered, identity = (hits[column].to_numpy() for column in ("query", "covered", "identity"))
        members[query[(covered >= needed[query]) & (identity >= levels["align_ident"])]] = 1
    return members[names]
