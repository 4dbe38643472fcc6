"""The self-check: what a file says that the data and the results must be."""

import hashlib
import json
import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from seqleak.baseline.split import all_items
from seqleak.baseline.stress import CONDITIONS, MAIN
from seqleak.core.errors import InputError
from seqleak.engine.workspace import Workspace

TOLERANCE = 1e-4
_ANY = "*"
_NUMBER = (int, float)
_SCORES = dict.fromkeys(("accuracy", "macro_f1"), _NUMBER)
_MAIN = {
    **dict.fromkeys(("n_total", "n_train", "n_test", "baseline_accuracy", "baseline_macro_f1"), _NUMBER),
    **_SCORES,
    "confusion_matrix": {_ANY: {_ANY: _NUMBER}},
}
_DATA = {"sha256": str, "rows": _NUMBER, "labels": {_ANY: _NUMBER}, "length": _NUMBER}
_SHAPE = {
    "metrics_sha256": str,
    "tasks": {_ANY: {**_DATA, "metrics": dict.fromkeys(CONDITIONS, _SCORES) | {MAIN: _MAIN}}},
}


@dataclass(frozen=True)
class Expectations:
    tasks: Mapping[str, Mapping[str, Any]]
    metrics_sha256: str | None

    @classmethod
    def read(cls, source: str | Path | Mapping[str, Any] | None, names: Collection[str]) -> Self:
        """A misspelt key or an absent task is refused, since it would let a check pass unmade."""
        document = _read_json(source) if isinstance(source, str | Path) else source or {}
        _check_shape(document, _SHAPE, "the file")
        tasks = document.get("tasks", {})
        if absent := [name for name in tasks if name not in names]:
            raise InputError(
                f"--expect describes the task {absent[0]!r}, but this run has {', '.join(names)}. "
                "Name each task as NAME=PATH."
            )
        return cls(tasks, document.get("metrics_sha256"))

    def check_data(self, name: str, workspace: Workspace) -> None:
        expected = {key: value for key, value in self.tasks.get(name, {}).items() if key in _DATA}
        if not expected:
            return
        every = all_items(workspace)
        shortest, longest = int(every.lengths.min()), int(every.lengths.max())
        actual = {
            "rows": len(every),
            "labels": dict(every.labels.text.drop_nulls().value_counts().sort("label").iter_rows()),
            "length": shortest if shortest == longest else f"{shortest} to {longest}",
        }
        if "sha256" in expected:
            expected["sha256"] = expected["sha256"].lower()
            actual["sha256"] = " ".join(entry["sha256"] or "" for entry in workspace.task.describe_inputs())
        if wrong := [f"{key} is {actual[key]}, not {value}" for key, value in expected.items() if actual[key] != value]:
            raise InputError(f"{name} is not the data that --expect describes: {'; '.join(wrong)}.")

    def verdicts(self, metrics: Mapping[str, Any], metrics_json: bytes) -> dict[str, list[str]]:
        """Each kind of check that was asked for, with its mismatches. The data has passed by now."""
        checks: dict[str, list[str]] = {}
        if any(task.keys() & _DATA for task in self.tasks.values()):
            checks["DATA_SCHEMA_CHECK"] = []
        expected = {name: task.get("metrics", {}) for name, task in self.tasks.items()}
        if compared := list(_pairs(expected, metrics, ())):
            checks["SELF_CHECK"] = [
                f"{' '.join(path)} is {actual}, not {value}"
                for path, value, actual in compared
                if not math.isclose(value, actual, abs_tol=TOLERANCE * (1 + 1e-9))
            ]
        if self.metrics_sha256 is not None:
            digest, wanted = hashlib.sha256(metrics_json).hexdigest(), self.metrics_sha256.lower()
            checks["DETERMINISM_CHECK"] = [f"metrics.json has the SHA-256 {digest}, not {wanted}"] * (digest != wanted)
        return checks


def _read_json(path: str | Path) -> Any:
    try:
        return json.loads(Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"--expect {path} is not a readable JSON file: {error}") from error


def _check_shape(value: Any, shape: Any, place: str) -> None:
    if not isinstance(shape, dict):
        if isinstance(value, bool) or not isinstance(value, shape):
            raise InputError(f"--expect: {place} must be {'text' if shape is str else 'a number'}, not {value!r}.")
        return
    if not isinstance(value, Mapping):
        raise InputError(f"--expect: {place} must hold an object.")
    for key, entry in value.items():
        if key not in shape and _ANY not in shape:
            raise InputError(f"--expect: {place} has the unknown key {key!r}. Choose from {', '.join(shape)}.")
        _check_shape(entry, shape.get(key) or shape[_ANY], key)


def _pairs(expected: Any, actual: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], float, float]]:
    """Each expected number, with its path and the actual one. A cell that the confusion matrix lacks is 0."""
    if not isinstance(expected, Mapping):
        yield path, expected, actual or 0
        return
    for key, value in expected.items():
        yield from _pairs(value, (actual or {}).get(key), (*path, key))
