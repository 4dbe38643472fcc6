"""Exact and near copies between tasks, from one index over all their sequences."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from seqleak.core.settings import SPLITS, TEST, TRAIN
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table, table_by
from seqleak.inputs import LabelScheme, Task
from seqleak.inputs.files import reading_reference
from seqleak.items.reading import InputPart, read_input, write_input
from seqleak.items.records import Record, record
from seqleak.items.table import Items, items
from seqleak.links.crossings import Crossing, item_matches

_TASK, _FIT, _TEST = pl.col("task"), pl.col("is_fit"), pl.col("is_test")


class Copies(NamedTuple):
    count: int  # type: ignore[assignment]
    n: int


class CopiesWithExample(NamedTuple):
    count: int  # type: ignore[assignment]
    n: int
    example: Record  # one of the test items, and its partner


@table
def _pool(workspace: Workspace, tasks: tuple[Task, ...]) -> Workspace:
    """Several tasks as one, without labels. Each element is an item, which knows its `task` and the `member` of it."""
    engine, parts = workspace.engine, []
    for number, task in enumerate(tasks):
        read = read_input(engine, task) if task.elements else []
        firsts = np.cumsum([np.zeros(len(SPLITS), int), *(part.per_split for part in read)], axis=0)
        pooled = partial(_pooled_parts, engine.scratch.folder, number, len(task.elements))
        parts += [part for some in engine.executor.distribute(pooled, zip(read, firsts, strict=False)) for part in some]
        for part in read:
            Table.of([part.part]).discard()
    return workspace.given(items, Items.of(engine, parts, 1, LabelScheme("none")))


def _pooled_parts(folder: Path, task: int, width: int, place: tuple[InputPart, np.ndarray]) -> list[InputPart]:
    """`place` is a part, and how many items of each split come before it."""
    rows, first, split = Table.of([place[0].part]).read(), int(place[1].sum()), pl.col("split").fill_null(TRAIN)
    shared = {
        "id": pl.lit(None, pl.String),
        "label": pl.lit(None, pl.String),
        "task": pl.lit(task, pl.Int32),
        "member": pl.int_range(first, first + pl.len(), dtype=pl.Int32),
        "own_row": pl.lit(pl.Series(place[1])).gather(split) + pl.int_range(pl.len()).over(split),
        # Without splits, a task counts as both.
        "is_fit": (pl.col("split") != TEST).fill_null(True),
        "is_test": (pl.col("split") == TEST).fill_null(True),
    }
    elements = (rows.select("split", "source", "place", **shared, sequence_0=f"sequence_{i}") for i in range(width))
    return write_input(folder, elements)


def _members(pool: Workspace, elements: Table) -> Table:
    """Each (task, item) that has any of the elements."""
    return pool.engine.query("pooled_members", elements=elements.select("task", "member"))


def _copies(pool: Workspace, near: float, queries: pl.Expr, targets: pl.Expr) -> Table:
    """Each `item` among the queries with a `partner` among the targets that it copies, and its task and member."""
    pooled = items(pool)
    matches = item_matches(pool, Crossing(pooled.where(queries), pooled.where(targets)))
    origins = pooled.table.select("task", "member")

    def copies(rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.filter(pl.col("containment") >= near)
        return rows.hstack(origins.take(rows["item"]))

    return pool.engine.transform(copies, matches.select("item", "partner", "containment"))


def _copied(pool: Workspace, near: float, queries: pl.Expr, targets: pl.Expr) -> Table:
    """Each (task, item) with an element among the queries that has a copy among the targets."""
    return _members(pool, _copies(pool, near, queries, targets))


def _examples(pool: Workspace, copies: Table, tasks: Sequence[Task]) -> dict[int, Record]:
    """For each task, the first of its closest copies."""

    def first(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.sort(-pl.col("containment"), "item", "partner").filter(_TASK.is_first_distinct())

    def located(number: int, prefix: str) -> Record:
        task, split, *place = (
            items(pool).table.select("task", "split", "own_row", "source", "place").take(np.array([number])).row(0)
        )
        return record(tasks[task], prefix, SPLITS[split], *place)

    chosen = first(pl.concat(pool.engine.summarise(first, copies))).select("task", "item", "partner")
    return {task: located(item, "") | located(partner, "partner_") for task, item, partner in chosen.iter_rows()}


def _per_task(pool: Workspace, members: Table) -> dict[int, int]:
    return dict(pool.engine.count(members, "task").iter_rows())


def _test_sizes(pool: Workspace) -> dict[int, int]:
    return _per_task(pool, _members(pool, pool.engine.select(items(pool).table, "task", "member", where=_TEST)))


def copies_between(workspace: Workspace, tasks: Sequence[Task]) -> dict[tuple[int, int], CopiesWithExample]:
    """For each (i, j) that has any: the test items of task i that have a copy in train or dev of task j."""
    numbers = [number for number, task in enumerate(tasks) if task.elements]
    if len(numbers) < 2:
        return {}
    pool = _pool(workspace, tuple(tasks))
    between, sizes = {}, _test_sizes(pool)
    for other in numbers:
        if copies := _copies(pool, workspace.criteria.near, _TEST & (other != _TASK), _FIT & (other == _TASK)):
            counts = _per_task(pool, _members(pool, copies))
            for task, example in _examples(pool, copies, tasks).items():
                between[task, other] = CopiesWithExample(counts[task], sizes[task], example)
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
    with reading_reference():
        pool, near = _pool(workspace, (workspace.task, *workspace.references.values())), workspace.criteria.near
    sizes, ours, by_name = _test_sizes(pool), _TASK == 0, {}
    for number, name in enumerate(workspace.references, 1):
        fit, test = _FIT & (number == _TASK), _TEST & (number == _TASK)
        theirs = Copies(len(_copied(pool, near, test, ours & _FIT)), sizes.get(number, 0))
        by_name[name] = ReferenceCopies(_copied(pool, near, ours, fit), _copied(pool, near, ours, test), theirs)
    return by_name
