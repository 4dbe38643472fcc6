"""Aligning sequences with windows of a corpus. Each window has its sequence's length, and lies on the same diagonal."""

from operator import itemgetter
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from seqleak.corpus.likeness import MILLION, Likeness
from seqleak.corpus.screen import LONGEST_SCREENED
from seqleak.dna.sequences import offsets_of

EDIT_PENALTY = 2  # against 1 for a match; it keeps an alignment from running on into unrelated bases
SHORT = 100  # a shorter sequence cannot spare the end beyond a gap, so it is always aligned with gaps
CLUSTER, CLUSTER_BASES = 4, 8  # so many mismatches within so many bases are the sign of a gap
_USUAL_EDITS = 31  # a long sequence is first tried in a band as narrow as this


class Edits(NamedTuple):
    """Along the path of each pair in turn. Positions count through all pairs."""

    pair: np.ndarray
    ours: np.ndarray  # the position in the sequence
    theirs: np.ndarray  # and in the window
    takes_ours: np.ndarray  # false for a base that only the window has
    takes_theirs: np.ndarray


class Alignments(NamedTuple):
    """Positions count from the start of each pair, and are half-open."""

    pair: np.ndarray
    start: np.ndarray
    end: np.ndarray
    window_start: np.ndarray
    window_end: np.ndarray
    identity: np.ndarray


def align(ours: bytes, theirs: bytes, offsets: np.ndarray, least_bases: np.ndarray, likeness: Likeness) -> Alignments:
    """The pairs that have an alignment of at least so many bases. They lie end to end, each from one offset on."""
    positions = np.flatnonzero(np.frombuffer(ours, np.uint8) != np.frombuffer(theirs, np.uint8))
    mismatches = np.diff(np.searchsorted(positions, offsets))
    pair, lengths = np.repeat(np.arange(len(mismatches)), mismatches), np.diff(offsets)
    gapped = lengths < SHORT
    gapped[pair[: 1 - CLUSTER][positions[CLUSTER - 1 :] - positions[: 1 - CLUSTER] < CLUSTER_BASES]] = True
    gapped &= mismatches > 1
    plain = ~gapped[pair]
    both = np.ones(plain.sum(), bool)
    substitutions = Edits(pair[plain], positions[plain], positions[plain], both, both)
    paths = _edit_paths(ours, theirs, offsets, np.flatnonzero(gapped), least_bases, likeness)
    order = np.argsort(np.append(substitutions.pair, paths.pair), kind="stable")
    edits = Edits(*(np.append(*columns)[order] for columns in zip(substitutions, paths, strict=True)))
    found = _longest_stretches(edits, offsets, likeness)
    has_path = ~gapped | (np.bincount(paths.pair, minlength=len(lengths)) > 0)
    return Alignments(*(column[has_path & (found.end - found.start >= least_bases)] for column in found))


def _edit_paths(
    ours: bytes, theirs: bytes, offsets: np.ndarray, pairs: np.ndarray, least_bases: np.ndarray, likeness: Likeness
) -> Edits:
    """A pair that is too unlike to be worth a path has no edits."""
    starts, lengths = offsets[pairs], np.diff(offsets)[pairs]
    columns = starts, starts + lengths, lengths - least_bases[pairs], likeness.most_edits(lengths)
    counts, edits = [], []
    for start, end, spare, most in zip(*(column.tolist() for column in columns), strict=True):
        one, other, path = ours[start:end], theirs[start:end], []
        if len(one) <= LONGEST_SCREENED or _middles_alike(one, other, spare, most):
            path = Levenshtein.editops(one, other, score_hint=_USUAL_EDITS).as_list()
        counts.append(len(path))
        edits += path
    kinds = np.frombuffer("".join([edit[0][0] for edit in edits]).encode(), "S1")  # r(eplace), i(nsert) or d(elete)
    positions = (np.repeat(starts, counts) + np.fromiter(map(itemgetter(side), edits), np.int64) for side in (1, 2))
    return Edits(np.repeat(pairs, counts), next(positions), next(positions), kinds != b"i", kinds != b"d")


def _middles_alike(one: bytes, other: bytes, spare: int, most_edits: int) -> bool:
    """Any alignment that is long enough holds the middle. Its gaps count twice, as the window does not follow them."""
    middle, most = slice(spare, len(one) - spare), 2 * most_edits
    return Levenshtein.distance(one[middle], other[middle], score_cutoff=most, score_hint=_USUAL_EDITS) <= most


def _longest_stretches(edits: Edits, offsets: np.ndarray, likeness: Likeness) -> Alignments:
    """Within the best local alignment on each path, the longest stretch that has the identity.

    The edits part a path into runs of matches, some of them empty. A stretch goes from one run to a later one.
    """
    pairs = np.arange(len(offsets) - 1)
    sizes = np.bincount(edits.pair, minlength=len(pairs))
    bounds = offsets_of(sizes)
    pair, firsts = np.repeat(pairs, sizes + 1), bounds[:-1] + pairs
    run = np.arange(len(pair))
    start, window_start = (
        np.insert(positions + taken, bounds[:-1], offsets[:-1])
        for positions, taken in ((edits.ours, edits.takes_ours), (edits.theirs, edits.takes_theirs))
    )
    end, window_end = (np.insert(positions, bounds[1:], offsets[1:]) for positions in (edits.ours, edits.theirs))
    inserted = np.cumsum(np.insert(~edits.takes_ours, bounds[:-1], False))
    columns_before, columns_after = start + inserted, end + inserted

    lost = (1 + EDIT_PENALTY) * run
    local = (run >= _best(lost - columns_before, firsts)[pair]) & (run <= _best(columns_after - lost, firsts)[pair])
    # The slack is the edits that a path could still afford. It falls so far between pairs that no stretch spans two.
    spent = MILLION * (run + pair * 2 * np.diff(offsets).max(initial=0))
    slack_before, slack_after = (likeness.edits_per_million * at - spent for at in (columns_before, columns_after))
    most_from = np.maximum.accumulate(np.where(local, slack_after, slack_after.min(initial=0) - 1)[::-1])
    last = len(run) - 1 - np.searchsorted(most_from, slack_before).clip(max=len(run) - 1)
    first = _best(np.where(local, end[last] - start, -1), firsts)
    last = np.where(local[first], last[first], first)
    identity = 1 - (last - first) / np.maximum(columns_after[last] - columns_before[first], 1)
    extent = start[first], end[last], window_start[first], window_end[last]
    return Alignments(pairs, *(position - offsets[:-1] for position in extent), identity)  # type: ignore[call-arg]


def _best(values: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """The position of the greatest value in each segment."""
    return np.maximum.reduceat((values << 32) | np.arange(len(values)), firsts) & 0xFFFFFFFF
