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
    found = np.empty((len(starts), WIDTH), np.float32)
    if not len(starts):
        return found
    if 2 * lengths.sum() < len(raw):
        packed = gather(raw, starts, lengths)
        raw, starts = packed.raw, packed.starts
    letters, lasts = np.minimum(raw & LETTER_BITS, 4), starts + lengths - 1
    pairs, lower = _counts(raw, letters, starts, lasts)
    bases = np.einsum("nij->ni", pairs.reshape(-1, 5, 5))
    bases[np.arange(len(starts)), letters[lasts]] += 1
    dinucleotides, plain = pairs[:, _PLAIN_PAIRS], np.maximum(lengths - bases[:, 4], 1)
    if reverse is not None and reverse.any():
        dinucleotides[reverse] = dinucleotides[reverse][:, _OTHER_STRAND]
    found[:, DINUCLEOTIDES] = np.sqrt(dinucleotides / np.maximum(plain - 1, 1).astype(np.float32)[:, None])
    found[:, GC] = (bases[:, 1] + bases[:, 2]) / plain
    found[:, CPG_RATIO] = dinucleotides[:, CPG] * plain / np.maximum(bases[:, 1] * bases[:, 2], 1)
    found[:, REPEATS] = (lower + (raw[lasts] >= LOWER)) / lengths
    found[:, AMBIGUOUS] = bases[:, 4] / lengths
    return found


def _counts(
    raw: np.ndarray, letters: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Between each start and end: the 5 x 5 pairs of letters that begin there, and the bases in lower case.

    The pieces between all edges are counted once, and a window is the difference of two running totals.
    """
    edges, places = np.unique(np.concatenate([starts, ends, [0]]), return_inverse=True)
    firsts, lasts, size = places[: len(starts)], places[len(starts) : -1], edges[-1]
    cells = np.repeat(np.arange(1, len(edges)) * 25, np.diff(edges))
    cells += letters[:size] * 5 + letters[1 : size + 1]
    pairs = np.bincount(cells, minlength=25 * len(edges)).reshape(-1, 25).cumsum(axis=0, dtype=np.int32)
    lower = np.append(0, np.add.reduceat(raw[: size + 1] >= LOWER, edges, dtype=np.int32)[:-1].cumsum())
    return (pairs[lasts] - pairs[firsts]).astype(np.float32), lower[lasts] - lower[firsts]
