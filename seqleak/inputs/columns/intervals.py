"""Coordinates from columns, from ids or from a file of their own. All are 0-based and half-open."""

from dataclasses import dataclass

import polars as pl

from seqleak.core.errors import InputError
from seqleak.inputs.cells import BadCell, as_integers, as_text, refuse
from seqleak.inputs.names import columns_named, listed
from seqleak.inputs.table import PLACE, Table

# chr1:100-600, also with a strand, a suffix, or the name that bedtools puts before it
INTERVAL_ID = (
    r"^(?:.*::)?>?(?<chrom>[\w.]+):(?<start>[0-9]{1,15})-(?<end>[0-9]{1,15})(?:[(:_](?<strand>[+-]))?(?:[|_:()]|$)"
)
_STRANDS = {
    **dict.fromkeys(("+", "1", "+1", "plus", "forward", "f"), "+"),
    **dict.fromkeys(("-", "\u2212", "-1", "minus", "reverse", "r"), "-"),
}
_WAY_OUT = "Correct it, or give --coords none to do without coordinates."


def from_columns(frame: pl.DataFrame, interval: tuple[str, ...], strand: str | None) -> list[pl.Series]:
    """The columns chrom, start, end and strand."""
    try:
        chrom, start, end = (
            as_text(frame[interval[0]]),
            as_integers(frame[interval[1]]),
            as_integers(frame[interval[2]]),
        )
        for cells in (chrom, start, end):
            refuse(frame[cells.name], cells.is_null(), lambda value: f"{value} is not a coordinate.")
        refuse(start, start < 0, lambda value: f"the start {value} is negative.")
        refuse(end, end < start, lambda value: f"the end {value} lies before the start.")
    except BadCell as bad:
        raise BadCell(bad.column, bad.row, f"{bad.problem} {_WAY_OUT}") from None
    strands = as_text(frame[strand]) if strand else chrom.clear(len(chrom))
    strands = strands.str.to_lowercase().replace_strict(_STRANDS, default=None, return_dtype=pl.String)
    return [chrom.alias("chrom"), start.alias("start"), end.alias("end"), strands.alias("strand")]


def from_ids(ids: pl.Series) -> list[pl.Series]:
    """An id that counts down lies on the minus strand."""
    start, end = pl.col("start").cast(pl.Int64), pl.col("end").cast(pl.Int64)
    parts = ids.str.extract_groups(INTERVAL_ID).struct.unnest()
    return parts.select(
        "chrom",
        start=pl.min_horizontal(start, end),
        end=pl.max_horizontal(start, end),
        strand=pl.when(start > end).then(pl.lit("-")).otherwise("strand"),
    ).get_columns()


@dataclass(frozen=True)
class IntervalFile:
    table: Table
    ids: pl.Series  # sorted
    intervals: pl.DataFrame

    def look_up(self, ids: pl.Series) -> list[pl.Series]:
        places = self.ids.search_sorted(ids.fill_null("")).clip(upper_bound=len(self.ids) - 1)
        missing = self.ids.gather(places).ne_missing(ids)
        refuse(ids, missing, lambda value: f"the id {value} is not in {self.table.name}, given as --coords.")
        return self.intervals[places].get_columns()


def read_interval_file(table: Table) -> IntervalFile:
    found = {role: columns_named(role, table.columns) for role in ("id", "chrom", "start", "end", "strand")}
    if missing := [role for role in ("id", "chrom", "start", "end") if not found[role]]:
        raise InputError(f"{table.name}, given as --coords, has no column for {listed(missing)}.")
    identifier, chrom, start, end, strand = (next(iter(names), "") for names in found.values())
    parts = []
    for frame in table.frames([identifier, chrom, start, end, strand]):
        try:
            intervals = from_columns(frame, (chrom, start, end), strand)
        except BadCell as bad:
            raise InputError(f"{table.locate(frame[PLACE][bad.row])}: {bad.problem}") from None
        parts.append(pl.DataFrame([as_text(frame[identifier]).fill_null("").alias("id"), *intervals]))
    if not parts:
        raise InputError(f"{table.name} has no rows.")
    rows = pl.concat(parts).unique().sort("id")
    if len(repeated := rows["id"].filter(rows["id"].is_duplicated())):
        raise InputError(f"{table.name}, given as --coords, has two intervals for the id {repeated[0]!r}.")
    return IntervalFile(table, rows["id"], rows.drop("id"))
