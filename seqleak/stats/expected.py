"""The score that a model can expect from its chances, when it guesses where they say nothing.

To give every such item the commonest class would make a few right answers look like a large MCC, and to draw the
guesses would add their noise to a difference of two scores.
"""

import numpy as np

from seqleak.stats.scores import Margins
from seqleak.stats.weighted import Scorer, scorer

SHARPNESS = 6  # the power of a class's odds with which it is chosen: at 60% against 40%, eleven times in twelve
_METRICS = {"mcc": Margins.mcc, "acc": Margins.accuracy, "f1": Margins.macro_f1}


def expected_scorer(metric: str, truth: np.ndarray, expected: np.ndarray, mean: np.ndarray, exclusive: bool) -> Scorer:
    """Truth has a column per class if those are `exclusive`, and else per label or measurement."""
    if metric not in _METRICS:
        return scorer(metric, truth, expected)
    if exclusive:
        truth, expected, mean = truth[:, None], expected[:, None], mean[None]
    else:
        varies = np.ptp(truth, axis=0) > 0
        truth, expected, mean = (np.stack([1 - of, of], axis=-1)[..., varies, :] for of in (truth, expected, mean))
    prior = mean**SHARPNESS if metric == "acc" else mean  # only accuracy gains by neglecting a rare class
    answers = prior * (expected.clip(1e-3 * mean, 1) / mean) ** SHARPNESS
    answers /= answers.sum(-1, keepdims=True)

    def score(weights: np.ndarray) -> np.ndarray:
        margins = Margins(*(np.tensordot(weights, counted, 1) for counted in (truth, answers, truth * answers)))
        return _METRICS[metric](margins).sum(-1) / max(truth.shape[1], 1)

    return score
