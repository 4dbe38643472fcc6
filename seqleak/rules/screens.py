"""Which of very many labels are worth a rule: all are compared with a check's features in one matrix product.

A screen gives each label a promise: the share of it that the features explain, beyond what chance would. It sees only
the items that rules learn from.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from seqleak.engine.workspace import Workspace
from seqleak.items.sample import rule_sample
from seqleak.stats.ratios import ratio_or_zero

ITEMS = 20_000
_CELLS = 1 << 22  # of a block of labels or features
_TAIL = 2.0 ** -np.arange(4, 10)
_QUANTILES = np.concatenate([_TAIL, np.arange(1, 8) / 8, 1 - _TAIL])


def cuts_of(features: Iterable[np.ndarray], numbers: np.ndarray) -> np.ndarray:
    """Items by cuts: whether a feature lies above each of some quantiles, more of which lie in its tails."""
    values = [feature[numbers] for feature in features]
    cuts = [np.unique(np.append(np.quantile(v, _QUANTILES, method="lower"), v.min())) for v in map(np.float64, values)]
    return np.hstack([some[:, None] > cut for some, cut in zip(values, cuts, strict=True)])


def by_best_flag(workspace: Workspace, numbers: np.ndarray, flags: np.ndarray) -> np.ndarray:
    """For rules on one or a few flags (items by flags): the G statistic of the best, against the label's entropy."""
    n, flagged = len(numbers), flags.sum(0)
    scale = ratio_or_zero(np.ones(len(flagged)), np.sqrt(flagged * (n - flagged))).astype(np.float32)
    parts = np.array_split(np.arange(len(flagged)), min(flags.size // _CELLS + 1, len(flagged)))
    chance = 2 * np.log(len(flagged) * len(rule_sample(workspace).labels.classes))

    def promise(members: np.ndarray) -> np.ndarray:
        sizes = members.sum(1)
        both = np.hstack([members @ flags[:, part[0] : part[-1] + 1].astype(np.float32) for part in parts])
        best = (np.abs(both - np.outer(sizes / n, flagged.astype(np.float32))) * scale).argmax(1)
        hits, called = both[np.arange(len(both)), best].astype(float), flagged[best]
        left = _entropy(hits, called) + _entropy(sizes - hits, n - called)
        return (2 * (_entropy(sizes, n) - left) - chance) / np.maximum(_entropy(sizes, n), 1)

    return _per_label(workspace, numbers, len(flagged), promise)


def by_all_features(workspace: Workspace, numbers: np.ndarray, features: Any) -> np.ndarray:
    """For rules that add up many weak features (items by features, dense or sparse): their squared correlations."""
    n = len(numbers)
    spread = (features * features).sum(0) - features.sum(0) ** 2 / n
    varying = spread > 1e-6
    scale = ratio_or_zero(1.0 * varying, spread * varying)
    chance = varying.sum() + 4 * np.sqrt(2 * varying.sum())

    def promise(members: np.ndarray) -> np.ndarray:
        shares = members.mean(1)
        explained = ((members - shares[:, None]) @ features) ** 2 @ scale
        variance = np.maximum(shares * (1 - shares), 1 / n)
        return (explained / variance - chance) / np.sqrt(variance)

    return _per_label(workspace, numbers, features.shape[1], promise)


def _per_label(
    workspace: Workspace, numbers: np.ndarray, width: int, promise: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    labels = rule_sample(workspace).labels
    codes, step = range(len(labels.classes)), _CELLS // max(len(numbers), width) + 1

    def blocks() -> Iterator[np.ndarray]:
        for first in codes[::step]:
            yield np.array([labels.membership(code, numbers) for code in codes[first : first + step]], np.float32)

    return np.concatenate(list(map(promise, blocks())))


def _entropy(some: np.ndarray, total: np.ndarray | int) -> np.ndarray:
    """Of all the items together, in nats."""
    return np.sum([-part * np.log(np.maximum(part, 1) / np.maximum(total, 1)) for part in (some, total - some)], axis=0)
