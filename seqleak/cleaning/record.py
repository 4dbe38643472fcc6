"""The part of clean.json that says what was read and decided."""

from dataclasses import asdict
from typing import Any

import numpy as np

from seqleak.cleaning.assignment import Assignment
from seqleak.cleaning.manifest import Manifest
from seqleak.cleaning.strata import Strata
from seqleak.core.settings import SPLITS

SCHEMA = "seqleak.clean/1"
_SEARCH_SETTINGS = ("translate", "k", "max_df", "sketch_scale", "seed", "unseen", "min_edits")


def describe(assignment: Assignment, strata: Strata, manifest: Manifest) -> dict[str, Any]:
    relations = assignment.relations
    workspace, plan, items = relations.workspace, relations.plan, relations.items
    task, settings = workspace.task, workspace.settings
    splits = SPLITS if task.has_split else ("unsplit",)
    before, after = strata.before[: len(splits)], strata.loads(relations.engine, assignment.part_of, len(plan.parts))

    def sizes(loads: np.ndarray, names: tuple[str, ...]) -> dict[str, int]:
        return dict(zip(names, loads.sum(axis=1).tolist(), strict=True))

    def labels(loads: np.ndarray, names: tuple[str, ...]) -> dict[str, dict[str, int]]:
        counts = (loads @ strata.membership).tolist()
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
            "corpus": list(settings.corpus),
            "homology": settings.aligner,
            **{name: getattr(settings, name) for name in _SEARCH_SETTINGS},
        },
        "relations": {kind.name: pairs for kind, pairs in relations.count_links(assignment.links).items()},
        "harmless": relations.ruling.left_alone(with_neighbours=plan.group_by == "cluster"),
        "counts": {
            "before": sizes(before, splits),
            "after": {**sizes(after, plan.parts), "dropped": len(assignment.drops)},
            "reasons": manifest.reasons,
            "n_groups": manifest.groups,
            "largest_group": manifest.largest_group,
            "labels_before": labels(before, splits),
            "labels_after": labels(after, plan.parts),
        },
    }
