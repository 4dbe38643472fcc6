"""What a folder itself declares about its files. That comes before anything that their names suggest.

Hugging Face writes dataset_dict.json, state.json and the `configs` of a dataset card; Delta Lake writes _delta_log.
"""

import json
import os
import re
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any

from seqleak.inputs.files import reading
from seqleak.inputs.layout.delta import delta_files
from seqleak.inputs.layout.entry import Entry
from seqleak.inputs.names import SPLIT_WORDS, listed, natural_order, split_in_name


def declared_splits(folder: Path, notes: list[str]) -> dict[str, list[Path]] | None:
    """The files or folders of each named split."""
    splits = _saved_splits(folder) or _card_splits(folder)
    if not splits or not any(splits.values()):
        return None
    if missing := [name for name, paths in splits.items() if not paths]:
        notes.append(f"{folder} declares the split {listed(missing)}, whose files are missing.")
    return splits


def split_of_declared(name: str, names: Collection[str]) -> int | None:
    """A name such as test_ood stands for its split only where no other name does."""
    split = split_in_name(name)[0]
    rivals = [other for other in names if other != name and split_in_name(other)[0] == split]
    return SPLIT_WORDS.get(name.lower(), None if rivals else split)


def _json_member(path: Path, key: str) -> Any:
    """None if there is no such file, or if it is another program's file of that name."""
    if not path.is_file():
        return None
    with reading(path):
        content = path.read_bytes()
        return json.loads(content).get(key) if f'"{key}"'.encode() in content else None


def _saved_splits(folder: Path) -> dict[str, list[Path]]:
    with reading(folder / "dataset_dict.json"):
        names = _json_member(folder / "dataset_dict.json", "splits") or ()
        return {name: [folder / name] * (folder / name).is_dir() for name in names}


def _card_splits(folder: Path) -> dict[str, list[Path]] | None:
    """Of the one configuration that lies in this folder. The card may be that of the folder above."""
    for home in (folder, Path(os.path.normpath(folder / ".."))):
        configs = [_config_files(home, config) for config in _card_configs(home / "README.md")]
        inside = [splits for splits in configs if _lies_in(folder, splits)]
        if len(inside) == 1:
            return inside[0]
    return None


def _lies_in(folder: Path, splits: dict[str, list[Path]]) -> bool:
    paths = [Path(os.path.abspath(path)) for some in splits.values() for path in some]
    return len(splits) > 1 and bool(paths) and all(path.is_relative_to(os.path.abspath(folder)) for path in paths)


def _card_configs(card: Path) -> list[dict[str, Any]]:
    if not os.path.isfile(card):
        return []
    with reading(card):
        front = re.match(r"(?s)\s*---\s*\n(.*?\n)---", card.read_text(encoding="utf-8-sig", errors="replace"))
        if not front or "data_files" not in front[1]:
            return []
        import yaml

        return [dict(config) for config in yaml.safe_load(front[1]).get("configs") or ()]


def _config_files(home: Path, config: dict[str, Any]) -> dict[str, list[Path]]:
    with reading(home / "README.md"):
        files, base = config.get("data_files"), home / config.get("data_dir", "")
        if isinstance(files, list):
            files = {entry["split"]: entry["path"] for entry in files if isinstance(entry, dict)}
        splits = {}
        for name, patterns in files.items() if isinstance(files, dict) else ():
            patterns = [patterns] if isinstance(patterns, str) else patterns
            found = {path for pattern in patterns for path in base.glob(re.sub(r"\*\*$", "**/*", pattern))}
            splits[str(name)] = sorted(filter(Path.is_file, found), key=lambda path: natural_order(str(path)))
        return splits


def current_entries(root: Path, entries: list[Entry], notes: list[str]) -> list[Entry]:
    """Without the files that an earlier save left behind."""

    @cache
    def manifest(folder: Path) -> set[Path] | None:
        files = _saved_files(folder) if (folder / "state.json").is_file() else delta_files(folder)
        if missing := sorted(path for path in files or () if not path.exists()):
            notes.append(f"Shards are missing: {listed(missing, 6)}.")
        return files

    def is_current(path: Path) -> bool:
        folders = (folder for folder in path.parents if folder.is_relative_to(root))
        return all(files is None or path in files for files in map(manifest, folders))

    if stale := [entry.path for entry in entries if not is_current(entry.path)]:
        notes.append(f"Left out, since state.json or _delta_log does not list them: {listed(stale, 6)}.")
    return [entry for entry in entries if is_current(entry.path)]


def _saved_files(folder: Path) -> set[Path] | None:
    with reading(folder / "state.json"):
        files = _json_member(folder / "state.json", "_data_files")
        return None if files is None else {folder / file["filename"] for file in files}
