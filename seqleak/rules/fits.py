"""A fitted rule, with its answers for held-out training items and for the test items."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from seqleak.rules.problems import Problem
from seqleak.stats.scores import Margins, auroc, binary_mcc, spearman

NO_FOLD = -1


class Answers(NamedTuple):
    predicted: np.ndarray  # class codes, or values for regression
    score: np.ndarray | None = None  # binary: higher means class 1; regression: the feature behind the prediction

    def of(self, some: np.ndarray) -> "Answers":
        return Answers(self.predicted[some], None if self.score is None else self.score[some])


class Model(Protocol):
    def answer(self, numbers: np.ndarray) -> Answers:
        """Predictions for the given items."""

    def describe(self) -> str:
        """The rule in words, as the subject of a sentence."""

    def evidence(self, fit: "Fit") -> dict[str, Any]:
        """What the report keeps of the rule, with its plot."""


@dataclass(frozen=True, eq=False)
class Fit:
    """Nothing is computed until it is asked for."""

    name: str
    problem: Problem  # its training items are those that cross-validation scores
    learn: Callable[[int], Model]  # fits the rule without the items of one fold; NO_FOLD leaves none out

    @cached_property
    def model(self) -> Model:
        return self.learn(NO_FOLD)

    @cached_property
    def test(self) -> Answers:
        """For every test item. Where rules learn from the test items, each is answered without its own fold."""
        numbers = self.problem.test
        if self.problem.within_test:
            return self._out_of_fold(numbers, self.problem.folds_of(numbers))
        return self.model.answer(numbers)

    @cached_property
    def held_out(self) -> Answers:
        if self.problem.within_test:
            return self.test.of(np.searchsorted(self.problem.test, self.problem.train))
        return self._out_of_fold(self.problem.train, self.problem.fold)

    @cached_property
    def cv(self) -> float:
        """The cross-validated MCC, or for regression the absolute Spearman correlation."""
        truth, (predicted, score) = self.problem.truth, self.held_out
        if self.problem.regression:
            return abs(spearman(truth, predicted if score is None else score))
        return float(Margins.of(truth, predicted, self.problem.weights[truth]).mcc())

    @cached_property
    def cv_auroc(self) -> float:
        assert self.held_out.score is not None
        return auroc(self.problem.truth, self.held_out.score)

    def _out_of_fold(self, numbers: np.ndarray, fold: np.ndarray) -> Answers:
        places = [np.flatnonzero(fold == one) for one in np.unique(fold)]
        parts = [self.learn(int(fold[some[0]])).answer(numbers[some]) for some in places]
        predicted, scores = zip(*parts, strict=True)
        back = np.empty(len(numbers), np.intp)
        back[np.concatenate(places)] = np.arange(len(numbers))
        return Answers(np.concatenate(predicted), None if scores[0] is None else np.concatenate(scores)).of(back)


def outside(problem: Problem, fold: int) -> np.ndarray:
    """Per training item: whether a rule that leaves this fold out may learn from it."""
    return np.ones(len(problem.train), bool) if fold == NO_FOLD else problem.fold != fold


def class_table(problem: Problem, cells: np.ndarray, truth: np.ndarray, size: int) -> np.ndarray:
    """How many fitted items of each class (columns) the training items in each cell (rows) stand for."""
    width = len(problem.classes)
    counts = np.bincount(cells.astype(np.intp) * width + truth, minlength=size * width)
    return counts.reshape(size, width) * problem.weights


def cut_scores(table: np.ndarray) -> np.ndarray:
    """For a binary class table, the MCC of calling positive all rows after the first, the second and so on."""
    negatives, positives = np.cumsum(table, axis=0).T
    hits = positives[-1] - positives[:-1]
    return binary_mcc(hits, hits + (negatives[-1] - negatives[:-1]), positives[-1], positives[-1] + negatives[-1])
