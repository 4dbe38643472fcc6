"""Dropping few items, so that no cut on any of their features tells the classes apart.

Each step drops the items that lie where their own class is most in surplus. That wears each class's histogram down
towards the part that all classes share, which is the most that can be kept.
"""

from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np

TOLERANCE = 0.03  # the MCC that a cut may keep, or one standard error where that is more
_BEYOND_CHANCE = 3.7  # standard errors, for the best of all cuts
_RARE = 1e-4  # the same, as the chance of a tail that has one class alone
_STEP = 0.005  # the share of the average class that one step drops
_BINS = (4, 48)
_PRIOR = 2  # items that are added to each count, so that chance in a small class is taken for no surplus


@dataclass(frozen=True)
class _Histograms:
    """Of one feature."""

    bins: np.ndarray  # per item
    counts: np.ndarray  # bins by classes

    @classmethod
    def of(cls, levels: np.ndarray, classes: np.ndarray, width: int) -> Self:
        """Bins hold about equally many items, and a value that fills one has it to itself."""
        sizes, count = np.bincount(levels), int(np.clip(np.sqrt(len(levels)) / 2, *_BINS))
        heavy = sizes * count >= len(levels)
        ends = (np.diff((np.cumsum(sizes) - sizes) * count // len(levels)) > 0) | heavy[:-1] | heavy[1:]
        bins = np.append(0, np.cumsum(ends))[levels]
        counts = np.bincount(bins * width + classes, minlength=(bins.max() + 1) * width)
        return cls(bins, counts.reshape(-1, width))

    def separations(self) -> np.ndarray:
        """Per class: the best MCC of a cut between it and the others, if both sides were equally large."""
        below, sizes = np.cumsum(self.counts, axis=0), self.counts.sum(axis=0)
        own, others = below / sizes, (below.sum(axis=1, keepdims=True) - below) / (sizes.sum() - sizes)
        spread = np.sqrt(np.maximum((own + others) * (2 - own - others), 1e-12))
        return (np.abs(own - others) / spread).max(axis=0)

    def surplus(self, classes: np.ndarray) -> np.ndarray:
        """Per item: the log ratio of its class's share in its bin to that of the average class."""
        sizes = self.counts.sum(axis=0)
        due = (self.counts / sizes).mean(axis=1, keepdims=True) * sizes
        return np.log((self.counts + _PRIOR) / (due + _PRIOR))[self.bins, classes]


def separation(values: np.ndarray, classes: np.ndarray) -> float:
    """The best MCC of a cut on one feature, or 0 if chance explains it. Classes count from 0, and none is empty."""
    levels, sizes = _levels(values), np.bincount(classes)
    found = _Histograms.of(levels, classes, len(sizes)).separations()
    best = found.max(initial=0, where=found > _allowed(sizes, _BEYOND_CHANCE))
    for tail in _pure_tails(levels, classes):
        size, count = sizes[classes[tail.argmax()]], tail.sum()
        if (size / len(classes)) ** count < _RARE:
            best = max(best, np.sqrt(count / (2 * size - count)))
    return float(best)


def trim(features: list[np.ndarray], classes: np.ndarray, suspect: list[bool]) -> np.ndarray:
    """Per item: whether it stays. Of equals the first is dropped first. If a class is used up, nothing stays.

    A feature costs no item until it is `suspect`, which it also becomes by differing beyond chance here.
    """
    levels, errors = list(map(_levels, features)), np.where(suspect, 1, _BEYOND_CHANCE)
    tails = [tail for some in compress(levels, suspect) for tail in _pure_tails(some, classes)]
    kept, width = np.flatnonzero(~np.any([np.zeros(len(classes)), *tails], axis=0)), classes.max() + 1
    while (sizes := np.bincount(own := classes[kept], minlength=width)).all():
        histograms = [_Histograms.of(some[kept], own, width) for some in levels]
        telling = [i for i, one in enumerate(histograms) if (one.separations() > _allowed(sizes, errors[i])).any()]
        if not telling:
            return np.isin(np.arange(len(classes)), kept)
        errors[telling] = 1
        worst = np.argsort(-np.sum([histograms[i].surplus(own) for i in telling], axis=0), kind="stable")
        kept = np.delete(kept, worst[: 1 + np.searchsorted(np.cumsum(1 / sizes[own[worst]]), _STEP * width)])
    return np.zeros(len(classes), bool)


def _pure_tails(levels: np.ndarray, classes: np.ndarray) -> list[np.ndarray]:
    """At each end, whether an item lies beyond all of the other classes. Such a tail could hide within one bin."""
    return [outward > outward[classes != classes[outward.argmax()]].max() for outward in (levels, -levels)]


def _allowed(sizes: np.ndarray, standard_errors: float) -> np.ndarray:
    return np.maximum(TOLERANCE, standard_errors * np.sqrt(1 / sizes + 1 / (sizes.sum() - sizes)) / 2)


def _levels(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]
