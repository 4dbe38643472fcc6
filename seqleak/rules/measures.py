"""The statistics by which a rule is judged, each with its interval and its test of chance."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from seqleak.core.settings import Settings
from seqleak.rules.fits import Answers
from seqleak.stats.chance import auroc_p, correlation_p, mcc_p
from seqleak.stats.intervals import Interval, absolute, correlation_interval
from seqleak.stats.scores import auroc, bootstrap, mcc, pearson, ranks


@dataclass(frozen=True)
class Measured:
    name: str
    value: float
    # Both cost more than the value, and most rules never need them.
    interval: Callable[[], Interval | None]
    p: Callable[[], float]


def measure_mcc(truth: np.ndarray, answers: Answers, settings: Settings, unsigned: bool) -> Measured:
    signed = mcc(truth, answers.predicted)

    def interval() -> Interval | None:
        bounds = bootstrap(truth, answers.predicted, settings.n_boot, settings.seed)
        return absolute(signed, bounds)[1] if unsigned else bounds

    name, value = ("absolute test MCC", abs(signed)) if unsigned else ("test MCC", signed)
    return Measured(name, value, interval, lambda: mcc_p(truth, answers.predicted, unsigned))


def measure_auroc(truth: np.ndarray, answers: Answers, unsigned: bool) -> Measured:
    assert answers.score is not None
    score = -answers.score if unsigned and auroc(truth, answers.score) < 0.5 else answers.score
    return Measured("test AUROC", auroc(truth, score), lambda: None, lambda: (1 + unsigned) * auroc_p(truth, score))


def measure_spearman(truth: np.ndarray, answers: Answers) -> Measured:
    assert answers.score is not None
    return measure_correlation(ranks(truth), Answers(ranks(answers.score)), True, "Spearman correlation")


def measure_correlation(truth: np.ndarray, answers: Answers, unsigned: bool, name: str = "correlation") -> Measured:
    value = pearson(truth, answers.predicted)
    interval: Interval | None = correlation_interval(value, len(truth))
    if unsigned:
        value, interval = absolute(value, interval)
    name = f"{'absolute ' if unsigned else ''}test {name}"
    return Measured(name, value, lambda: interval, lambda: correlation_p(truth, answers.predicted, unsigned))


def measure_explained(truth: np.ndarray, answers: Answers) -> Measured:
    """The square root of R2, or 0 for answers worse than the mean."""
    ordered = np.sort(truth)
    unexplained = np.sort((truth - answers.predicted) ** 2).sum() / ((ordered - ordered.mean()) ** 2).sum()
    value = math.sqrt(max(1 - unexplained, 0))
    interval = correlation_interval(value, len(truth))
    bounds = max(interval[0], 0.0), interval[1]
    return Measured(
        "test R (the square root of R2)", value, lambda: bounds, lambda: correlation_p(truth, answers.predicted)
    )
