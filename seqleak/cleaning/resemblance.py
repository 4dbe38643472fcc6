"""Parts that resemble each other in length and GC, and a warning where they do not."""

import numpy as np
import polars as pl

from seqleak.cleaning.plan import Plan
from seqleak.core.findings import Skip
from seqleak.engine.selection import Selection
from seqleak.engine.tables import Frame, Table
from seqleak.engine.workspace import Workspace, table
from seqleak.items.features import letter_counts
from seqleak.items.shift import shifts
from seqleak.items.table import items

BALANCED_UP_TO = 500_000  # items; among more, chance alone leaves the parts alike
_GC_STEPS = 1000


@table
def profiles(workspace: Workspace) -> Table | None:
    """Per item: its `length` and its `gc` as whole numbers, each summed over its sequences."""
    engine, task_items = workspace.engine, items(workspace)
    if len(task_items) > BALANCED_UP_TO or not (task_items.width or workspace.task.has_coords):
        return None
    if not (width := task_items.width):
        return engine.select(task_items.table, length=(pl.col("end") - pl.col("start")).fill_null(0), gc=pl.lit(0))
    measured = task_items.elements.select("length").beside(letter_counts(workspace).select("gc"))

    def of_items(rows: slice) -> Frame:
        slots = measured.read(slice(rows.start * width, rows.stop * width))
        slots = slots.with_columns(pl.col("gc").fill_nan(0) * _GC_STEPS).cast(pl.Int64)
        return {column.name: column.to_numpy().reshape(-1, width).sum(axis=1) for column in slots}

    return engine.tabulate(of_items, task_items.table.slices())


def shift_warnings(workspace: Workspace, plan: Plan, part_of: Table, sizes: np.ndarray) -> list[str]:
    """What `shift.split` would say of each part that a model is scored on; of folds, of the first that differs."""
    if not workspace.settings.since("v3.0"):
        return []
    warnings = []
    for later, earlier in plan.comparisons:
        training = earlier if plan.k_folds else earlier[:1]
        if not (sizes[later] and sizes[training].any()):
            continue
        sides = (Selection.where(part_of, pl.col("part").is_in(parts)) for parts in ([later], training))
        try:
            found = [shift for shift in shifts(workspace, *sides) if shift.reaches()]
        except Skip:
            break
        if found:
            names = plan.parts[later], "the other folds" if plan.k_folds else plan.parts[0]
            warnings.append(f"{found[0].describe(*names)}, so a score on {names[0]} also measures that difference.")
        if found and plan.k_folds:
            break
    return warnings
