"""The part of clean.json that says what was read and decided."""

from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl

from seqleak.cleaning.assignment import Assignment
from seqleak.cleaning.relations import Relations
from seqleak.cleaning.strata import Strata
from seqleak.core.settings import SPLITS

SCHEMA = "seqleak.clean/1"
_SEARCH_SETTINGS = ("k", "max_df", "sketch_scale", "seed")


def describe(relations: Relations, strata: Strata, assignment: Assignment, manifest: pl.DataFrame) -> dict[str, Any]:
    workspace, plan, items = relations.workspace, relations.plan, relations.items
    task, settings = workspace.task, workspace.settings
    before = SPLITS if task.has_split else ("unsplit",)
    group_sizes = np.bincount(manifest["group"].to_numpy())
    after = np.bincount(assignment.part[assignment.kept], minlength=len(plan.parts))

    def labels(part: np.ndarray, names: tuple[str, ...]) -> dict[str, dict[str, int]]:
        counts = strata.count_classes(part, len(names)).tolist()
        return {name: dict(zip(strata.classes, row, strict=True)) for name, row in zip(names, counts, strict=True)}

    return {
        "task": task.name,
        "inputs": task.describe_inputs(),
        "took": task.took,
        "notes": [*task.notes, *items.labels.notes],
        "settings": {
            **asdict(plan),
            "group_col": task.group_column,
            "where": task.where,
            "references": list(workspace.references),
            "homology": settings.aligner,
            **{name: getattr(settings, name) for name in _SEARCH_SETTINGS},
        },
        "relations": _tally(_pairs(assignment.links)["kind"]),
        "counts": {
            "before": dict(zip(before, np.bincount(items.split, minlength=len(before)), strict=True)),
            "after": {**dict(zip(plan.parts, after, strict=True)), "dropped": len(items) - after.sum()},
            "reasons": _tally(manifest["reason"]),
            "n_groups": len(group_sizes),
            "largest_group": group_sizes.max(),
            "labels_before": labels(items.split, before),
            "labels_after": labels(assignment.part, plan.parts),
        },
    }


def _pairs(links: pl.DataFrame) -> pl.DataFrame:
    """Each link once, from whichever end it was found."""
    ends = ("item", "partner")
    return links.select("kind", low=pl.min_horizontal(ends), high=pl.max_horizontal(ends)).unique()


def _tally(names: pl.Series) -> dict[str, int]:
    return dict(names.value_counts().sort(names.name).iter_rows())
