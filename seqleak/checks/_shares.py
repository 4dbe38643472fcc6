"""The finding of a check whose statistic is a share of items."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from seqleak.core.findings import PASS, Finding, Levels, Skip, grade
from seqleak.engine.selection import Selection
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table
from seqleak.items.counts import count_flagged, first_by_rank, population
from seqleak.items.records import records
from seqleak.items.table import items
from seqleak.stats.intervals import wilson


@table
def comparable(workspace: Workspace, chosen: Selection) -> Selection:
    """The chosen items, without the low-information ones."""
    left = chosen & items(workspace).where(pl.col("comparable"))
    if not population(workspace, left):
        raise Skip("Every item in question is empty or mostly N.")
    return left


def share_finding(
    workspace: Workspace,
    levels: Levels,
    flagged: Table,
    among: Selection,
    *,
    statistic: str,
    reason: str,
    evidence: Mapping[str, Any] | None = None,
    examples: Iterable[dict[str, Any]] = (),
    noun: str = "test items",
) -> Finding:
    """`flagged` has a column `item`. `reason` completes "12 of 300 test items (4.0%) ...", without a stop."""
    (count, n), per_class = count_flagged(workspace, flagged, among)
    share = count / n if n else 0.0
    status = grade(share, levels)
    sentence = f"{count:,} of {n:,} {noun} ({percent(share)}) {reason.removesuffix('.')}"
    if status != PASS and count < levels.get("min_items", 0):
        status = PASS
        sentence += f"; that passes, because it takes {levels['min_items']} items to raise the status"
    by_class = {name: counts.flagged / counts.items for name, counts in per_class.items()}
    return Finding(
        status=status,
        reason=sentence + ".",
        statistic=statistic,
        value=share,
        ci=wilson(count, n),
        n=n,
        evidence={"count": count, "by_class": by_class, **(evidence or {})},
        examples=list(examples),
    )


def item_examples(workspace: Workspace, flagged: Table, among: Selection | None = None) -> list[dict[str, Any]]:
    numbers = first_by_rank(workspace, flagged.select("item"), workspace.settings.examples, among)["item"]
    named = items(workspace).describe(numbers).select(item="item_id", label="label").to_dicts()
    return [example | record for example, record in zip(named, records(workspace, numbers), strict=True)]


def percent(share: float) -> str:
    return "under 0.1%" if 0 < share < 0.0005 else f"{share:.1%}"
