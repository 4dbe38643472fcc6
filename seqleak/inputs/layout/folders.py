"""Task folders: which files are data, and what their places and names say about split and class."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from seqleak.core.errors import InputError
from seqleak.core.settings import TRAIN
from seqleak.inputs.files import first_lines, reading
from seqleak.inputs.layout.declared import declared_splits, split_of_declared
from seqleak.inputs.layout.entry import SHARD, Entry, named_files
from seqleak.inputs.layout.label_files import label_files
from seqleak.inputs.names import (
    CLASS_NAME,
    EXTENSIONS,
    NUMBERED_FOLD,
    distinctive_parts,
    listed,
    natural_order,
    plain_name,
    split_in_name,
    stem_and_extension,
)

_HIDDEN = (".", "__", "_temporary", "_delta_log", "_change_data", "~$")
_NOT_DATA = re.compile(
    r"(?i)(readme|licen[cs]e|changelog|citation|requirements|notes?|(md5|sha[0-9]*)(sums?)?)(\..*)?|cache-.*\.arrow"
    # what seqleak itself writes
    r"|(manifest|summary)\.tsv|audit_after\..*|.*\.(items\.parquet|links\.parquet|predictions\.csv)"
)
_MANY_FILES = 100


def listing(folder: Path) -> tuple[list[str], list[Path]]:
    """The names of a folder's data files, and its subfolders."""
    files, folders = [], []
    with reading(folder), os.scandir(folder) as found:
        for entry in found:
            if entry.name.startswith(_HIDDEN):
                continue
            if not entry.is_dir():
                files += [entry.name] * _is_data(entry.name)
            elif not (entry.is_symlink() and folder.resolve().is_relative_to(Path(entry).resolve())):
                folders.append(entry.name)
    reports = {name for name in files if name.endswith(".json") and (folder / name).with_suffix(".html").exists()}
    names = sorted(set(files) - reports, key=natural_order)
    labels = set(label_files(folder, names).values())
    names = [name for name in names if name not in labels]
    # Beside other data, arrays are embeddings or scores.
    names = [name for name in names if not _is_array(name)] or names
    return names, [folder / name for name in sorted(folders, key=natural_order)]


def _is_array(name: str) -> bool:
    return name.lower().endswith((".npy", ".npz", ".h5", ".hdf5"))


def _is_data(name: str) -> bool:
    stem, extension = stem_and_extension(name)
    if extension == "json":  # mostly settings and reports
        return not SHARD.sub("", split_in_name(stem)[1])
    return extension in EXTENSIONS and not _NOT_DATA.fullmatch(name)


def holds_data(folder: Path) -> bool:
    """Whether there is a data file at any depth, other than in a result of `seqleak clean`."""
    for _, inner, names in os.walk(folder):
        inner[:] = [name for name in inner if not name.startswith(_HIDDEN)]
        tables = (name for name in names if _is_data(name) and not _is_array(name) and not name.startswith(_HIDDEN))
        if "clean.json" not in names and any(tables):
            return True
    return False


def is_gene_pair_task(folder: Path) -> bool:
    return (folder / "items.parquet").is_file() and ((folder / "scores").is_dir() or (folder / "TASK.md").is_file())


def folder_split(folder: Path) -> int | None:
    """The split of a folder that is named after nothing else: `train`, `test_set`, `split=dev`, `train.parquet`."""
    split, rest = split_in_name(_bare_name(folder).rpartition("=")[2])
    return None if rest else split


def _bare_name(folder: Path) -> str:
    """Spark and Dask name the folder of a table's shards like a file."""
    stem, extension = stem_and_extension(folder.name)
    return stem if extension in EXTENSIONS else folder.name


def scan_task(folder: Path, notes: list[str]) -> tuple[list[Entry], list[Path]]:
    """The entries of the task in a folder, and the subfolders that are no part of it."""
    entries, others = _scan_names(folder)
    if (splits := declared_splits(folder, notes)) is None:
        return entries, others
    declared = []
    for name, paths in splits.items():
        split = split_of_declared(name, splits)
        found = named_files([path for path in paths if path.is_file()])
        found += [entry for path in paths if path.is_dir() for entry in scan_split(path, None)]
        declared += [replace(e, split=split, fold=name if split is None else None, declared=True) for e in found]
    used = {os.path.abspath(path) for entry in declared for path in (entry.path, *entry.path.parents)}
    if unlisted := [entry.path for entry in entries if os.path.abspath(entry.path) not in used]:
        notes.append(f"Left out, since the dataset's card or dataset_dict.json does not list them: {listed(unlisted)}.")
    return declared, [other for other in others if os.path.abspath(other) not in used]


