"""Telling one task from several."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from seqleak.core.errors import InputError
from seqleak.inputs.columns.label_choice import named_labels
from seqleak.inputs.columns.roles import Flags, Roles, find_roles
from seqleak.inputs.layout import folders
from seqleak.inputs.layout.entry import Entry
from seqleak.inputs.layout.gather import Input, open_entry
from seqleak.inputs.layout.strays import without_strays
from seqleak.inputs.names import EXTENSIONS, FOLD_NAME, columns_named, listed, stem_and_extension
from seqleak.inputs.source import Source
from seqleak.inputs.table import Table

Found = Iterator[tuple[str, dict[str, Any]]]


def check_files_of_one_task(inputs: Sequence[Input]) -> None:
    if names := _tasks_by_name(inputs):
        raise InputError(
            f"The files are of {len(names)} tasks or folds ({listed(names, 6)}), each with splits of its own. "
            "Name the files of one with --train and --test, or run `seqleak suite` on the folder."
        )


def only_task(sources: Sequence[Source]) -> str | None:
    """The one value of a `task` column, fit for a file name. Several are refused."""
    with_task = [source for source in sources if source.roles.task is not None]
    values = list(dict.fromkeys(value for source in with_task for value in source.distinct(source.roles.task or "")))
    if len(values) > 1:
        raise InputError(
            f"{with_task[0].table.name} holds {len(values):,} tasks ({listed(values, 6)}). Choose one with "
            f'--where "{_selecting(with_task[0].roles.task or "", values[0])}", or audit all with `seqleak suite`.'
        )
    return _file_safe(values[0]) if values else None


def _tasks_by_name(inputs: Sequence[Input]) -> list[str]:
    """The names in H3_train.csv, H4_train.csv and so on, when they stand for neither classes nor shards."""
    names = list(dict.fromkeys(given.class_by_name for given in inputs if given.class_by_name and not given.label))
    groups = [[given for given in inputs if given.class_by_name == name] for name in names]
    if any(given.fold for given in inputs):
        return []
    if len(names) < 2 or any(len({given.split_by_name for given in group}) < 2 for group in groups):
        return []
    if all(name.isdigit() for name in names) and inputs[0].table.format in ("parquet", "arrow"):
        return []
    folds = all(map(FOLD_NAME.fullmatch, names))
    return names if folds or all(_has_several_labels(group[0].table) for group in groups) else []


def _has_several_labels(table: Table) -> bool:
    return any(len(Source(table, Roles()).distinct(name)) > 1 for name in named_labels(table.sample(), Roles())[:1])


def _selecting(column: str, value: str) -> str:
    name = column if column.isidentifier() else '"{}"'.format(column.replace('"', '""'))
    return "{} = '{}'".format(name, value.replace("'", "''"))


def _file_safe(value: str) -> str:
    return re.sub(r"[^\w.+ -]|^\.", "_", value)[:100]


def find_tasks(root: str | Path) -> dict[str, dict[str, Any]]:
    """Every task in a folder or table, by relative name, as keywords for `load_task`. Broken tasks are listed too."""
    root = Path(root).expanduser()
    if not os.path.exists(root):
        raise InputError(f"{root} does not exist.")
    tasks: dict[str, dict[str, Any]] = {}
    own_name = Path(os.path.abspath(root)).name if root.is_dir() else stem_and_extension(root.name)[0]
    for name, keywords in _in_folder(root, "") if root.is_dir() else _by_column("", {"path": root}, [Entry(root)]):
        unique = name = name or own_name or "task"
        for number in range(2, len(tasks) + 3):
            if unique.casefold() not in map(str.casefold, tasks):
                break
            unique = f"{name}-{number}"
        tasks[unique] = keywords
    return tasks


def _joined(parent: str, name: str) -> str:
    return f"{parent}/{name}" if parent else name


def _in_folder(folder: Path, name: str) -> Found:
    if folders.is_gene_pair_task(folder):
        yield name, {"task_dir": folder}
        return
    try:
        entries, others = folders.scan_task(folder, [])
        entries = without_strays(folder, entries, [])
    except InputError:
        yield name, {"path": folder}
        return
    if placed := [entry for entry in entries if entry.is_placed]:
        yield from _by_name(name, folder, folders.with_classes(placed))
    elif any(entry.partitions or not entry.stem or entry.members for entry in entries):  # shards of one table
        yield from _by_column(name, {"path": folder}, entries)
    else:
        for entry in filter(_may_be_task, entries):
            relative = entry.path.relative_to(folder).with_name(stem_and_extension(entry.path.name)[0])
            yield from _by_column(_joined(name, relative.as_posix()), {"path": entry.path}, [entry])
    for other in others:
        yield from _in_folder(other, _joined(name, other.relative_to(folder).as_posix()))


def _may_be_task(entry: Entry) -> bool:
    """False only for a sound table that has neither sequences nor coordinates, such as a list of scores."""
    try:
        table = open_entry(entry)
        sample = table.sample()
        roles = find_roles(table, sample, Flags()) if len(sample) else None
    except InputError:
        return EXTENSIONS.get(stem_and_extension(entry.path.name)[1]) not in ("npy", "hdf5")
    return roles is None or bool(roles.sequences or roles.coordinates)


def _by_name(name: str, folder: Path, entries: list[Entry]) -> Found:
    try:
        named = [entry for entry in entries if entry.label]
        parts = _tasks_by_name([Input(open_entry(e), None, None, e.split, e.label) for e in named])
    except InputError:
        parts = []
    if not parts:
        yield from _by_column(name, {"path": folder}, entries)
    for part in parts:
        own = [entry for entry in entries if entry.label == part]
        yield from _by_column(_joined(name, part), {"data": [entry.path for entry in own]}, own)


def _by_column(name: str, keywords: dict[str, Any], entries: list[Entry]) -> Found:
    values: dict[str, str] = {}
    try:
        for table in map(open_entry, entries):
            for column in columns_named("task", table.columns)[:1]:
                values |= dict.fromkeys(Source(table, Roles()).distinct(column), column)
    except InputError:
        values = {}
    if len(values) < 2:
        yield name, keywords
        return
    for value, column in values.items():
        yield _joined(name, _file_safe(value)), {**keywords, "where": _selecting(column, value)}
