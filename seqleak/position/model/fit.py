"""The position model: out-of-fold predictions from position alone, or from position and a model's score."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from seqleak.core.errors import InputError
from seqleak.position.arguments import all_finite, as_frame, as_groups, as_labels, as_numbers, require_choice
from seqleak.position.model.design import Design, Matrix, Spec, make_design
from seqleak.position.model.folds import UNUSED, Folds, fixed_split, make_folds
from seqleak.position.model.training import Examples, TrainingSet
from seqleak.position.pieces import Column, whole_columns
from seqleak.position.scoring.sample import Sample
from seqleak.position.scratch import Scratch

DENSE_ITEMS = 20_000  # up to this many, scikit-learn is given the whole design
MODELS = ("logistic", "gbm")

Predictor = Callable[[Matrix, np.ndarray], np.ndarray | float]  # the probabilities of some of a matrix's items


def position_model(
    features: Any,
    y: Any,
    groups: Any,
    *,
    spec: Spec = "auto",
    extra: Any = None,
    folds: Any = 5,
    seed: int = 0,
    train_mask: Any = None,
    model: str = "logistic",
) -> np.ndarray:
    """Each item's probability of being positive, from a fit that has not seen it.

    `spec` names a design or lists columns, and `extra` adds a model's score (or a column for each of several). With
    `train_mask`, one fit on those items predicts the others. Items without a prediction get NaN: those of `train_mask`,
    and those whose `extra` is not finite.
    """
    require_choice("model", model, MODELS)
    frame = as_frame(features, "features")
    sample = Sample.of(as_labels(y, length=len(frame)), None)
    sample.require_both_classes()
    group = as_groups(groups, len(frame))[0]
    if train_mask is None:
        split = make_folds(group, folds, seed)
    else:
        split = fixed_split(as_labels(train_mask, "train_mask", len(frame)))
    scratch = Scratch()
    training = TrainingSet.whole(make_design(whole_columns(frame, scratch), spec), sample.positive, split)
    if extra is not None:
        columns = np.asarray(extra).T if np.ndim(extra) == 2 else [extra]
        scores = [as_numbers(column, "extra", len(frame)) for column in columns]
        known = all_finite(scores)
        sample.keeping(known).require_both_classes()
        training = training.with_scores([Column.whole(s, scratch) for s in scores], Column.whole(known, scratch))
    return predictions(training, model, seed).array(0).copy()


def out_of_fold(design: Design, positive: np.ndarray, folds: Folds, threads: int) -> np.ndarray:
    """The predictions of the logistic model, for the design of a frame."""
    design.state.scratch.threads = threads
    return predictions(TrainingSet.whole(design, positive, folds)).array(0)


def predictions(training: TrainingSet, model: str = "logistic", seed: int = 0) -> Column:
    """Each item's probability under the fit of its fold, or NaN if it is in none."""
    predictors: dict[int, Predictor] = {}
    fits = []
    for fold in range(training.folds):
        counts = training.trained_on(fold)
        if counts.all():
            fits += [fold] * bool(training.class_counts[fold].any())
        elif training.folds == 1:
            raise InputError(f"The {counts.sum():,} training items are not of both classes, so nothing can be fitted.")
        else:
            predictors[fold] = partial(_constant, counts[1] / counts.sum() if counts.any() else 0.5)
    if fits:
        fitted = _boosted(training, fits, seed) if model == "gbm" else _logistic(training, fits)
        predictors |= zip(fits, fitted, strict=True)

    def predict(number: int) -> np.ndarray:
        matrix, _, folds = training.piece(number)
        prediction = np.full(len(folds), np.nan)
        for fold, predictor in predictors.items():
            if len(held_out := np.flatnonzero(folds == fold)):
                prediction[held_out] = predictor(matrix, held_out)
        return prediction

    with threadpool_limits(1):
        return training.fold.derived(predict).stored()


def _constant(rate: float, matrix: Matrix, items: np.ndarray) -> float:
    return rate


