"""What the corpora add to the tables of an audit. Without one, their columns are null."""

from collections.abc import Iterator

import polars as pl

from seqleak.checks import reads_corpora
from seqleak.corpus.outputs import LINK_COLUMNS, link_rows
from seqleak.corpus.seen import Sightings, held_out_items, seen_flags, sightings
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace


def audited_sightings(workspace: Workspace) -> Sightings | None:
    return sightings(workspace, held_out_items(workspace)) if reads_corpora(workspace.settings) else None


def items_with_seen(workspace: Workspace, item_rows: Table, found: Sightings | None) -> Iterator[pl.DataFrame]:
    if found and found.examined:
        return item_rows.beside(seen_flags(workspace, found)).frames()
    return (rows.with_columns(seen=pl.lit(None, pl.Boolean)) for rows in item_rows.frames())


def links_with_corpora(workspace: Workspace, links: Table, found: Sightings | None) -> Iterator[pl.DataFrame]:
    """Those to a corpus come after those between items."""
    nulls = dict.fromkeys(LINK_COLUMNS, pl.lit(None, pl.String))
    columns = links.read(slice(0, 0)).with_columns(**nulls)
    yield from (rows.with_columns(**nulls) for rows in links.frames())
    for rows in link_rows(workspace, found) if found else ():
        yield pl.concat([columns, rows], how="diagonal_relaxed").cast(columns.schema)
