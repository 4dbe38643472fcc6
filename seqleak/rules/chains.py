"""One order-3 Markov chain per class; an item goes to the class that makes it likeliest."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from seqleak.dna.composition import count_per_sequence, word_codes
from seqleak.dna.sequences import batch_bounds
from seqleak.engine.workspace import Workspace
from seqleak.items.reading import BATCH_BASES
from seqleak.items.regions import element_lengths
from seqleak.items.sample import rule_sample
from seqleak.items.table import sequence_items
from seqleak.rules import plots, screens
from seqleak.rules.fits import NO_FOLD, Answers, Fit
from seqleak.rules.problems import Problem

WORDS = 4**4
_SAMPLE_BASES, _MIN_ITEMS, _MAX_ITEMS, _ITEMS_PER_CLASS = 8_000_000, 2000, 50_000, 20
_VALIDATED_SCORES = 20_000_000  # items times classes
_STEPS_PER_BIT = 1 << 12  # whole numbers add up the same in any order
Result = TypeVar("Result")


@dataclass(frozen=True)
class Chains:
    problem: Problem
    gains: np.ndarray  # words by classes: the log likelihood of a word's last base, against a uniform one
    priors: np.ndarray

    def answer(self, numbers: np.ndarray) -> Answers:
        def classify(some: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            exact = words.sum(1).max() * largest < 2**24
            scores = words.astype(np.float32) @ self.gains if exact else words.astype(float) @ self.gains
            scores = scores + self.priors
            return scores.argmax(1).astype(np.int32), (scores[:, 1] - scores[:, 0]) / _STEPS_PER_BIT

        largest = float(np.abs(self.gains).max())
        order = np.argsort(numbers)
        parts = zip(*_with_words(self.problem.workspace, numbers[order], classify, len(self.priors)), strict=True)
        predicted, score = (np.concatenate(part)[np.argsort(order)] for part in parts)
        return Answers(predicted, score if self.problem.binary else None)

    def describe(self) -> str:
        return "Comparing the 4-mer frequencies of the classes"

    def evidence(self, fit: Fit) -> dict[str, Any]:
        problem, (predicted, score) = self.problem, fit.test
        if score is not None:
            return {"plot": plots.histogram(problem, f"log2 odds of {problem.classes[1]} from 4-mers", score, 0.0)}
        called = {problem.classes[code]: predicted == code for code in plots.best_recognised(problem, predicted)}
        return {"plot": plots.bars(problem, "class predicted from 4-mers", called)}


def _sample_size(workspace: Workspace) -> int:
    lengths = element_lengths(workspace)
    length = int((lengths["length"] * lengths["count"]).sum()) / len(sequence_items(workspace))
    return int(np.clip(_SAMPLE_BASES / max(length, 1), _MIN_ITEMS, _MAX_ITEMS))


def screen_chains(workspace: Workspace, train: np.ndarray) -> np.ndarray:
    numbers = np.sort(train[: min(screens.ITEMS, _sample_size(workspace))])
    shares = _with_words(workspace, numbers, lambda _, words: words / np.maximum(words.sum(1, keepdims=True), 1))
    return screens.by_all_features(workspace, numbers, WORDS * np.concatenate(list(shares)))


def fit_chains(problem: Problem) -> list[Fit]:
    size = _sample_size(problem.workspace)
    sample = problem.sample(max(size, _ITEMS_PER_CLASS * len(problem.classes)))
    total = _class_words(sample, sample.train)

    def learn(fold: int) -> Chains:
        counts, sizes = total, sample.class_sizes
        if fold != NO_FOLD:
            held = sample.fold == fold
            counts = total - _class_words(sample, sample.train[held])
            sizes = sizes - np.rint(np.bincount(sample.truth[held], minlength=len(sizes)) * sample.weights)
        smoothed = (counts + 1).reshape(len(sizes), -1, 4)
        gains = np.log2(4 * smoothed / smoothed.sum(-1, keepdims=True)).reshape(len(sizes), WORDS).T
        priors = np.where(sizes > 0, np.log2(np.maximum(sizes, 1)), -(2.0**30))  # never a class that was not seen
        return Chains(sample, np.rint(gains * _STEPS_PER_BIT).astype(np.float32), np.rint(priors * _STEPS_PER_BIT))

    return [Fit("markov3", sample.sample(min(size, _VALIDATED_SCORES // len(problem.classes))), learn)]


def _class_words(problem: Problem, numbers: np.ndarray) -> np.ndarray:
    """Classes by words: how often the given items of each class have each 4-mer."""

    def add_up(some: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        classes, firsts = np.unique(problem.target[some], return_index=True)
        return classes, np.add.reduceat(words, firsts)

    by_class = numbers[np.lexsort((numbers, problem.target[numbers]))]
    counts = np.zeros((len(problem.classes), WORDS), np.int64)
    for classes, words in _with_words(problem.workspace, by_class, add_up, len(problem.classes)):
        counts[classes] += words
    return counts


def _with_words(
    workspace: Workspace, numbers: np.ndarray, function: Callable[[np.ndarray, np.ndarray], Result], classes: int = 2
) -> Iterator[Result]:
    """Apply a function to (item numbers, their 4-mer counts over all elements) in bounded batches."""
    sample = rule_sample(workspace)

    def run(part: slice) -> Result:
        batches = (spans[numbers[part]].read() for spans in sample.spans)
        counts = [count_per_sequence(batch, word_codes(batch, 4), WORDS + 1) for batch in batches]
        return function(numbers[part], sum(counts[1:], counts[0])[:, :WORDS])

    costs = sample.lengths[numbers].sum(1) + WORDS + classes // 4
    return workspace.engine.executor.map(run, batch_bounds(costs, BATCH_BASES))
