"""How a task was loaded, in a form that a report can store, so that its items can be read again."""

import inspect
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec

from seqleak.inputs.task import Task

P = ParamSpec("P")
_PATHS = ("path", "data", "train", "dev", "test", "coords", "task_dir", "genome", "genome_registry", "labels")


def recording_keywords(load: Callable[P, Task]) -> Callable[P, Task]:
    """Fills `Task.keywords`."""

    @wraps(load)
    def recorded(*args: P.args, **kwargs: P.kwargs) -> Task:
        task, given = load(*args, **kwargs), inspect.signature(load).bind(*args, **kwargs).arguments
        if any(source.table.path is None for source in task.sources):
            return task
        try:
            keywords = {name: _as_json(value) for name, value in given.items()}
        except TypeError:  # such as an array of labels
            return task
        return replace(task, keywords={name: value for name, value in keywords.items() if value not in (None, [])})

    return recorded


def rebased(keywords: Mapping[str, Any], base: Path) -> dict[str, Any]:
    """With relative paths starting from another folder, also within PATH@LABEL and NAME=FILE,NAME=FILE."""

    def existing(text: str) -> str | None:
        return str(base / text) if text and os.path.exists(base / text) else None

    def moved(value: Any, named: bool) -> Any:
        if isinstance(value, Mapping):
            return {key: moved(entry, False) for key, entry in value.items()}
        if isinstance(value, list):
            return [moved(entry, named) for entry in value]
        if not isinstance(value, str):
            return value
        pattern = "[^=,]+(?=,|$)" if named else "^.+(?=@)"
        return existing(value) or re.sub(pattern, lambda part: existing(part[0].strip()) or part[0], value)

    return {
        **keywords,
        **{name: moved(keywords[name], name in ("genome", "labels")) for name in _PATHS if name in keywords},
    }


def _as_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _as_json(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_as_json, value))
    return value if isinstance(value, str | int | float | None) else os.fspath(value)
