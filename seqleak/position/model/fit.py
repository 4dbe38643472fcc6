"""The position model: out-of-fold predictions from position alone, or from position and a model's score."""

from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from seqleak.core.errors import InputError
from seqleak.core.settings import usable_cores
from seqleak.position.arguments import all_finite, as_frame, as_groups, as_labels, as_numbers, require_choice
from seqleak.position.model.design import Design, Spec, make_design
from seqleak.position.model.folds import Folds, fixed_split, make_folds
from seqleak.position.scoring.sample import Sample

DENSE_ITEMS = 20_000  # up to this many, scikit-learn is given the whole design
MODELS = ("logistic", "gbm")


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
    design = make_design(frame, spec)
    if extra is not None:
        columns = np.asarray(extra).T if np.ndim(extra) == 2 else [extra]
        scores = [as_numbers(column, "extra", len(frame)) for column in columns]
        known = all_finite(scores)
        sample.keeping(known).require_both_classes()
        design, split = design.with_scores(scores, known), split.keeping(known)
    return out_of_fold(design, sample.positive, split, usable_cores(), model, seed)


def out_of_fold(
    design: Design, positive: np.ndarray, folds: Folds, threads: int, model: str = "logistic", seed: int = 0
) -> np.ndarray:
    from scipy.special import expit

    prediction = np.full(len(positive), np.nan)
    fits = []
    for fold in range(folds.count):
        trained_on, held_out = positive[folds.training(fold)], folds.fold == fold
        if trained_on.any() and not trained_on.all():
            fits += [fold] * bool(held_out.any())
        elif folds.count == 1:
            raise InputError(
                f"The {len(trained_on):,} training items are not of both classes, so nothing can be fitted."
            )
        else:
            prediction[held_out] = trained_on.mean() if len(trained_on) else 0.5
    if model == "gbm":
        for fold in fits:
            prediction[folds.fold == fold] = _boosted(design, positive, folds, fold, seed, threads)
    elif fits:
        for fold, coefficients in zip(fits, _coefficients(design, positive, folds, fits, threads), strict=True):
            held_out = np.flatnonzero(folds.fold == fold)
            prediction[held_out] = expit(design.log_odds(held_out, coefficients))
    return prediction


def _coefficients(design: Design, positive: np.ndarray, folds: Folds, fits: list[int], threads: int) -> np.ndarray:
    from seqleak.position.model.newton import refine  # loads SciPy's BLAS, which must be there to be limited

    with threadpool_limits(1):  # sums that BLAS splits between threads would depend on their number
        if len(positive) <= DENSE_ITEMS or design.name.endswith("_v1"):
            return np.array([_logistic(design, positive, np.flatnonzero(folds.training(fold))) for fold in fits])
        # A fit to some of each class only shortens the way to the optimum, which is unique.
        trained_on = np.logical_or.reduce([folds.training(fold) for fold in fits])
        stride = -(-int(trained_on.sum()) // DENSE_ITEMS)
        some = np.concatenate([np.flatnonzero(trained_on & members)[::stride] for members in (positive, ~positive)])
        return refine(design, positive, folds, np.array(fits), _logistic(design, positive, some), threads)


def _logistic(design: Design, positive: np.ndarray, items: np.ndarray) -> np.ndarray:
    from scipy import sparse
    from sklearn.linear_model import LogisticRegression

    if design.name.endswith("_v1"):
        model = LogisticRegression(solver="lbfgs", tol=1e-4, max_iter=2000)
        pieces = np.array_split(items, -(-len(items) // DENSE_ITEMS))
        matrix = sparse.vstack([sparse.csr_array(design.matrix(piece)) for piece in pieces])
    else:
        model = LogisticRegression(solver="newton-cholesky", tol=1e-8)
        matrix = design.matrix(items)
    # Weighting every item by C is the same fit, under each of the names that scikit-learn has had for the penalty.
    model.fit(matrix, positive[items], sample_weight=np.full(len(items), design.inverse_penalty))
    return np.r_[model.intercept_, model.coef_[0]]


def _boosted(design: Design, positive: np.ndarray, folds: Folds, fold: int, seed: int, threads: int) -> np.ndarray:
    from sklearn.ensemble import HistGradientBoostingClassifier

    training = np.flatnonzero(folds.training(fold))
    model = HistGradientBoostingClassifier(
        learning_rate=0.05, max_leaf_nodes=15, early_stopping=False, random_state=seed
    )
    with threadpool_limits(threads if len(training) > DENSE_ITEMS else 1):  # on small trees, threads mostly wait
        model.fit(design.ordinal(training), positive[training])
        return model.predict_proba(design.ordinal(np.flatnonzero(folds.fold == fold)))[:, 1]
