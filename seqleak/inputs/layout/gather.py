"""From what the user gave to open tables, each with the split and label that its flag or its name gives it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from seqleak.core.errors import InputError
from seqleak.core.settings import SPLITS, TEST
from seqleak.inputs.folds import SPLIT_NAMES, Folds, choice_needed, fold_key
from seqleak.inputs.formats import open_table
from seqleak.inputs.formats.columnar import open_frame
from seqleak.inputs.formats.item_files import open_item_files
from seqleak.inputs.formats.one_hot import ALPHABET
from seqleak.inputs.layout import folders
from seqleak.inputs.layout.containers import as_column, as_list, is_dict_of_splits, open_container
from seqleak.inputs.layout.declared import split_of_declared
from seqleak.inputs.layout.entry import Entry, named_files
from seqleak.inputs.layout.label_files import label_files, parse_label_paths, with_labels
from seqleak.inputs.layout.strays import without_strays
from seqleak.inputs.names import EVAL, EXTENSIONS, columns_named, listed, stem_and_extension
from seqleak.inputs.table import Table

_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Input:
    table: Table
    split: int | None = None  # from a flag
    label: str | None = None  # from PATH@LABEL
    split_by_name: int | None = None
    class_by_name: str | None = None
    fold: str | None = None  # the name of its fold or set

    @property
    def whole_split(self) -> int | None:
        return self.split if self.split is not None else self.split_by_name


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


@dataclass(frozen=True)
class Gatherer:
    format: str = "auto"
    alphabet: str = ALPHABET
    folds: Folds = field(default_factory=Folds)
    notes: list[str] = field(default_factory=list)

    def inputs(self, values: Sequence[Any], split: int | None) -> Iterator[Input]:
        """The tables of one flag: `split` is None for --data."""
        given = [path_and_label(value) if isinstance(value, str | os.PathLike) else (value, None) for value in values]
        files = [path for path, _ in given if isinstance(path, Path) and not os.path.isdir(path)]
        named = named_files(files)
        if split is None and len(files) > 1 and all(entry.is_placed for entry in named):
            named = folders.with_classes(self._chosen(named, "The input"))
        else:
            named = list(map(Entry, files))  # a lone file's name says nothing
        by_path = {entry.path: [entry] for entry in named}
        for value, label in given:
            if isinstance(value, Mapping) and is_dict_of_splits(value):
                yield from self._named_inputs(value, split)
            elif not isinstance(value, Path):
                yield Input(open_container(value, self.alphabet), split)
            else:
                for entry in by_path.get(value, []) if value in files else self._folder_entries(value, split):
                    table = open_entry(entry, self.format, self.alphabet)
                    yield Input(table, split, label, entry.split, entry.label, entry.fold)

    def _named_inputs(self, parts: Mapping[Any, Any], split: int | None) -> Iterator[Input]:
        if split is not None:
            raise InputError(f"A dict of splits goes to load_task as its first argument, not as {SPLITS[split]}=.")
        values = {str(name): part for name, part in parts.items()}
        splits = {name: split_of_declared(name, values) for name in values}
        entries = [Entry(Path(name), own, name, fold=name if own is None else None) for name, own in splits.items()]
        for entry in sorted(self._chosen(entries, "The dict"), key=_order):
            for found in self.inputs(as_list(values[entry.stem]), entry.split or 0):
                yield replace(found, split=None, split_by_name=entry.split, fold=entry.fold)

    def _folder_entries(self, folder: Path, split: int | None) -> list[Entry]:
        if split is None:
            return self._task_entries(folder)
        if len({entry.split for entry in folders.scan_task(folder, [])[0]} - {None}) > 1:
            raise InputError(f"{folder} holds several splits. Give it with --data, not --{SPLITS[split]}.")
        return _checked(folder, without_strays(folder, list(folders.scan_split(folder, None)), self.notes))

    def _task_entries(self, folder: Path) -> list[Entry]:
        """The entries of the one task in a folder, train first."""
        entries, others = folders.scan_task(folder, self.notes)
        entries = without_strays(folder, entries, self.notes)
        placed = sorted(self._chosen([entry for entry in entries if entry.is_placed], str(folder)), key=_order)
        loose = [entry.path for entry in entries if not entry.is_placed]
        if not placed:
            nested = [found for other in others for found in _task_folders(other)]
            if len(nested) > 1:
                names = listed((found.relative_to(folder) for found in nested), 6)
                raise InputError(
                    f"{folder} holds {len(nested)} tasks ({names}). Name one, or run `seqleak suite` on it."
                )
            if nested and not entries:
                return self._task_entries(nested[0])
            if not entries:  # one folder per class
                return _checked(folder, without_strays(folder, list(folders.scan_split(folder, None)), self.notes))
        loose += filter(folders.holds_data, others)
        if not placed:
            loose, placed = loose[len(entries) :], entries
        elif loose and not self.folds and not any(entry.split in (TEST, EVAL) or entry.fold for entry in placed):
            raise InputError(
                f"{folder} has no test split, and no split is named by {listed(path.name for path in loose)}. "
                "Give the files with --train, --dev and --test; write FILE@LABEL for a file that is one class."
            )
        if loose:
            self.notes.append(f"Left out, since the name gives no split: {listed(loose)}.")
        return _checked(folder, placed)

    def _chosen(self, entries: list[Entry], place: str) -> list[Entry]:
        """The entries in the splits that --test-split and --dev-split give them, less those that are in none."""
        names = [entry.fold or SPLIT_NAMES[entry.split or 0] for entry in entries]
        splits = [self.folds.split_of_file(name) for name in names] if self.folds else [e.split for e in entries]
        if all(split is None for split in splits) and not self.folds:
            return entries
        if left_out := list(dict.fromkeys(name for name, split in zip(names, splits, strict=True) if split is None)):
            if not self.folds and not {TEST, EVAL} & set(splits):
                raise choice_needed(place, left_out)
            self.notes.append(f"Left out: {listed(left_out)}. --test-split and --dev-split choose among such sets.")
        return [
            replace(entry, split=split, fold=name if split != entry.split else None)
            for entry, name, split in zip(entries, names, splits, strict=True)
            if split is not None
        ]


def _task_folders(folder: Path) -> Iterator[Path]:
    """The folders at or below this one that hold files named by split or fold."""
    entries, others = folders.scan_task(folder, [])
    if any(entry.is_placed for entry in entries):
        yield folder
    for other in others:
        yield from _task_folders(other)


def _order(entry: Entry) -> float:
    return TEST - 0.5 if entry.split == EVAL else entry.split or 0


def _checked(folder: Path, entries: list[Entry]) -> list[Entry]:
    if not entries:
        raise InputError(f"{folder} has no data files. Their names end in {listed(sorted(EXTENSIONS), 40)}.")
    folders.check_no_copies(entries)
    return folders.with_classes(entries)


def open_entry(entry: Entry, format: str = "auto", alphabet: str = ALPHABET) -> Table:
    table = open_item_files(entry.path, entry.members) if entry.members else open_table(entry.path, format, alphabet)
    added = {key: None if value == _HIVE_NULL else value for key, value in entry.partitions if key not in table.columns}
    if not added:
        return table
    header = table.header and (*table.header, *added)
    return replace(table, columns=(*table.columns, *added), header=header, constants=added)


def with_named_labels(inputs: list[Input], labels: Any) -> list[Input]:
    """Apply --labels: paths by split or one for all. In Python, the labels themselves may stand for a path."""
    parts = parse_label_paths(labels) if isinstance(labels, str | os.PathLike) else labels
    inputs = list(inputs)
    for name, part in parts.items() if isinstance(parts, Mapping) else [(None, parts)]:
        numbers = [n for n, given in enumerate(inputs) if name is None or fold_key(name) in _names_of(given)]
        if not numbers:
            raise InputError(f"--labels has a file for {name!r}, but no input is that split. See --train and --test.")
        is_path = isinstance(part, str | os.PathLike)
        table = open_table(Path(part).expanduser()) if is_path else open_frame(as_column("label", part).to_frame())
        for number, joined in zip(numbers, with_labels([inputs[n].table for n in numbers], table), strict=True):
            inputs[number] = replace(inputs[number], table=joined)
    return inputs


def _names_of(given: Input) -> list[str]:
    split = given.whole_split
    names = [given.fold or "", *([] if split is None else [SPLIT_NAMES[split]]), *["test"] * (split == EVAL)]
    return list(map(fold_key, names))


def with_labels_beside(inputs: list[Input], notes: list[str]) -> list[Input]:
    """A file such as y_train.txt gives the labels of the data beside it, unless that has its own."""

    @cache
    def pairs(folder: Path) -> dict[str, str]:
        names = os.listdir(folder) if os.access(folder, os.R_OK) else []
        return label_files(folder, sorted(name for name in names if stem_and_extension(name)[1] in EXTENSIONS))

    def joined(given: Input) -> Input:
        table, path = given.table, given.table.path
        if path is None or given.label is not None or not (name := pairs(path.parent).get(path.name)):
            return given
        if table.label_columns or columns_named("label", table.columns):
            notes.append(f"{path} has labels of its own, so {name} is not read.")
            return given
        return replace(given, table=with_labels([table], open_table(path.with_name(name)))[0])

    return list(map(joined, inputs))
