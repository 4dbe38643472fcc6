"""A model's score on subsets of the test items. All subsets share the bootstrap's draws, so differences are paired."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from seqleak.stats.ratios import ratio_or_zero
from seqleak.stats.weighted import Scorer, class_sums, scorer

_DRAWN_AT_ONCE = 1 << 21  # weights


@dataclass(frozen=True)
class Estimate:
    values: np.ndarray  # on the items as they are, then on each draw; NaN where undefined
    n: int

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.values - other.values, self.n)

    def beyond(self, control: "Estimate") -> "Estimate":
        """A gap, less the same gap of a control. One that always gives the same answer has no gap."""
        return Estimate(self.values - np.nan_to_num(control.values), self.n)

    def as_json(self) -> dict[str, Any]:
        value, draws = float(self.values[0]), self.values[1:]
        defined = draws[~np.isnan(draws)]
        if np.isnan(value):
            return {"value": None, "ci": None, "n": self.n}
        ci = np.quantile(defined, [0.025, 0.975]).tolist() if 2 * len(defined) > len(draws) else None
        return {"value": value, "ci": ci, "n": self.n}


@dataclass(frozen=True)
class Subset:
    members: np.ndarray
    balance_by: np.ndarray | None = None  # class numbers: each class then weighs as much as in the whole test set
    answers: np.ndarray | None = None  # to be scored in place of the model's: those of a control


def estimate(
    metric: str, truth: np.ndarray, answers: np.ndarray, subsets: Mapping[str, Subset], draws: int, seed: int
) -> dict[str, Estimate]:
    """Score each subset. Truth and answers have a column per target, and the metric is the mean over targets."""
    # Items with the same truth, answer and subsets are one cell of a multinomial draw, so row order plays no part.
    controls = {id(subset.answers): subset.answers for subset in subsets.values() if subset.answers is not None}
    members = np.packbits([subset.members for subset in subsets.values()], 0).T
    described = np.column_stack([truth, answers, *controls.values(), members])
    _, firsts, counts = np.unique(described, axis=0, return_index=True, return_counts=True)
    scorers = {name: _subset_scorer(metric, truth, answers, subset, firsts) for name, subset in subsets.items()}
    values = {name: [score(counts[None].astype(float))] for name, score in scorers.items()}
    generator = np.random.default_rng(seed)
    step = max(1, _DRAWN_AT_ONCE // len(counts))
    for done in range(0, draws, step):
        weights = generator.multinomial(len(truth), counts / len(truth), min(step, draws - done)).astype(float)
        for name, score in scorers.items():
            values[name].append(score(weights))
    return {name: Estimate(np.concatenate(values[name]), int(subsets[name].members.sum())) for name in subsets}


def _subset_scorer(metric: str, truth: np.ndarray, answers: np.ndarray, subset: Subset, firsts: np.ndarray) -> Scorer:
    cells = np.flatnonzero(subset.members[firsts])
    if not len(cells):
        return lambda weights: np.full(len(weights), np.nan)
    answers = answers if subset.answers is None else subset.answers
    score = scorer(metric, truth[firsts[cells]], answers[firsts[cells]])
    if subset.balance_by is None:
        return lambda weights: score(weights[:, cells])
    reweigh = _reweigher(subset.balance_by[firsts], cells)
    return lambda weights: score(reweigh(weights))


def _reweigher(classes: np.ndarray, cells: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    size = classes.max() + 1

    def reweigh(weights: np.ndarray) -> np.ndarray:
        own = weights[:, cells]
        factors = ratio_or_zero(class_sums(weights, classes, size), class_sums(own, classes[cells], size))
        return own * factors[:, classes[cells]]

    return reweigh
