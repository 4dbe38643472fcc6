"""Hashes of our own. Samples, folds and splits depend on them, so they must never change."""

import numpy as np
import polars as pl

from seqleak.dna.sequences import Sequences, ranks_within

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def mix(values: np.ndarray, salt: int = 0) -> np.ndarray:
    """The finaliser of SplitMix64: a one-to-one scrambling of 64-bit integers."""
    return _scrambled(values.astype(np.uint64) + np.uint64(((salt + 1) * int(GOLDEN)) % 2**64))


def _scrambled(words: np.ndarray) -> np.ndarray:
    """In place."""
    shifted = np.empty_like(words)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        words ^= np.right_shift(words, np.uint64(shift), out=shifted)
        words *= np.uint64(factor)
    words ^= np.right_shift(words, np.uint64(31), out=shifted)
    return words


def combine(*columns: np.ndarray) -> np.ndarray:
    """One hash per row of some integer columns; their order matters."""
    combined = mix(columns[0])
    for column in columns[1:]:
        combined = mix(combined * GOLDEN + column.astype(np.uint64))
    return combined


def hash_bytes(raw: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """One hash per segment of a byte array, eight bytes at a time."""
    lengths = np.diff(offsets)
    if len(lengths) and lengths.min() == lengths.max():
        return _hash_rows(raw.reshape(len(lengths), lengths[0]))
    counts = lengths // 8 + 1
    padded = np.concatenate([raw, np.zeros(8, np.uint8)])
    unaligned = np.ndarray(len(raw) + 1, "<u8", padded, strides=(1,))
    ranks = ranks_within(counts)
    words = unaligned[np.repeat(offsets[:-1], counts) + 8 * ranks]
    ends = np.cumsum(counts)
    words[ends - 1] &= (np.uint64(1) << ((lengths % 8) * 8).astype(np.uint64)) - np.uint64(1)
    words += (ranks.view(np.uint64) + np.uint64(1)) * GOLDEN
    return combine(np.add.reduceat(mix(words), ends - counts), lengths) if len(lengths) else words


def _hash_rows(rows: np.ndarray) -> np.ndarray:
    """The same for segments of one length, as most tasks have, in a quarter of the time."""
    count, length = rows.shape
    words = np.zeros((count, length // 8 + 1), "<u8")
    words.view(np.uint8)[:, :length] = rows
    words += np.arange(2, words.shape[1] + 2, dtype=np.uint64) * GOLDEN
    return combine(_scrambled(words).sum(axis=1), np.full(count, length))


def hash_strands(sequences: Sequences) -> tuple[np.ndarray, np.ndarray]:
    """A hash of each sequence's letters, and one that its reverse complement shares."""
    forward = Sequences(sequences.codes, sequences.offsets)
    backward = forward.reverse_complement()
    own = hash_bytes(forward.raw, forward.offsets)
    return own, np.minimum(own, hash_bytes(backward.raw, backward.offsets)[::-1])


def hash_text(column: pl.Series) -> np.ndarray:
    """One hash per string; null counts as the empty string."""
    text = column.cast(pl.String).fill_null("")
    lengths = text.str.len_bytes().to_numpy().astype(np.int64)
    raw = np.frombuffer(text.str.join("").cast(pl.Binary).item(), np.uint8)
    return hash_bytes(raw, np.concatenate([[0], np.cumsum(lengths)]))
