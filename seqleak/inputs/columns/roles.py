"""Which column is what: as the flags say, else by name, else by what a sample of rows holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from seqleak.core.errors import InputError
from seqleak.inputs.cells import as_text
from seqleak.inputs.formats.fasta import LAST_FIELD
from seqleak.inputs.names import SPLIT_WORDS, columns_named, listed, plain_name
from seqleak.inputs.sequences import holds_dna
from seqleak.inputs.table import Table

_INDEX_NAME = re.compile(r"|index|idx|row|level_0|unnamed:_[0-9]+|__index_level_[0-9]+__|\.\.\.[0-9]+")


@dataclass(frozen=True)
class Flags:
    """The columns that the user named."""

    seq_col: tuple[str, ...] = ()
    label_col: str | None = None
    split_col: str | None = None
    id_col: str | None = None
    group_col: str | None = None
    anchor_col: str | None = None
    distance_cols: tuple[str, ...] = ()


@dataclass(frozen=True)
class Roles:
    """Names of a table's columns; None or () for a role that no column has."""

    sequences: tuple[str, ...] = ()
    label: str | None = None
    split: str | None = None
    id: str | None = None
    interval: tuple[str, ...] = ()  # chrom, start, end
    strand: str | None = None
    group: str | None = None
    anchor: str | None = None
    distances: tuple[str, ...] = ()
    task: str | None = None

    def columns(self) -> list[str]:
        single = (self.label, self.split, self.id, self.strand, self.group, self.anchor, self.task)
        return [*self.sequences, *self.interval, *self.distances, *(name for name in single if name is not None)]


def find_column(columns: Sequence[str], name: str) -> str | None:
    """The column of this name, in any letter case."""
    alike = [column for column in columns if plain_name(column) == plain_name(name)]
    return name if name in columns else alike[0] if len(alike) == 1 else None


def require_column(table: Table, name: str, flag: str) -> str:
    if (found := find_column(table.columns, name)) is None:
        raise InputError(
            f"{table.name} has no column {name!r} for {flag}. It has: {listed(map(repr, table.columns), 50)}."
        )
    return found


def find_roles(table: Table, sample: pl.DataFrame, flags: Flags) -> Roles:
    """Every role but the label, which depends on the other files of the task too."""
    sequences = tuple(require_column(table, name, "--seq-col") for name in _unsplit(table, flags.seq_col))
    sequences = sequences or _sequence_columns(sample, flags)
    claimed = [find_column(table.columns, name) for name in (flags.label_col, flags.split_col, flags.id_col) if name]
    free = [name for name in table.columns if name not in (*sequences, *claimed)]

    def named(role: str) -> str | None:
        return next(iter(columns_named(role, free)), None)

    def chosen(name: str | None, flag: str, otherwise: str | None = None) -> str | None:
        return otherwise if name is None else None if is_none(table, name) else require_column(table, name, flag)

    splits = columns_named("split", free) if table.has_header else []
    worded = [name for name in (splits if table.has_header else free) if holds_splits(sample[name])]
    interval = tuple(name for role in ("chrom", "start", "end") if (name := named(role)))
    group = chosen(flags.group_col, "--group-col")
    return Roles(
        sequences=sequences,
        split=chosen(flags.split_col, "--split-col", next(iter(worded + splits), None)),
        id=chosen(flags.id_col, "--id-col", named("id") if table.has_header else _unnamed_id(sample, free, interval)),
        interval=interval if len(interval) == 3 else (),
        strand=named("strand"),
        group=group,
        anchor=chosen(flags.anchor_col, "--anchor-col"),
        distances=tuple(
            require_column(table, name, "--distance-cols") for name in _unsplit(table, flags.distance_cols)
        ),
        task=named("task") if named("task") != group else None,
    )


def is_none(table: Table, name: str) -> bool:
    return name.lower() == "none" and name not in table.columns


def _unsplit(table: Table, names: tuple[str, ...]) -> tuple[str, ...]:
    """The names of a comma list, unless together they are the name of one column."""
    whole = [joined for comma in (",", ", ") if names and (joined := comma.join(names)) in table.columns]
    return tuple(whole[:1]) or tuple(dict.fromkeys(names))


