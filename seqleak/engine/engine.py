"""The operations on tables. Each runs as tasks on threads or on a cluster, and only handles come back."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import polars as pl

from seqleak.core.files import writing
from seqleak.core.memory import memory_budget
from seqleak.core.settings import Settings
from seqleak.engine.budget import Budget
from seqleak.engine.cache import Cache
from seqleak.engine.cluster import Cluster
from seqleak.engine.database import Database, Values, View
from seqleak.engine.executor import Executor
from seqleak.engine.scratch import Scratch
from seqleak.engine.shuffle import Shard, discard, partition, read_bucket, write_shard
from seqleak.engine.tables import Frame, Table, write_part

Argument = TypeVar("Argument")
Result = TypeVar("Result")
BUCKET_ROWS = 1 << 19  # of a table that is put in order
COUNTED_SLICES = 32  # whose counts are held at a time
_KEPT_BYTES = 31 << 20


@dataclass(frozen=True)
class Engine:
    budget: Budget
    scratch: Scratch
    executor: Executor
    cache: Cache
    database: Database  # spreads one query over all threads
    task_database: Database  # for the queries within tasks, each on the thread that asks

    def query(self, name: str, values: Values = None, /, **views: View) -> Table:
        """The table of sql/<name>.sql."""
        run = partial(self.database.query_to, self.scratch.folder, name, values)
        return self.executor.distribute(run, [views])[0]

    def fetch(self, name: str, values: Values = None, /, **views: View) -> pl.DataFrame:
        """The same for a result of bounded size."""
        return self.executor.distribute(partial(_fetch, self.database, name, values), [views])[0]

    def write(self, frame: Frame) -> Table:
        return Table.of([write_part(self.scratch.folder, frame)])

    def tabulate(self, function: Callable[[Argument], Frame], arguments: Iterable[Argument]) -> Table:
        """The frames that a function gives, end to end. There must be at least one argument."""
        return Table.of(self.executor.distribute(partial(_written, self.scratch.folder, function), arguments))

    def transform(self, function: Callable[[pl.DataFrame], Frame], table: Table, rows: int | None = None) -> Table:
        """A function applied to each slice of a table."""
        return self.tabulate(partial(_of_slice, function, table), table.slices(rows))

    def compact(self, table: Table) -> Table:
        """The same rows in few files, for a table of many small parts that is read often. It is used up."""
        if len(table.parts()) <= 2 * len(table.slices()):
            return table
        compacted = self.transform(pl.DataFrame, table)
        table.discard()
        return compacted

    def summarise(self, function: Callable[[pl.DataFrame], Result], table: Table) -> list[Result]:
        """The small result of a function for each slice of a table."""
        return self.executor.distribute(partial(_of_slice, function, table), table.slices())

    def select(self, table: Table, *kept: str, where: pl.Expr | None = None, **computed: pl.Expr) -> Table:
        """Columns of the rows that meet a condition. Each expression must be one of single rows."""
        columns = [*map(pl.col, kept), *(expression.alias(name) for name, expression in computed.items())]
        conditions = [] if where is None else [where]
        return self.transform(partial(_selected, conditions, columns), table.used_by(*conditions, *columns))

    def totals(self, table: Table, **expressions: pl.Expr) -> dict[str, int]:
        """The sum over all rows of each whole-numbered or Boolean expression."""
        sums = [expression.cast(pl.Int64).sum().alias(name) for name, expression in expressions.items()]
        parts = self.summarise(lambda frame: frame.select(sums), table.used_by(*sums))
        return pl.concat(parts).sum().row(0, named=True)

    def count(self, table: Table, *keys: str, where: pl.Expr | None = None, **computed: pl.Expr) -> pl.DataFrame:
        """The `count` of the rows with each combination of keys, in their order. There must be few combinations."""
        columns = [*map(pl.col, keys), *(expression.alias(name) for name, expression in computed.items())]
        conditions, names = [] if where is None else [where], [*keys, *computed]
        used, slices = table.used_by(*conditions, *columns), table.slices()

        def counted(rows: slice) -> pl.DataFrame:
            return _selected(conditions, columns, used.read(rows)).group_by(names).agg(count=pl.len().cast(pl.Int64))

        # Summed as they come: where each slice has most of the combinations, all their counts are as many as the rows.
        counts: list[pl.DataFrame] = []
        for first in range(0, len(slices), COUNTED_SLICES):
            counts += self.executor.distribute(counted, slices[first : first + COUNTED_SLICES])
            counts = [pl.concat(counts).group_by(names).sum()]
        return counts[0].sort(names)

    def by_bucket(
        self,
        function: Callable[[int, pl.DataFrame], Frame],
        table: Table,
        bucket: Callable[[pl.DataFrame], np.ndarray],
        buckets: int,
    ) -> Table:
        """A function applied to the number and the rows of each bucket. Within a bucket, rows keep their order."""
        if buckets == 1:
            return self.tabulate(partial(_of_slice, partial(function, 0), table), [slice(0, len(table))])
        partitioned = partial(_partitioned, self.scratch.folder, bucket, buckets)
        shards = self.executor.distribute(partial(_of_slice, partitioned, table), table.slices(BUCKET_ROWS))
        result = self.tabulate(partial(_of_bucket, function, shards), range(buckets))
        discard(shards)
        return result

    def scatter(self, table: Table, key: str, length: int, present: str | None = None, **defaults: Any) -> Table:
        """A table of `length` rows, with each of the given rows at the position that its key names.

        The other rows are null, or have the defaults; a column named by `present` tells them apart.
        """
        size = BUCKET_ROWS
        place = partial(_scattered, key, length, size, present, defaults)
        return self.by_bucket(place, table, lambda frame: frame[key].to_numpy() // size, max(-(-length // size), 1))


@contextmanager
def open_engine(settings: Settings) -> Iterator[Engine]:
    """Leaving the block removes every scratch file."""
    budget = Budget.of(memory_budget(settings.memory_limit), settings.threads)
    if budget.overlaps_steps:
        # Once glibc has freed so large a block, it keeps smaller ones for reuse, and the system need not clear them.
        np.empty(_KEPT_BYTES, np.uint8)
    with ExitStack() as stack:
        scratch = stack.enter_context(closing(Scratch(settings.workdir)))
        stack.enter_context(writing(scratch.folder.parent))
        database, task_database = (
            stack.enter_context(closing(Database(scratch.folder, threads, memory)))
            for threads, memory in ((budget.threads, budget.database), (1, budget.task_database))
        )
        cluster = Cluster(settings.scheduler, scratch.folder) if settings.scheduler else None
        executor = stack.enter_context(closing(Executor(budget.threads, cluster)))
        yield Engine(budget, scratch, executor, Cache(), database, task_database)


def _fetch(database: Database, name: str, values: Values, views: dict[str, View]) -> pl.DataFrame:
    return database.query(name, values, **views)


def _written(folder: Path, function: Callable[[Argument], Frame], argument: Argument) -> Any:
    return write_part(folder, function(argument))


def _of_slice(function: Callable[[pl.DataFrame], Result], table: Table, rows: slice) -> Result:
    return function(table.read(rows))


def _of_bucket(function: Callable[[int, pl.DataFrame], Frame], shards: list[Shard], bucket: int) -> Frame:
    return function(bucket, read_bucket(shards, bucket))


def _selected(conditions: list[pl.Expr], columns: list[pl.Expr], frame: pl.DataFrame) -> pl.DataFrame:
    names = [column.meta.output_name() for column in columns]
    return (frame.filter(conditions) if conditions else frame).with_columns(columns).select(names)


def _partitioned(folder: Path, bucket: Callable[[pl.DataFrame], np.ndarray], buckets: int, rows: pl.DataFrame) -> Shard:
    return write_shard(folder, partition(rows, bucket(rows), buckets))


def _scattered(
    key: str, length: int, size: int, present: str | None, defaults: dict[str, Any], bucket: int, rows: pl.DataFrame
) -> Frame:
    source = np.full(min(size, length - bucket * size), len(rows), np.uint32)
    source[rows[key].to_numpy() - bucket * size] = np.arange(len(rows), dtype=np.uint32)
    columns = {
        column.name: column.extend_constant(defaults.get(column.name), 1).rechunk().gather(source)
        for column in rows.drop(key)
    }
    return columns | ({present: source < len(rows)} if present else {})
