"""Newton-Cholesky steps for a design that is too large to hold, for all folds in each pass over the items.

The objective and the tolerance are those of scikit-learn's LogisticRegression, so the optimum is the same.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from seqleak.core.errors import RunError
from seqleak.position.model.design import Design
from seqleak.position.model.folds import Folds

TOLERANCE = 1e-8  # of the largest entry of the mean gradient
BATCH_ITEMS, PIECE_ITEMS = 1 << 16, 1 << 11  # given to a thread at a time, and kept in its cache at a time
MAX_PASSES = 200
ROUNDING = 1e-12  # a relative rise of the loss that counts as none
FAST = 0.05  # while a step shrinks the gradient by this factor, its Hessian is good for the next one too

Derivatives = tuple[np.ndarray, np.ndarray, np.ndarray]  # losses, gradients and Hessians


def refine(
    design: Design, positive: np.ndarray, folds: Folds, fits: np.ndarray, start: np.ndarray, threads: int
) -> np.ndarray:
    """The coefficients of the given fits, one row each."""
    batches = _batches(design, folds)
    limits = TOLERANCE * np.array([folds.training(fit).sum() for fit in fits])
    best, steps = np.tile(start, (len(fits), 1)), np.zeros((len(fits), design.width))
    best_loss, steepness = np.full((2, len(fits)), np.inf)
    factors: dict[int, tuple[np.ndarray, bool]] = {}
    running, curved = np.arange(len(fits)), True
    for _ in range(MAX_PASSES):
        trial, before = best[running] - steps[running], steepness[running]
        work = [(items, fits[running] != folds.fold[items[0]]) for items in batches]
        derivatives = _derivatives(design, positive, trial, work, curved, threads)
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


def _batches(design: Design, folds: Folds) -> list[np.ndarray]:
    """Item numbers, in batches of one fold and one strand state."""
    batches = []
    for fold in range(folds.count + 1):
        for state in (0, 1):
            items = np.flatnonzero((folds.fold == fold) & (design.state == state))
            batches += [items[start : start + BATCH_ITEMS] for start in range(0, len(items), BATCH_ITEMS)]
    return batches


def _derivatives(
    design: Design,
    positive: np.ndarray,
    coefficients: np.ndarray,
    work: list[tuple[np.ndarray, np.ndarray]],
    curved: bool,
    threads: int,
) -> Derivatives:
    """One pass over batches of (items, which fits learn from them). The Hessians are valid only if `curved`."""
    penalty = np.r_[0, np.full(design.width - 1, 1 / design.inverse_penalty)]
    loss, gradient = coefficients**2 @ penalty / 2, coefficients * penalty
    hessian = np.tile(np.diag(np.maximum(penalty, 1e-9)), (len(coefficients), 1, 1))
    parts = [(items, learners, design.active[design.state[items[0]]]) for items, learners in work if learners.any()]

    def run(part: tuple[np.ndarray, np.ndarray, np.ndarray]) -> Derivatives:
        items, learners, active = part
        return _of_batch(design, positive, items, coefficients[np.ix_(learners, active)], curved)

    with ThreadPoolExecutor(threads) as pool:
        for (_, learners, active), (losses, slopes, curvature) in zip(parts, pool.map(run, parts), strict=True):
            loss[learners] += losses
            gradient[np.ix_(learners, active)] += slopes
            hessian[np.ix_(learners, active, active)] += curvature
    return loss, gradient, hessian


def _of_batch(
    design: Design, positive: np.ndarray, items: np.ndarray, coefficients: np.ndarray, curved: bool
) -> Derivatives:
    """The fits are alike, so that one Hessian, at the mean of their weights, serves them all."""
    fits, width = coefficients.shape
    losses, slopes, curvature = np.zeros(fits), np.zeros((fits, width)), np.zeros((width, width))
    for start in range(0, len(items), PIECE_ITEMS):
        piece = items[start : start + PIECE_ITEMS]
        block, sign = design.block(piece), 1.0 - 2 * positive[piece]
        odds_wrong = np.exp(np.minimum(coefficients @ block * sign, 700))
        wrong = odds_wrong / (1 + odds_wrong)
        losses += np.log1p(odds_wrong).sum(axis=1)
        slopes += wrong * sign @ block.T
        if curved:
            block *= np.sqrt((wrong * (1 - wrong)).mean(axis=0))
            curvature += block @ block.T
    return losses, slopes, curvature
