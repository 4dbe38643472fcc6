"""The nearest-training lookup: each held-out item takes the label of its most similar earlier item."""

from dataclasses import dataclass

import polars as pl

from seqleak.core.kinds import COORDS, DISTANT, EXACT, HOMOLOGY, NEIGHBOUR
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table_by
from seqleak.items.sequences import occurrences
from seqleak.items.table import items
from seqleak.links.crossings import Crossing, item_matches
from seqleak.links.table import LINK_COLUMNS, can_link, links, stacked_links
from seqleak.search import homologs

MOST_LABELS = 16  # of one sequence's copies, that vote


@dataclass(frozen=True)
class Lookup:
    # (item, partner, weight, similarity, rank, label, code, value): the best partners that have a label, each with
    # the number of copies that it stands for.
    partners: Table
    # (item, answer, similarity, partner): their majority class or mean value, and the first of them.
    answers: Table


@table_by("min_shared", *homologs.CRITERIA)
def lookup(workspace: Workspace, across: Crossing) -> Lookup:
    engine, task_items = workspace.engine, items(workspace)
    nothing = LINK_COLUMNS.to_frame().with_columns(target=pl.lit(0), weight=pl.lit(0))
    by_sequence: Table | pl.DataFrame = nothing
    if task_items.width:
        nearest = engine.query(
            "nearest_sequences",
            {"min_shared": workspace.criteria.min_shared},
            item_matches=item_matches(workspace, across).select("item", "target", "shared", "containment"),
            homology_links=links(workspace, across, HOMOLOGY) if can_link(workspace, HOMOLOGY) else nothing,
            distant_links=links(workspace, across, DISTANT) if can_link(workspace, DISTANT) else nothing,
        )
        others = occurrences(workspace, across.others, "label")
        by_sequence = engine.query("nearest_items", {"most": MOST_LABELS}, nearest_sequences=nearest, others=others)
        others.discard()
    partners = engine.query(
        "lookup_partners",
        whole_copies=links(workspace, across, EXACT) if task_items.width > 1 else nothing,
        nearest_items=by_sequence,
        interval_links=stacked_links(
            workspace, [(kind, links(workspace, across, kind)) for kind in (COORDS, NEIGHBOUR)]
        ),
    )
    regression = "value" in task_items.table
    described = task_items.table.select("rank", "label", "known", "code", value="value" if regression else "code")
    partners = engine.transform(lambda rows: rows.hstack(described.take(rows["partner"])).filter("known"), partners)
    return Lookup(partners, engine.query("lookup_answers", {"regression": regression}, lookup_partners=partners))
