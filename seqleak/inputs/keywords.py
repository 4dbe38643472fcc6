"""How a task was loaded, in a form that a report can store, so that its items can be read again."""

import inspect
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import wraps
from typing import Any, ParamSpec

from seqleak.inputs.task import Task

P = ParamSpec("P")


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


def _as_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _as_json(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_as_json, value))
    return value if isinstance(value, str | int | float | None) else os.fspath(value)
