"""Coordinates from columns, variants, ids or a file of their own. All are 0-based and half-open."""

from dataclasses import dataclass

import polars as pl

from seqleak.core.errors import InputError
from seqleak.inputs.cells import BadCell, as_integers, as_text, refuse
from seqleak.inputs.names import SPLIT_WORDS, columns_named, listed
from seqleak.inputs.table import PLACE, Table

_POSITION = r"[0-9]{1,15}|[0-9]{1,3}(?:,[0-9]{3}){1,4}"  # a genome browser writes 1,000
# chr1:100-600, also with a strand, a suffix, or the name that bedtools puts before it
_INTERVAL_ID = (
    rf"^(?:.*::|[^:]*\|)?>?(?<chrom>[\w.]+):(?<start>{_POSITION})-(?<end>{_POSITION})"
    r"(?:[(:_](?<strand>[+-]))?(?:[|_:()]|$)"
)
_WITH_COMMAS = r"^([\w.]+),([+.-]),([0-9]{1,15}),([0-9]{1,15})(?:[;,|].*)?$"  # chr1,+,100,199
# In train_chr1 and peak7_chr1, the first word says something about the item. In hg38_chr1 it tells genomes apart.
_PREFIX = rf"(?i)^(?:\w+?[_.](chr[0-9XYMIV]\w*)$|(?:{'|'.join(SPLIT_WORDS)}|pos|neg|positive|negative)_(.+))"
_GENOME_PREFIX = r"(?i)(?:^|_)(?:(?:hg|mm|rn|dm|ce|danrer|grc[a-z]|tair)[0-9]+|human|mouse)[_.]"
_SAME_ASSEMBLY = {"grch38": "hg38", "grch37": "hg19", "grcm38": "mm10", "grcm39": "mm39"}
# Beside `start` and `end`, until sequences are cut: the interval before --flank or --window, and a variant's allele.
LISTED_START, LISTED_END, REFERENCE_ALLELE = "listed_start", "listed_end", "reference_allele"
_STRANDS = {
    **dict.fromkeys(("+", "1", "+1", "plus", "forward", "f"), "+"),
    **dict.fromkeys(("-", "\u2212", "-1", "minus", "reverse", "r"), "-"),
}
_WAY_OUT = "Correct it, or give --coords none to do without coordinates."


@dataclass(frozen=True)
class Context:
    """What a model reads around an item: `flank` more on each side, or a `window` about its centre."""

    flank: int | None = None
    window: int | None = None

    def __bool__(self) -> bool:
        return self.flank is not None or self.window is not None

    @property
    def flag(self) -> str:
        return "--flank" if self.window is None else "--window"

    def around(self, intervals: pl.DataFrame, centres: pl.Series | None) -> pl.DataFrame:
        """Clipped at 0. Only a genome tells where a chromosome ends."""
        start, end = pl.col("start"), pl.col("end")
        listed_as = {LISTED_START: start, LISTED_END: end}
        if self.window is None:
            start, end = start - (self.flank or 0), end + (self.flank or 0)
        else:
            middle = (start + end) // 2
            start = (middle if centres is None else pl.lit(centres).fill_null(middle)) - self.window // 2
            end = start + self.window
        return intervals.with_columns(start=start.clip(lower_bound=0), end=end, **listed_as)


def assembly_names(cells: pl.Series) -> pl.Series:
    names = as_text(cells).fill_null("").str.to_lowercase().str.replace_all(" ", "_")
    return names.replace(_SAME_ASSEMBLY).alias("assembly")


def summits(cells: pl.Series, intervals: pl.DataFrame) -> pl.Series:
    """narrowPeak counts the summit from the start, and writes -1 for none."""
    offsets = as_integers(cells)
    refuse(cells, offsets > intervals["end"] - intervals["start"], lambda value: f"the summit {value} is past the end.")
    return intervals["start"] + offsets.set((offsets < 0).fill_null(True), None)


def from_variants(frame: pl.DataFrame, variant: tuple[str, ...], strand: str | None) -> list[pl.Series]:
    """The bases of the reference allele. Its absence, as in some tables' insertions, counts as one base."""
    chrom, position, allele = as_text(frame[variant[0]]), as_integers(frame[variant[1]]), as_text(frame[variant[2]])
    for cells in (chrom, position):
        refuse(frame[cells.name], cells.is_null(), lambda value: f"{value} is not a coordinate.")
    refuse(position, position < 1, lambda value: f"positions of variants count from 1, so there is no {value}.")
    allele = allele.str.to_uppercase().replace(["-", ".", "*"], None)
    refuse(allele, ~allele.str.contains("^[ACGTUNRYSWKMBDHV]+$"), lambda value: f"{value} is not a reference allele.")
    start = (position - 1).alias("start")
    end = (start + allele.str.len_bytes().fill_null(1)).alias("end")
    return [chrom.alias("chrom"), start, end, _strands(frame, strand), allele.alias(REFERENCE_ALLELE)]


def _strands(frame: pl.DataFrame, column: str | None) -> pl.Series:
    words = as_text(frame[column]) if column else pl.Series(dtype=pl.String).clear(len(frame))
    return words.str.to_lowercase().replace_strict(_STRANDS, default=None, return_dtype=pl.String).alias("strand")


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
    return [chrom.alias("chrom"), start.alias("start"), end.alias("end"), _strands(frame, strand)]


def has_interval(ids: pl.Series) -> pl.Series:
    return ids.str.contains(f"{_INTERVAL_ID}|{_WITH_COMMAS}").fill_null(False)


def from_ids(ids: pl.Series) -> list[pl.Series]:
    """An id that counts down lies on the minus strand."""
    start, end = (pl.col(name).str.replace_all(",", "").cast(pl.Int64) for name in ("start", "end"))
    parts = ids.str.replace(_WITH_COMMAS, "${1}:${3}-${4}(${2})").str.extract_groups(_INTERVAL_ID).struct.unnest()
    chrom = pl.col("chrom")
    return parts.select(
        chrom=pl.when(chrom.str.contains(_GENOME_PREFIX)).then(chrom).otherwise(chrom.str.replace(_PREFIX, "${1}${2}")),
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
