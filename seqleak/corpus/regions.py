"""A corpus that is given as regions: the places where it shares bases with the intervals of items."""

import warnings
from collections.abc import Iterator

import polars as pl

from seqleak.core.chromosomes import chromosome_name
from seqleak.core.errors import InputError, SeqleakWarning
from seqleak.corpus.shards import interval_columns
from seqleak.engine.selection import Selection
from seqleak.engine.tables import Table, write_part
from seqleak.engine.workspace import Workspace
from seqleak.inputs.cells import BadCell, as_integers, as_text, refuse
from seqleak.inputs.names import listed
from seqleak.inputs.table import PLACE
from seqleak.inputs.table import Table as InputTable
from seqleak.items.table import items

_REGIONS = pl.Schema({"record": pl.String(), "record_start": pl.Int64(), "record_end": pl.Int64()})


def placed_items(workspace: Workspace, chosen: Selection) -> Table:
    """(item, chromosome, start, stop) for those that have an interval with a base."""
    rows = chosen.rows(workspace.engine, items(workspace).table.select("item", "chrom", "start", "end"))
    placed = pl.col("chrom").is_not_null() & (pl.col("start") < pl.col("end"))
    chromosome = chromosome_name(pl.col("chrom"))
    return workspace.engine.select(rows, "item", "start", stop=pl.col("end"), chromosome=chromosome, where=placed)


def region_places(workspace: Workspace, intervals: Table, table: InputTable, file: int) -> Table:
    """With the columns that a scan's places have, and the item as the `query`."""
    engine = workspace.engine
    frames = (rows.with_columns(file=pl.lit(file, pl.Int32), number=pl.lit(None, pl.Int64)) for rows in _regions(table))
    regions = engine.query(
        "merged_places", places=Table.of([write_part(engine.scratch.folder, rows) for rows in frames])
    )
    named = engine.select(regions, *regions.columns, chromosome=chromosome_name(pl.col("record")))
    ours = engine.count(items(workspace).table, chromosome=chromosome_name(pl.col("chrom")))["chromosome"]
    if not len(engine.select(named, "file", where=pl.col("chromosome").is_in(ours.to_list()))):
        problem = f"No region of {table.name} lies on a chromosome of the task ({listed(ours.drop_nulls(), 3)})."
        warnings.warn(f"{problem} Check that both name their chromosomes alike.", SeqleakWarning, stacklevel=1)
    return engine.query("region_places", intervals=intervals, regions=named)


def _regions(table: InputTable) -> Iterator[pl.DataFrame]:
    yield _REGIONS.to_frame()
    columns = interval_columns(table)
    for frame in table.frames(columns):
        try:
            chrom, start, end = as_text(frame[columns[0]]), *(as_integers(frame[name]) for name in columns[1:])
            for cells in (chrom, start, end):
                refuse(frame[cells.name], cells.is_null(), lambda value: f"{value} is not a coordinate.")
            refuse(end, end < start, lambda value: f"the end {value} lies before the start.")
        except BadCell as bad:
            raise InputError(f"{table.locate(frame[PLACE][bad.row])}: {bad.problem}") from None
        yield pl.DataFrame([chrom, start, end], _REGIONS).filter(start < end)
