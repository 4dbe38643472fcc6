"""Ridge regression of several columns at once, cross-fitted: each fold has a model that has not seen it."""

from dataclasses import dataclass

import numpy as np

from seqleak.stats.ratios import ratio_or_zero

PENALTIES = (100.0, 10.0, 1.0, 0.1, 0.01)  # per unit of weight, on features of variance 1
SIGNIFICANT = 2.5  # standard errors that a slope needs, or a few families could be told apart by luck
_NEWTON_STEPS = 12


@dataclass(frozen=True)
class Ridge:
    centre: np.ndarray  # per feature
    coefficients: np.ndarray  # folds by features by columns

    @classmethod
    def fit(
        cls,
        features: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray,
        fold: np.ndarray,
        count: int,
        emphasis: np.ndarray,
    ) -> "Ridge":
        """With the penalty that best predicts the `count` folds. A feature's `emphasis` divides its own penalty."""
        centre = np.average(features, 0, weights)
        emphasis = emphasis * (np.ptp(features, 0) > 0)
        scale = ratio_or_zero(np.sqrt(emphasis), np.sqrt(np.average((features - centre) ** 2, 0, weights)))
        root = np.sqrt(weights)[:, None]
        x, y = (features - centre) * scale * root, (targets - np.average(targets, 0, weights)) * root
        folds = [(x[fold == number], y[fold == number]) for number in range(count)]
        grams, moments = np.array([own.T @ own for own, _ in folds]), np.array([own.T @ aim for own, aim in folds])

        def solved(penalty: float) -> np.ndarray:
            damping = penalty * weights.sum() * np.eye(len(scale))
            return np.linalg.solve(grams.sum(0) - grams + damping, moments.sum(0) - moments)

        def fit(coefficients: np.ndarray) -> float:
            """The variance that the best multiple of the predictions explains, so that shrinkage costs nothing."""
            covariance = (coefficients * moments).sum()
            return float(ratio_or_zero(covariance * abs(covariance), (coefficients * (grams @ coefficients)).sum()))

        return cls(centre, max(map(solved, PENALTIES), key=fit) * scale[:, None])

    def scores(self, features: np.ndarray, fold: np.ndarray) -> np.ndarray:
        """Each row by the model that left its fold out."""
        scores = np.zeros((len(features), self.coefficients.shape[2]))
        for number, coefficients in enumerate(self.coefficients):
            scores[fold == number] = (features[fold == number] - self.centre) @ coefficients
        return scores


@dataclass(frozen=True)
class Calibration:
    """A rising line, or logistic curve, for each column: from a score to the mean of the target."""

    intercept: np.ndarray
    slope: np.ndarray
    logistic: bool

    @classmethod
    def fit(cls, scores: np.ndarray, targets: np.ndarray, weights: np.ndarray, logistic: bool) -> "Calibration":
        """Newton's method. A light penalty keeps the curve finite where the classes are separable."""
        scale = ratio_or_zero(np.ones(scores.shape[1]), np.sqrt(np.average(scores**2, 0, weights)))
        mean = (weights @ targets + 0.5 * logistic) / (weights.sum() + logistic)
        flat = np.log(mean / (1 - mean)) if logistic else mean
        terms = np.stack([np.ones_like(scores), scores * scale])
        line, damping = np.stack([flat, 0 * flat], axis=1), np.diag([0.01, 0.5])
        for _ in range(_NEWTON_STEPS if logistic else 1):
            expected = cls(line[:, 0], line[:, 1], logistic)(terms[1])
            curvature = weights[:, None] * (expected * (1 - expected) if logistic else np.ones_like(expected))
            gradient = np.einsum("tnc,nc->ct", terms, weights[:, None] * (targets - expected))
            gradient -= (line - np.stack([flat, 0 * flat], axis=1)) @ damping
            hessian = np.einsum("snc,tnc->cst", terms * curvature, terms) + damping
            step = np.linalg.solve(hessian, gradient[..., None])[..., 0]
            line += step.clip(-2, 2) if logistic else step
        noise = 1 if logistic else np.average((targets - line[:, 0] - line[:, 1] * terms[1]) ** 2, 0, weights)
        rising = line[:, 1] > SIGNIFICANT * np.sqrt(noise * np.linalg.inv(hessian)[:, 1, 1])
        return cls(np.where(rising, line[:, 0], flat), rising * line[:, 1] * scale, logistic)

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        line = self.intercept + self.slope * scores
        return (1 + np.tanh(line / 2)) / 2 if self.logistic else line
