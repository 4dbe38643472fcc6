"""What a rule has to predict, and from which items it may learn. Items go by their position in the rule sample."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from seqleak.core.findings import Skip
from seqleak.dna.hashing import mix
from seqleak.dna.sequences import ranks_within
from seqleak.engine.workspace import Workspace, table
from seqleak.items.sample import class_quotas, rule_sample, training_seed
from seqleak.items.table import items
from seqleak.links.folds import folds
from seqleak.rules.targets import promising_targets

_LABELS_AT_FULL_SIZE = 4  # more labels than this share one budget of sampled items
_MIN_SAMPLE = 2000
MOST_UNSCREENED, SCREENED_LABELS = 64, 16  # of more labels than the first, only the most promising get a rule
Screen = Callable[[np.ndarray], np.ndarray]  # from the training items, in a random order, to each label's promise


@dataclass(frozen=True, eq=False)
class Problem:
    """One column of labels: the task's classes or values, or one label of a multi-label task against the rest."""

    workspace: Workspace
    classes: tuple[str, ...]  # none for regression
    target: np.ndarray  # per item, its class code or value
    train: np.ndarray  # numbers of the labelled fitted items, in an order that their content decides
    weights: np.ndarray  # per class, how many items each one in `train` stands for
    label: str | None = None  # which one, of several labels or targets
    is_subsample: bool = False
    beside_train: bool = False  # whether `train` holds test items although the task has training items to learn from

    @property
    def regression(self) -> bool:
        return not self.classes

    @property
    def binary(self) -> bool:
        return len(self.classes) == 2

    @property
    def within_test(self) -> bool:
        return self.beside_train or items(self.workspace).within_test

    @cached_property
    def truth(self) -> np.ndarray:
        return self.target[self.train]

    @cached_property
    def fold(self) -> np.ndarray:
        return self.folds_of(self.train)

    def folds_of(self, numbers: np.ndarray) -> np.ndarray:
        return (_test_folds if self.beside_train else sampled_folds)(self.workspace)[numbers]

    @cached_property
    def class_sizes(self) -> np.ndarray:
        """Among all fitted items, also when `train` is a sample."""
        return np.rint(np.bincount(self.truth, minlength=len(self.classes)) * self.weights)

    @property
    def test(self) -> np.ndarray:
        """Numbers of the test items, with or without a label."""
        return _test_items(self.workspace)[0]

    @property
    def scored(self) -> np.ndarray:
        """Per test item: whether it has a label."""
        labelled = _test_items(self.workspace)[1]
        return labelled & ~np.isnan(self.target[self.test]) if self.regression else labelled

    @cached_property
    def test_truth(self) -> np.ndarray:
        return self.target[self.test[self.scored]]

    def largest_classes(self, count: int) -> np.ndarray:
        """Their codes, ascending."""
        largest = np.argsort(-self.class_sizes, kind="stable")[:count]
        return np.sort(largest[self.class_sizes[largest] > 0])

    def sample(self, size: int) -> "Problem":
        """The same problem on about `size` training items. Small classes get more than their share, at less weight."""
        if self.label is not None and not self.regression:
            shared = size * _LABELS_AT_FULL_SIZE // len(items(self.workspace).labels.classes)
            size = min(size, max(shared, _MIN_SAMPLE))
        if len(self.train) <= size:
            return self
        if self.regression:
            return replace(self, train=self.train[:size])
        sizes = np.bincount(self.truth, minlength=len(self.classes))
        quotas = np.minimum(sizes, class_quotas(sizes if self.is_subsample else self.class_sizes, size))
        by_class = np.argsort(self.truth.astype(np.int16), kind="stable")
        kept = np.sort(by_class[np.repeat(np.cumsum(sizes) - sizes, quotas) + ranks_within(quotas)])
        weights = self.weights * sizes / np.maximum(quotas, 1)
        return replace(self, train=self.train[kept], weights=weights, is_subsample=True)


def problems(
    workspace: Workspace,
    regression: bool = False,
    screen: Screen | None = None,
    features: Iterable[np.ndarray] | None = None,
    beside_train: bool = False,
) -> Iterator[Problem]:
    """Each problem that has something to learn and to test. Raises Skip when there is none.

    With `features`, several columns of measurements are also taken one by one. With `beside_train`, rules learn
    from the test items.
    """
    sample = rule_sample(workspace)
    labels = sample.labels
    if labels.kind == "none":
        raise Skip("The task has no labels.")
    if not _test_items(workspace)[1].any():
        raise Skip("The test labels are hidden." if labels.hidden else "The task has no test items with a label.")
    if labels.kind == "regression" and not regression:
        raise Skip("The labels are measurements, and this check needs classes.")
    train = _learning_order(workspace, beside_train)
    weights = np.ones(len(labels.classes)) if beside_train else sample.class_weights
    candidates: Iterator[Problem]
    most = None
    if labels.kind == "multilabel":
        codes = np.arange(len(labels.classes))
        if screen and len(codes) > MOST_UNSCREENED and len(train):
            codes, most = np.argsort(-screen(train), kind="stable"), SCREENED_LABELS
        candidates = (replace(_one_label(workspace, code, train), beside_train=beside_train) for code in codes.tolist())
    else:
        target = labels.codes if labels.values is None else labels.values
        whole = Problem(workspace, labels.classes, target, train, weights, beside_train=beside_train)
        singles = {} if features is None else promising_targets(workspace, train, features)
        candidates = iter([whole, *(_one_target(whole, name, values) for name, values in singles.items())])
    learnable = False
    for problem in islice((one for one in candidates if _varies(one.truth) and _varies(one.test_truth)), most):
        learnable = True
        yield problem
    if not learnable:
        raise Skip(
            "A rule needs labels that differ, both among the items that it learns from and among the test items."
        )


def _one_label(workspace: Workspace, code: int, train: np.ndarray) -> Problem:
    labels = rule_sample(workspace).labels
    name = labels.classes[code]
    return Problem(workspace, (f"not {name}", name), labels.membership(code).view(np.int8), train, np.ones(2), name)


def _one_target(whole: Problem, name: str, values: np.ndarray) -> Problem:
    return replace(whole, target=values, train=whole.train[~np.isnan(values[whole.train])], label=name)


def _varies(values: np.ndarray) -> bool:
    return len(values) > 0 and bool(values.min() < values.max())


@table
def sampled_folds(workspace: Workspace) -> np.ndarray:
    return folds(workspace).table.column("fold", rule_sample(workspace).numbers)


@table
def _test_folds(workspace: Workspace) -> np.ndarray:
    """Sets of exact copies go to the folds in turn, class by class."""
    sample, settings, test = rule_sample(workspace), workspace.settings, _test_items(workspace)[0]
    keys, copies = np.unique(sample.of.table.column("copy_key", sample.numbers[test]), return_inverse=True)
    codes, fold = np.full(len(keys), -1), np.full(len(sample), -1, np.int16)
    np.maximum.at(codes, copies, sample.labels.codes[test])
    fold[test] = (np.argsort(np.lexsort((mix(keys, settings.seed), codes))) % settings.folds)[copies]
    return fold


@table
def _learning_order(workspace: Workspace, beside_train: bool) -> np.ndarray:
    sample = rule_sample(workspace)
    numbers = np.flatnonzero((sample.test if beside_train else sample.fitted) & sample.labels.known)
    return numbers[np.argsort(mix(sample.key[numbers], training_seed(workspace)))]


@table
def _test_items(workspace: Workspace) -> tuple[np.ndarray, np.ndarray]:
    sample = rule_sample(workspace)
    return np.flatnonzero(sample.test), sample.labels.known[sample.test]
