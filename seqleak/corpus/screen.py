"""A lower bound on the edits between a sequence and a place, which spares most copies of a repeat their alignment.

The sequence is cut into blocks of 8 bases. A block that matches on none of the nearby diagonals holds an edit.
"""

import numpy as np

from seqleak.corpus.likeness import Likeness
from seqleak.dna.sequences import batch_bounds

BLOCK = 8  # bases in 16 bits
LONGEST_SCREENED = 1 << 13  # the work grows with the square of the length, so longer sequences all pass
MARGIN = LONGEST_SCREENED  # bytes at both ends of packed text, within which any window stays
_BASES_AT_ONCE = 1 << 21


def with_margins(packed: np.ndarray) -> np.ndarray:
    return np.pad(packed, MARGIN)


def may_align(
    ours: np.ndarray,
    addresses: np.ndarray,
    lengths: np.ndarray,
    text: np.ndarray,
    starts: np.ndarray,
    likeness: Likeness,
) -> np.ndarray:
    """For sequences at some addresses, and their starts in a text. Both sides are packed, and have margins."""
    passes, sizes = np.ones(len(lengths), bool), np.ceil(2 * np.log2(lengths))
    for size in np.unique(sizes[lengths <= LONGEST_SCREENED]):
        similar = np.flatnonzero(sizes == size)
        for batch in batch_bounds(lengths[similar], _BASES_AT_ONCE):
            some = similar[batch]
            band = int(likeness.most_edits(lengths[some].max()))
            lead = -(-band // BLOCK)
            width = lengths[some].max() // BLOCK + 2 * lead + 1
            windows = _blocks(text, starts[some] - lead * BLOCK, width)
            unmatched = _unmatched(_blocks(ours, addresses[some], width), windows, lead, band)
            passes[some] = _few_enough(unmatched, lengths[some], likeness)
    return passes


def _blocks(packed: np.ndarray, starts: np.ndarray, width: int) -> np.ndarray:
    """A row of blocks from each start."""
    rows = np.ndarray(len(packed) - 2 * width - 1, f"V{2 * width + 2}", packed, strides=(1,))
    blocks = rows[(starts >> 2) + MARGIN].view("<u2").reshape(len(starts), -1)
    bits = (2 * (starts & 3)).astype(np.uint16)[:, None]
    return (blocks[:, :-1] >> bits) | (blocks[:, 1:] << 16 - bits)


def _unmatched(blocks: np.ndarray, windows: np.ndarray, lead: int, band: int) -> np.ndarray:
    """Each window begins `lead` blocks early. Rows are compared end to end, as their last blocks are spare."""
    ours, theirs = blocks.ravel(), np.append(windows, np.zeros(2 * lead + 1, np.uint16))
    unmatched, differs = np.ones(len(ours), bool), np.empty(len(ours), bool)
    for bases in range(BLOCK):
        shifted = (theirs[:-1] >> 2 * bases) | (theirs[1:] << 16 - 2 * bases)
        for first in range(2 * lead + 1):
            if abs((first - lead) * BLOCK + bases) <= band:
                unmatched &= np.not_equal(ours, shifted[first : first + len(ours)], out=differs)
    return unmatched.reshape(blocks.shape)


def _few_enough(unmatched: np.ndarray, lengths: np.ndarray, likeness: Likeness) -> np.ndarray:
    """Whether some run of blocks that is long enough has no more edits than an alignment around it may have."""
    totals = np.zeros((unmatched.shape[1] + 1, len(lengths)), np.int16)
    for block, flags in enumerate(np.ascontiguousarray(unmatched.T)):
        np.add(totals[block], flags, out=totals[block + 1])
    blocks, passes = lengths // BLOCK, np.zeros(len(lengths), bool)
    fewest = (likeness.least_bases(lengths) - BLOCK + 1) // BLOCK  # whole blocks in an alignment
    for run in range(max(fewest.min(), 0), blocks.max() + 1):
        edits = totals[run : blocks.max() + 1] - totals[: blocks.max() + 1 - run]
        allowed = likeness.most_edits(np.minimum((run + 2) * BLOCK - 2, lengths)).astype(np.int16)
        inside = np.arange(run, run + len(edits))[:, None] <= blocks
        passes |= ((edits <= allowed) & inside).any(axis=0) & (run >= fewest)
    return passes
