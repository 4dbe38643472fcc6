"""Families of items: those that `split` would keep together."""

from collections.abc import Collection
from dataclasses import replace

import polars as pl

from seqleak.core.kinds import KINDS, LOCUS_GAP, NEAR, Kind
from seqleak.engine.components import merge_groups
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table_by
from seqleak.harm.counting import Ruling, counting_only, judged_links
from seqleak.items.table import items
from seqleak.links.crossings import held_out_crossings
from seqleak.links.groups import sequence_groups
from seqleak.links.spanning import spanning_links, spanning_ties
from seqleak.links.table import CRITERIA, can_link
from seqleak.links.ties import asked_ties

_EDGE = pl.Schema({"one": pl.Int32(), "other": pl.Int32()})


def has_families(workspace: Workspace, kinds: Collection[Kind]) -> bool:
    """Without one of the kinds that could link items, they would be too small to trust."""
    return workspace.settings.since("v3.0") and all(kind in kinds for kind in KINDS if can_link(workspace, kind))


@table_by(*CRITERIA)
def item_families(workspace: Workspace, kinds: Collection[Kind]) -> Table:
    """Per item: a `family` from 0, by the links of these kinds that count, and the default ties.

    The search starts from what the audit has found by then: the groups of near copies, and the links across splits.
    """
    engine, task_items = workspace.engine, items(workspace)
    ruling = Ruling(workspace)
    kinds, sieves = ruling.counting_kinds(kinds), ruling.sieves(kinds)
    crossing = [
        counting_only(workspace, judged_links(workspace, across, kind))
        for across in held_out_crossings(workspace)
        for kind in kinds
    ]
    known, grouping = None, ruling.default_grouping()
    if task_items.width and NEAR not in sieves:
        between_sequences = [found.select(one="query", other="target") for found in crossing if "query" in found]
        known = merge_groups(engine, sequence_groups(workspace), _edges(workspace, between_sequences))
    if workspace.settings.aligner in ("blast", "mmseqs"):  # which get only a sample, and would now get every pair
        workspace = replace(workspace, settings=replace(workspace.settings, homology="builtin"))
    tied = spanning_ties(workspace, asked_ties(workspace, grouping), LOCUS_GAP)
    joining = [*crossing, *(pairs for _, pairs in (*spanning_links(workspace, kinds, known, sieves), *tied))]
    edges = _edges(workspace, [pairs.select(one="item", other="partner") for pairs in joining])
    named = merge_groups(engine, task_items.table.select(group="rank"), edges).numbered("item")
    numbered = engine.query("item_groups", family_keys=named.select("item", key="group"))
    return engine.scatter(numbered, "item", len(task_items)).select(family="group")


def _edges(workspace: Workspace, tables: list[Table]) -> Table:
    """Tables of (one, other) end to end, without the rows that lack an end."""
    pieces = [(pairs, rows) for pairs in tables if pairs for rows in pairs.slices()]
    if not pieces:
        return workspace.engine.write(_EDGE.to_frame())
    return workspace.engine.tabulate(
        lambda piece: piece[0].read(piece[1]).drop_nulls().select(*_EDGE).cast(_EDGE), pieces
    )
