"""Cross-validation folds of the fitted items."""

from dataclasses import dataclass

import polars as pl

from seqleak.engine.components import components
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table
from seqleak.items.sample import draws
from seqleak.items.table import items
from seqleak.links.twins import linking_kinds, twin_items


@dataclass(frozen=True)
class Folds:
    table: Table  # `fold` per item; -1 outside the fitted split
    together: str  # what the folds keep together


@table
def folds(workspace: Workspace) -> Folds:
    """Families are assigned in turn, class by class, in an order that follows from their content and the seed."""
    engine, task_items, settings = workspace.engine, items(workspace), workspace.settings
    described = task_items.table.select(
        "item", "rank", "code", "key", family="copy_key" if task_items.width else "rank"
    )
    fitted = task_items.where(pl.col("split") == task_items.fitted_split)
    members = engine.tabulate(
        lambda rows: draws(settings.seed, described.read(rows).filter(fitted.flags(rows))).drop("key"),
        described.slices(),
    )
    together = "exact copies and twins" if task_items.width and members else "items"
    if task_items.width and members and (kinds := linking_kinds(workspace)):
        keys = described.select("family")

        def between_families(pairs: pl.DataFrame) -> pl.DataFrame:
            pairs = pairs.filter(fitted.flags(pairs["item"].to_numpy()) & fitted.flags(pairs["partner"].to_numpy()))
            return pl.DataFrame(
                {"one": keys.column("family", pairs["item"]), "other": keys.column("family", pairs["partner"])}
            )

        twins = Table.concat([twin_items(workspace, kind) for kind in kinds]).select("item", "partner")
        joined = components(engine, engine.transform(between_families, twins))
        merged = engine.query("merged_families", members=members, components=joined)
        of_copies, with_twins = (
            engine.fetch("largest_group", members=one.select("family"))["size"][0] for one in (members, merged)
        )
        if with_twins > max(of_copies, len(members) / settings.folds):
            together = "exact copies"  # twins chain into a family that is larger than a fold
        else:
            members = merged
    assigned = engine.query("folds", {"folds": settings.folds}, members=members)
    members.discard()
    return Folds(engine.scatter(assigned, "item", len(task_items), fold=-1), together)
