"""Exact and near copies between tasks, from one index over all their sequences."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, cast

import numpy as np
import polars as pl

from seqleak.core.findings import Levels
from seqleak.core.settings import TEST, Settings
from seqleak.engine.workspace import Progress, Workspace, table
from seqleak.inputs import Task
from seqleak.items.table import items
from seqleak.links.crossings import Crossing

UNSPLIT = 3


class Copies(NamedTuple):
    count: int  # type: ignore[assignment]
    n: int


@dataclass(frozen=True)
class _Pool:
    """Several tasks as one, without labels, in which every element is an item of its own."""

    tasks: Sequence[Task]
    elements: tuple[str, ...] = ("sequence",)
    has_coords: bool = False
    task_type: str = "auto"
    sizes: dict[int, int] = field(default_factory=dict)  # items per task, once read

    def batches(self) -> Iterator[pl.DataFrame]:
        for number, task in enumerate(self.tasks):
            self.sizes[number] = 0
            for batch in task.batches() if task.elements else ():
                for element in range(len(task.elements)):
                    yield batch.select(
                        pl.col("split").fill_null(UNSPLIT),
                        id=pl.lit(None, pl.String),
                        label=pl.lit(None, pl.String),
                        sequence_0=f"sequence_{element}",
                        task=pl.lit(number, pl.Int32),
                        member=pl.int_range(self.sizes[number], self.sizes[number] + pl.len(), dtype=pl.Int32),
                    )
                self.sizes[number] += len(batch)


class _Pooled:
    def __init__(self, workspace: Workspace, pool: _Pool, near: float) -> None:
        found = items(workspace)
        self.workspace, self.sizes, self.near = workspace, pool.sizes, near
        self.task, self.member = found.frame["task"].to_numpy(), found.frame["member"].to_numpy()
        self.fit, self.test = found.split != TEST, found.split >= TEST  # without splits, a task counts as both

    def copied(self, queries: np.ndarray, targets: np.ndarray) -> np.ndarray:
        matches = Crossing(self.workspace, queries, targets).matches.filter(pl.col("containment") >= self.near)
        return np.isin(np.arange(len(queries)), matches["item"].to_numpy())

    def members(self, task: int, chosen: np.ndarray) -> np.ndarray:
        """Per item of a task: whether any of its elements is chosen."""
        return np.isin(np.arange(self.sizes[task]), self.member[chosen & (self.task == task)])


@contextmanager
def _pooled(
    tasks: Sequence[Task], settings: Settings, thresholds: Mapping[str, Levels], progress: Progress | None = None
) -> Iterator[_Pooled]:
    pool = _Pool(tasks)
    with Workspace(cast(Task, pool), settings, thresholds, progress=progress) as workspace:
        yield _Pooled(workspace, pool, thresholds["reference.copies"]["near"])


def copies_between(
    tasks: Sequence[Task], settings: Settings, thresholds: Mapping[str, Levels]
) -> dict[tuple[int, int], Copies]:
    """For each (i, j): the test items of task i that have a copy in the fit splits of task j."""
    numbers = [number for number, task in enumerate(tasks) if task.elements]
    if len(numbers) < 2:
        return {}
    found = {}
    with _pooled(tasks, settings, thresholds) as pool:
        tested = {task: int(pool.members(task, pool.test).sum()) for task in numbers}
        for other in numbers:
            copied = pool.copied(pool.test & (pool.task != other), pool.fit & (pool.task == other))
            for task in numbers:
                if task != other:
                    found[task, other] = Copies(int(pool.members(task, copied).sum()), tested[task])
    return found


@dataclass(frozen=True)
class ReferenceCopies:
    in_its_fit: np.ndarray  # per item of ours: whether the reference's fit splits have a copy of it
    in_its_test: np.ndarray
    its_test_in_our_fit: Copies


@table
def reference_copies(workspace: Workspace) -> dict[str, ReferenceCopies]:
    if not (workspace.references and workspace.task.elements):
        return {}
    found = {}
    tasks = [workspace.task, *workspace.references.values()]
    with _pooled(tasks, workspace.settings, workspace.thresholds) as pool:
        ours = pool.task == 0
        for number, name in enumerate(workspace.references, 1):
            fit, test = (side & (pool.task == number) for side in (pool.fit, pool.test))
            theirs = pool.members(number, pool.copied(test, ours & pool.fit))
            found[name] = ReferenceCopies(
                in_its_fit=pool.members(0, pool.copied(ours, fit)),
                in_its_test=pool.members(0, pool.copied(ours, test)),
                its_test_in_our_fit=Copies(int(theirs.sum()), int(pool.members(number, test).sum())),
            )
    return found