def _sequence_columns(sample: pl.DataFrame, flags: Flags) -> tuple[str, ...]:
    given = (flags.label_col, flags.id_col, flags.group_col)
    columns = [name for name in sample.columns if name not in given]
    named = columns_named("sequence", columns)
    if by_name := next((name for name in named if holds_dna(sample[name])), None):
        return (by_name,)
    if "header" in columns and named:  # FASTA has its sequences in one place, whatever the headers look like
        return (named[0],)
    filled = [name for name in named if sample[name].count()]  # short or damaged sequences; reading them will tell
    return tuple(name for name in columns if holds_dna(sample[name])) or tuple(filled[:1])


def holds_splits(cells: pl.Series) -> bool:
    words = as_text(cells).drop_nulls().str.to_lowercase() if not cells.dtype.is_nested() else cells.clear()
    return len(words) > 0 and words.is_in(list(SPLIT_WORDS)).all()


def _unnamed_id(sample: pl.DataFrame, free: list[str], interval: tuple[str, ...]) -> str | None:
    names = [name for name in free if name not in interval and _is_identifier(sample[name])]
    return names[0] if len(names) == 1 else None


def _is_identifier(cells: pl.Series) -> bool:
    """Text whose values hardly ever repeat."""
    if cells.dtype != pl.String:
        return False
    text = as_text(cells).drop_nulls()
    numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return numbers.count() < 0.75 * len(text) and text.n_unique() > max(0.9 * len(text), 2)


def _is_index(cells: pl.Series) -> bool:
    if _INDEX_NAME.fullmatch(plain_name(cells.name)):
        return True
    if not cells.dtype.is_integer() and cells.dtype != pl.String:
        return False
    steps = as_text(cells).cast(pl.Int64, strict=False).diff().slice(1)
    return len(steps) > 2 and steps.n_unique() == 1 and (steps[0] or 0) > 0


def _has_few_values(cells: pl.Series, rows_per_value: int) -> bool:
    text = as_text(cells).drop_nulls()
    return 0 < text.n_unique() <= max(len(text) // rows_per_value, min(2, len(text) - 1))


def named_label(sample: pl.DataFrame, roles: Roles) -> str | None:
    """A column that is plainly the label: by its name, or as the 0, 1, ... that ends FASTA headers."""
    free = [name for name in sample.columns if name not in roles.columns()]
    named = [name for name in columns_named("label", free) if not holds_dna(sample[name])]
    if LAST_FIELD in free and "0" in (fields := as_text(sample[LAST_FIELD])) and fields.str.contains("^[0-9]$").all():
        named.append(LAST_FIELD)
    return named[0] if named else None


def guess_label(table: Table, sample: pl.DataFrame, roles: Roles) -> str | None:
    """The only column left that can be the label."""
    taken = [*roles.columns(), *columns_named("id", sample.columns if table.has_header else ())]
    taken += [name for role in ("chrom", "start", "end") for name in columns_named(role, sample.columns)]
    left = [cells for cells in sample if cells.name not in taken and cells.count() and cells.dtype != pl.Struct]
    left = [cells for cells in left if not (_is_index(cells) or _is_identifier(cells) or holds_dna(cells))]
    if table.format == "bed":  # the other fields of BED are scores and drawing hints
        left = [cells for cells in left if cells.name in ("name", "score") and _has_few_values(cells, 10)]
        left = [cells for cells in left if cells.n_unique() > 1 or (cells.name == "name" and cells[0] != ".")]
    elif not table.has_header and len(left) > 1:
        left = [cells for cells in left if _has_few_values(cells, 5)] or left
    if len(left) > 1:
        raise InputError(
            f"{table.name}: any of the columns {listed(repr(cells.name) for cells in left)} could be the label. "
            "Name it with --label-col, or give --label-col none."
        )
    return left[0].name if left else None


def label_in_header(sample: pl.DataFrame) -> str | None:
    """The field after the last pipe, or the whole header, if it has the values of a label."""
    if LAST_FIELD in sample:
        fields = as_text(sample[LAST_FIELD])
        measured = fields.cast(pl.Float64, strict=False).count() == len(fields) and fields.str.contains(r"\.").any()
        if measured or _has_few_values(fields, 2):
            return LAST_FIELD
    plain = not sample["header"].str.contains("=", literal=True).any()
    return "header" if plain and _has_few_values(sample["header"], 5) else None