def _logistic(training: TrainingSet, fits: list[int]) -> list[Predictor]:
    from scipy.special import expit

    from seqleak.position.model.newton import refine  # loads SciPy's BLAS, which must be there to be limited

    def predict(coefficients: np.ndarray, matrix: Matrix, items: np.ndarray) -> np.ndarray:
        return expit(matrix.log_odds(items, coefficients))

    design, count, require = training.design, len(training.fold), training.fold.scratch.require
    rows = 3 * min(count, DENSE_ITEMS) + 3 * len(fits) * design.width  # copies of the matrix and of each Hessian
    require(8 * rows * design.width, f"The {design.width:,} columns of the position model")
    if design.name.endswith("_v1"):
        require(count * (100 + 100 * len(design.terms)), f"For spec={design.name!r}, all {count:,} items")
    with threadpool_limits(1):  # sums that BLAS splits between threads would depend on their number
        if count <= DENSE_ITEMS or design.name.endswith("_v1"):
            examples = training.gather()
            coefficients = np.array([_coefficients(examples, examples.training(fit)) for fit in fits])
        else:  # a fit to some of each class only shortens the way to the optimum, which is unique
            some = _some_of_each_class(training, fits)
            coefficients = refine(training, np.array(fits), _coefficients(some, np.arange(len(some.fold))))
    return [partial(predict, row) for row in coefficients]


def _some_of_each_class(training: TrainingSet, fits: list[int]) -> Examples:
    """About DENSE_ITEMS of the items that any fit learns from: every so-manyth of each class."""
    held_out = fits[0] if len(fits) == 1 else UNUSED
    total = training.class_counts.sum() if held_out == UNUSED else training.trained_on(held_out).sum()
    stride, passed = -(-int(total) // DENSE_ITEMS), [0, 0]

    def choose(piece: Examples) -> np.ndarray:
        items, chosen = piece.training(held_out), []
        for label in (1, 0):
            members = items[piece.positive[items] == label]
            chosen.append(members[-passed[label] % stride :: stride])
            passed[label] += len(members)
        return np.concatenate(chosen)

    return training.gather(choose)


def _coefficients(examples: Examples, items: np.ndarray) -> np.ndarray:
    from scipy import sparse
    from sklearn.linear_model import LogisticRegression

    design = examples.matrix.design
    if design.name.endswith("_v1"):
        model = LogisticRegression(solver="lbfgs", tol=1e-4, max_iter=2000)
        parts = np.array_split(items, -(-len(items) // DENSE_ITEMS))
        matrix = sparse.vstack([sparse.csr_array(examples.matrix.dense(part)) for part in parts])
    else:
        model = LogisticRegression(solver="newton-cholesky", tol=1e-8)
        matrix = examples.matrix.dense(items)
    # Weighting every item by C is the same fit, under each of the names that scikit-learn has had for the penalty.
    model.fit(matrix, examples.positive[items], sample_weight=np.full(len(items), design.inverse_penalty))
    return np.r_[model.intercept_, model.coef_[0]]


def _boosted(training: TrainingSet, fits: list[int], seed: int) -> list[Predictor]:
    from sklearn.ensemble import HistGradientBoostingClassifier

    def predict(model: HistGradientBoostingClassifier, matrix: Matrix, items: np.ndarray) -> np.ndarray:
        with threadpool_limits(1):  # OpenMP's limit holds only for the thread that sets it
            return model.predict_proba(matrix.ordinal(items))[:, 1]

    scratch, count = training.fold.scratch, len(training.fold)
    scratch.require(count * (100 + 30 * len(training.design.terms)), f"For model='gbm', all {count:,} items")
    examples, predictors = training.gather(), list[Predictor]()
    for items in map(examples.training, fits):
        model = HistGradientBoostingClassifier(
            learning_rate=0.05, max_leaf_nodes=15, early_stopping=False, random_state=seed
        )
        with threadpool_limits(scratch.threads if len(items) > DENSE_ITEMS else 1):  # small trees keep threads waiting
            model.fit(examples.matrix.ordinal(items), examples.positive[items])
        predictors.append(partial(predict, model))
    return predictors
