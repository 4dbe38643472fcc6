"""Alignment of segments that face each other along one diagonal, so that each pair has equal lengths."""

import numpy as np
import polars as pl
import pyarrow as pa
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist

from seqleak.dna.sequences import Sequences, gather, offsets_of

# BLASTN's default scores and their Karlin-Altschul constants. An edit may be a gap, so it costs more than a mismatch.
MATCH_SCORE, MISMATCH_SCORE, EDIT_SCORE = 2, -3, -4
LAMBDA, KAPPA = 0.625, 0.41
E_VALUE = 1e-4


def significant_score(query_lengths: np.ndarray, searched_bases: float) -> np.ndarray:
    return np.log(KAPPA * np.maximum(query_lengths, 1) * searched_bases / E_VALUE) / LAMBDA


def edit_distances(first: Sequences, second: Sequences, most: int) -> np.ndarray:
    """Levenshtein distances, in which N matches nothing. Any above `most` may be given as `most` + 1."""
    sides = (_as_bytes(np.minimum(side.codes, 4) | ((side.codes > 3) * np.uint8(mark)), side.offsets)
             for side, mark in ((first, 4), (second, 5)))  # fmt: skip
    return cpdist(*sides, scorer=Levenshtein.distance, score_cutoff=most, dtype=np.int32)


def _as_bytes(raw: np.ndarray, offsets: np.ndarray) -> list[bytes]:
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(raw)]
    return pl.Series(pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)).to_list()


def best_alignments(
    queries: Sequences, targets: Sequences, needed: np.ndarray, anchors: np.ndarray, min_identity: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Per pair: identity (0 if too low) and width of the best window of at least `needed` bases, and the best score.

    Masked bases count towards identity, but earn no score. `anchors` are where the seeds matched.
    """
    equal = (queries.codes == targets.codes) & (queries.codes < 4)
    masked = (queries.raw | targets.raw) > 3
    masked_before = offsets_of(masked)
    room = queries.lengths - needed
    starts = np.stack(
        [0 * room, room, (anchors - needed // 2).clip(0, room), _best_window(equal, queries, needed), 0 * room]
    )
    widths = np.stack([needed] * 4 + [queries.lengths])
    edits = np.empty_like(widths)
    for row, (start, width) in enumerate(zip(starts + queries.starts, widths, strict=True)):
        most = int((1 - min_identity) * width.max()) + 1
        edits[row] = edit_distances(gather(queries.raw, start, width), gather(targets.raw, start, width), most)
    identity = 1 - edits / widths
    unscored = masked_before[starts + queries.starts + widths] - masked_before[starts + queries.starts]
    scores = MATCH_SCORE * (widths - edits - unscored) + EDIT_SCORE * edits
    scores = np.where(identity >= min_identity - 1e-9, scores, -(2**40))
    best, pairs = scores.argmax(axis=0), np.arange(len(queries))
    passed = scores[best, pairs] > -(2**40)
    score = np.maximum(scores[best, pairs], _ungapped_scores(equal, masked, queries))
    return identity[best, pairs] * passed, widths[best, pairs], score


def _best_window(equal: np.ndarray, pairs: Sequences, width: np.ndarray) -> np.ndarray:
    """Where the window with most equal bases starts."""
    before = np.append(0, np.cumsum(equal, dtype=np.int32))
    counts = pairs.lengths - width + 1
    bounds = offsets_of(counts)
    starts = np.arange(bounds[-1]) + np.repeat(pairs.starts - bounds[:-1], counts)
    matches = before.take(starts + np.repeat(width, counts)) - before.take(starts)
    windows = (matches.astype(np.int64) << 32) | starts  # bits 63-32: equal bases; 31-0: the start
    return (np.maximum.reduceat(windows, bounds[:-1]) & 0xFFFFFFFF) - pairs.starts


def _ungapped_scores(equal: np.ndarray, masked: np.ndarray, pairs: Sequences) -> np.ndarray:
    """The best local score without gaps."""
    gains = (equal & ~masked).view(np.int8) * np.int8(MATCH_SCORE)
    gains += (~equal).view(np.int8) * np.int8(MISMATCH_SCORE)
    steps = gains.astype(np.int32)
    # No run may carry into the next pair.
    steps[pairs.starts[1:]] -= (MATCH_SCORE * pairs.lengths[:-1]).astype(np.int32)
    total = np.cumsum(steps, dtype=np.int32)
    return np.maximum.reduceat(total - np.minimum.accumulate(total - gains), pairs.starts)
