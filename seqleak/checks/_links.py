"""What the checks on links between splits share."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from seqleak.checks._shares import share_finding
from seqleak.core.findings import Finding, Levels, Skip
from seqleak.core.settings import SPLITS, TEST
from seqleak.engine.selection import Selection
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace
from seqleak.items.counts import first_by_rank, population
from seqleak.items.records import linked_records
from seqleak.items.sequences import distinct_sequences
from seqleak.items.table import items, sequence_items
from seqleak.links.crossings import Crossing, crossing
from seqleak.links.table import STRAND


def held_out(workspace: Workspace, split: int = TEST, sequences: bool = True) -> Crossing:
    """The search of a split against those before it, if the task has both."""
    task_items = sequence_items(workspace) if sequences else items(workspace)
    if not task_items.count(split=split):
        raise Skip(f"The task has no {SPLITS[split]} items.")
    if not task_items.count(pl.col("split") < split):
        raise Skip(f"The task has no training items to compare the {SPLITS[split]} items with.")
    return crossing(workspace, split)


def count_lacking(workspace: Workspace, among: Selection, condition: pl.Expr) -> int:
    """How many of the items have no comparable sequence that meets a condition."""
    task_items = items(workspace)
    meeting = Selection.where(distinct_sequences(workspace).slots, pl.col("sequence").is_not_null() & condition)

    def count(rows: pl.DataFrame) -> int:
        slots = task_items.slots(rows["item"].to_numpy())
        return int(np.count_nonzero(~meeting.flags(slots.ravel()).reshape(slots.shape).any(axis=1)))

    return sum(workspace.engine.summarise(count, population(workspace, among).select("item")))


def link_finding(
    workspace: Workspace,
    levels: Levels,
    links: Table,
    among: Selection,
    *,
    statistic: str,
    reason: str,
    evidence: Mapping[str, Any] | None = None,
    noun: str = "test items",
) -> Finding:
    """The share of items that have one of the links, with examples and how often the labels agree."""
    return share_finding(
        workspace,
        levels,
        links,
        among,
        statistic=statistic,
        reason=reason,
        evidence={"same_label": _same_label(workspace, links), **(evidence or {})},
        examples=link_examples(workspace, links) if links else [],
        noun=noun,
    )


def _same_label(workspace: Workspace, links: Table) -> float | None:
    """The share of the links between labelled items."""
    if items(workspace).labels.kind == "regression" or not links:
        return None
    labels = items(workspace).table.select("label")

    def agreeing(rows: pl.DataFrame) -> tuple[int, int]:
        same = labels.take(rows["item"])["label"] == labels.take(rows["partner"])["label"]
        return int(same.sum()), same.count()

    same, labelled = map(sum, zip(*workspace.engine.summarise(agreeing, links.select("item", "partner")), strict=True))
    return same / labelled if labelled else None


def link_examples(workspace: Workspace, links: Table) -> list[dict[str, Any]]:
    """A copy meets the definition of every weaker link too, so it is shown only where other examples run out."""
    most = workspace.settings.examples
    inexact = workspace.engine.select(links, *links.columns, where=pl.col("score") < 1)
    firsts = [first_by_rank(workspace, some, most) for some in (inexact or links, links)]
    shown = pl.concat(firsts).unique("item", keep="first", maintain_order=True).head(most)
    ours, theirs = (items(workspace).describe(shown[side]) for side in ("item", "partner"))
    named = shown.select(
        test_item=ours["item_id"],
        test_label=ours["label"],
        fit_item=theirs["item_id"],
        fit_label=theirs["label"],
        score=pl.col("score").round(4),
        **({"strand": STRAND, "offset": pl.col("diagonal")} if "diagonal" in shown else {}),
    ).to_dicts()
    return [example | record for example, record in zip(named, linked_records(workspace, shown), strict=True)]
