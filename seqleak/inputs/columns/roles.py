"""Which column is what: as the flags say, else by name, else by what a sample of rows holds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import polars as pl

from seqleak.core.errors import InputError
from seqleak.inputs.cells import as_text, is_text
from seqleak.inputs.columns.guessing import best_named, only_one
from seqleak.inputs.columns.intervals import has_interval
from seqleak.inputs.folds import Folds
from seqleak.inputs.names import NUMBERED_FOLD, SPLIT_WORDS, columns_named, listed, plain_name
from seqleak.inputs.sequences import holds_dna
from seqleak.inputs.table import Table


@dataclass(frozen=True)
class Flags:
    """The columns that the user named."""

    seq_col: tuple[str, ...] = ()
    label_col: tuple[str, ...] = ()
    split_col: str | None = None
    id_col: str | None = None
    group_col: str | None = None
    anchor_col: str | None = None
    distance_cols: tuple[str, ...] = ()
    assembly_col: str | None = None
    folds: Folds = field(default_factory=Folds)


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
    labels: tuple[str, ...] = ()  # one column per class or target; then `label` is None
    fold: str | None = None  # a column of folds, of which none was chosen
    variant: tuple[str, ...] = ()  # chrom, pos, ref, alt
    summit: str | None = None  # counted from the start
    assembly: str | None = None
    info: str | None = None  # of VCF, which says where a structural variant ends

    @property
    def coordinates(self) -> tuple[str, ...]:
        return self.interval or self.variant

    @property
    def label_columns(self) -> tuple[str, ...]:
        return self.labels if self.label is None else (self.label,)

    def columns(self) -> list[str]:
        single = (self.label, self.split, self.id, self.group, self.anchor, self.task)
        named = (name for name in single if name is not None)
        return [*self.sequences, *self.labels, *self.distances, *self.placing_columns(), *named]

    def placing_columns(self) -> list[str]:
        single = (self.id, self.strand, self.summit, self.assembly, self.info)
        return [*self.coordinates, *(name for name in single if name is not None)]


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

    def chosen(name: str | None, flag: str, otherwise: Callable[[], str | None] = lambda: None) -> str | None:
        return otherwise() if name is None else None if is_none(table, name) else require_column(table, name, flag)

    # A column of chromosomes or species may also be the split.
    claimed = {find_column(table.columns, name) for name in (*flags.label_col[:1], flags.id_col) if name}
    free = [name for name in table.columns if name not in claimed and name not in table.label_columns[:1]]
    interval = _all_named(table, sample, ("chrom", "start", "end"), free)
    variant = _variant_columns(table, sample, free)
    if len(flags.seq_col) == 1 and is_none(table, flags.seq_col[0]):
        sequences: tuple[str, ...] = ()
    elif flags.seq_col:
        sequences = tuple(require_column(table, name, "--seq-col") for name in unsplit_names(table, flags.seq_col))
    else:
        sequences = () if table.format == "vcf" else _sequence_columns(table, sample, flags, variant)
    free = [name for name in free if name not in sequences]
    split = chosen(flags.split_col, "--split-col", lambda: _split_column(table, sample, free, flags.folds))
    folded = split is not None and not flags.folds and are_folds(sample[split], or_numbers=True)
    unsplit = [name for name in free if name != split]
    group, task = chosen(flags.group_col, "--group-col"), next(iter(columns_named("task", unsplit)), None)
    assemblies = [name for name in columns_named("assembly", table.columns) if _can_name_assemblies(sample[name])]
    return Roles(
        sequences=sequences,
        split=None if folded else split,
        fold=split if folded else None,
        id=chosen(flags.id_col, "--id-col", lambda: _id_column(table, sample, unsplit, interval)),
        interval=interval,
        variant=() if interval else variant,
        strand=best_named(table, sample, "strand", free),
        summit="peak" if interval and {"signalValue", "peak"} <= set(free) else None,
        info="INFO" if table.format == "vcf" and "INFO" in table.columns and not interval else None,
        assembly=chosen(
            flags.assembly_col,
            "--assembly-col",
            lambda: (
                best_named(table, sample, "assembly", assemblies) if _has_places(sample, interval or variant) else None
            ),
        ),
        group=group,
        anchor=chosen(flags.anchor_col, "--anchor-col"),
        distances=tuple(
            require_column(table, name, "--distance-cols") for name in unsplit_names(table, flags.distance_cols)
        ),
        task=task if task != group else None,
    )


def is_none(table: Table, name: str) -> bool:
    return name.lower() == "none" and name not in table.columns


def unsplit_names(table: Table, names: tuple[str, ...]) -> tuple[str, ...]:
    """The names of a comma list, unless together they are the name of one column."""
    whole = [joined for comma in (",", ", ") if names and (joined := comma.join(names)) in table.columns]
    return tuple(whole[:1]) or tuple(dict.fromkeys(names))


def _all_named(table: Table, sample: pl.DataFrame, roles: Sequence[str], free: list[str]) -> tuple[str, ...]:
    if not all(columns_named(role, free) for role in roles):
        return ()
    return tuple(best_named(table, sample, role, free) or "" for role in roles)


def _variant_columns(table: Table, sample: pl.DataFrame, free: list[str]) -> tuple[str, ...]:
    """None where ref and alt are whole sequences rather than alleles."""
    names = _all_named(table, sample, ("chrom", "pos", "ref", "alt"), free)
    return () if table.format != "vcf" and names and all(holds_dna(sample[name]) for name in names[2:]) else names


def _sequence_columns(table: Table, sample: pl.DataFrame, flags: Flags, variant: tuple[str, ...]) -> tuple[str, ...]:
    if table.is_records:
        return ("sequence",)
    given = {*flags.label_col, flags.id_col, flags.group_col, *variant, *table.label_columns}
    columns = [name for name in sample.columns if name not in given]
    named = columns_named("sequence", columns)
    if by_name := best_named(table, sample, "sequence", [name for name in named if holds_dna(sample[name])]):
        return (by_name,)
    filled = [name for name in named if sample[name].count()]  # short or damaged sequences; reading them will tell
    return tuple(name for name in columns if holds_dna(sample[name])) or tuple(filled[:1])


def _split_column(table: Table, sample: pl.DataFrame, free: list[str], folds: Folds) -> str | None:
    if table.has_header:
        named = columns_named("split", free) + columns_named("fold", free)
    else:
        named = [name for name in free if holds_splits(sample[name]) or are_folds(sample[name])]
    if table.format == "bed" and not named and len(table.columns) > 3 and (name := table.columns[3]) in free:
        named = [name] * (bool(folds) or holds_splits(sample[name]) or are_folds(sample[name]))
    worded = [name for name in named if holds_splits(sample[name])]
    others = [name for name in named if name not in worded]
    if any(name.lower() not in SPLIT_WORDS for name in (*folds.test, *folds.dev)) and others:
        worded = others
    elif not worded:  # a column named fold may hold fold changes
        others = [name for name in others if not columns_named("fold", [name]) or are_folds(sample[name], True)]
        return next(iter(others), None)
    best = best_named(table, sample, "split", worded) or best_named(table, sample, "fold", worded)
    return best or only_one(table, sample, "split", worded)


def holds_splits(cells: pl.Series) -> bool:
    words = _words(cells).str.to_lowercase()
    return len(words) > 0 and words.is_in(list(SPLIT_WORDS)).all()


def are_folds(cells: pl.Series, or_numbers: bool = False) -> bool:
    words = _words(cells)
    return len(words) > 0 and words.str.contains(f"^(?:{NUMBERED_FOLD}{'|[0-9]{1,2}' * or_numbers})$").all()


def _words(cells: pl.Series) -> pl.Series:
    return (
        as_text(cells).drop_nulls()
        if not cells.dtype.is_nested() and is_text(cells)
        else pl.Series([], dtype=pl.String)
    )


def _can_name_assemblies(cells: pl.Series) -> bool:
    return len(_words(cells)) > 0 and not holds_dna(cells)


def _has_places(sample: pl.DataFrame, coordinates: tuple[str, ...]) -> bool:
    ids = (_words(sample[name]) for name in columns_named("id", sample.columns)[:1])
    return bool(coordinates) or any(has_interval(cells).any() for cells in ids)


def _id_column(table: Table, sample: pl.DataFrame, free: list[str], interval: tuple[str, ...]) -> str | None:
    if table.has_header:
        return next(iter(columns_named("id", free)), None)
    names = [name for name in free if name not in (*interval, *table.label_columns) and is_identifier(sample[name])]
    return names[0] if len(names) == 1 else None


def is_identifier(cells: pl.Series) -> bool:
    """Text whose values hardly ever repeat."""
    if cells.dtype != pl.String:
        return False
    text = as_text(cells).drop_nulls()
    numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return numbers.count() < 0.75 * len(text) and text.n_unique() > max(0.9 * len(text), 2)
