"""Aligning sequences with windows of a corpus. Each window has its sequence's length, and lies on the same diagonal."""

from operator import itemgetter
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import LCSseq, Levenshtein

from seqleak.corpus.likeness import MILLION, Likeness
from seqleak.dna.sequences import offsets_of

EDIT_PENALTY = 2  # against 1 for a match; it keeps an alignment from running on into unrelated bases
SHORT = 100  # a shorter sequence cannot spare the end beyond a gap, so it is always aligned with gaps
CLUSTER, CLUSTER_BASES = 4, 8  # so many mismatches within so many bases are the sign of a gap
FLANK = 3  # bases beside a window, into which gaps may move the ends of an alignment
# Each of these costs one edit, whether it meets a base of the flank or none. That makes the ends of a global path free.
_FILLER = b"#" * 2 * FLANK
_USUAL_EDITS = 31  # a path is first sought in a band as narrow as this


class Pairs(NamedTuple):
    """The sequences lie end to end, and so do their windows."""

    sequences: bytes
    windows: bytes
    offsets: np.ndarray
    flanks: bytes  # for each pair, those before and after its window
    least_bases: np.ndarray  # that an alignment must have of the sequence


class Edits(NamedTuple):
    """Along the path of each pair in turn."""

    pair: np.ndarray
    position: np.ndarray  # in the sequences
    diagonal: np.ndarray  # before the edit: the position in the window less that in the sequence
    step: np.ndarray  # 1 for a base that only the window has, -1 for one that only the sequence has, 0 for a mismatch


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
    positions = np.flatnonzero(np.frombuffer(pairs.sequences, np.uint8) != np.frombuffer(pairs.windows, np.uint8))
    mismatches, lengths = np.diff(np.searchsorted(positions, pairs.offsets)), np.diff(pairs.offsets)
    pair = np.repeat(np.arange(len(lengths)), mismatches)
    gapped = lengths < SHORT
    spaced = positions + pair * CLUSTER_BASES  # so that no cluster spans two pairs
    gapped[pair[: 1 - CLUSTER][spaced[CLUSTER - 1 :] - spaced[: 1 - CLUSTER] < CLUSTER_BASES]] = True
    # With no more mismatches than this, a pair meets the levels even if it loses the ends beyond them.
    spare = (lengths - pairs.least_bases) // (1 + EDIT_PENALTY)
    gapped &= mismatches > np.minimum(pairs.least_bases * likeness.edits_per_million // MILLION, spare)
    plain = ~gapped[pair]
    zeros = np.zeros(plain.sum(), np.int64)
    substitutions = Edits(pair[plain], positions[plain], zeros, zeros)
    paths = _edit_paths(pairs, np.flatnonzero(gapped), likeness)
    order = np.argsort(np.append(substitutions.pair, paths.pair), kind="stable")
    edits = Edits(*(np.append(*columns)[order] for columns in zip(substitutions, paths, strict=True)))
    found = _longest_stretches(edits, pairs.offsets, likeness)
    has_path = ~gapped | (np.bincount(paths.pair, minlength=len(lengths)) > 0)
    return Alignments(*(column[has_path & (found.end - found.start >= pairs.least_bases)] for column in found))


def _edit_paths(pairs: Pairs, chosen: np.ndarray, likeness: Likeness) -> Edits:
    """A pair that is too unlike to be worth a path has no edits."""
    starts, lengths = pairs.offsets[chosen], np.diff(pairs.offsets)[chosen]
    spare = lengths - pairs.least_bases[chosen]
    columns = starts, starts + lengths, (2 * chosen + 1) * FLANK, spare, likeness.most_edits(lengths)
    counts, edits, filler = [], [], len(_FILLER)
    for start, end, flank, left_out, most in zip(*(column.tolist() for column in columns), strict=True):
        one, other, path = pairs.sequences[start:end], pairs.windows[start:end], []
        if _middles_alike(one, other, left_out, most):
            other = pairs.flanks[flank - FLANK : flank] + other + pairs.flanks[flank : flank + FLANK]
            path = Levenshtein.editops(_FILLER + one + _FILLER, other, score_hint=_USUAL_EDITS).as_list()[
                filler:-filler
            ]
        counts.append(len(path))
        edits += path
    kinds = np.frombuffer("".join([edit[0][0] for edit in edits]).encode(), "S1")  # r(eplace), i(nsert) or d(elete)
    ours, theirs = (np.fromiter(map(itemgetter(side), edits), np.int64) - by for side, by in ((1, filler), (2, FLANK)))
    steps = (kinds == b"i").astype(np.int64) - (kinds == b"d")
    inside = (ours >= 0) & (ours < np.repeat(lengths, counts))
    found = Edits(np.repeat(chosen, counts), np.repeat(starts, counts) + ours, theirs - ours, steps)
    return Edits(*(column[inside] for column in found))


def _middles_alike(one: bytes, other: bytes, spare: int, most_edits: int) -> bool:
    """Any alignment that is long enough holds the middle, where all but a few bases must then find a match."""
    middle, around = one[spare : len(one) - spare], other[max(spare - most_edits, 0) : len(one) - spare + most_edits]
    matches = len(middle) - most_edits
    return matches <= 0 or LCSseq.similarity(middle, around, score_cutoff=matches) > 0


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
    local_last = _best(columns_after - lost - lowest, firsts)
    local_first = np.maximum.accumulate(run * (score_before == lowest))[local_last]
    local = (run >= local_first[pair]) & (run <= local_last[pair])

    # The slack is the edits that a path could still afford, in millionths.
    slack_before, slack_after = (
        likeness.edits_per_million * columns - MILLION * (run + apart) for columns in (columns_before, columns_after)
    )
    most_from = np.maximum.accumulate(np.where(local, slack_after, np.iinfo(np.int64).min)[::-1])
    last = len(run) - 1 - np.searchsorted(most_from, slack_before)
    first = _best(np.where(local, end[last] - start, -1), firsts)
    last = last[first]
    identity = 1 - (last - first) / np.maximum(columns_after[last] - columns_before[first], 1)
    start, end = start[first] - offsets[:-1], end[last] - offsets[:-1]
    return Alignments(pairs, start, end, start + diagonal[first], end + diagonal[last], identity)


def _best(values: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """The position of the greatest value in each segment."""
    return np.maximum.reduceat((values << 32) | np.arange(len(values)), firsts) & 0xFFFFFFFF
