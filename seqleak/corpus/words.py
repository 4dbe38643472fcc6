"""Finding every occurrence of many words of one length, on both strands, while looking at few positions of the text.

A word holds `stride` consecutive k-mers, and wherever it occurs, one of them starts at a multiple of the stride. So
only those positions are hashed. A Bloom filter rejects nearly all of them, and the rest must match whole words.
"""

from dataclasses import dataclass

import numpy as np

from seqleak.corpus.packing import K, kmer_hashes, other_strand, strided_kmers
from seqleak.corpus.ranges import expand

SAMPLES_AT_ONCE = 1 << 15  # their arrays stay in the processor's cache
_ENTRIES_PER_BUCKET = 2  # at most, on average
_LEAST_BUCKET_BITS = 16
_PLACE_BITS = 4  # for a k-mer's position in its word
_PLACE = (1 << _PLACE_BITS) - 1


@dataclass(frozen=True)
class WordFinder:
    """Word 2n is the n-th that was given, and 2n + 1 its other strand.

    There is an entry for each k-mer of a word that is not above its own other strand. They are in the order of their
    hashes, and so of their buckets.
    """

    length: int  # K - 1 more than a multiple of 4, and at most 27
    # Bits 63-32 hold the k-mer's hash, 31-4 the word's number and 3-0 the k-mer's position in it.
    entries: np.ndarray
    flanks: np.ndarray  # bits 31-5: the word without that k-mer; 4-0: how far it lies into a sample's flanks, in bits
    shift: int  # from a hash to its bucket
    bounds: np.ndarray  # of each bucket's entries
    bloom: np.ndarray  # 32 bits for each bucket, of which each of its hashes sets two

    @classmethod
    def of(cls, given: np.ndarray, length: int) -> "WordFinder":
        words, stride = np.stack([given, other_strand(given, length)], axis=1).ravel(), length - K + 1
        entries = _entries(words, stride)
        entries.sort()
        bits = max((len(entries) // _ENTRIES_PER_BUCKET).bit_length(), _LEAST_BUCKET_BITS)
        bloom, bounds = np.zeros(1 << bits, np.uint32), np.zeros((1 << bits) + 1, np.uint32)
        flanks = np.empty(len(entries), np.uint32)
        for some in _runs(len(entries)):
            hashes = (entries[some] >> 32).astype(np.uint32)
            np.bitwise_or.at(bloom, hashes >> 32 - bits, _two_bits(hashes))
            np.add.at(bounds[1:], hashes >> 32 - bits, np.uint32(1))
            word, before = words.take((entries[some] & 0xFFFFFFFF) >> _PLACE_BITS), 2 * (entries[some] & _PLACE)
            without_kmer = word & (1 << before) - 1 | word >> before + 2 * K << before
            flanks[some] = without_kmer << 5 | 2 * stride - before
        return cls(length, entries, flanks, 32 - bits, np.cumsum(bounds, out=bounds), bloom)

    @property
    def stride(self) -> int:
        return self.length - K + 1

    def find(self, letters: np.ndarray, packed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The position of each occurrence, and the number of its word."""
        samples = np.pad(strided_kmers(packed, self.stride), 1)
        inner = samples[1 : 1 + max(len(letters) - K + self.stride, 0) // self.stride]
        passed = np.concatenate([some.start + self._passing(inner[some]) for some in _runs(len(inner))])
        passed = passed[letters.take(passed * self.stride) | 0x20 != ord("n")]  # packed, a gap reads as a run of G
        found = [self._confirmed(samples, passed[some]) for some in _runs(len(passed))]
        positions, numbers = map(np.concatenate, zip(*found, strict=True))
        inside = (positions >= 0) & (positions + self.length <= len(letters))
        return positions[inside], numbers[inside]

    def _passing(self, kmers: np.ndarray) -> np.ndarray:
        hashes = kmer_hashes(kmers)
        wanted = _two_bits(hashes)
        return np.flatnonzero(self.bloom.take(hashes >> self.shift, mode="wrap") & wanted == wanted)

    def _confirmed(self, samples: np.ndarray, sampled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`samples` has a spare k-mer at each end. A sample's neighbours give its flanks: a stride to each side."""
        before, kmers, after = (samples[offset:].take(sampled) for offset in range(3))
        flanks = (after >> 2 * (K - self.stride)).astype(np.uint64) << 2 * self.stride | before & 4**self.stride - 1
        hashes, turned = kmer_hashes(kmers), kmers > other_strand(kmers)
        flanks = np.where(turned, other_strand(flanks, 2 * self.stride), flanks)
        buckets = (hashes >> self.shift).astype(np.int64)
        sample, entry = expand(self.bounds.take(buckets), self.bounds[1:].take(buckets))
        wanted = self.flanks.take(entry)
        met = (flanks.take(sample) >> (wanted & 31)).astype(np.uint32) & 4 ** (self.stride - 1) - 1
        same = np.flatnonzero(met == wanted >> 5)
        sample, entries = sample.take(same), self.entries.take(entry.take(same))
        same = np.flatnonzero(entries >> 32 == hashes.take(sample))
        sample, entries = sample.take(same), entries.take(same).astype(np.uint32).astype(np.int64)
        turned, places = turned.take(sample), entries & _PLACE
        positions = sampled.take(sample) * self.stride - np.where(turned, self.stride - 1 - places, places)
        return positions, (entries >> _PLACE_BITS) ^ turned


def _entries(words: np.ndarray, places: int) -> np.ndarray:
    """Only about half of the array is written to, and the rest never takes memory."""
    entries, filled = np.empty(len(words) * places, np.uint64), 0
    for some in _runs(len(words)):
        for place in range(places):
            kmers = (words[some] >> 2 * place).astype(np.uint32)
            kept = np.flatnonzero(kmers <= other_strand(kmers))
            where = ((some.start + kept) << _PLACE_BITS) | place
            entries[filled : filled + len(kept)] = (kmer_hashes(kmers[kept]).astype(np.uint64) << 32) | where.view("u8")
            filled += len(kept)
    return entries[:filled]


def _two_bits(hashes: np.ndarray) -> np.ndarray:
    one = np.uint32(1)
    return (one << (hashes & 31)) | (one << ((hashes >> 5) & 31))


def _runs(count: int) -> list[slice]:
    return [slice(first, first + SAMPLES_AT_ONCE) for first in range(0, max(count, 1), SAMPLES_AT_ONCE)]
