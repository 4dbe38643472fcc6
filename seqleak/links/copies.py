"""Exact and near copies between tasks, from one index over all their sequences."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from seqleak.core.settings import TEST
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table, table_by
from seqleak.inputs import LabelScheme, Task
from seqleak.items.reading import InputPart, read_input, write_input
from seqleak.items.table import Items, items
from seqleak.links.crossings import Crossing, item_matches

_TASK, _FIT, _TEST = pl.col("task"), pl.col("is_fit"), pl.col("is_test")


class Copies(NamedTuple):
    count: int  # type: ignore[assignment]
    n: int


@table
def _pool(workspace: Workspace, tasks: tuple[Task, ...]) -> Workspace:
    """Several tasks as one, without labels. Each element is an item, which knows its `task` and the `member` of it."""
    engine, parts = workspace.engine, []
    for number, task in enumerate(tasks):
        read = read_input(engine, task) if task.elements else []
        firsts = np.cumsum([0, *(part.part.rows for part in read)]).tolist()
        pooled = partial(_pooled_parts, engine.scratch.folder, number, len(task.elements))
        parts += [part for some in engine.executor.distribute(pooled, zip(read, firsts, strict=False)) for part in some]
        for part in read:
            Table.of([part.part]).discard()
    return workspace.given(items, Items.of(engine, parts, 1, LabelScheme("none")))


def _pooled_parts(folder: Path, task: int, width: int, place: tuple[InputPart, int]) -> list[InputPart]:
    rows, first = Table.of([place[0].part]).read(), place[1]
    shared = {
        "id": pl.lit(None, pl.String),
        "label": pl.lit(None, pl.String),
        "task": pl.lit(task, pl.Int32),
        "member": pl.int_range(first, first + pl.len(), dtype=pl.Int32),
        # Without splits, a task counts as both.
        "is_fit": (pl.col("split") != TEST).fill_null(True),
        "is_test": (pl.col("split") == TEST).fill_null(True),
    }
    return write_input(folder, (rows.select("split", **shared, sequence_0=f"sequence_{i}") for i in range(width)))


def _members(pool: Workspace, elements: Table) -> Table:
    """Each (task, item) that has any of the elements."""
    return pool.engine.query("pooled_members", elements=elements)


def _copied(pool: Workspace, near: float, queries: pl.Expr, targets: pl.Expr) -> Table:
    """Each (task, item) with an element among the queries that has a copy among the targets."""
    pooled = items(pool)
    matches = item_matches(pool, Crossing(pooled.where(queries), pooled.where(targets))).select("item", "containment")
    origins = pooled.table.select("task", "member")
    copied = pool.engine.transform(
        lambda rows: origins.take(rows.filter(pl.col("containment") >= near)["item"]), matches
    )
    return _members(pool, copied)


def _per_task(pool: Workspace, members: Table) -> dict[int, int]:
    return dict(pool.engine.count(members, "task").iter_rows())


def _test_sizes(pool: Workspace) -> dict[int, int]:
    return _per_task(pool, _members(pool, pool.engine.select(items(pool).table, "task", "member", where=_TEST)))


def copies_between(workspace: Workspace, tasks: Sequence[Task]) -> dict[tuple[int, int], Copies]:
    """For each (i, j): the test items of task i that have a copy in the fit splits of task j."""
    numbers = [number for number, task in enumerate(tasks) if task.elements]
    if len(numbers) < 2:
        return {}
    pool = _pool(workspace, tuple(tasks))
    between: dict[tuple[int, int], Copies] = {}
    sizes = _test_sizes(pool)
    for other in numbers:
        copied = _per_task(
            pool, _copied(pool, workspace.criteria.near, _TEST & (other != _TASK), _FIT & (other == _TASK))
        )
        between |= {(task, other): Copies(copied.get(task, 0), sizes.get(task, 0)) for task in numbers if task != other}
    return between


@dataclass(frozen=True)
class ReferenceCopies:
    in_its_fit: Table  # each `item` of ours of which the reference's fit splits have a copy
    in_its_test: Table
    its_test_in_our_fit: Copies


@table_by("near")
def reference_copies(workspace: Workspace) -> dict[str, ReferenceCopies]:
    if not (workspace.references and workspace.task.elements):
        return {}
    pool, near = _pool(workspace, (workspace.task, *workspace.references.values())), workspace.criteria.near
    sizes, ours, by_name = _test_sizes(pool), _TASK == 0, {}
    for number, name in enumerate(workspace.references, 1):
        fit, test = _FIT & (number == _TASK), _TEST & (number == _TASK)
        theirs = Copies(len(_copied(pool, near, test, ours & _FIT)), sizes.get(number, 0))
        by_name[name] = ReferenceCopies(_copied(pool, near, ours, fit), _copied(pool, near, ours, test), theirs)
    return by_name
