"""The longest stretch of each pair of a sequence and a window that has the identity."""

from typing import NamedTuple

import numpy as np

from seqleak.corpus.edits import EDIT_PENALTY, Edits, Pairs, find_edits
from seqleak.corpus.likeness import MILLION, Likeness
from seqleak.corpus.ranges import position_of_max
from seqleak.dna.sequences import offsets_of


class Alignments(NamedTuple):
    """Positions count from the start of each pair, and are half-open."""

    pair: np.ndarray
    start: np.ndarray
    end: np.ndarray
    window_start: np.ndarray
    window_end: np.ndarray
    identity: np.ndarray


def align(pairs: Pairs, likeness: Likeness) -> Alignments:
    """Of the pairs that have an alignment which is alike and long enough."""
    edits, hopeful = find_edits(pairs, likeness)
    found = _longest_stretches(edits, pairs.offsets, likeness)
    return Alignments(*(column[hopeful & (found.end - found.start >= pairs.least_bases)] for column in found))


def _longest_stretches(edits: Edits, offsets: np.ndarray, likeness: Likeness) -> Alignments:
    """Within the best local alignment on each path, the longest stretch that has the identity.

    The edits part a path into runs of matches, some of them empty. A stretch goes from one run to a later one.
    """
    pairs = np.arange(len(offsets) - 1)
    sizes = np.bincount(edits.pair, minlength=len(pairs))
    pair, firsts = np.repeat(pairs, sizes + 1), offsets_of(sizes + 1)[:-1]
    run, before = np.arange(len(pair)), np.arange(len(edits.pair)) + edits.pair  # the run before each edit
    start, end, (diagonal, inserted) = offsets[pair], offsets[pair + 1], np.zeros((2, len(run)), np.int64)
    end[before], diagonal[before], inserted[before + 1] = edits.position, edits.diagonal, edits.step > 0
    start[before + 1], diagonal[before + 1] = edits.position + (edits.step <= 0), edits.diagonal + edits.step
    inserted = np.cumsum(inserted)
    columns_before, columns_after = start + inserted, end + inserted
    apart = pair * 2 * np.diff(offsets).max()  # as edits, it keeps any stretch within its pair

    lost = (1 + EDIT_PENALTY) * (run + apart)
    score_before = columns_before - lost
    lowest = np.minimum.accumulate(score_before)
    local_last = position_of_max(columns_after - lost - lowest, firsts)
    local_first = np.maximum.accumulate(run * (score_before == lowest))[local_last]
    local = (run >= local_first[pair]) & (run <= local_last[pair])

    # The slack is the edits that a path could still afford, in millionths.
    slack_before, slack_after = (
        likeness.edits_per_million * columns - MILLION * (run + apart) for columns in (columns_before, columns_after)
    )
    most_from = np.maximum.accumulate(np.where(local, slack_after, np.iinfo(np.int64).min)[::-1])
    last = len(run) - 1 - np.searchsorted(most_from, slack_before)
    first = position_of_max(np.where(local, end[last] - start, -1), firsts)
    last = last[first]
    identity = 1 - (last - first) / np.maximum(columns_after[last] - columns_before[first], 1)
    start, end = start[first] - offsets[:-1], end[last] - offsets[:-1]
    return Alignments(pairs, start, end, start + diagonal[first], end + diagonal[last], identity)
