"""What the checks on links between splits share."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from seqleak.checks._shares import share_finding
from seqleak.core.findings import Finding, Levels, Skip
from seqleak.core.settings import SPLITS, TEST
from seqleak.engine.workspace import Workspace
from seqleak.items.table import items, low_information, sequence_items
from seqleak.links.crossings import Crossing, crossing


def held_out(workspace: Workspace, split: int = TEST, sequences: bool = True) -> Crossing:
    """The search of a split against those before it, if the task has both."""
    found = sequence_items(workspace) if sequences else items(workspace)
    if not (found.split == split).any():
        raise Skip(f"The task has no {SPLITS[split]} items.")
    if not (found.split < split).any():
        raise Skip(f"The task has no training items to compare the {SPLITS[split]} items with.")
    return crossing(workspace, split)


def comparable(workspace: Workspace, chosen: np.ndarray) -> np.ndarray:
    """The chosen items, without the low-information ones."""
    left = chosen & ~low_information(workspace).all(axis=1)
    if not left.any():
        raise Skip("Every item in question is empty or mostly N.")
    return left


def link_finding(
    workspace: Workspace,
    levels: Levels,
    links: pl.DataFrame,
    among: np.ndarray,
    *,
    statistic: str,
    reason: str,
    evidence: Mapping[str, Any] | None = None,
    noun: str = "test items",
) -> Finding:
    """The share of items that have one of the links, with examples and how often the labels agree."""
    found = items(workspace)
    item, partner = links["item"].to_numpy(), links["partner"].to_numpy()
    flagged = np.zeros(len(found), bool)
    flagged[item] = True
    agree = found.labels.text.gather(item) == found.labels.text.gather(partner)
    evidence = {"same_label": agree.mean() if found.labels.kind != "regression" else None, **(evidence or {})}
    examples = link_examples(workspace, links)
    return share_finding(
        workspace,
        levels,
        flagged,
        among,
        statistic=statistic,
        reason=reason,
        evidence=evidence,
        examples=examples,
        noun=noun,
    )


def link_examples(workspace: Workspace, links: pl.DataFrame) -> list[dict[str, Any]]:
    """A few links that do not depend on row order."""
    found = items(workspace)
    links = links[np.argsort(found.rank[links["item"].to_numpy()], kind="stable")[: workspace.settings.examples]]
    named = links.select(
        test_item=found.ids.gather(links["item"]),
        test_label=found.labels.text.gather(links["item"]),
        fit_item=found.ids.gather(links["partner"]),
        fit_label=found.labels.text.gather(links["partner"]),
    )
    details = links.select(name for name in ("score", "strand", "offset") if name in links)
    return named.hstack(details.with_columns(pl.col(pl.Float64).round(4))).to_dicts() if len(links) else []


def item_examples(workspace: Workspace, flagged: np.ndarray) -> list[dict[str, Any]]:
    found = items(workspace)
    numbers = found.by_key[flagged[found.by_key]][: workspace.settings.examples].tolist()
    return [{"item": found.ids[i], "split": SPLITS[found.split[i]], "label": found.labels.text[i]} for i in numbers]
