"""Newton-Cholesky steps for a design that is too large to hold, for all folds in each pass over the items.

The objective and the tolerance are those of scikit-learn's LogisticRegression, so the optimum is the same.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from seqleak.core.errors import RunError
from seqleak.position.model.training import Examples, TrainingSet

TOLERANCE = 1e-8  # of the largest entry of the mean gradient
BATCH_ITEMS, CACHED_ITEMS = 1 << 17, 1 << 11  # the most that a thread is given, and what its cache holds
MAX_PASSES = 200
ROUNDING = 1e-12  # a relative rise of the loss that counts as none
FAST = 0.05  # while a step shrinks the gradient by this factor, its Hessian is good for the next one too

Derivatives = tuple[np.ndarray, np.ndarray, np.ndarray]  # losses, gradients and Hessians


def refine(training: TrainingSet, fits: np.ndarray, start: np.ndarray) -> np.ndarray:
    """The coefficients of the given fits, one row each."""
    limits = TOLERANCE * np.array([training.trained_on(fit).sum() for fit in fits])
    best, steps = np.tile(start, (len(fits), 1)), np.zeros((len(fits), len(start)))
    best_loss, steepness = np.full((2, len(fits)), np.inf)
    factors: dict[int, tuple[np.ndarray, bool]] = {}
    running, curved = np.arange(len(fits)), True
    for _ in range(MAX_PASSES):
        trial, before = best[running] - steps[running], steepness[running]
        derivatives = _derivatives(training, fits[running], trial, curved)
        for fit, coefficients, loss, gradient, hessian in zip(running.tolist(), trial, *derivatives, strict=True):
            if loss > best_loss[fit] * (1 + ROUNDING):
                steps[fit] /= 2
                continue
            if curved:
                factors[fit] = cho_factor(hessian)
            best[fit], best_loss[fit], steepness[fit] = coefficients, loss, np.abs(gradient).max()
            steps[fit] = cho_solve(factors[fit], gradient)
        # The step that is due is taken unchecked once it would reach the limit at the pace of the last one.
        pace = np.where(np.isfinite(before), steepness[running] / before, 1)
        unfinished = steepness[running] * np.clip(pace, FAST, 1) > limits[running]
        running, curved = running[unfinished], bool((pace[unfinished] > FAST).any())
        if not len(running):
            return best - steps
    raise RunError(f"The position model did not converge in {MAX_PASSES} passes. Try model='gbm'.")


def _batches(training: TrainingSet, fits: np.ndarray) -> Iterator[tuple[Examples, np.ndarray, np.ndarray]]:
    """Batches of one fold and one strand state: their piece, their items, and which of the fits learn from them."""
    for piece in map(training.piece, training.fold.numbers):
        for start in range(0, len(piece.fold), BATCH_ITEMS):
            folds, states = (column[start : start + BATCH_ITEMS] for column in (piece.fold, piece.matrix.state))
            for fold, state in product(range(training.folds + 1), (0, 1)):
                items = start + np.flatnonzero((folds == fold) & (states == state))
                if len(items) and (fits != fold).any():
                    yield piece, items, fits != fold


def _derivatives(training: TrainingSet, fits: np.ndarray, coefficients: np.ndarray, curved: bool) -> Derivatives:
    """One pass over the items. The Hessians are valid only if `curved`."""
    design = training.design
    penalty = np.r_[0, np.full(design.width - 1, 1 / design.inverse_penalty)]
    loss, gradient = coefficients**2 @ penalty / 2, coefficients * penalty
    hessian = np.tile(np.diag(np.maximum(penalty, 1e-9)), (len(coefficients), 1, 1))

    def run(batch: tuple[Examples, np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray, Derivatives]:
        piece, items, learners = batch
        active = design.active[piece.matrix.state[items[0]]]
        return learners, active, _of_batch(piece, items, coefficients[np.ix_(learners, active)], curved)

    results = training.fold.scratch.map(run, _batches(training, fits), small=True)
    for learners, active, (losses, slopes, curvature) in results:
        loss[learners] += losses
        gradient[np.ix_(learners, active)] += slopes
        hessian[np.ix_(learners, active, active)] += curvature
    return loss, gradient, hessian


def _of_batch(piece: Examples, items: np.ndarray, coefficients: np.ndarray, curved: bool) -> Derivatives:
    """The fits are alike, so that one Hessian, at the mean of their weights, serves them all."""
    fits, width = coefficients.shape
    losses, slopes, curvature = np.zeros(fits), np.zeros((fits, width)), np.zeros((width, width))
    for start in range(0, len(items), CACHED_ITEMS):
        some = items[start : start + CACHED_ITEMS]
        block, sign = piece.matrix.block(some), 1.0 - 2 * piece.positive[some]
        odds_wrong = np.exp(np.minimum((coefficients @ block) * sign, 700))
        wrong = odds_wrong / (1 + odds_wrong)
        losses += np.log1p(odds_wrong).sum(axis=1)
        slopes += (wrong * sign) @ block.T
        if curved:
            block *= np.sqrt((wrong * (1 - wrong)).mean(axis=0))
            curvature += block @ block.T
    return losses, slopes, curvature
