"""The edits that turn each sequence into its window of a corpus, which has its length and lies on the same diagonal.

Comparing base by base is fast, and aligning is not. So only the parts of a pair that may have a gap are aligned.
"""

from itertools import chain
from typing import Any, NamedTuple, cast

import numpy as np
from rapidfuzz.distance import Editops, LCSseq, Levenshtein

from seqleak.corpus.likeness import MILLION, Likeness
from seqleak.corpus.ranges import expand, position_of_max

EDIT_PENALTY = 2  # against 1 for a match; it keeps an alignment from running on into unrelated bases
SHORT = 100  # a shorter sequence cannot spare the end beyond a gap, so it is always aligned with gaps
# So many mismatches within so many bases. Two gaps that cancel each other leave only a hint, but so does chance,
# so hints count only in a pair that has a sign.
GAP_SIGN, GAP_HINT = (4, 8), (3, 24)
CLEARANCE = 8  # a gap may lie this many bases from its hint
FLANK = 3  # bases beside a window, into which gaps may move the ends of an alignment
# It stands for each base of a flank. Its letters cost an edit each, whether they meet a base or none, which makes the
# ends of a global path free.
_FILLER = b"##"
_STEPS = {"replace": 0, "insert": 1, "delete": -1}
_USUAL_EDITS = 31  # a path is first sought in a band as narrow as this
_UNBANDED = 200  # bases; a shorter path is found faster without a band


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


def find_edits(pairs: Pairs, likeness: Likeness) -> tuple[Edits, np.ndarray]:
    """And which pairs are hopeful. The others are too unlike to be worth a path, and have no edits."""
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
    return edits, hopeful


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
    widest = position_of_max(np.diff(cuts), firsts)
    lows = cuts[widest] + (GAP_HINT[1] + CLEARANCE) * (widest > firsts)
    highs = cuts[widest + 1] - CLEARANCE * (cuts[widest + 1] < ends)
    exists = (lows < highs) & (ends - starts >= SHORT)
    return np.where(exists, lows, ends), np.where(exists, highs, ends)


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
    counts: list[int] = []
    fields: list[Any] = []  # tag, our position, theirs, and so on
    for start, end, flank, before, after in zip(*(column.tolist() for column in columns), strict=True):
        one = _FILLER * before + pairs.sequences[start:end] + _FILLER * after
        other = pairs.flanks[flank - before : flank] + pairs.windows[start:end] + pairs.flanks[flank : flank + after]
        path = Levenshtein.editops(one, other, score_hint=_USUAL_EDITS if end - start > _UNBANDED else None)
        edits = cast(Editops, path[len(_FILLER) * before : len(path) - len(_FILLER) * after]).as_list()
        counts.append(len(edits))
        fields += chain.from_iterable(edits)
    ours = np.array(fields[1::3], np.int64) + np.repeat(starts - len(_FILLER) * lead, counts)
    theirs = np.array(fields[2::3], np.int64) + np.repeat(starts - lead, counts)
    pair = np.repeat(chosen, counts)
    inside = (ours >= pairs.offsets.take(pair)) & (ours < pairs.offsets.take(pair + 1))
    found = Edits(pair, ours, theirs - ours, np.fromiter(map(_STEPS.get, fields[::3]), np.int64))
    return Edits(*(column[inside] for column in found))
