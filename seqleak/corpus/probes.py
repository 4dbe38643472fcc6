"""Choosing the few words of each sequence that are looked for in a corpus.

A copy at 97% identity keeps nearly half of all words of 27 bases, so 16 of them, spread along the sequence, hardly ever
all fail. Each is the rarest of its part of the sequence. What is frequent among the task's own sequences is a repeat,
and would lead to thousands of places that are not alike enough.

Rarer than usual for its sequence is no better, though. In one of many variants, the rarest words are its own edits,
which the corpus lacks.
"""

import math
from typing import NamedTuple

import numpy as np

from seqleak.corpus.likeness import Likeness
from seqleak.corpus.packing import K, every_kmer, kmer_hashes, pack, words_at
from seqleak.dna.sequences import Sequences, batch_bounds, decode, offsets_of, ranks_within

SHORTEST = 20  # anything shorter occurs in a large corpus by chance
# A probe's length, and the least length and identity of the copies that it suits. Longer probes are found faster.
PROBE_LENGTHS = ((27, 350, 0.97), (23, 80, 0.95), (19, SHORTEST, 0.0))
SURVIVING_PROBES = 7  # how many a copy at the least identity is expected to keep; twice that for a long sequence
MISSED = 0.01  # the share of such copies that may be lost by asking for two or three probes instead of one
FREQUENT = 3  # a probe with this many times the median count of its sequence's probes is dropped
RARE = 3  # k-mers that occur up to this often are all as good as each other
USUAL = 0.6  # a quantile of a sequence's k-mers; edits in 3% of its bases change fewer than this
BATCH_BASES = 1 << 17
_MOST_COUNTER_BITS = 26


class Probes(NamedTuple):
    sequence: np.ndarray
    offset: np.ndarray
    word: np.ndarray


def choose_probes(sequences: Sequences, likeness: Likeness) -> dict[int, Probes]:
    """By their length, which is the same for all probes of one sequence."""
    counts, lengths, chosen = _KmerCounts(sequences), _probe_lengths(sequences.lengths, likeness), {}
    for length in np.unique(lengths[lengths > 0]).tolist():
        members, parts = np.flatnonzero(lengths == length), []
        for some in batch_bounds(sequences.lengths[members], BATCH_BASES):
            probes = _choose(sequences.take(members[some]), length, counts, likeness)
            parts.append(probes._replace(sequence=members[some][probes.sequence]))
        chosen[length] = Probes(*map(np.concatenate, zip(*parts, strict=True)))
    return chosen


def _probe_lengths(lengths: np.ndarray, likeness: Likeness) -> np.ndarray:
    """For each sequence; 0 where it is too short."""
    suits = [(lengths >= bases) & (likeness.identity >= identity) for _, bases, identity in PROBE_LENGTHS]
    return np.select(suits, [length for length, _, _ in PROBE_LENGTHS])


def needed_votes(lengths: np.ndarray, probes: np.ndarray, length: int, likeness: Likeness) -> np.ndarray:
    """How many of its probes must be found at a place before a sequence is aligned there."""
    independent = np.minimum(probes, lengths // length) * min(likeness.cover / 0.9, 1)
    # Edits at the least identity's rate would take half of all copies below it, so those that count have fewer.
    kept = (1 - 5 / 6 * (1 - min(likeness.identity, 0.97))) ** length
    none = (1 - kept) ** independent
    one = none * independent * kept / (1 - kept)
    two = one * (independent - 1) / 2 * kept / (1 - kept)
    return 1 + (none + one < MISSED).astype(int) + (none + one + two < MISSED)


class _KmerCounts:
    """How often each k-mer occurs in some sequences. A few k-mers share each counter."""

    def __init__(self, sequences: Sequences) -> None:
        bits = min(len(sequences.raw).bit_length() + 2, _MOST_COUNTER_BITS)
        self._shift, self._counters = 32 - bits, np.zeros(1 << bits, np.uint16)
        self.rare = RARE + (2 * len(sequences.raw) >> bits)  # as counted, with what shares its counter
        for some in batch_bounds(sequences.lengths, BATCH_BASES):
            hashes = kmer_hashes(every_kmer(_packed(sequences[some]), len(sequences[some].raw)))
            np.add.at(self._counters, hashes >> self._shift, np.uint16(1))

    def of(self, hashes: np.ndarray) -> np.ndarray:
        return self._counters.take(hashes >> self._shift, mode="wrap")


def _choose(sequences: Sequences, length: int, counts: _KmerCounts, likeness: Likeness) -> Probes:
    packed, starts = _packed(sequences), sequences.lengths - length + 1
    usual = math.ceil(SURVIVING_PROBES / (min(likeness.identity, 0.97) ** length * min(likeness.cover / 0.9, 1)))
    parts = np.minimum(np.clip(sequences.lengths // length, usual, 2 * usual), starts)
    owner, part = np.repeat(np.arange(len(sequences)), parts), ranks_within(parts)
    hashes, words = kmer_hashes(every_kmer(packed, len(sequences.raw))), len(sequences.raw) - length + 1
    unusable = _window_sums(sequences.codes > 3, length) > 0
    unusable[sequences.starts[1:, None] - np.arange(1, length)] = True
    # Bit 62: whether the word has an N or leaves its sequence; 61-40: the counts of its k-mers; 39-32: a hash, so that
    # ties fall at no regular distance; 31-0: its position.
    frequencies = counts.of(hashes)
    floors = np.maximum(_usual(frequencies, sequences), counts.rare)
    keys = _window_sums(np.maximum(frequencies, np.repeat(floors, sequences.lengths)), length - K + 1)[:words]
    keys[unusable] = 1 << 22
    keys <<= 8
    keys |= hashes[:words] >> 24
    keys <<= 32
    keys |= np.arange(words)
    best = np.minimum.reduceat(keys, sequences.starts[owner] + part * starts[owner] // parts[owner])
    owner, best = owner[best >> 62 == 0], best[best >> 62 == 0]
    cost, position = best >> 40, best & 0xFFFFFFFF
    kept = cost <= FREQUENT * _medians(cost, owner)
    owner, position = owner[kept], position[kept]
    return Probes(owner, position - sequences.starts[owner], words_at(packed, position, length))


def _usual(frequencies: np.ndarray, sequences: Sequences) -> np.ndarray:
    """Per sequence: a little more than the count of most of its k-mers."""
    owners = np.repeat(np.arange(len(sequences)), sequences.lengths)
    ordered = np.sort((owners << 16) | frequencies) & 0xFFFF
    usual = ordered[sequences.offsets[1:] - 1 - ((1 - USUAL) * (sequences.lengths - K)).astype(np.int64)]
    return usual + usual // 2


def _packed(sequences: Sequences) -> np.ndarray:
    return pack(np.frombuffer(decode(sequences.raw).encode(), np.uint8))


def _window_sums(values: np.ndarray, width: int) -> np.ndarray:
    totals = offsets_of(values)
    return totals[width:] - totals[:-width]


def _medians(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each value, the median of its group. The groups ascend."""
    sizes = np.bincount(groups)
    return values[np.lexsort((values, groups))][(offsets_of(sizes)[:-1] + sizes // 2)[groups]]
