"""Alignment with gaps, for many pairs at once: the n-th query with the n-th target.

An alignment grows from the start of both sequences, a block of bases at a time. Each block is solved by dynamic
programming within a band, and the next begins at its best cell, so the band follows the alignment.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from seqleak.dna.scoring import Scoring
from seqleak.dna.sequences import Sequences


class Block(NamedTuple):
    bases: int  # of each sequence
    band: int  # the longest gap; an even number


NARROW, WIDE = Block(64, 8), Block(192, 48)
# What is counted of an alignment, as the columns of an array. The counts of consecutive alignments add up.
QUERY_BASES, TARGET_BASES, MISMATCHES, GAP_BASES, GAPS = range(5)
# A cell is its score times 2^21, less its mismatches in bits 20-14, its gap bases in 13-6 and its gaps in 5-0. So the
# best cell tells how it was reached, without a traceback. No path with a positive score overflows a field.
_SCORE, _MISMATCH, _GAP_BASE, _GAP = 1 << 21, 1 << 14, 1 << 6, 1
_UNREACHED = -512 * _SCORE
_BASE = 1 << 25  # bases are multiples of this, so that two which differ do so by more than any penalty
_CELLS = 1 << 15  # of one antidiagonal of all pairs, so that the arrays stay in the processor's cache


def extend(queries: Sequences, targets: Sequences, scoring: Scoring, long_gaps: bool = True) -> np.ndarray:
    """The counts of the best alignment that begins at the start of both. It may be empty. N matches nothing.

    With `long_gaps`, where narrow blocks stall a wide one looks for the far side of a gap or of a poor stretch.
    """
    counts = np.zeros((len(queries), 5), np.int64)
    pairs = _Pairs(queries, targets, counts)
    growing, stalled = np.flatnonzero(pairs.room(np.arange(len(queries)))), np.zeros(0, int)
    while len(growing):
        goes_on = pairs.grow(growing, NARROW, scoring) >= NARROW.bases // 2
        room = pairs.room(growing)
        stalled = np.append(stalled, growing[~goes_on & (room >= 2 * NARROW.band) & long_gaps])
        growing = growing[goes_on & (room > 0)]
        if len(stalled) > 16 * len(growing):  # they are gathered, as a call costs as much as hundreds of pairs
            wide, stalled = stalled[pairs.resume(stalled)], stalled[:0]
            growing = np.append(growing, wide[pairs.grow(wide, WIDE, scoring) > 0])
    return counts


def matches(counts: np.ndarray) -> np.ndarray:
    return (counts[:, QUERY_BASES] + counts[:, TARGET_BASES] - counts[:, GAP_BASES]) // 2 - counts[:, MISMATCHES]


def identities(counts: np.ndarray) -> np.ndarray:
    """Matches over columns, gaps included, as BLAST has it."""
    equal = matches(counts)
    return equal / np.maximum(equal + counts[:, MISMATCHES] + counts[:, GAP_BASES], 1)


def scores(counts: np.ndarray, scoring: Scoring) -> np.ndarray:
    return scoring.match * matches(counts) - counts[:, MISMATCHES:] @ scoring.penalties


class _Pairs:
    """The bases that lie beyond each alignment so far. Methods take the numbers of some of the pairs."""

    def __init__(self, queries: Sequences, targets: Sequences, counts: np.ndarray) -> None:
        self.counts, self.sides = counts, (queries, targets)
        self.fillers = np.uint8(4), np.uint8(5)  # for N and beyond the end; they equal nothing on the other side
        self.codes = [
            np.append(np.where(side.codes < 4, side.codes, filler), np.full(WIDE.bases, filler))
            for side, filler in zip(self.sides, self.fillers, strict=True)
        ]

    def room(self, some: np.ndarray) -> np.ndarray:
        return np.minimum(self._left(some, QUERY_BASES), self._left(some, TARGET_BASES))

    def grow(self, some: np.ndarray, block: Block, scoring: Scoring) -> np.ndarray:
        """Add the best alignment within one block. Returns the query bases that it takes."""
        gained = np.zeros(len(some), np.int64)
        for first in range(0, len(some), step := _CELLS // block.band):
            part = some[first : first + step]
            counts = _best_paths(*self._ahead(part, block.bases, block.band // 2 + 1), block, scoring)
            self.counts[part] += counts
            gained[first : first + step] = counts[:, QUERY_BASES]
        return gained

    def resume(self, some: np.ndarray) -> np.ndarray:
        """Whether some diagonal of a wide block has more equal bases than chance gives. That is far cheaper to see."""
        most, lanes = np.zeros(len(some), np.uint8), 2 * WIDE.band + 1
        for first in range(0, len(some), step := 4 * _CELLS // WIDE.band):
            queries, targets = self._ahead(some[first : first + step], WIDE.bases, WIDE.band)
            equal = np.zeros((lanes, queries.shape[1]), np.uint8)
            for row in range(WIDE.bases):
                equal += (targets[row : row + lanes] == queries[WIDE.band + row]).view(np.uint8)
            most[first : first + step] = equal.max(axis=0)
        compared = np.minimum(self.room(some), WIDE.bases)
        return most >= compared / 4 + 4 * np.sqrt(compared * 3 / 16)

    def _left(self, some: np.ndarray, side: int) -> np.ndarray:
        return self.sides[side].lengths[some] - self.counts[some, side]

    def _ahead(self, some: np.ndarray, bases: int, margin: int) -> tuple[np.ndarray, np.ndarray]:
        """The next bases of both sides, a column per pair, with `margin` rows of filler above and below."""

        def of(side: int) -> np.ndarray:
            rows = np.full((bases + 2 * margin, len(some)), self.fillers[side])
            ahead = sliding_window_view(self.codes[side], bases)[
                self.sides[side].starts[some] + self.counts[some, side]
            ]
            inside = np.arange(bases, dtype=np.uint8)[:, None] < self._left(some, side).clip(0, bases).astype(np.uint8)
            np.copyto(rows[margin:-margin], ahead.T, where=inside)
            return rows

        return of(QUERY_BASES), of(TARGET_BASES)


def _best_paths(queries: np.ndarray, targets: np.ndarray, block: Block, scoring: Scoring) -> np.ndarray:
    """Gotoh's recurrence along antidiagonals, whose cells do not depend on each other.

    They alternate between the even and the odd diagonals of the band. One state serves gaps in both sequences, since a
    gap base in each costs more than a mismatch.
    """
    band, pairs = block.band, queries.shape[1]
    backwards, targets = (side * np.int32(_BASE) for side in (queries[::-1], targets))
    match, gap_base, gap = (
        np.array(value, np.int32)  # NumPy takes longer to convert a scalar than to use it
        for value in (scoring.match * _SCORE, scoring.gap_base * _SCORE + _GAP_BASE, scoring.gap * _SCORE + _GAP)
    )
    mismatch = np.full((band + 1, pairs), match + scoring.mismatch * _SCORE + _MISMATCH, np.int32)
    # Rows are the diagonals: the even ones from -band, then the odd ones between two rows that are never reached.
    cells, open_gaps = np.full((2, 2 * band + 3, pairs), _UNREACHED, np.int32)
    cells[band // 2], open_gaps[band // 2] = 0, -gap
    best, work = cells.copy(), np.empty((band + 1, pairs), np.int32)
    even, odd, around_even = slice(0, band + 1), slice(band + 2, 2 * band + 2), slice(band + 1, None)
    # Along an antidiagonal the query runs backwards. These are its bases and the target's at each step.
    ours, theirs = (sliding_window_view(side, band + 1, axis=0).transpose(0, 2, 1) for side in (backwards, targets))
    turns = [
        (cells[own], open_gaps[own], open_gaps[beside][:-1], open_gaps[beside][1:], work[:lanes], mismatch[:lanes])
        for own, beside, lanes in ((odd, even, band), (even, around_even, band + 1))
    ]
    for row in range(block.bases):
        facing = (ours[-1 - row, :-1], theirs[row + 1, :-1]), (ours[-2 - row], theirs[row + 1])
        for bases, (cell, open_gap, left, right, step, worst) in zip(facing, turns, strict=True):
            cell -= np.minimum(np.bitwise_xor(*bases, out=step), worst, out=step)
            cell += match
            np.maximum(left, right, out=open_gap)
            open_gap -= gap_base
            np.maximum(cell, open_gap, out=cell)
            np.maximum(open_gap, np.subtract(cell, gap, out=step), out=open_gap)
        np.maximum(best, cells, out=best)
    diagonals = np.concatenate([np.arange(-band, band + 1, 2), np.arange(-band - 1, band + 2, 2)])
    return _counts_of(best.max(axis=0).astype(np.int64), diagonals[best.argmax(axis=0)], scoring)


def _counts_of(cells: np.ndarray, diagonals: np.ndarray, scoring: Scoring) -> np.ndarray:
    score = -(-cells // _SCORE)
    flaws = score * _SCORE - cells
    counts = np.empty((len(cells), 5), np.int64)
    counts[:, MISMATCHES:] = np.stack([flaws // _MISMATCH, flaws % _MISMATCH // _GAP_BASE, flaws % _GAP_BASE], axis=1)
    paired = (score + counts[:, MISMATCHES:] @ scoring.penalties) // scoring.match + counts[:, MISMATCHES]
    counts[:, QUERY_BASES] = paired + (counts[:, GAP_BASES] - diagonals) // 2
    counts[:, TARGET_BASES] = counts[:, QUERY_BASES] + diagonals
    return counts


def ungapped_lead(first: Sequences, second: Sequences, points: np.ndarray, reach: int) -> np.ndarray:
    """Matches less mismatches in the best stretch through a point of each pair. The two have equal lengths."""
    steps = np.pad((first.codes == second.codes).view(np.int8) * np.int8(2) - np.int8(1), reach)
    around = np.ascontiguousarray(sliding_window_view(steps, 2 * reach)[first.starts + points].T)
    lead = np.zeros(len(points), np.int16)
    for side, room in ((around[reach - 1 :: -1], points), (around[reach:], first.lengths - points)):
        total, best = np.zeros((2, len(points)), np.int8)
        room = room.clip(0, reach).astype(np.int8)
        for distance, step in enumerate(side):
            total += step * (distance < room)
            np.maximum(best, total, out=best)
        lead += best
    return lead
