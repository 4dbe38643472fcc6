"""Text as two bits a base, without a table: bits 2-1 of a letter's ASCII code tell A, C, T and G apart.

They are the same in both cases, and for U as for T. Any other letter passes for one of the four, so what is found in
packed text has to be confirmed in the letters. A word has its first base in bits 1-0, and a complement is `code ^ 2`.
"""

import numpy as np

K = 16  # bases in a k-mer, which fills 32 bits
_MARGIN = 8  # bytes after the bases, so that a word can be read at any of them
_GATHER = np.uint32(1 << 23 | 1 << 17 | 1 << 11 | 1 << 5)  # moves bits 2-1 of four bytes to the top byte
_LETTERS_AT_ONCE = 1 << 18


def pack(letters: np.ndarray) -> np.ndarray:
    packed = np.zeros(len(letters) // 4 + 1 + _MARGIN, np.uint8)
    work = np.zeros(_LETTERS_AT_ONCE, np.uint8)
    for first in range(0, len(letters), _LETTERS_AT_ONCE):
        some = letters[first : first + _LETTERS_AT_ONCE]
        np.bitwise_and(some, 6, out=work[: len(some)])
        work[len(some) : len(some) + 3] = 0
        fours = work.view("<u4")[: -(-len(some) // 4)]
        fours *= _GATHER
        fours >>= 24
        packed[first // 4 : first // 4 + len(fours)] = fours
    return packed


def strided_kmers(packed: np.ndarray, stride: int) -> np.ndarray:
    """A view of the k-mer at every `stride`-th position. The stride is a multiple of 4."""
    step = stride // 4
    return np.ndarray((len(packed) - _MARGIN - 1) // step + 1, "<u4", packed, strides=(step,))


def every_kmer(packed: np.ndarray, bases: int) -> np.ndarray:
    """The k-mer at each position. The last few run into the margin."""
    words, kmers = _unaligned(packed).copy(), np.empty((len(packed) - _MARGIN, 4), np.uint32)
    for within in range(4):
        kmers[:, within] = words >> 2 * within
    return kmers.ravel()[:bases]


def _unaligned(packed: np.ndarray) -> np.ndarray:
    return np.ndarray(len(packed) - _MARGIN, "<u8", packed, strides=(1,))


def words_at(packed: np.ndarray, positions: np.ndarray, length: int) -> np.ndarray:
    """Words of up to 29 bases."""
    return (_unaligned(packed)[positions >> 2] >> ((positions & 3) * 2).astype(np.uint64)) & np.uint64(4**length - 1)


def other_strand(words: np.ndarray, length: int = K) -> np.ndarray:
    """The reverse complement of each word."""
    every_byte = np.iinfo(words.dtype).max // 0xFF
    turned = words.view(words.dtype.newbyteorder()).astype(words.dtype)  # three times as fast as byteswap
    for bits, pattern in ((4, 0x0F * every_byte), (2, 0x33 * every_byte)):
        lower = turned & pattern
        turned ^= lower
        turned >>= bits
        lower <<= bits
        turned |= lower
    turned ^= 0xAA * every_byte
    turned >>= 8 * words.itemsize - 2 * length
    return turned


def kmer_hashes(kmers: np.ndarray) -> np.ndarray:
    """A hash that a k-mer shares with its other strand, and with no other k-mer. Its upper bits are the best."""
    hashes = np.minimum(kmers, other_strand(kmers))
    hashes *= np.uint32(0x9E3779B1)
    return hashes
