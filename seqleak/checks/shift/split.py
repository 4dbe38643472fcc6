"""Test can be told from train by length or composition.

Compares test with train in length, GC content, CpG density and share of N, for each sequence of an item; intervals
without sequences have only a length. The value is the largest Kolmogorov-Smirnov distance: the share of test on one
side of the best cut, less the share of train there. A distance that chance could explain passes. A shift may be
intended, so this check only warns.

Why it matters: The test score then mixes skill at the task with coping with the difference, and may rank models in
another order than new data like train would. Often the two splits were prepared in different ways.

What to do: Prepare all splits with one pipeline, or deal the items anew with `seqleak clean --mode resplit`. If the
difference is the point of the task, as with a held-out species, say so beside the scores.
"""

from typing import Any

import numpy as np

from seqleak.core.findings import PASS, Finding, Levels, Skip, grade
from seqleak.core.settings import TEST, TRAIN
from seqleak.core.thresholds import SCORE
from seqleak.engine.workspace import Workspace
from seqleak.items.counts import in_split
from seqleak.items.shift import WARN_AT, Shift, shifts
from seqleak.items.table import items
from seqleak.rules.plots import MAX_BINS
from seqleak.stats.chance import ALPHA

SINCE = "v3.0"
UNIT = SCORE
THRESHOLDS = {"warn": WARN_AT, "fail": None}
STATISTIC = "largest Kolmogorov-Smirnov distance between test and train in length or composition"


def run(workspace: Workspace, levels: Levels) -> Finding:
    n = items(workspace).count(split=TEST)
    if not (n and items(workspace).count(split=TRAIN)):
        raise Skip("It takes both training and test items.")
    found = shifts(workspace, in_split(workspace, TEST), in_split(workspace, TRAIN))
    if not found:
        compared = "length and composition" if items(workspace).width else "length, and have no sequences to compare"
        return Finding(PASS, f"All items are alike in {compared}.", STATISTIC, 0.0, (0.0, 0.0), n)
    shift, distance = found[0], found[0].gap.distance
    status, reason = grade(distance, levels), f"{shift.describe()}, a distance of {distance:.2f}"
    if status != PASS and shift.p >= ALPHA:
        status = PASS
        reason += f"; that passes, because with so few items chance could explain it (p = {shift.p:.2g})"
    evidence = {
        "selected_feature": shift.feature,
        "threshold": shift.gap.cut,
        "p": shift.p,
        "distances": {one.feature: one.gap.distance for one in found},
        "plot": _histogram(shift),
    }
    return Finding(status, reason + ".", STATISTIC, distance, shift.gap.interval(), n, evidence)


def _histogram(shift: Shift) -> dict[str, Any]:
    """The end bins also hold the outliers. Each bin is a whole number of the steps between the values."""
    values, cut = shift.values, shift.gap.cut
    shares = (np.cumsum(shift.counts, axis=1) / shift.counts.sum(axis=1, keepdims=True)).mean(axis=0)
    low, high = values[np.searchsorted(shares, [0.005, 0.995])]
    low, high, step = min(low, cut), max(high, cut), np.median(np.diff(values))
    width = step * ((high - low) / step // MAX_BINS + 1)
    edges = low - step / 2 + width * np.arange((high - low + step / 2) // width + 2)
    test, train = (np.histogram(values.clip(low, high), edges, weights=counts)[0].tolist() for counts in shift.counts)
    return {
        "kind": "histogram",
        "x_label": shift.meaning,
        "edges": edges.tolist(),
        "series": {"train": train, "test": test},
        "by_split": True,
        "cut": cut,
    }