def _scan_names(folder: Path) -> tuple[list[Entry], list[Path]]:
    names, folders = listing(folder)
    entries, others = named_files([folder / name for name in names]), []
    splits_of_folders = {split_in_name(_bare_name(inner))[0] for inner in folders} - {None}
    plain_splits = set(map(folder_split, folders))
    for inner in folders:
        key, is_partition, value = inner.name.partition("=")
        split = folder_split(inner)
        if split is not None and (not is_partition or plain_name(key) == "split"):
            entries += scan_split(inner, split)
        elif is_partition or inner.name == "data" or CLASS_NAME.fullmatch(inner.name):
            found, rest = _scan_names(inner) if inner.name == "data" or is_partition else _scan_class(inner)
            entries += [_in_partition(entry, key, value) if is_partition else entry for entry in found]
            others += rest
        elif found := _scan_part(inner, len(splits_of_folders) > 1, plain_splits):
            entries += found
        else:
            others.append(inner)
    return entries, others


def _scan_part(folder: Path, among_splits: bool, plain_splits: set[int | None]) -> list[Entry]:
    """fold3/, or training_sample_0/ beside test_sample_0/, unless it is a task with splits of its own."""
    name = _bare_name(folder)
    split, rest = split_in_name(name)
    is_fold = re.fullmatch(NUMBERED_FOLD, name)
    if not is_fold and (split is None or not among_splits or (split == TRAIN and split in plain_splits)):
        return []
    if {entry.split for entry in _scan_names(folder)[0]} - {None, split}:
        return []
    entries = list(scan_split(folder, split))
    if is_fold or split in plain_splits:  # test_ood/ beside test/ is another set
        return [replace(entry, split=None, fold=name) for entry in entries]
    has_classes = len({entry.stem for entry in entries}) > 1
    return entries if has_classes else [replace(entry, stem=rest) for entry in entries]


def _scan_class(folder: Path) -> tuple[list[Entry], list[Path]]:
    """positive/train.fa, positive/train/, or positive/ with one file per item."""
    names, _ = listing(folder)
    if _are_items(folder, names, True):
        return [Entry(folder, None, folder.name, members=tuple(names))], []
    entries, others = _scan_names(folder)
    return [replace(entry, stem=folder.name) for entry in entries], others


def _in_partition(entry: Entry, key: str, value: str) -> Entry:
    return replace(entry, stem="", partitions=((unquote(key), unquote(value)), *entry.partitions))


def scan_split(folder: Path, split: int | None, class_name: str = "") -> Iterator[Entry]:
    """Everything under a folder of one split. The first level below it, file or folder, may name the class."""
    names, folders = listing(folder)
    if _are_items(folder, names, bool(class_name)):
        yield Entry(folder, split, class_name, members=tuple(names))
    else:
        for name in names:
            stem = stem_and_extension(name)[0]
            yield Entry(folder / name, split, class_name or SHARD.sub("", split_in_name(stem)[1]))
    for inner in folders:
        key, is_partition, value = inner.name.partition("=")
        if is_partition:
            yield from (_in_partition(entry, key, value) for entry in scan_split(inner, split, class_name))
        else:
            yield from scan_split(inner, split, class_name or inner.name)


def _are_items(folder: Path, names: list[str], in_class: bool) -> bool:
    """Whether each file is one sequence, rather than a list or a table."""
    if len(names) < (1 if in_class else 3) or not all(name.lower().endswith((".txt", ".seq")) for name in names):
        return False
    starts = [[line for line in first_lines(folder / name, 2) if line.strip()] for name in names[:3]]
    bare = not any(re.search(r"[>,;\t]", line) for lines in starts for line in lines)
    return bare and (len(names) > _MANY_FILES or all(len(lines) <= 1 for lines in starts))


def with_classes(entries: list[Entry]) -> list[Entry]:
    """Give each entry the class that its name stands for: a folder's name, or what tells a split's files apart."""
    stems: dict[object, set[str]] = defaultdict(set)
    for entry in entries:
        stems[entry.split, entry.fold] |= {entry.stem} - {""}
    classes: dict[str, str] = {}
    for names in (sorted(some) for some in stems.values() if len(some) > 1):
        classes |= zip(names, distinctive_parts(names), strict=True)
    if all(name.isdigit() for name in classes.values()) and len({len(some) for some in stems.values()}) > 1:
        classes = {}  # train_1.fa, train_2.fa and test_1.fa are shards
    class_folders = {entry.stem for entry in entries if entry.stem in entry.path.parts[-3:]}
    if len(class_folders) > 1 or any(entry.members for entry in entries):
        classes |= {name: name for name in class_folders}
    return [replace(entry, label=classes.get(entry.stem)) for entry in entries]


def check_no_copies(entries: list[Entry]) -> None:
    """The same data in two formats would be read twice."""
    seen: dict[Path, Path] = {}
    for entry in entries:
        first = seen.setdefault(entry.path.parent / stem_and_extension(entry.path.name)[0], entry.path)
        if first != entry.path and not entry.members:
            raise InputError(
                f"{first} and {entry.path.name} may be the same items in two formats. "
                "Name the files to read with --train, --dev and --test."
            )
