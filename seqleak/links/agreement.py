"""Whether two intervals that share coordinates also share their bases, which those of two species do not."""

import numpy as np
import polars as pl

from seqleak.dna.sequences import batch_bounds
from seqleak.items.reading import BATCH_BASES
from seqleak.items.table import Items

MOST_MISMATCHES = 0.3  # unrelated sequence has 0.75, and alleles of one place far fewer
FEWEST_BASES = 20  # fewer cannot show that two sequences are unrelated


def agreeing(task_items: Items, links: pl.DataFrame) -> pl.DataFrame:
    """The links between items of one sequence whose shared bases agree, on any strands.

    A sequence that is not as long as its interval cannot be laid on it, so its links stay. So do those of a few bases.
    """
    ends = [links[side].to_numpy() for side in ("item", "partner")]
    intervals = [task_items.table.select("start", "end").take(numbers).to_numpy() for numbers in ends]
    ours, theirs = spans = [task_items.spans(numbers) for numbers in ends]
    start = np.maximum(intervals[0][:, 0], intervals[1][:, 0])
    shared = np.minimum(intervals[0][:, 1], intervals[1][:, 1]) - start
    placed = np.all([one.lengths == np.diff(own).ravel() for one, own in zip(spans, intervals, strict=True)], axis=0)
    placed &= shared >= FEWEST_BASES
    agree, placed = ~placed, np.flatnonzero(placed)
    for part in batch_bounds(shared[placed], BATCH_BASES):
        for our_strand, their_strand in ((False, False), (False, True), (True, False), (True, True)):
            rows = placed[part][~agree[placed[part]]]
            first, second = (
                side[rows].cut((start - own[:, 0])[rows], shared[rows], np.full(len(rows), reverse))
                for side, own, reverse in ((ours, intervals[0], our_strand), (theirs, intervals[1], their_strand))
            )
            compared = (first.codes < 4) & (second.codes < 4)
            agree[rows] = first.sums(compared & (first.codes != second.codes)) <= MOST_MISMATCHES * first.sums(compared)
    return links.filter(agree)
