"""What windows are matched in, as one row of numbers per window: its profile."""

import numpy as np

from seqleak.dna.sequences import LETTER_BITS, LOWER, gather

# The columns. Square roots give rare and common dinucleotides the same sampling noise.
DINUCLEOTIDES = slice(0, 16)  # the square root of each one's share: AA, AC, AG and so on
CPG = 6
GC, CPG_RATIO, REPEATS, AMBIGUOUS = range(16, 20)  # the ratio is observed over expected; the others are shares
WIDTH = 20
_PLAIN_PAIRS = np.array([5 * first + second for first in range(4) for second in range(4)])
_OTHER_STRAND = np.arange(16).reshape(4, 4)[::-1, ::-1].T.ravel()


def profiles(raw: np.ndarray, starts: np.ndarray, lengths: np.ndarray, reverse: np.ndarray | None = None) -> np.ndarray:
    """Of windows of a flat array of bases. They may overlap at no extra cost, and none is empty."""
    columns = np.empty((WIDTH, len(starts)), np.float32)
    if not len(starts):
        return columns.T
    if 2 * lengths.sum() < len(raw):
        packed = gather(raw, starts, lengths)
        raw, starts = packed.raw, packed.starts
    letters, lasts = np.minimum(raw & LETTER_BITS, np.full(len(raw), 4, np.uint8)), starts + lengths - 1
    pairs, lower = _counts(raw, letters, starts, lasts)
    _, c, g, _, others = pairs.reshape(5, 5, -1).sum(axis=1) + (letters[lasts] == np.arange(5)[:, None])
    dinucleotides, plain = pairs[_PLAIN_PAIRS], np.maximum(lengths.astype(np.float32) - others, 1)
    if reverse is not None and reverse.any():
        dinucleotides += (dinucleotides[_OTHER_STRAND] - dinucleotides) * reverse
    columns[DINUCLEOTIDES] = np.sqrt(dinucleotides / np.maximum(plain - 1, 1))
    columns[GC] = (c + g) / plain
    columns[CPG_RATIO] = dinucleotides[CPG] * plain / np.maximum(c * g, 1)
    columns[REPEATS] = (lower + (raw[lasts] >= LOWER)) / lengths
    columns[AMBIGUOUS] = others / lengths
    return columns.T


def _counts(
    raw: np.ndarray, letters: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Between each start and end: the 25 pairs of letters that begin there, and the bases in lower case.

    The pieces between all edges are counted once, and a window is the difference of two running totals.
    """
    edges, places = np.unique(np.concatenate([starts, ends, [0]]), return_inverse=True)
    firsts, lasts, size = places[: len(starts)], places[len(starts) : -1], edges[-1]
    cells = np.multiply(letters[:size] * 5 + letters[1 : size + 1], len(edges), dtype=np.intp)
    cells += np.repeat(np.arange(1, len(edges), dtype=np.int32), np.diff(edges))
    pairs = np.bincount(cells, minlength=25 * len(edges))
    pairs = np.cumsum(pairs, out=pairs).reshape(25, -1)
    lower = np.append(0, np.add.reduceat(raw[: size + 1] >= LOWER, edges, dtype=np.int32)[:-1].cumsum())
    return (pairs.take(lasts, axis=1) - pairs.take(firsts, axis=1)).astype(np.float32), lower[lasts] - lower[firsts]
