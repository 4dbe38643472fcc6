"""Aligning sequences with windows of a corpus. Each window has its sequence's length, and lies on the same diagonal."""

from operator import itemgetter
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import LCSseq, Levenshtein

from seqleak.corpus.likeness import MILLION, Likeness
from seqleak.corpus.words import expand
from seqleak.dna.sequences import offsets_of

EDIT_PENALTY = 2  # against 1 for a match; it keeps an alignment from running on into unrelated bases
SHORT = 100  # a shorter sequence cannot spare the end beyond a gap, so it is always aligned with gaps
# So many mismatches within so many bases. Two gaps that cancel each other leave only a hint, and so does chance.
GAP_SIGN, GAP_HINT = (4, 8), (3, 24)
CLEARANCE = 8  # a gap may lie this many bases from its hint
FLANK = 3  # bases beside a window, into which gaps may move the ends of an alignment
# It stands for each base of a flank. Its letters cost an edit each, whether they meet a base or none, which makes the
# ends of a global path free.
_FILLER = b"##"
_USUAL_EDITS = 31  # a path is first sought in a band as narrow as this
_UNBANDED = 300  # bases; a shorter path is found faster without a band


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
    mismatches = np.flatnonzero(np.frombuffer(pairs.sequences, np.uint8) != np.frombuffer(pairs.windows, np.uint8))
    hopeful = ~_shows_gap(pairs, mismatches, likeness)
    lows, highs = np.where(hopeful, [pairs.offsets[:-1], pairs.offsets[1:]], _gapless_parts(pairs.offsets, mismatches))
    gapped = np.flatnonzero(~hopeful)
    hopeful[gapped] = _middles_alike(pairs, gapped, likeness)
    pair, number = expand(*np.searchsorted(mismatches, [lows, np.where(hopeful, highs, lows)]))
    substitutions = Edits(pair, mismatches.take(number), *np.zeros((2, len(pair)), np.int64))
    gapped = gapped[hopeful[gapped]]
    before = _edit_paths(pairs, gapped, pairs.offsets[gapped], lows[gapped])
    after = _edit_paths(pairs, gapped, highs[gapped], pairs.offsets[gapped + 1])
    order = np.argsort(np.concatenate([before.pair, pair, after.pair]), kind="stable")
    edits = Edits(*(np.concatenate(columns).take(order) for columns in zip(before, substitutions, after, strict=True)))
    found = _longest_stretches(edits, pairs.offsets, likeness)
    return Alignments(*(column[hopeful & (found.end - found.start >= pairs.least_bases)] for column in found))


def _shows_gap(pairs: Pairs, mismatches: np.ndarray, likeness: Likeness) -> np.ndarray:
    bounds, lengths = np.searchsorted(mismatches, pairs.offsets), np.diff(pairs.offsets)
    has_sign = np.diff(np.searchsorted(_clusters(mismatches, bounds, *GAP_SIGN), pairs.offsets)) > 0
    # With no more mismatches than this, a pair meets the levels even if it loses the ends beyond them.
    spare = (lengths - pairs.least_bases) // (1 + EDIT_PENALTY)
    harmless = np.minimum(pairs.least_bases * likeness.edits_per_million // MILLION, spare)
    return (has_sign | (lengths < SHORT)) & (np.diff(bounds) > harmless)


def _gapless_parts(offsets: np.ndarray, mismatches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The start and end of each pair's longest part without a hint of a gap. Without one, both are the pair's end."""
    starts, ends = offsets[:-1], offsets[1:]
    hints = _clusters(mismatches, np.searchsorted(mismatches, offsets), *GAP_HINT)
    cuts = np.sort(np.append(offsets, hints), kind="stable")
    firsts = np.searchsorted(cuts, starts)
    widest = _best(np.diff(cuts), firsts)
    lows = cuts[widest] + (GAP_HINT[1] + CLEARANCE) * (widest > firsts)
    highs = cuts[widest + 1] - CLEARANCE * (cuts[widest + 1] < ends)
    return np.where((lows < highs) & (ends - starts >= SHORT), [lows, highs], ends)


def _clusters(mismatches: np.ndarray, bounds: np.ndarray, count: int, bases: int) -> np.ndarray:
    """Where so many mismatches of one pair begin that lie within so many bases."""
    spans, opens = mismatches[count - 1 :] - mismatches[: 1 - count], np.zeros(len(mismatches) + count, bool)
    opens[: len(spans)] = spans < bases
    opens[bounds[:, None] - np.arange(1, count)] = False
    return mismatches.take(np.flatnonzero(opens))


def _middles_alike(pairs: Pairs, chosen: np.ndarray, likeness: Likeness) -> list[bool]:
    """Any alignment that is long enough holds the middle, where all but a few bases must then find a match."""
    starts, ends = pairs.offsets[chosen], pairs.offsets[chosen + 1]
    spare, most_edits = ends - starts - pairs.least_bases[chosen], likeness.most_edits(ends - starts)
    margin, needed = np.maximum(spare - most_edits, 0), ends - starts - 2 * spare - most_edits
    columns = starts + spare, ends - spare, starts + margin, ends - margin, needed
    return [
        matches <= 0 or LCSseq.similarity(pairs.sequences[start:end], pairs.windows[low:high], score_cutoff=matches) > 0
        for start, end, low, high, matches in zip(*(column.tolist() for column in columns), strict=True)
    ]


def _edit_paths(pairs: Pairs, chosen: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> Edits:
    """Through a part of each chosen pair. A path may leave the diagonal at an end of its pair, but at no other end."""
    chosen, starts, ends = (column[starts < ends] for column in (chosen, starts, ends))
    lead, trail = FLANK * (starts == pairs.offsets[chosen]), FLANK * (ends == pairs.offsets[chosen + 1])
    columns = starts, ends, (2 * chosen + 1) * FLANK, lead, trail
    counts, edits = [], []
    for start, end, flank, before, after in zip(*(column.tolist() for column in columns), strict=True):
        one = _FILLER * before + pairs.sequences[start:end] + _FILLER * after
        other = pairs.flanks[flank - before : flank] + pairs.windows[start:end] + pairs.flanks[flank : flank + after]
        path = Levenshtein.editops(one, other, score_hint=_USUAL_EDITS if end - start > _UNBANDED else None).as_list()
        counts.append(len(path) - len(_FILLER) * (before + after))
        edits += path[len(_FILLER) * before : len(path) - len(_FILLER) * after]
    kinds = np.frombuffer("".join([edit[0][0] for edit in edits]).encode(), "S1")  # r(eplace), i(nsert) or d(elete)
    ours, theirs = (
        np.fromiter(map(itemgetter(side), edits), np.int64) + np.repeat(starts - added, counts)
        for side, added in ((1, len(_FILLER) * lead), (2, lead))
    )
    pair = np.repeat(chosen, counts)
    inside = (ours >= pairs.offsets.take(pair)) & (ours < pairs.offsets.take(pair + 1))
    found = Edits(pair, ours, theirs - ours, (kinds == b"i").astype(np.int64) - (kinds == b"d"))
    return Edits(*(column[inside] for column in found))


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
