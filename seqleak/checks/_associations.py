"""The finding of a check whose statistic is an absolute MCC or correlation with the test label."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from seqleak.core.findings import PASS, Finding, Levels, Skip, grade
from seqleak.core.thresholds import CORRELATION
from seqleak.engine.workspace import Workspace
from seqleak.inputs import Labels
from seqleak.stats.chance import ALPHA, correlation_p, mcc_p
from seqleak.stats.intervals import correlation_interval
from seqleak.stats.scores import Margins, bootstrap, mcc, pearson


def class_memberships(labels: Labels, scored: np.ndarray) -> dict[str, Callable[[], np.ndarray]]:
    """For each class that some of the scored items have and some lack: a function that says which have it."""
    if labels.kind == "classification":
        codes = labels.codes[scored]
        present = np.unique(codes).tolist()
        members = {labels.classes[code]: partial(np.equal, codes, code) for code in present if len(present) > 1}
    else:
        every = {name: partial(_members, labels, code, scored) for code, name in enumerate(labels.classes)}
        members = {name: member for name, member in every.items() if 0 < member().sum() < scored.sum()}
    if not members:
        raise Skip("The test items do not fall into several known classes.")
    return dict(members)


def by_class(labels: Labels, flagged: np.ndarray, among: np.ndarray) -> dict[str, float]:
    """The flagged share of each class that occurs."""
    if labels.kind == "classification":
        counted = among & (labels.codes >= 0)
        sizes, hits = (
            np.bincount(labels.codes[some], minlength=len(labels.classes)) for some in (counted, counted & flagged)
        )
        return {labels.classes[code]: float(hits[code] / sizes[code]) for code in np.flatnonzero(sizes)}
    members = ((name, among & labels.membership(code)) for code, name in enumerate(labels.classes))
    return {name: float(flagged[member].mean()) for name, member in members if member.any()}


def _members(labels: Labels, code: int, scored: np.ndarray) -> np.ndarray:
    return labels.membership(code)[scored]


def association_finding(
    workspace: Workspace,
    levels: Levels,
    truth: np.ndarray,
    predicted: np.ndarray,
    *,
    tried: int,
    statistic: str,
    reason: str,
    evidence: dict[str, Any],
) -> Finding:
    """`predicted` is the best of `tried` predictions, which the chance guard allows for. Float truth is correlated."""
    interval: tuple[float, float] | None
    if truth.dtype.kind == "f":
        name, signed, chance = "r", pearson(truth, predicted), correlation_p
        interval = correlation_interval(signed, len(truth))
    else:
        truth, predicted = truth.astype(np.int32), predicted.astype(np.int32)
        name, signed, chance = "MCC", mcc(truth, predicted), mcc_p
        interval = bootstrap(truth, predicted, workspace.settings.n_boot, workspace.settings.seed, Margins.mcc)
    if interval is not None:
        low, high = interval if signed >= 0 else (-interval[1], -interval[0])
        interval = (max(low, 0.0), max(high, -low))
    status, reason = grade(abs(signed), levels), f"{reason} ({name} {signed:.2f})."
    if status != PASS and chance(truth, predicted, True) * (tried if tried > 2 else 1) >= ALPHA:
        status, reason = PASS, f"{reason} That passes, because chance could explain it among {len(truth):,} items."
    evidence, unit = {"signed": signed, **evidence}, CORRELATION.name if truth.dtype.kind == "f" else None
    return Finding(status, reason, statistic, abs(signed), interval, len(truth), evidence, unit=unit)
