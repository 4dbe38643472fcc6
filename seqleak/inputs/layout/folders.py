"""Task folders: which files are data, and what their places and names say about split and class."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

from seqleak.core.errors import InputError
from seqleak.inputs.files import first_lines, reading
from seqleak.inputs.names import (
    EXTENSIONS,
    distinctive_parts,
    natural_order,
    plain_name,
    split_in_name,
    stem_and_extension,
)

_HIDDEN = (".", "__", "_temporary", "~$")
_NOT_DATA = re.compile(
    r"(?i)(readme|licen[cs]e|changelog|citation|requirements|notes?|(md5|sha[0-9]*)(sums?)?)(\..*)?|cache-.*\.arrow"
    # what seqleak itself writes
    r"|(manifest|summary)\.tsv|audit_after\..*|.*\.(items\.parquet|links\.parquet|predictions\.csv)"
)
_SHARD = re.compile(
    r"(?i)[-_.]?[0-9]+-of-[0-9]+.*|^0[0-9]{2,}$|^(part|shard|chunk|batch|data|chr)[-_.]?([0-9].*|[xym])$"
)
_CLASS_FOLDER = re.compile(r"(?i)(pos|neg)((i|a)tives?)?")
_MANY_FILES = 100


@dataclass(frozen=True)
class Entry:
    """A file, or a folder of files with one item each."""

    path: Path
    split: int | None = None
    stem: str = ""  # what the name says besides the split
    label: str | None = None  # the class, if the names turn out to be classes
    partitions: tuple[tuple[str, str], ...] = ()  # key=value folders above it
    members: tuple[str, ...] = ()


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
    return sorted(set(files) - reports, key=natural_order), [
        folder / name for name in sorted(folders, key=natural_order)
    ]


def _is_data(name: str) -> bool:
    stem, extension = stem_and_extension(name)
    if extension == "json":  # mostly settings and reports
        return not _SHARD.sub("", split_in_name(stem)[1])
    return extension in EXTENSIONS and not _NOT_DATA.fullmatch(name)


def holds_data(folder: Path) -> bool:
    """Whether there is a data file at any depth, other than in a result of `seqleak clean`."""
    for _, inner, names in os.walk(folder):
        inner[:] = [name for name in inner if not name.startswith(_HIDDEN)]
        if "clean.json" not in names and any(_is_data(name) and not name.startswith(_HIDDEN) for name in names):
            return True
    return False


def is_gene_pair_task(folder: Path) -> bool:
    return (folder / "items.parquet").is_file() and ((folder / "scores").is_dir() or (folder / "TASK.md").is_file())


def folder_split(folder: Path) -> int | None:
    """The split of a folder that is named after nothing else: `train`, `test_set`, `split=dev`."""
    split, rest = split_in_name(folder.name.rpartition("=")[2])
    return None if rest else split


def scan_task(folder: Path) -> tuple[list[Entry], list[Path]]:
    """The entries of the task in a folder, and the subfolders that are no part of it."""
    names, folders = listing(folder)
    entries, others = named_files([folder / name for name in names]), []
    for inner in folders:
        key, is_partition, value = inner.name.partition("=")
        split = folder_split(inner)
        if split is not None and (not is_partition or plain_name(key) == "split"):
            entries += scan_split(inner, split)
        elif is_partition or inner.name == "data" or _CLASS_FOLDER.fullmatch(inner.name):
            found, rest = scan_task(inner) if inner.name == "data" or is_partition else _scan_class(inner)
            entries += [_in_partition(entry, key, value) if is_partition else entry for entry in found]
            others += rest
        else:
            others.append(inner)
    return entries, others


def _scan_class(folder: Path) -> tuple[list[Entry], list[Path]]:
    """positive/train.fa, positive/train/, or positive/ with one file per item."""
    names, _ = listing(folder)
    if _are_items(folder, names, True):
        return [Entry(folder, None, folder.name, members=tuple(names))], []
    entries, others = scan_task(folder)
    return [replace(entry, stem=folder.name) for entry in entries], others


def _in_partition(entry: Entry, key: str, value: str) -> Entry:
    return replace(entry, stem="", partitions=((unquote(key), unquote(value)), *entry.partitions))


def named_files(paths: list[Path]) -> list[Entry]:
    """Files with the split that their names give."""
    stems = [stem_and_extension(path.name)[0] for path in paths]
    entries = []
    for path, stem, distinctive in zip(paths, stems, distinctive_parts(stems), strict=True):
        split, rest = split_in_name(stem)
        if split is None:  # as in test_run_train.csv beside test_run_test.csv
            split, rest = split_in_name(distinctive) if split_in_name(distinctive)[0] is not None else (None, stem)
        entries.append(Entry(path, split, _SHARD.sub("", rest)))
    return entries


def scan_split(folder: Path, split: int | None, class_name: str = "") -> Iterator[Entry]:
    """Everything under a folder of one split. The first level below it, file or folder, may name the class."""
    names, folders = listing(folder)
    if _are_items(folder, names, bool(class_name)):
        yield Entry(folder, split, class_name, members=tuple(names))
    else:
        for name in names:
            stem = stem_and_extension(name)[0]
            yield Entry(folder / name, split, class_name or _SHARD.sub("", split_in_name(stem)[1]))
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
    stems: dict[int | None, set[str]] = defaultdict(set)
    for entry in entries:
        stems[entry.split] |= {entry.stem} - {""}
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
