"""Links between items. The audit, clean, split and impact all take them from here, so they cannot disagree."""

from collections.abc import Callable, Iterable

import polars as pl

from seqleak.core.kinds import EXACT, HOMOLOGY, KINDS, LOCUS_GAP, NEAR, Kind, Method
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table, table_by
from seqleak.items.table import items
from seqleak.links import twins
from seqleak.links.crossings import Crossing, item_alignments, item_matches, item_translations
from seqleak.links.intervals import nearest, overlapping
from seqleak.links.padding import with_padding
from seqleak.search import homologs, translated
from seqleak.search.coding import why_not_translated

LINK_COLUMNS = pl.Schema(
    {
        "item": pl.Int32(),
        "partner": pl.Int32(),
        "score": pl.Float64(),
        "reverse": pl.Boolean(),
        "diagonal": pl.Int64(),  # where the item, turned to the partner's strand, starts on the partner
        "choice": pl.Int64(),  # 1 for the item's best partner
        "relatives": pl.Int64(),  # the items that it was found linked to in this way; a large family has more
    }
)
# Where a link's alignment lies: 0-based and half-open, on each item's own strand. Only kinds that align have them.
EXTENT_COLUMNS = pl.Schema(dict.fromkeys(("start", "end", "partner_start", "partner_end"), pl.Int64()))
STRAND = pl.when("reverse").then(pl.lit("-")).otherwise(pl.lit("+"))
CRITERIA = tuple(
    dict.fromkeys(
        (*filter(None, (kind.criterion for kind in KINDS)), *homologs.CRITERIA, *translated.CRITERIA, *twins.CRITERIA)
    )
)  # on which any link depends
_PASSED_ON = (*EXTENT_COLUMNS, "judgement", "counts")


def links(workspace: Workspace, across: Crossing, kind: Kind) -> Table:
    """At least LINK_COLUMNS: each owner's best partners by one kind of link."""
    return _best_of(workspace, across, kind, link_candidates(workspace, across, kind))


def link_candidates(workspace: Workspace, across: Crossing, kind: Kind) -> Table:
    """Every pair that was found linked: `item`, `partner`, the kind's score, and a `preference` among an item's."""
    if not can_link(workspace, kind):
        return _no_links(workspace)
    return _FINDERS[kind.method](workspace, across, kind)


def best_links(workspace: Workspace, across: Crossing, kind: Kind, candidates: Table) -> Table:
    """LINK_COLUMNS; between sequences also `query`, `target`, and what the candidates have of _PASSED_ON."""
    if "choice" in candidates:  # a query has chosen them
        return with_padding(workspace, candidates) if kind.method == "hashes" else candidates
    kept = ("item", "partner", "partner_rank", "query", "target", "reverse", "diagonal", "copies", "preference")
    scored = candidates.select(*kept, *(name for name in _PASSED_ON if name in candidates), score=kind.score)
    return with_padding(workspace, workspace.engine.query("links", {"partners": across.partners}, item_matches=scored))


_best_of = table(best_links)


def stacked_links(workspace: Workspace, tables: Iterable[tuple[Kind, Table]]) -> Table:
    """LINK_COLUMNS, EXTENT_COLUMNS, `judgement` and `counts`, with the `kind` and its `strength`, 0 at strongest."""
    pieces = [(kind, found, rows) for kind, found in tables if found for rows in found.slices()]
    return workspace.engine.tabulate(_with_kind, pieces or [(KINDS[0], _no_links(workspace), slice(0, 0))])


def _with_kind(piece: tuple[Kind, Table, slice]) -> pl.DataFrame:
    kind, found, rows = piece
    columns = {**LINK_COLUMNS, **EXTENT_COLUMNS, "judgement": pl.String(), "counts": pl.Boolean()}
    typed = {name: (pl.col(name) if name in found else pl.lit(None)).cast(dtype) for name, dtype in columns.items()}
    return found.read(rows).select(**typed, kind=pl.lit(kind.name), strength=KINDS.index(kind))


