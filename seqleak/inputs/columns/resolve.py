"""Settling the roles of a task's tables so that they agree with each other."""

from collections.abc import Callable, Container
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import polars as pl

from seqleak.core.errors import InputError
from seqleak.core.settings import DEV, SPLITS, TEST
from seqleak.inputs.cells import NO_NUMBER, as_text, with_decimal_points
from seqleak.inputs.columns.intervals import INTERVAL_ID, read_interval_file
from seqleak.inputs.columns.roles import (
    Flags,
    Roles,
    find_column,
    find_roles,
    guess_label,
    holds_splits,
    is_none,
    label_in_header,
    named_label,
    require_column,
)
from seqleak.inputs.columns.where import Condition, read_condition
from seqleak.inputs.formats import open_table
from seqleak.inputs.layout.gather import Input
from seqleak.inputs.names import EVAL, FOLD_NAME, listed
from seqleak.inputs.sequences import holds_dna
from seqleak.inputs.source import Source
from seqleak.inputs.table import Table

Shape = tuple[str, str | None, tuple[str, ...]]


@dataclass(frozen=True)
class _Layout:
    """What tables with the same columns share. It is decided on the largest sample among them."""

    table: Table
    sample: pl.DataFrame
    roles: Roles
    named_label: str | None
    condition: Condition | None


def resolve_sources(
    inputs: list[Input], flags: Flags, where: str | None, task_type: str, notes: list[str]
) -> list[Source]:
    inputs, samples = _sampled(inputs)
    layouts = {}
    for shape, (table, sample) in samples.items():
        roles = find_roles(table, sample, flags)
        condition = read_condition(where, table, sample) if where else None
        layouts[shape] = _Layout(table, sample, roles, named_label(sample, roles), condition)
    # A test set without labels may share its other columns with a training set that has them.
    beside_labels = {name for layout in layouts.values() if layout.named_label for name in layout.table.columns}
    guess = cache(lambda shape: _guessed_label(layouts[shape], beside_labels))

    sources = []
    for given in inputs:
        layout = layouts[shape := _shape(given.table)]
        column, label = _label_of(given, layout, flags, partial(guess, shape))
        split, roles = _split_and_roles(given, layout.sample, replace(layout.roles, label=column), flags, notes)
        decimal = task_type != "multilabel" and _has_decimal_commas(layout, column)
        sources.append(Source(given.table, roles, split, label, layout.condition, decimal))
    if flags.label_col and not any(s.roles.label is not None or is_none(s.table, flags.label_col) for s in sources):
        require_column(sources[0].table, flags.label_col, "--label-col")
    pooled = [s.table.name for s, given in zip(sources, inputs, strict=True) if given.class_by_name and not s.label]
    if pooled and not flags.label_col:
        notes.append(f"These files are read together, each in the split that it names: {listed(pooled, 6)}.")
    _note_on_sequences(layouts[_shape(inputs[0].table)], flags, notes)
    return _with_the_same_elements(sources)


def _shape(table: Table) -> Shape:
    return table.format, table.separator, table.columns


def _sampled(inputs: list[Input]) -> tuple[list[Input], dict[Shape, tuple[Table, pl.DataFrame]]]:
    """The inputs that have rows, and the largest sample of each shape. Only a shard among others may be empty."""
    samples: dict[Shape, tuple[Table, pl.DataFrame]] = {}
    filled: list[Input] = []
    empty: list[Input] = []
    for given in inputs:
        sample, shape = given.table.sample(), _shape(given.table)
        (filled if len(sample) else empty).append(given)
        if len(sample) > (len(samples[shape][1]) if shape in samples else 0):
            samples[shape] = given.table, sample
    splits = {(given.split, given.split_by_name) for given in filled}
    for given in empty:
        if given.table.format not in ("parquet", "arrow") or (given.split, given.split_by_name) not in splits:
            raise InputError(f"{given.table.name} has no rows.")
    return filled, samples


def _label_of(
    given: Input, layout: _Layout, flags: Flags, guess: Callable[[], str | None]
) -> tuple[str | None, str | None]:
    """The label column, or else the label of the whole table.

    PATH@LABEL counts first, then --label-col, a column named as labels are, the file's name, and last a guess.
    """
    if given.label is not None or (flags.label_col and is_none(given.table, flags.label_col)):
        return None, given.label
    if flags.label_col:
        may_lack = (given.split if given.split is not None else given.split_by_name) in (DEV, TEST, EVAL)
        lacks = may_lack and find_column(given.table.columns, flags.label_col) is None
        return None if lacks else require_column(given.table, flags.label_col, "--label-col"), None
    if layout.named_label is None and given.class_by_name and not FOLD_NAME.fullmatch(given.class_by_name):
        return None, given.class_by_name
    return layout.named_label or guess(), None


