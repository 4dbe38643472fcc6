"""Settling the roles of a task's tables so that they agree with each other."""

from dataclasses import dataclass, replace

import polars as pl

from seqleak.core.errors import InputError
from seqleak.core.settings import SPLITS, TRAIN
from seqleak.inputs.cells import as_text, with_decimal_points
from seqleak.inputs.columns.label_choice import LabelChooser, named_labels
from seqleak.inputs.columns.roles import Flags, Roles, find_column, find_roles, holds_splits, require_column
from seqleak.inputs.columns.where import Condition, read_condition
from seqleak.inputs.labels.columns import read_label_columns
from seqleak.inputs.layout.gather import Input
from seqleak.inputs.names import listed
from seqleak.inputs.sequences import holds_dna
from seqleak.inputs.source import Source
from seqleak.inputs.table import Table

Shape = tuple[str, str | None, tuple[str, ...]]


@dataclass(frozen=True)
class _Shared:
    """What tables with the same columns share. It is decided on the largest sample among them."""

    table: Table
    sample: pl.DataFrame
    roles: Roles
    condition: Condition | None


def resolve_sources(
    inputs: list[Input], flags: Flags, where: str | None, task_type: str, notes: list[str]
) -> list[Source]:
    inputs, samples = _sampled(inputs)
    by_shape = {}
    for shape, (table, sample) in samples.items():
        roles = find_roles(table, sample, flags)
        condition = read_condition(where, table, sample) if where else None
        by_shape[shape] = _Shared(table, sample, roles, condition)
    # A test set without labels may share its other columns with a training set that has them.
    labelled = [shared for shared in by_shape.values() if named_labels(shared.sample, shared.roles)]
    chooser = LabelChooser(inputs, flags.label_col, {name for shared in labelled for name in shared.table.columns})

    sources = []
    for given in inputs:
        shared = by_shape[_shape(given.table)]
        split, roles = _split_and_roles(given, shared.sample, shared.roles, flags, notes)
        selecting = shared.condition.columns if shared.condition else ()
        columns, label = chooser.choose(given, shared.sample, shared.roles, selecting)
        roles = replace(roles, labels=columns) if len(columns) > 1 else replace(roles, label=next(iter(columns), None))
        decimal = task_type != "multilabel" and _has_decimal_commas(shared, roles.label)
        sources.append(Source(given.table, roles, split, label, shared.condition, decimal, folds=flags.folds))
    _check_labels_found(sources, flags, chooser)
    sources = _with_label_columns(sources, task_type, notes)
    if any(
        source.label and source.label.isdigit() and not given.label
        for source, given in zip(sources, inputs, strict=True)
    ):
        notes.append("The numbers in the names of the files are read as classes. For shards, give --label-col none.")
    pooled = [s.table.name for s, given in zip(sources, inputs, strict=True) if given.class_by_name and not s.label]
    if pooled and not flags.label_col:
        notes.append(f"These files are read together, each in the split that it names: {listed(pooled, 6)}.")
    _note_on_sequences(replace(by_shape[_shape(inputs[0].table)], roles=sources[0].roles), flags, notes)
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


def _check_labels_found(sources: list[Source], flags: Flags, chooser: LabelChooser) -> None:
    if chooser.takes_file_names:
        if not any(source.label for source in sources):
            raise InputError("--label-col file finds no classes in the names of the files. Write FILE@LABEL for each.")
    elif flags.label_col and not chooser.takes_none and not any(source.roles.label_columns for source in sources):
        require_column(sources[0].table, flags.label_col[0], "--label-col")


def _with_label_columns(sources: list[Source], task_type: str, notes: list[str]) -> list[Source]:
    """Several label columns are read in one way throughout, which the first input decides."""
    first = next((source for source in sources if source.roles.labels), None)
    if first is None:
        return sources
    combined = read_label_columns(first.table.sample(), first.roles.labels, task_type, first.table.separator == ";")
    notes.append(combined.note(len(first.roles.labels)))
    return [replace(source, label_columns=combined) if source.roles.labels else source for source in sources]


def _has_decimal_commas(shared: _Shared, column: str | None) -> bool:
    """Whether the file has semicolons between cells, and no value with a comma is anything but a number."""
    if column is None or shared.table.separator != ";":
        return False
    return not with_decimal_points(as_text(shared.sample[column])).str.contains(",", literal=True).any()


def _split_and_roles(
    given: Input, sample: pl.DataFrame, roles: Roles, flags: Flags, notes: list[str]
) -> tuple[int | None, Roles]:
    """A flag counts first, then a column of split words, then the file's name."""
    if roles.split is None:
        return given.whole_split, roles
    holds_folds = bool(flags.folds) and given.split_by_name == TRAIN
    if given.split is None and (given.split_by_name is None or flags.split_col or (holds_folds and not given.fold)):
        return None, roles
    if not holds_splits(sample[roles.split]):  # a column of this name with another meaning
        return given.whole_split, replace(roles, split=None, fold=roles.split)
    if given.fold:
        return given.whole_split, roles
    if given.split is not None and as_text(given.table.sample()[roles.split]).n_unique() > 1:
        notes.append(
            f"All of {given.table.name} is read as {SPLITS[given.split]}; use --data to follow its split column."
        )
    return given.split, roles


def _note_on_sequences(shared: _Shared, flags: Flags, notes: list[str]) -> None:
    table, sample, roles = shared.table, shared.sample, shared.roles
    if flags.seq_col or table.is_records:
        return
    taken = set(roles.columns())
    if others := [
        repr(cells.name) for cells in sample if cells.name not in taken and table.format != "vcf" and holds_dna(cells)
    ]:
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
        replace(source, roles=replace(source.roles, sequences=_in_order_of(elements, source.roles.sequences)))
        for source in sources
    ]


def _in_order_of(elements: tuple[str, ...], names: tuple[str, ...]) -> tuple[str, ...]:
    """Columns are matched by name, in any letter case. The others keep their order."""
    matched = [find_column(names, element) for element in elements]
    rest = (name for name in names if name not in matched)
    return tuple(name or next(rest) for name in matched)
