"""Rules on one number per item: a cut for two classes, and bins for more classes or for regression."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from seqleak.engine.workspace import Workspace
from seqleak.rules import plots, screens
from seqleak.rules.fits import Answers, Fit, class_table, cut_scores, outside
from seqleak.rules.problems import Problem
from seqleak.stats.ratios import ratio_or_zero

SAMPLE, SAMPLE_BESIDE_TRAIN = 100_000, 20_000
BINS = 64
_HEAVY_SHARE, _HEAVY_ITEMS = 1 / 256, 5  # a value that so many items hold has a bin of its own
_ITEMS_PER_MEAN = 50


@dataclass(frozen=True)
class Steps:
    """One answer for each interval between cuts. A value equal to a cut lies below it."""

    problem: Problem
    meaning: str
    values: np.ndarray
    cuts: np.ndarray
    answers: np.ndarray

    def answer(self, numbers: np.ndarray) -> Answers:
        values = self.values[numbers].astype(float)
        predicted = self.answers[np.searchsorted(self.cuts, values)]
        if self.problem.binary:
            return Answers(predicted, values * self._direction)
        return Answers(predicted, values if self.problem.regression else None)

    @property
    def _direction(self) -> int:
        return int(self.answers[-1]) - int(self.answers[0])

    def describe(self) -> str:
        if not self.problem.binary or not len(self.cuts):
            return f"The {self.meaning} alone"
        side, cut = "above" if self._direction > 0 else "at most", self.cuts[0]
        shown = f"{int(cut):,}" if self.values.dtype.kind in "iu" else f"{cut:.3g}"
        return f"Answering {self.problem.classes[1]} when the {self.meaning} is {side} {shown}"

    def evidence(self, fit: Fit) -> dict[str, Any]:
        cut = float(self.cuts[0]) if self.problem.binary and len(self.cuts) else None
        return {
            "selected_feature": fit.name,
            **({} if cut is None else {"threshold": cut, "direction": self._direction}),
            "plot": plots.histogram(self.problem, self.meaning, self.values[self.problem.test], cut),
        }


def fit_features(problem: Problem, features: Mapping[str, np.ndarray], meanings: Mapping[str, str]) -> list[Fit]:
    """One rule for each feature that is not constant on the training items."""
    sample = problem.sample(SAMPLE_BESIDE_TRAIN if problem.beside_train else SAMPLE)
    return [
        _fit_feature(sample, name, meanings.get(name, name), values)
        for name, values in features.items()
        if values.min() < values.max() and np.ptp(values[problem.train]) > 0
    ]


def screen_features(workspace: Workspace, train: np.ndarray, features: Mapping[str, np.ndarray]) -> np.ndarray:
    numbers = train[: screens.ITEMS]
    return screens.by_best_flag(workspace, numbers, screens.cuts_of(features.values(), numbers))


def _fit_feature(problem: Problem, name: str, meaning: str, values: np.ndarray) -> Fit:
    distinct, levels = np.unique(values[problem.train], return_inverse=True)

    def learn(fold: int) -> Steps:
        used = outside(problem, fold)
        if not used.any():
            return Steps(problem, meaning, values, np.zeros(0), np.zeros(1, problem.truth.dtype))
        # Only the values that the rule has seen may decide where it cuts.
        seen = np.bincount(levels[used], minlength=len(distinct)) > 0
        fit = _best_cut if problem.binary else _binned
        after, answers = fit(problem, (np.cumsum(seen) - 1)[levels[used]], problem.truth[used])
        known = distinct[seen].astype(float)
        return Steps(problem, meaning, values, (known[after] + known[after + 1]) / 2, answers)

    return Fit(name, problem, learn)


def _best_cut(problem: Problem, levels: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The level after which to cut for the best MCC, and the answers below and above."""
    table = class_table(problem, levels, truth, levels.max() + 1)
    scores = cut_scores(table)
    if not scores.any():
        return np.zeros(0, int), np.array([table.sum(0).argmax()], np.int32)
    best = np.abs(scores).argmax()
    return np.array([best]), np.array([0, 1] if scores[best] > 0 else [1, 0], np.int32)


def _binned(problem: Problem, levels: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The levels after which a bin ends, and each bin's majority class or mean."""
    count = int(np.clip(len(truth) // _ITEMS_PER_MEAN, 4, BINS)) if problem.regression else BINS
    ends = bin_ends(np.bincount(levels, None if problem.regression else problem.weights[truth]), count)
    bins = np.concatenate([[0], np.cumsum(ends)])[levels]
    if problem.regression:
        return np.flatnonzero(ends), ratio_or_zero(np.bincount(bins, truth), np.bincount(bins))
    return np.flatnonzero(ends), class_table(problem, bins, truth, bins.max() + 1).argmax(1).astype(np.int32)


def bin_ends(sizes: np.ndarray, count: int) -> np.ndarray:
    """Given the items at each ascending value: whether a quantile bin ends between each value and the next."""
    total = sizes.sum()
    quantile = (np.cumsum(sizes) - sizes) * count // total
    heavy = sizes >= max(_HEAVY_SHARE * total, _HEAVY_ITEMS)
    return (np.diff(quantile) > 0) | heavy[:-1] | heavy[1:] | (len(sizes) <= count)
