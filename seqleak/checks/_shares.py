"""The finding of a check whose statistic is a share of items."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from seqleak.core.findings import PASS, Finding, Levels, grade
from seqleak.engine.workspace import Workspace
from seqleak.inputs import Labels
from seqleak.items.table import items
from seqleak.stats.intervals import wilson


def share_finding(
    workspace: Workspace,
    levels: Levels,
    flagged: np.ndarray,
    among: np.ndarray,
    *,
    statistic: str,
    reason: str,
    evidence: Mapping[str, Any] | None = None,
    examples: Iterable[dict[str, Any]] = (),
    noun: str = "test items",
) -> Finding:
    """`flagged` and `among` are bool per item. `reason` completes "12 of 300 test items (4.0%) ...", without a stop."""
    count, n = int(np.count_nonzero(flagged & among)), int(np.count_nonzero(among))
    share = count / n if n else 0.0
    status = grade(share, levels)
    sentence = f"{count:,} of {n:,} {noun} ({percent(share)}) {reason.removesuffix('.')}"
    if status != PASS and count < levels.get("min_items", 0):
        status = PASS
        sentence += f"; that passes, because it takes {levels['min_items']} items to raise the status"
    return Finding(
        status=status,
        reason=sentence + ".",
        statistic=statistic,
        value=share,
        ci=wilson(count, n),
        n=n,
        evidence={"count": count, "by_class": by_class(items(workspace).labels, flagged, among), **(evidence or {})},
        examples=list(examples),
    )


def percent(share: float) -> str:
    return "under 0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def by_class(labels: Labels, flagged: np.ndarray, among: np.ndarray) -> dict[str, float]:
    """The flagged share of each class that occurs."""
    if labels.kind == "classification":
        counted = among & (labels.codes >= 0)
        sizes, hits = (
            np.bincount(labels.codes[some], minlength=len(labels.classes)) for some in (counted, counted & flagged)
        )
        return {labels.classes[code]: float(hits[code] / sizes[code]) for code in np.flatnonzero(sizes)}
    if labels.kind == "multilabel":
        members = ((name, among & labels.membership(code)) for code, name in enumerate(labels.classes))
        return {name: float(flagged[member].mean()) for name, member in members if member.any()}
    return {}
