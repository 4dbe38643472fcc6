"""Items whose coordinates share a base, and loci: runs of intervals that lie close together on a chromosome."""

from functools import partial

import polars as pl

from seqleak.engine.selection import Selection
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table
from seqleak.items.table import items
from seqleak.links.agreement import agreeing

SPARE_PARTNERS = 8  # tried when an item's first partner turns out to have another sequence


@table
def _intervals(workspace: Workspace) -> Table:
    placed = pl.all_horizontal(pl.col(name).is_not_null() for name in ("chromosome", "start", "end"))
    return workspace.engine.select(
        items(workspace).table, "item", "chromosome", "start", "rank", stop=pl.col("end"), where=placed
    )


@table
def ordered_intervals(workspace: Workspace) -> Table:
    return workspace.engine.query("ordered_intervals", intervals=_intervals(workspace))


def _chosen(workspace: Workspace, intervals: Table, chosen: Selection) -> Table:
    return workspace.engine.transform(lambda rows: rows.filter(chosen.flags(rows["item"].to_numpy())), intervals)


@table
def _sides(workspace: Workspace, owners: Selection, others: Selection) -> dict[str, Table]:
    ordered = ordered_intervals(workspace)
    return {"owners": _chosen(workspace, ordered, owners), "others": _chosen(workspace, ordered, others)}


@table
def _adjacent(workspace: Workspace, owners: Selection, others: Selection, earlier_only: bool) -> Table:
    sides = _sides(workspace, owners, others)
    return workspace.engine.query("adjacent_intervals", {"earlier_only": earlier_only}, **sides)


def overlapping(
    workspace: Workspace, owners: Selection, others: Selection, partners: int = 1, earlier_only: bool = False
) -> Table:
    """The links of the owners that overlap any of the others; the score is the share of the owner that is covered."""
    engine, task_items, sides = workspace.engine, items(workspace), _sides(workspace, owners, others)
    first = engine.query("interval_links", adjacent_intervals=_adjacent(workspace, owners, others, earlier_only))

    def several(count: int) -> Table:
        return engine.query("interval_relatives", {"partners": count}, first_links=first, **sides)

    links = first if partners == 1 else several(partners)
    if task_items.width != 1 or workspace.task.sequences_from_genome:
        return links
    confirmed = engine.transform(partial(agreeing, task_items), links)
    if len(confirmed) == len(links) or earlier_only:
        return confirmed
    confirmed = engine.transform(partial(agreeing, task_items), several(partners + SPARE_PARTNERS))
    return engine.query("rechosen_links", {"partners": partners}, links=confirmed)


def nearest(workspace: Workspace, owners: Selection, others: Selection, gap: int) -> Table:
    """The links of the owners that overlap none of the others, but lie within the gap of one."""
    adjacent = _adjacent(workspace, owners, others, False)
    return workspace.engine.query("nearest_intervals", {"gap": gap}, adjacent_intervals=adjacent)


@table
def loci(workspace: Workspace, gap: int) -> Table:
    """Per item with coordinates: `item`, `locus`, and the `previous` item of that locus, null for its first."""
    return workspace.engine.query("loci", {"gap": gap}, intervals=_intervals(workspace))


def neighbours(workspace: Workspace, gap: int, later: Selection, earlier: Selection) -> Table:
    """Each later `item` that is close enough to an earlier one to share its locus, and that `partner`."""
    intervals = _intervals(workspace)
    sides = {"later": _chosen(workspace, intervals, later), "earlier": _chosen(workspace, intervals, earlier)}
    return workspace.engine.query("neighbours", {"gap": gap}, **sides)