@table
def _no_links(workspace: Workspace) -> Table:
    return workspace.engine.write(LINK_COLUMNS.to_frame())


def can_link(workspace: Workspace, kind: Kind) -> bool:
    if not workspace.settings.since(kind.since):
        return False
    if workspace.settings.min_edits and kind not in (EXACT, NEAR):
        return False
    if kind.method in ("intervals", "distances"):
        return "chromosome" in items(workspace).table and not workspace.settings.by_sequence_alone
    if kind.method == "proteins":
        return bool(items(workspace).width) and not why_not_translated(workspace)
    return bool(items(workspace).width) and not (kind.method == "alignments" and workspace.settings.aligner == "off")


def level(workspace: Workspace, kind: Kind) -> float:
    assert kind.criterion
    return getattr(workspace.criteria, kind.criterion)


def is_linked(workspace: Workspace, kind: Kind) -> pl.Expr:
    """Of a k-mer match or an alignment: whether it makes a link of the kind."""
    if kind.method == "alignments":
        return pl.col("homolog") == (kind is HOMOLOGY)
    if workspace.settings.min_edits:  # the search keeps no other pairs
        return pl.col("shared").is_not_null()
    return (pl.col(kind.score) >= level(workspace, kind)) & (pl.col("shared") > 0)


def _preferring(found: Table, column: str) -> Table:
    return found.select(*found.columns, preference=column)


@table
def exact_links(workspace: Workspace, across: Crossing, kind: Kind) -> Table:
    task_items = items(workspace)
    described, comparable = (
        task_items.table.select("item", "copy_key", "first_forward", "rank"),
        task_items.where(pl.col("comparable")),
    )
    owners, others = ((side & comparable).rows(workspace.engine, described) for side in (across.owners, across.others))
    found = workspace.engine.query("exact_links", {"partners": across.partners}, owners=owners, others=others)
    for side in (owners, others):
        side.discard()
    return _preferring(found, "score")


@table_by(*(kind.criterion for kind in KINDS if kind.criterion))
def kmer_links(workspace: Workspace, across: Crossing, kind: Kind) -> Table:
    matches = item_matches(workspace, across)
    linked = workspace.engine.select(matches, *matches.columns, where=is_linked(workspace, kind))
    return _preferring(linked, kind.score)


@table
def interval_links(workspace: Workspace, across: Crossing, kind: Kind) -> Table:
    return _preferring(overlapping(workspace, across.owners, across.others, across.partners), "score")


@table
def neighbour_links(workspace: Workspace, across: Crossing, kind: Kind) -> Table:
    return _preferring(nearest(workspace, across.owners, across.others, LOCUS_GAP), "score")


@table_by(*homologs.CRITERIA)
def alignment_links(workspace: Workspace, across: Crossing, kind: Kind) -> Table:
    alignments = item_alignments(workspace, across)
    linked = workspace.engine.select(alignments, *alignments.columns, where=is_linked(workspace, kind))
    return _preferring(linked, "score")


@table_by(*translated.CRITERIA)
def translated_links(workspace: Workspace, across: Crossing, kind: Kind) -> Table:
    return _preferring(item_translations(workspace, across), "score")


@table_by(*twins.CRITERIA)
def twin_links(workspace: Workspace, across: Crossing, kind: Kind) -> Table:
    if not (linking := twins.linking_kinds(workspace)):
        return _no_links(workspace)
    pairs = Table.concat([twins.twins_across(workspace, across, name) for name in linking])
    return _preferring(pairs, kind.score)


_FINDERS: dict[Method, Callable[[Workspace, Crossing, Kind], Table]] = {
    "hashes": exact_links,
    "kmers": kmer_links,
    "intervals": interval_links,
    "distances": neighbour_links,
    "alignments": alignment_links,
    "proteins": translated_links,
    "twins": twin_links,
}
