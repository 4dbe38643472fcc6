"""The current files of a Delta Lake table, by the replay of its log that the Delta protocol describes."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow.parquet as pq

from seqleak.core.errors import InputError
from seqleak.inputs.files import reading

_VERSION = "[0-9]" * 20


def delta_files(folder: Path) -> set[Path] | None:
    """None for a folder that is no Delta table."""
    log = folder / "_delta_log"
    if not any(log.glob(f"{_VERSION}.*")):
        return None
    with reading(log):
        files: dict[str, dict[str, Any]] = {}
        settings: dict[str, str] = {}
        for action in (action for file in _replayed(log) for action in _actions(log, file)):
            if removed := action.get("remove"):
                if files.get(removed["path"], {}).get("deletionVector") == removed.get("deletionVector"):
                    files.pop(removed["path"], None)
            elif added := action.get("add"):
                files[added["path"]] = added
            elif described := action.get("metaData"):
                settings = dict(described.get("configuration") or {})
        if any(file.get("deletionVector") for file in files.values()):
            raise InputError(f"{folder} is a Delta table with deletion vectors. Export it to Parquet.")
        if settings.get("delta.columnMapping.mode", "none") != "none":
            raise InputError(f"{folder} is a Delta table with column mapping. Export it to Parquet.")
        return {folder / unquote(path) for path in files}


def _replayed(log: Path) -> list[Path]:
    """The commits, after the last whole checkpoint if the first ones have been cleaned away."""
    commits = {int(path.stem): path for path in log.glob(f"{_VERSION}.json")}
    checkpoints = sorted(filter(_is_whole, log.glob(f"{_VERSION}.checkpoint.*")))
    start: list[Path] = []
    first = 0
    if 0 not in commits and checkpoints:
        first = int(checkpoints[-1].name[:20]) + 1
        start = [path for path in checkpoints if int(path.name[:20]) == first - 1]
    versions = range(first, max(commits, default=0) + 1)
    if (lost := next((version for version in versions if version not in commits), None)) is not None:
        raise InputError(f"{log} has neither commit {lost} nor a checkpoint after it. Export the table to Parquet.")
    return start + [commits[version] for version in versions]


def _is_whole(checkpoint: Path) -> bool:
    if parts := re.fullmatch(r"([0-9]+\.checkpoint)\.[0-9]{10}\.([0-9]{10})\.parquet", checkpoint.name):
        return len(list(checkpoint.parent.glob(f"{parts[1]}.*.{parts[2]}.parquet"))) == int(parts[2])
    return checkpoint.suffix in (".json", ".parquet")


def _actions(log: Path, file: Path) -> Iterator[dict[str, Any]]:
    """A checkpoint may keep its lists of files in sidecars."""
    if file.suffix == ".json":
        actions = [json.loads(line) for line in file.read_bytes().splitlines() if line]
    else:
        actions = pq.ParquetFile(file).read(["add.path", "add.deletionVector", "metaData", "sidecar"]).to_pylist()
    for action in actions:
        if sidecar := action.get("sidecar"):
            yield from _actions(log, log / "_sidecars" / Path(unquote(sidecar["path"])).name)
        else:
            yield action
