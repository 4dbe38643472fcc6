"""A set of k-mers in which every position of a genome can be looked up quickly."""

import numpy as np

from seqleak.dna.hashing import GOLDEN, mix
from seqleak.dna.kmers import Seed, clean_starts, forward_codes
from seqleak.dna.sequences import Sequences, offsets_of, ranks_within

# A k-mer sets up to five bits of one word of the filter, so that a look-up touches memory once.
_PATTERN_BITS = 12
_PATTERNS = np.bitwise_or.reduce(np.uint64(1) << (mix(np.arange(5 << _PATTERN_BITS)).reshape(5, -1) % np.uint64(64)))
_BATCH = 1 << 16


class KmerSet:
    """Canonical k-mers in a hash table, behind a Bloom filter. The filter holds both strands, so a search reads one."""

    def __init__(self, codes: np.ndarray, k: int) -> None:
        """The array of codes is overwritten."""
        self.k = k
        self._address_bits = max(len(codes) // 2, 1).bit_length()  # 16 to 32 bits of filter for each strand of a k-mer
        self._filter = np.zeros(1 << self._address_bits, np.uint64)
        for start in range(0, len(codes), _BATCH):
            some = codes[start : start + _BATCH]
            for strand in (some, _other_strand(some, k)):
                np.bitwise_or.at(self._filter, *self._words_and_bits(strand))
        # Keys are one-to-one hashes. Sorted, they fill their range evenly, so their first bits tell where they are.
        codes *= GOLDEN
        codes.sort()
        self._keys = codes[np.append(True, codes[1:] != codes[:-1])]
        lowest = np.arange(len(self._filter), dtype=np.uint64) << np.uint64(64 - self._address_bits)
        self._bucket_starts = np.searchsorted(self._keys[:-1], lowest).astype(np.min_scalar_type(len(self._keys)))

    def __len__(self) -> int:
        return len(self._keys)

    def index(self, codes: np.ndarray) -> np.ndarray:
        """The number of each canonical k-mer in the set, or -1."""
        keys = codes * GOLDEN
        slots = self._bucket_starts.take((keys >> np.uint64(64 - self._address_bits)).view(np.int64)).astype(np.intp)
        behind = np.arange(len(keys))
        while len(behind := behind[(self._keys.take(slots[behind]) < keys[behind]) & (slots[behind] < len(self) - 1)]):
            slots[behind] += 1
        return np.where(self._keys.take(slots) == keys, slots, -1)

    def search(self, sequences: Sequences) -> np.ndarray:
        """The numbers of the set's k-mers that occur in the sequences, on either strand."""
        codes = forward_codes(sequences.raw, self.k)
        words, bits = self._words_and_bits(codes)
        codes = codes[np.flatnonzero(((self._filter.take(words) & bits) == bits) & clean_starts(sequences, self.k))]
        numbers = self.index(np.minimum(codes, _other_strand(codes, self.k)))
        return numbers[numbers >= 0]

    def _words_and_bits(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The top bits of the hash choose a word of the filter, and the next _PATTERN_BITS its bits to set."""
        hashes = ((codes * GOLDEN) >> np.uint64(64 - self._address_bits - _PATTERN_BITS)).view(np.int64)
        return hashes >> _PATTERN_BITS, _PATTERNS.take(hashes & (len(_PATTERNS) - 1))


def _other_strand(codes: np.ndarray, k: int) -> np.ndarray:
    """Flip the bits, then reverse the bytes, the halves of each byte and the bases of each half."""
    words = (~codes).byteswap()
    for width, mask in ((4, np.uint64(0x0F0F0F0F0F0F0F0F)), (2, np.uint64(0x3333333333333333))):
        words = ((words >> np.uint64(width)) & mask) | ((words & mask) << np.uint64(width))
    return words >> np.uint64(64 - 2 * k)


def spaced_kmers(sequences: Sequences, k: int, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Up to `most` canonical k-mers of each sequence, evenly spread from its first to its last, and their owners."""
    clean = clean_starts(sequences, k)
    available = sequences.sums(clean, np.int64)
    taken = np.minimum(available, most)
    owners = np.repeat(np.arange(len(sequences)), taken)
    ranks = ranks_within(taken) * (available[owners] - 1) // np.maximum(taken[owners] - 1, 1)
    positions = np.flatnonzero(clean)[offsets_of(available)[owners] + ranks]
    return Seed.solid(k).at(sequences.raw, positions).codes, owners
