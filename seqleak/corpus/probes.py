"""Choosing the few words of each sequence that are looked for in a corpus.

A copy at 97% identity keeps nearly half of all words of 27 bases, so 16 of them, spread along the sequence, hardly ever
all fail. Each is the rarest of its part of the sequence. What is frequent among the task's own sequences is a repeat,
and would lead to thousands of places that are not alike enough.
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
MISSED = 0.01  # the share of such copies that may be lost by asking for two probes instead of one
FREQUENT = 3  # a probe with this many times the median count of its sequence's probes is dropped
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
    kept = min(likeness.identity, 0.97) ** length
    fewer_than_two = (1 - kept) ** independent * (1 + independent * kept / (1 - kept))
    return np.where(fewer_than_two < MISSED, 2, 1)


class _KmerCounts:
    """How often each k-mer occurs in some sequences. A few k-mers share each counter."""

    def __init__(self, sequences: Sequences) -> None:
        bits = min(len(sequences.raw).bit_length() + 2, _MOST_COUNTER_BITS)
        self._shift, self._counters = 32 - bits, np.zeros(1 << bits, np.uint16)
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
    keys = _window_sums(counts.of(hashes), length - K + 1)[:words]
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


def _packed(sequences: Sequences) -> np.ndarray:
    return pack(np.frombuffer(decode(sequences.raw).encode(), np.uint8))


def _window_sums(values: np.ndarray, width: int) -> np.ndarray:
    totals = offsets_of(values)
    return totals[width:] - totals[:-width]


def _medians(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each value, the median of its group. The groups ascend."""
    sizes = np.bincount(groups)
    return values[np.lexsort((values, groups))][(offsets_of(sizes)[:-1] + sizes // 2)[groups]]
