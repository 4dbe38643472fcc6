"""From what the user typed to open tables, each with the split and label that its flag or its name gives it."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from seqleak.core.errors import InputError
from seqleak.core.settings import SPLITS, TEST
from seqleak.inputs.formats import open_table
from seqleak.inputs.formats.columnar import open_frame
from seqleak.inputs.formats.item_files import open_item_files
from seqleak.inputs.layout import folders
from seqleak.inputs.layout.folders import Entry
from seqleak.inputs.names import EVAL, EXTENSIONS, listed
from seqleak.inputs.table import Table

_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Input:
    table: Table
    split: int | None = None  # from a flag
    label: str | None = None  # from PATH@LABEL
    split_by_name: int | None = None
    class_by_name: str | None = None


def as_list(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def path_and_label(value: str | os.PathLike[str]) -> tuple[Path, str | None]:
    """PATH@LABEL, unless a file has that very name."""
    text = os.path.expanduser(value)
    if not text:
        raise InputError("An input path is empty.")
    if not os.path.lexists(text):
        for place in (place for place, letter in enumerate(text) if letter == "@"):
            if os.path.lexists(text[:place]):
                if not text[place + 1 :].strip():
                    raise InputError(f"{text} has no label after the @.")
                return Path(text[:place]), text[place + 1 :].strip()
    return Path(text), None


def gather(values: Sequence[Any], split: int | None, format: str, notes: list[str]) -> Iterator[Input]:
    """The tables of one flag: `split` is None for --data."""
    given = [path_and_label(value) if isinstance(value, str | os.PathLike) else (value, None) for value in values]
    files = [path for path, _ in given if isinstance(path, Path) and not os.path.isdir(path)]
    by_name = {entry.path: entry for entry in folders.with_classes(folders.named_files(files))}
    if split is not None or len(files) < 2 or any(entry.split is None for entry in by_name.values()):
        by_name = {}  # a lone file's name says nothing
    for value, label in given:
        if not isinstance(value, Path):
            yield Input(open_frame(value), split)
            continue
        if value in files:
            entries = [by_name.get(value, Entry(value))]
        elif split is None:
            entries = task_entries(value, notes)
        elif len({entry.split for entry in folders.scan_task(value)[0]} - {None}) > 1:
            raise InputError(f"{value} holds several splits. Give it with --data, not --{SPLITS[split]}.")
        else:
            entries = _checked(value, list(folders.scan_split(value, None)))
        for entry in entries:
            yield Input(open_entry(entry, format), split, label, entry.split, entry.label)


def task_folders(folder: Path) -> Iterator[Path]:
    """The folders at or below this one that hold files named by split."""
    entries, others = folders.scan_task(folder)
    if any(entry.split is not None for entry in entries):
        yield folder
    for other in others:
        yield from task_folders(other)


def task_entries(folder: Path, notes: list[str]) -> list[Entry]:
    """The entries of the one task in a folder, train first."""
    entries, others = folders.scan_task(folder)
    placed = sorted((entry for entry in entries if entry.split is not None), key=lambda entry: _order(entry.split))
    loose = [entry.path for entry in entries if entry.split is None]
    if not placed:
        nested = [found for other in others for found in task_folders(other)]
        if len(nested) > 1:
            names = listed((found.relative_to(folder) for found in nested), 6)
            raise InputError(f"{folder} holds {len(nested)} tasks ({names}). Name one, or run `seqleak suite` on it.")
        if nested and not entries:
            return task_entries(nested[0], notes)
        if not entries:  # one folder per class
            return _checked(folder, list(folders.scan_split(folder, None)))
    loose += filter(folders.holds_data, others)
    if not placed:
        loose, placed = loose[len(entries) :], entries
    elif loose and not any(entry.split in (TEST, EVAL) for entry in placed):
        raise InputError(
            f"{folder} has no test split, and no split is named by {listed(path.name for path in loose)}. "
            "Give the files with --train, --dev and --test; write FILE@LABEL for a file that is one class."
        )
    if loose:
        notes.append(f"Left out, since the name gives no split: {listed(loose)}.")
    return _checked(folder, placed)


def _order(split: int | None) -> float:
    return TEST - 0.5 if split == EVAL else split or 0


def _checked(folder: Path, entries: list[Entry]) -> list[Entry]:
    if not entries:
        raise InputError(f"{folder} has no data files. Their names end in {listed(sorted(EXTENSIONS), 30)}.")
    folders.check_no_copies(entries)
    return folders.with_classes(entries)


def open_entry(entry: Entry, format: str = "auto") -> Table:
    table = open_item_files(entry.path, entry.members) if entry.members else open_table(entry.path, format)
    added = {key: None if value == _HIVE_NULL else value for key, value in entry.partitions if key not in table.columns}
    if not added:
        return table

    header = table.header and (*table.header, *added)
    return replace(table, columns=(*table.columns, *added), header=header, constants=added)
