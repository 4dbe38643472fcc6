"""Whether some items can be told from others by their length or composition."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from seqleak.core.findings import Skip
from seqleak.engine.selection import Selection
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace
from seqleak.items.features import letter_counts, meanings, suffixed
from seqleak.items.table import items
from seqleak.stats.chance import ALPHA
from seqleak.stats.distributions import Gap

WARN_AT = 0.2
_SHARES = ("gc", "cpg_dens", "frac_N")
_DECIMALS = 3  # so that a share has few values to count


@dataclass(frozen=True)
class Shift:
    """How one feature differs between held-out items and training items."""

    feature: str
    meaning: str
    values: np.ndarray  # ascending
    counts: np.ndarray  # of the held-out and of the training items, by values
    gap: Gap
    p: float  # allows for the number of features tried

    def reaches(self, level: float = WARN_AT) -> bool:
        """Whether the distance is that large, and beyond chance."""
        return self.gap.distance >= level and self.p < ALPHA

    def describe(self, held_out: str = "test", training: str = "train") -> str:
        """A sentence without its stop."""
        cut, (ours, theirs), side = self.gap.cut, self.gap.below, "at most"
        if ours < theirs:
            ours, theirs, side = 1 - ours, 1 - theirs, "above"
        return f"The {self.meaning} is {side} {cut:,.10g} in {ours:.0%} of {held_out} and {theirs:.0%} of {training}"


def shifts(workspace: Workspace, held_out: Selection, training: Selection) -> list[Shift]:
    """One for each feature that varies, those beyond chance first and then the largest.

    The selections may be any two sets of items, neither empty, such as the parts of a split that is not yet written.
    """
    counted = [entry for entry in _value_counts(workspace, held_out, training) if len(entry[1]) > 1]
    words, found = {"length": "length", **meanings(workspace)}, []
    for feature, values, counts in counted:
        gap = Gap.of(values, *counts)
        found.append(Shift(feature, words[feature], values, counts, gap, min(1.0, gap.p() * len(counted))))
    return sorted(found, key=lambda shift: (shift.p >= ALPHA, -shift.gap.distance))


def _value_counts(workspace: Workspace, *sides: Selection) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Per feature: its name, its values, and how many items of each side have them."""
    table, width = _features(workspace), max(items(workspace).width, 1)

    def count(slots: slice) -> pl.DataFrame:
        item, element = np.divmod(np.arange(slots.start, slots.stop), width)
        flags = {f"side_{number}": side.flags(item) for number, side in enumerate(sides)}
        rows = table.read(slots).select(pl.all().cast(pl.Float64).round(_DECIMALS))
        rows = rows.with_columns(element=element, **flags).filter(pl.any_horizontal(*flags))
        sums = pl.col(*flags).cast(pl.Int64).sum()
        return pl.concat(
            rows.group_by("element", value=name).agg(sums).with_columns(feature=pl.lit(name)) for name in table.columns
        )

    parts = pl.concat(workspace.engine.executor.distribute(count, table.slices()))
    totals = parts.drop_nulls().group_by("element", "feature", "value").sum().sort("value")
    for element in range(width):
        for name in table.columns:
            own = totals.filter(element=element, feature=name)
            if (counts := own.select("^side_.*$").to_numpy().T).any(axis=1).all():
                yield suffixed(name, element), own["value"].to_numpy(), counts


def _features(workspace: Workspace) -> Table:
    """A row per slot, or per item where there are only intervals."""
    task_items = items(workspace)
    if task_items.width:
        return task_items.elements.select("length").beside(letter_counts(workspace).select(*_SHARES))
    if not workspace.task.has_coords:
        raise Skip("The task has neither sequences nor intervals.")
    return workspace.engine.select(task_items.table, length=pl.col("end") - pl.col("start"))
