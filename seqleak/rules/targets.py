"""The single targets of a task with several columns of measurements, whose label is their mean."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from seqleak.engine.workspace import Workspace, table
from seqleak.items.sample import rule_sample
from seqleak.rules import screens

MOST_TARGETS = 15  # that get a rule, beside the mean
_SCREENED_CELLS = 1 << 24


def target_names(workspace: Workspace) -> tuple[str, ...]:
    if rule_sample(workspace).labels.kind != "regression":
        return ()
    return next((source.roles.labels for source in workspace.task.sources if source.roles.labels), ())


def promising_targets(workspace: Workspace, train: np.ndarray, features: Iterable[np.ndarray]) -> dict[str, np.ndarray]:
    """Per sampled item, the targets that go most closely with a feature on the training items; NaN where unknown."""
    names = target_names(workspace)
    if len(names) > MOST_TARGETS and len(train):
        numbers = np.sort(train[: min(screens.ITEMS, _SCREENED_CELLS // len(names))])
        ranked = _standard_ranks(np.stack([feature[numbers] for feature in features], axis=1))
        promise = np.abs(ranked.T @ _ranked_targets(workspace, tuple(numbers.tolist()))).max(0)
        names = tuple(names[code] for code in np.sort(np.argsort(-promise, kind="stable")[:MOST_TARGETS]))
    return dict(zip(names, _sampled_targets(workspace, names).T, strict=True)) if names else {}


@table
def _ranked_targets(workspace: Workspace, numbers: tuple[int, ...]) -> np.ndarray:
    return _standard_ranks(_read(workspace, rule_sample(workspace).numbers[list(numbers)], target_names(workspace)))


@table
def _sampled_targets(workspace: Workspace, names: tuple[str, ...]) -> np.ndarray:
    return _read(workspace, rule_sample(workspace).numbers, names)


def _read(workspace: Workspace, numbers: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
    """Some items, ascending, by targets. The table of items holds only the mean, so they come from the inputs."""
    values, start = np.empty((len(numbers), len(names))), 0
    for source in workspace.task.sources:
        for block in source.measurements(names):
            some = slice(*np.searchsorted(numbers, [start, start + len(block)]))
            values[some] = block[numbers[some] - start]
            start += len(block)
    return values


def _standard_ranks(values: np.ndarray) -> np.ndarray:
    """Columns of length 1 about 0, which an unknown value gets; their products are Spearman correlations."""
    rank = pl.all().fill_nan(None).rank().cast(pl.Float32)
    centred = pl.DataFrame(values, orient="row").select(rank).to_numpy()
    known = ~np.isnan(centred)
    centred = np.where(known, centred - (known.sum(0, dtype=np.float32) + 1) / 2, 0)
    return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-9)
