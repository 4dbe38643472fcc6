"""How many items each group has of each stratum, and a part for each group. Both are read a block at a time.

The groups stand in a random order that follows from the seed, and are known by their position in it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, issparse, vstack

from seqleak.cleaning.strata import cross_count
from seqleak.dna.hashing import mix
from seqleak.engine.engine import Engine
from seqleak.engine.tables import Table

_BANDS, _RUN = 8, 20  # of sql/balanced_strata.sql; shorter runs would leave the seed little to choose


@dataclass(frozen=True)
class Block:
    """Consecutive groups."""

    rows: slice  # their positions
    names: np.ndarray
    counts: csr_array  # groups x strata

    @cached_property
    def positions(self) -> np.ndarray:
        return np.arange(self.rows.start, self.rows.stop)

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.counts.sum(axis=1)

    @cached_property
    def tiers(self) -> np.ndarray:
        """Groups share a tier when their sizes have the same number of binary digits."""
        return np.log2(self.sizes).astype(np.int8)

    @cached_property
    def main_strata(self) -> np.ndarray:
        """The stratum of which each group has most items; of equal ones, the last."""
        counts, strata = self.counts, self.counts.shape[1]
        return np.maximum.reduceat(counts.data * strata + counts.indices, counts.indptr[:-1]) % strata


@dataclass(frozen=True)
class GroupCounts:
    engine: Engine
    cells: Table  # of sql/shuffled_strata.sql or sql/balanced_strata.sql
    strata: int
    bounds: list[tuple[int, int]]  # the first cell and the first group of each block, then the numbers of both

    @classmethod
    def of(cls, engine: Engine, members: Table, strata: int, seed: int) -> "GroupCounts":
        """From the `group` and the `stratum` of each item. There must be at least one.

        Where the items also have a `length` and a `gc`, every stretch of the order gets its share of those.
        """
        named = members.select(*(name for name in members.columns if name != "group"), family="group")
        cells = _balanced(engine, named, seed) if "gc" in members else _shuffled(engine, named, seed)
        bounds, groups, last = [], 0, -1
        for rows in cells.slices():
            names = cells.select("family").read(rows).to_series().to_numpy()
            starts = np.flatnonzero(np.diff(names, prepend=last))
            bounds += [(rows.start + int(start), groups) for start in starts[:1]]
            groups, last = groups + len(starts), names[-1]
        return cls(engine, cells, strata, [*bounds, (len(cells), groups)])

    def __len__(self) -> int:
        return self.bounds[-1][1]

    def blocks(self) -> Iterator[Block]:
        for (first_cell, first), (end_cell, end) in pairwise(self.bounds):
            names, strata, items = (column.to_numpy() for column in self.cells.read(slice(first_cell, end_cell)))
            starts = np.flatnonzero(np.diff(names, prepend=-1))
            layout = items.astype(np.int64), strata, np.append(starts, len(names))
            yield Block(slice(first, end), names[starts], csr_array(layout, shape=(end - first, self.strata)))

    def totals(self) -> np.ndarray:
        """The items of each stratum."""
        return sum((block.counts.sum(axis=0) for block in self.blocks()), np.zeros(self.strata, np.int64))

    def largest(self, count: int, least: float = 1) -> np.ndarray:
        """The positions of the largest groups that have at least so many items, largest first."""
        positions, sizes = np.zeros((2, 0), np.int64)
        for block in self.blocks():
            positions, sizes = np.r_[positions, block.positions], np.r_[sizes, block.sizes]
            order = np.argsort(-sizes, kind="stable")[:count]
            positions, sizes = positions[order], sizes[order]
        return positions[sizes >= least]

    def names_at(self, positions: np.ndarray) -> np.ndarray:
        """For a few groups."""
        ordered = np.sort(positions)
        some = [block.names[ordered[_within(block.rows, ordered)] - block.rows.start] for block in self.blocks()]
        return np.concatenate(some)[np.searchsorted(ordered, positions)]

    def counts_at(self, positions: np.ndarray) -> csr_array:
        """Groups x strata, for a few groups."""
        ordered = np.sort(positions)
        some = [block.counts[ordered[_within(block.rows, ordered)] - block.rows.start] for block in self.blocks()]
        return vstack(some, format="csr")[np.searchsorted(ordered, positions)]


def _shuffled(engine: Engine, members: Table, seed: int) -> Table:
    counted = engine.query("group_strata", members=members)
    draws = engine.transform(lambda rows: {"draw": mix(rows["number"].to_numpy(), seed)}, counted.select("number"))
    cells = engine.query("shuffled_strata", group_strata=counted.beside(draws))
    counted.beside(draws).discard()
    return cells


def _balanced(engine: Engine, members: Table, seed: int) -> Table:
    draws = engine.transform(lambda rows: {"draw": mix(rows["family"].to_numpy(), seed)}, members.select("family"))
    cells = engine.query("balanced_strata", {"bands": _BANDS, "run": _RUN}, members=members.beside(draws))
    draws.discard()
    return cells


@dataclass(frozen=True)
class Allocation:
    """Each change makes a new allocation and uses up the one before."""

    groups: GroupCounts
    table: Table  # the `part` of each group
    waiting: int  # in place of a part, for the groups that have none yet; also the number of parts

    @classmethod
    def start(cls, groups: GroupCounts, parts: int) -> "Allocation":
        sizes = np.diff([first for _, first in groups.bounds]).tolist()
        return cls(groups, groups.engine.tabulate(lambda size: {"part": np.full(size, parts, np.int8)}, sizes), parts)

    def blocks(self) -> Iterator[tuple[Block, np.ndarray]]:
        for block in self.groups.blocks():
            yield block, self.table.read(block.rows).to_series().to_numpy()

    def total(self, measure: Callable[[csr_array], csr_array]) -> np.ndarray:
        """A measure of the groups' counts, summed over each part and, in a last row, over the groups that wait."""
        sums = (sum_by_part(measure(block.counts), part, self.waiting + 1) for block, part in self.blocks())
        return sum(sums, next(sums))

    def loads(self) -> np.ndarray:
        """The `total` of the items of each stratum."""
        return self.total(lambda counts: counts)

    def changed(self, change: Callable[[Block, np.ndarray], None]) -> "Allocation":
        """After a function has changed the parts of each block in turn."""
        written = []
        for block, part in self.blocks():
            change(block, part := part.copy())
            written.append(self.groups.engine.write({"part": part}))
        self.table.discard()
        return replace(self, table=Table.concat(written))

    def moved(self, positions: np.ndarray, parts: np.ndarray) -> "Allocation":
        def move(block: Block, part: np.ndarray) -> None:
            own = _within(block.rows, positions)
            part[positions[own] - block.rows.start] = parts[own]

        return self.changed(move) if len(positions) else self

    def finish(self, numbers: np.ndarray) -> Table:
        """(group, part), with the parts numbered anew. The counts are used up too."""
        write, numbers = self.groups.engine.write, numbers.astype(np.int8)
        named = Table.concat([write({"group": block.names, "part": numbers[part]}) for block, part in self.blocks()])
        for used in (self.table, self.groups.cells):
            used.discard()
        return named


def sum_by_part(rows: csr_array | np.ndarray, part: np.ndarray, parts: int) -> np.ndarray:
    sums = cross_count(part, np.arange(len(part)), (parts, len(part))) @ rows
    return sums.toarray() if issparse(sums) else sums


def _within(rows: slice, positions: np.ndarray) -> np.ndarray:
    return (rows.start <= positions) & (positions < rows.stop)
