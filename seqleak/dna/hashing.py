"""Hashes of our own. Samples, folds and splits depend on them, so they must never change."""

import numpy as np
import polars as pl

from seqleak.dna.sequences import Sequences, ranks_within

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def mix(values: np.ndarray, salt: int = 0) -> np.ndarray:
    """The finaliser of SplitMix64: a one-to-one scrambling of 64-bit integers."""
    mixed = values.astype(np.uint64) + np.uint64(((salt + 1) * int(GOLDEN)) % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    return mixed ^ (mixed >> np.uint64(31))


def combine(*columns: np.ndarray) -> np.ndarray:
    """One hash per row of some integer columns; their order matters."""
    combined = mix(columns[0])
    for column in columns[1:]:
        combined = mix(combined * GOLDEN + column.astype(np.uint64))
    return combined


def hash_bytes(raw: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """One hash per segment of a byte array, eight bytes at a time."""
    lengths = np.diff(offsets)
    counts = lengths // 8 + 1
    padded = np.concatenate([raw, np.zeros(8, np.uint8)])
    unaligned = np.ndarray(len(raw) + 1, "<u8", padded, strides=(1,))
    ranks = ranks_within(counts)
    words = unaligned[np.repeat(offsets[:-1], counts) + 8 * ranks]
    ends = np.cumsum(counts)
    words[ends - 1] &= (np.uint64(1) << ((lengths % 8) * 8).astype(np.uint64)) - np.uint64(1)
    words += (ranks.view(np.uint64) + np.uint64(1)) * GOLDEN
    return combine(np.add.reduceat(mix(words), ends - counts), lengths) if len(lengths) else words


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