def _guessed_label(layout: _Layout, ruled_out: set[str]) -> str | None:
    table, sample, roles = layout.table, layout.sample, layout.roles
    if table.format == "fasta":
        return label_in_header(sample)
    if table.has_header:
        sample = _without(sample, ruled_out)
    selecting = layout.condition.columns if layout.condition else ()
    return guess_label(table, _without(sample, selecting), roles) or guess_label(table, sample, roles)


def _without(sample: pl.DataFrame, columns: Container[str]) -> pl.DataFrame:
    return pl.DataFrame({cells.name: cells for cells in sample if cells.name not in columns})


def _has_decimal_commas(layout: _Layout, column: str | None) -> bool:
    """Whether the file has semicolons between cells, and no value with a comma is anything but a number."""
    if column is None or layout.table.separator != ";":
        return False
    return not with_decimal_points(as_text(layout.sample[column])).str.contains(",", literal=True).any()


def _split_and_roles(
    given: Input, sample: pl.DataFrame, roles: Roles, flags: Flags, notes: list[str]
) -> tuple[int | None, Roles]:
    """A flag counts first, then a column of split words, then the file's name."""
    if roles.split is None:
        return given.split if given.split is not None else given.split_by_name, roles
    if given.split is None and (given.split_by_name is None or flags.split_col):
        return None, roles
    if not holds_splits(sample[roles.split]):  # a column of this name with another meaning
        return given.split if given.split is not None else given.split_by_name, replace(roles, split=None)
    if given.split is not None and as_text(given.table.sample()[roles.split]).n_unique() > 1:
        notes.append(
            f"All of {given.table.name} is read as {SPLITS[given.split]}; use --data to follow its split column."
        )
    return given.split, roles


def _note_on_sequences(layout: _Layout, flags: Flags, notes: list[str]) -> None:
    table, sample, roles = layout.table, layout.sample, layout.roles
    if flags.seq_col or table.format == "fasta":
        return
    if others := [repr(cells.name) for cells in sample if cells.name not in roles.columns() and holds_dna(cells)]:
        notes.append(f"There is also DNA in {listed(others)}; --seq-col takes several columns as one item.")
    if any(as_text(sample[name].head(20)).str.contains(r"\S \S").any() for name in roles.sequences):
        notes.append("Sequences written as spaced words are joined, and overlapping k-mers merged.")


def _with_the_same_elements(sources: list[Source]) -> list[Source]:
    first = sources[0]
    elements = first.roles.sequences
    for source in sources:
        if len(source.roles.sequences) != len(elements):
            raise InputError(
                f"The inputs differ in their sequence columns: {first.table.name} has {listed(elements) or 'none'}, "
                f"and {source.table.name} has {listed(source.roles.sequences) or 'none'}. Name them with --seq-col."
            )
    return [
        replace(source, roles=replace(source.roles, sequences=elements))
        if set(source.roles.sequences) == set(elements)
        else source
        for source in sources
    ]


def with_coordinates(sources: list[Source], coords: str | Path, notes: list[str]) -> list[Source]:
    """Beside sequences, coordinates are used only when every item has them."""
    if coords == "none":
        return sources
    if coords != "auto":
        file = read_interval_file(open_table(Path(coords).expanduser()))
        if lacking := [source.table.name for source in sources if source.roles.id is None]:
            raise InputError(f"--coords joins by id, and {lacking[0]} has no id column. Name it with --id-col.")
        return [replace(source, coords=file) for source in sources]
    located = [replace(source, coords="columns" if source.roles.interval else "ids") for source in sources]
    coverage = [_coverage(source) for source in located]
    if set(coverage) == {"all"}:
        return located
    if set(coverage) != {"none"}:
        lacking = [source.table.name for source, share in zip(sources, coverage, strict=True) if share != "all"]
        if not sources[0].roles.sequences:
            raise InputError(f"Items of {listed(lacking, 3)} have neither a sequence nor coordinates.")
        notes.append(f"Coordinates are not used, since items of {listed(lacking, 3)} have none.")
    return sources


def _coverage(source: Source) -> str:
    """Whether "all", "some" or "none" of the items have coordinates. The search ends at the first gap."""
    roles = source.roles
    if roles.interval and not roles.sequences:
        return "all"  # a gap is an error when it is read
    if not roles.interval and (roles.id is None or source.table.format == "files"):
        return "none"
    columns = roles.interval or (roles.id or "",)
    for number, frame in enumerate(source.frames(columns)):
        cells = as_text(frame[columns[0]])
        found = cells.is_not_null() if roles.interval else cells.str.contains(INTERVAL_ID).fill_null(False)
        for name in columns[1:]:
            found &= ~as_text(frame[name]).fill_null("").str.to_lowercase().is_in([*NO_NUMBER, "-1"])
        if not found.all():
            return "some" if number or found.any() else "none"
    return "all"
