"""The numbers behind a rule's plot: how the test items of each class look to it."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from seqleak.rules.problems import Problem

MAX_SERIES, MAX_BINS = 8, 40


def histogram(problem: Problem, x_label: str, values: np.ndarray, cut: float | None = None) -> dict[str, Any]:
    """Of one value per test item. The end bins also hold the outliers, so that those do not squeeze the rest."""
    values = values[problem.scored]
    low, high = (float(end) for end in np.quantile(values, [0.005, 0.995], method="nearest"))
    if cut is not None:
        low, high = min(low, float(values[values <= cut].max(initial=low))), max(high, cut)
        low = min(low, cut)
    if low == high:
        low, high = float(values.min()), float(values.max())
    if values.dtype.kind in "iu" or low == high:
        low, high = np.floor(low), np.ceil(high)
        width = (high - low) // MAX_BINS + 1
        edges = low - 0.5 + width * np.arange((high - low) // width + 2)
    else:
        edges = np.linspace(low, high, MAX_BINS + 1)
    shown = np.clip(values.astype(float), low, high)
    return {
        "kind": "histogram",
        "x_label": x_label,
        "edges": edges.tolist(),
        "series": {
            name: np.histogram(shown[own], edges)[0].tolist() for name, own in _series(problem, [shown]).items()
        },
        "cut": cut,
        "outliers": [int(np.count_nonzero(values < edges[0])), int(np.count_nonzero(values > edges[-1]))],
    }


def bars(problem: Problem, x_label: str, flags: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """The share of each class that has each named property, given as a bool per test item."""
    scored = [flag[problem.scored] for flag in flags.values()]
    series = {name: [float(flag[own].mean()) for flag in scored] for name, own in _series(problem, scored).items()}
    return {"kind": "bars", "x_label": x_label, "names": list(flags), "series": series}


def best_recognised(problem: Problem, predicted: np.ndarray) -> np.ndarray:
    """The codes of the few classes whose test items a rule gets right most surely."""
    truth = problem.test_truth
    return _largest(np.bincount(truth, predicted[problem.scored] == truth), np.bincount(truth))


def _largest(sums: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The codes, ascending, of the classes whose sums are largest for their size, in standard errors."""
    present = np.flatnonzero(sizes)
    return np.sort(present[np.argsort(-sums[present] / np.sqrt(sizes[present]), kind="stable")[:MAX_SERIES]])


def _series(problem: Problem, shown: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    """The labelled test items of each quarter of a regression label, or of the classes that stand out most."""
    truth = problem.test_truth
    if problem.regression:
        bounds = np.unique(np.quantile(truth, [0, 0.25, 0.5, 0.75, 1], method="nearest"))
        quarter = np.searchsorted(bounds[1:-1], truth, "right")
        return {f"{low:.4g} to {high:.4g}": quarter == number for number, (low, high) in enumerate(pairwise(bounds))}
    departures = np.max([np.abs(np.bincount(truth, values - values.mean())) for values in shown], axis=0)
    return {problem.classes[code]: truth == code for code in _largest(departures.round(6), np.bincount(truth))}
