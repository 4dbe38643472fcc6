"""Counts of short words, and of the letters that are no plain base."""

import numpy as np

from seqleak.dna.sequences import GAP, N, Sequences


def pair_counts(sequences: Sequences) -> np.ndarray:
    """Per sequence, a 5 x 5 table of each letter and the next. Index 4 is any other letter, or the end."""
    letters = np.minimum(sequences.codes, np.full(len(sequences.raw), 4, np.uint8))
    pairs = letters * 5
    pairs[:-1] += letters[1:]
    last = sequences.offsets[1:][sequences.lengths > 0] - 1
    pairs[last] = letters[last] * 5 + 4
    return count_per_sequence(sequences, pairs, 25).reshape(-1, 5, 5)


def count_per_sequence(sequences: Sequences, codes: np.ndarray, size: int) -> np.ndarray:
    """How often each sequence has each of the per-base codes, which lie below `size`."""
    cells = np.repeat(np.arange(len(sequences)) * size, sequences.lengths)
    cells += codes
    return np.bincount(cells, minlength=len(sequences) * size).reshape(-1, size)


def word_codes(sequences: Sequences, k: int) -> np.ndarray:
    """The word of 2, 4 or 6 bases that starts at each position, first base highest; 4**k where there is none."""
    size = len(sequences.raw)
    bases = np.zeros(size + k, np.uint8)
    np.bitwise_and(sequences.raw, 3, out=bases[:size])
    pairs = bases[:-1] * 4 + bases[1:]
    words = pairs[:size].astype(np.uint16)
    for shift in range(2, k, 2):
        words *= 16
        words += pairs[shift : shift + size]
    if sequences.codes.max(initial=0) > 3:
        others = sequences.codes > 3
        spoiled = others.copy()
        for shift in range(1, k):
            spoiled[:-shift] |= others[shift:]
        words[spoiled] = 4**k
    overhanging = sequences.offsets[1:, None] - np.arange(1, k)
    words[overhanging[overhanging >= 0]] = 4**k
    return words


def end_padding(sequences: Sequences) -> np.ndarray:
    """Per sequence, the N and gaps before and after its other letters. Nothing but padding counts as all before."""
    ends = np.zeros((2, len(sequences)), np.int32)
    filled = np.flatnonzero(sequences.lengths)
    outermost = sequences.codes[[sequences.starts[filled], sequences.offsets[filled + 1] - 1]]
    padded = filled[((outermost == N) | (outermost == GAP)).any(axis=0)]
    if len(padded):
        lead, trail, _ = padding_runs(sequences.take(padded))
        ends[:, padded] = lead, np.minimum(trail, sequences.lengths[padded] - lead)
    return ends


def padding_runs(sequences: Sequences) -> np.ndarray:
    """Per sequence, its leading, trailing and longest run of N or gap."""
    padding = (sequences.codes == N) | (sequences.codes == GAP)
    begins = np.zeros(len(padding) + 1, bool)
    begins[sequences.offsets] = True
    begins[1:-1] |= padding[1:] != padding[:-1]
    starts, ends = np.flatnonzero(padding & begins[:-1]), np.flatnonzero(padding & begins[1:]) + 1
    owners = sequences.owners(starts)
    runs = np.zeros((3, len(sequences)), np.int64)
    leading, trailing = starts == sequences.offsets[owners], ends == sequences.offsets[owners + 1]
    for row, counted in zip(runs, (leading, trailing, True), strict=True):
        np.maximum.at(row, owners, (ends - starts) * counted)
    return runs
