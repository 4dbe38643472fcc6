"""Two classes that a rule from train tells apart one way round on train, and the other way round on test."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from seqleak.core.findings import Skip
from seqleak.dna.hashing import mix
from seqleak.engine.workspace import Workspace
from seqleak.items.features import composition_features, length_features, meanings, sampled_features
from seqleak.items.regions import Region, anchored_regions, fixed_regions
from seqleak.items.sample import rule_sample, training_seed
from seqleak.rules.chains import fit_chains
from seqleak.rules.fits import Fit
from seqleak.rules.motifs import fit_motifs
from seqleak.rules.one_feature import fit_features, screen_features
from seqleak.rules.problems import Problem, problems
from seqleak.stats.chance import ALPHA, mcc_p
from seqleak.stats.scores import binary_mcc

ITEMS = 5000  # of train and of test; so many measure an MCC to within 0.03
MOST_CLASSES = 64
_BASES, _MIN_ITEMS = 1_000_000, 500  # for the rules that read bases
_LABELS_WITH_ALL_RULES = 4
_ANCHORED_BASES = 100


@dataclass(frozen=True, eq=False)
class Trial:
    """One rule. In its tables, entry (a, b) is the MCC of its answering a, among the items of the classes a and b."""

    fit: Fit
    test: np.ndarray  # numbers of the items that it is tried on

    @cached_property
    def classes(self) -> np.ndarray:
        """The codes of the tables' rows and columns."""
        return self.fit.problem.largest_classes(MOST_CLASSES)

    @cached_property
    def on_test(self) -> np.ndarray:
        return self._pair_scores(self._truth, self._predicted)

    @cached_property
    def on_train(self) -> np.ndarray:
        """Cross-validated."""
        return self._pair_scores(self.fit.problem.truth, self.fit.held_out.predicted)

    def answers(self, first: int, second: int) -> tuple[np.ndarray, np.ndarray]:
        """For the test items behind an entry: whether each has the first class, and whether the rule says so."""
        return self._of_pair(self._truth, self._predicted, first, second)

    def holds_on_train(self, first: int, second: int) -> bool:
        """Whether an entry of `on_train` is beyond chance."""
        return mcc_p(*self._of_pair(self.fit.problem.truth, self.fit.held_out.predicted, first, second)) < ALPHA

    @cached_property
    def _truth(self) -> np.ndarray:
        return self.fit.problem.target[self.test]

    @cached_property
    def _predicted(self) -> np.ndarray:
        return self.fit.model.answer(self.test).predicted

    def _of_pair(self, truth: np.ndarray, predicted: np.ndarray, *pair: int) -> tuple[np.ndarray, np.ndarray]:
        codes = self.classes[list(pair)]
        among = np.isin(truth, codes)
        return truth[among] == codes[0], predicted[among] == codes[0]

    def _pair_scores(self, truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        members, called = ((codes[:, None] == self.classes).astype(np.float32) for codes in (truth, predicted))
        confusion, sizes = called.T @ members, members.sum(0)
        hits = confusion.diagonal()[:, None]
        return binary_mcc(hits, hits + confusion, sizes[:, None], sizes[:, None] + sizes)


def trials(workspace: Workspace) -> list[list[Trial]]:
    """For each column of labels, its rules. They learn from small samples, since only their direction matters."""
    features = sampled_features(workspace, length_features) | sampled_features(workspace, composition_features)
    words, regions, sample = meanings(workspace), _regions(workspace), rule_sample(workspace)
    read = int(np.clip(_BASES // max(sample.lengths.sum(1).mean(), 1), _MIN_ITEMS, ITEMS))
    distinct, found = _distinct_test_items(workspace), []
    posed = problems(workspace, True, lambda train: screen_features(workspace, train, features), features.values())
    for number, problem in enumerate(posed):
        test = distinct[np.isin(distinct, problem.test[problem.scored], kind="table")]
        problem = _as_halves(problem) if problem.regression else problem
        fits, tried = fit_features(problem.sample(ITEMS), features, words), _by_class(problem, test, ITEMS)
        found.append([Trial(fit, tried) for fit in fits])
        if number < _LABELS_WITH_ALL_RULES:
            small, tried = problem.sample(read), _by_class(problem, test, read)
            found[-1] += [Trial(fit, tried) for fit in fit_chains(small) + fit_motifs(small, regions)]
    return found


def _by_class(problem: Problem, test: np.ndarray, size: int) -> np.ndarray:
    """About so many of the test items, with more than their share of the small classes."""
    return replace(problem, train=test, weights=np.ones(len(problem.classes))).sample(size).train


def _regions(workspace: Workspace) -> list[Region]:
    try:
        return fixed_regions(workspace)
    except Skip:
        return anchored_regions(workspace, _ANCHORED_BASES)


def _distinct_test_items(workspace: Workspace) -> np.ndarray:
    """In a random order. Copies would make chance look smaller than it is."""
    sample = rule_sample(workspace)
    test = np.flatnonzero(sample.test & sample.labels.known)
    test = test[np.argsort(mix(sample.key[test], training_seed(workspace)))]
    return test[np.sort(np.unique(sample.of.table.column("copy_key", sample.numbers[test]), return_index=True)[1])]


def _as_halves(problem: Problem) -> Problem:
    """Measurements as two classes, cut in each split at its own median, so that a change of scale does not matter."""
    high = np.zeros(len(problem.target), np.int8)
    for numbers in (problem.train, problem.test[problem.scored]):
        values = problem.target[numbers]
        high[numbers] = values > min(np.median(values), values[values < values.max()].max())
    return replace(problem, classes=("low", "high"), target=high, weights=np.ones(2))
