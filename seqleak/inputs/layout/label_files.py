"""Labels in a file of their own, which has one row for each item and in the same order."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from seqleak.core.errors import InputError
from seqleak.inputs.cells import as_string, as_text
from seqleak.inputs.formats import open_table
from seqleak.inputs.names import columns_named, stem_and_extension
from seqleak.inputs.sequences import holds_dna
from seqleak.inputs.table import PLACE, Table

_LABEL_WORDS = {"y", "label", "labels", "target", "targets"}
_DATA_WORDS = {"x", "seq", "seqs", "sequence", "sequences", "data", "input", "inputs", "features", "onehot"}
_EXTENSIONS = ("txt", "csv", "tsv", "npy")


def label_files(folder: Path, names: Sequence[str]) -> dict[str, str]:
    """For each data file among these, the file of its labels: y_train.txt for x_train.txt or train.fa."""
    marked = [name for name in names if re.search("(?i)y|label|target", name) and _words(name) & _LABEL_WORDS]
    marked = [name for name in marked if stem_and_extension(name)[1] in _EXTENSIONS]
    pairs: dict[str, str] = {}
    for labels in marked:
        partners = [name for name in names if _words(name) - _DATA_WORDS == _words(labels) - _LABEL_WORDS]
        for partner in partners if partners and _holds_only_labels(folder / labels) else ():
            if pairs.setdefault(partner, labels) != labels:
                raise InputError(
                    f"Either {folder / labels} or {pairs[partner]} may hold the labels of {partner}. Name the data "
                    "with --train and --test, and the labels with --labels."
                )
    return pairs


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", stem_and_extension(name)[0].lower()))


def _holds_only_labels(path: Path) -> bool:
    table = open_table(path)
    return not any(map(holds_dna, table.sample())) and not columns_named("start", table.columns)


def with_labels(tables: Sequence[Table], labels: Table) -> list[Table]:
    """The tables, one after another, with the columns of the labels beside their own."""
    counts = [_count(table) for table in tables]
    if sum(counts) != (count := _count(labels)):
        data = tables[0].name + (" with the other files of its split" if len(tables) > 1 else "")
        hint = " If its first line is a header, name the column 'label' there." * (count == sum(counts) + 1)
        raise InputError(f"{data} has {sum(counts):,} items, but {labels.name} has {count:,} labels.{hint}")
    return [_joined(table, labels, sum(counts[:number])) for number, table in enumerate(tables)]


def _count(table: Table) -> int:
    return sum(map(len, table.frames(table.columns[:1])))


def _joined(table: Table, labels: Table, skipped: int) -> Table:
    keys = [name for name in columns_named("id", labels.columns) if name in table.columns]
    ids = columns_named("id", labels.columns)
    chosen = columns_named("label", labels.columns)[:1] or [name for name in labels.columns if name and name not in ids]
    if not chosen:
        raise InputError(f"{labels.name} has no column of labels.")
    if labels.has_header and len(chosen) > 1:
        names = {name: name for name in chosen}
    else:
        names = {name: "label" if len(chosen) == 1 else f"label_{i}" for i, name in enumerate(chosen)}
    if taken := [name for name in names.values() if name in table.columns]:
        raise InputError(f"{table.name} has a column {taken[0]!r} already. Rename it, or leave out --labels.")
    return replace(
        table,
        columns=(*table.columns, *names.values()),
        header=table.header and (*table.header, *names.values()),
        reader=partial(_read, table, labels, skipped, names, keys),
        runs=(),
        label_columns=tuple(names.values()),
        label_file=labels,
    )


def _read(
    table: Table, labels: Table, skipped: int, names: dict[str, str], keys: list[str], wanted: Sequence[str]
) -> Iterator[pl.DataFrame]:
    frames, waiting = labels.frames([*names, *keys]), pl.DataFrame()
    for frame in table.frames([*wanted, *keys]):
        while len(waiting) < skipped + len(frame):
            dropped = min(skipped, len(waiting))
            waiting, skipped = pl.concat([waiting[dropped:], next(frames)], how="diagonal"), skipped - dropped
        own, waiting, skipped = waiting.slice(skipped, len(frame)), waiting[skipped + len(frame) :], 0
        for key in keys:
            if (differs := as_text(own[key]).ne_missing(as_text(frame[key]))).any():
                raise InputError(
                    f"{labels.locate(own[PLACE].filter(differs)[0])}: the {key} is not that of the same row of "
                    f"{table.name}. Labels must come in the order of the items."
                )
        added = (own[name].alias(new) for name, new in names.items())
        yield frame.hstack([as_string(cells) if table.is_text else cells for cells in added])


def parse_label_paths(text: str | os.PathLike[str]) -> dict[str | None, Path]:
    """train=y_train.txt,test=y_test.txt; or one file for all items, under None."""
    if not isinstance(text, str) or os.path.lexists(text) or "=" not in text:
        return {None: Path(text).expanduser()}
    parts = [part.partition("=") for part in re.split(r",\s*(?=[\w.-]+\s*=)", text)]
    paths: dict[str | None, Path] = {name.strip(): Path(path.strip()).expanduser() for name, _, path in parts}
    if len(paths) < len(parts):
        raise InputError("--labels names a split twice.")
    return paths
