"""--unseen both: each family of sequences gets a part, and an item is kept where all of its families have the same.

The families of one element move at a time, each to where it keeps most items. A price on every part steers them
towards the fractions.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from seqleak.cleaning.allocator import FLAWLESS, Allocator
from seqleak.cleaning.assignment import BETWEEN, Assignment
from seqleak.cleaning.elements import elements_as_items
from seqleak.cleaning.group_counts import GroupCounts
from seqleak.cleaning.prices import Prices
from seqleak.cleaning.relations import RELATIONS, Relations
from seqleak.cleaning.strata import DROPPED
from seqleak.dna.hashing import mix
from seqleak.engine.selection import Selection
from seqleak.engine.tables import Frame, Table
from seqleak.items.table import items

_ROUNDS = 12
_FOLLOWS = -1  # in place of a family that only one item has, which goes wherever that item does
_ANY = np.iinfo(np.int8).max  # in place of its part
_CELLS = 1 << 21  # families x parts x strata that are weighed at a time


def split_pairs(assignment: Assignment, allocator: Allocator) -> Assignment:
    relations, kept = assignment.relations, assignment.kept
    engine = relations.engine
    part_of = allocator.allocate(relations.groups(assignment.links, kept))
    if allocator.grade(part_of).flaws != FLAWLESS:
        families = _Families.of(assignment, allocator)
        starts = [part_of, *(allocator.allocate(families.groups(axis)) for axis in range(relations.items.width))]
        part_of = min(map(families.improved, starts), key=lambda parts: allocator.grade(parts).cost)
    left_out = kept & Selection.where(part_of, pl.col("part") == DROPPED)
    assignment = assignment.without_items(left_out.rows(engine, relations.items.table.select("item")), BETWEEN)
    return replace(assignment, part_of=part_of).without_crossing(relations.plan.comparisons)


@dataclass(frozen=True)
class _Families:
    """An axis is an element of the items, or the ties that the user has asked for."""

    allocator: Allocator
    table: Table  # per item: its family on each axis, a number below `count`
    count: int
    on_axis: list[Selection]  # the families that occur on each

    @classmethod
    def of(cls, assignment: Assignment, allocator: Allocator) -> "_Families":
        relations, engine = assignment.relations, allocator.engine
        workspace, width, slots = relations.workspace, relations.items.width, len(relations.items.elements)
        untied = replace(workspace, task=replace(workspace.task, group_column=None))
        # The links have been judged on the pairs, so the kinds that count there count here throughout.
        kinds = tuple(kind.name for kind in relations.kinds)
        plan = replace(relations.plan, group_by="cluster", links=kinds, strict=True)
        single = Relations(untied.given(items, elements_as_items(engine, relations.items)), plan)
        of_slots, count = single.groups(single.spanning), slots + len(relations.items)
        is_tie = pl.col("kind").is_in([RELATIONS.index(tie) for tie in relations.ties])
        tied = relations.groups(engine.select(assignment.links, "item", "partner", where=is_tie))
        shared = [_shared(one, groups) for one, groups in ((single, of_slots), (relations, tied))]

        def of_items(rows: slice) -> Frame:
            own = of_slots.read(slice(rows.start * width, rows.stop * width)).to_series().to_numpy()
            ties = tied.read(rows).to_series().to_numpy()
            families = np.where(shared[0].flags(own), own, _FOLLOWS).reshape(-1, width)
            if relations.ties:
                families = np.column_stack([families, np.where(shared[1].flags(ties), ties + slots, _FOLLOWS)])
            for axis in range(1, width):  # a family that an item has twice counts once
                families[(families[:, :axis] == families[:, [axis]]).any(axis=1), axis] = _FOLLOWS
            alone = (families == _FOLLOWS).all(axis=1)
            families[alone, 0] = own[::width][alone]
            families[~allocator.kept.flags(rows)] = _FOLLOWS
            return {f"axis_{axis}": column.astype(np.int32) for axis, column in enumerate(families.T)}

        table = engine.tabulate(of_items, relations.items.table.slices())
        present = (engine.select(table, where=pl.col(axis) >= 0, family=pl.col(axis)) for axis in table.columns)
        return cls(allocator, table, count, [Selection.named_by(engine, one, "family", count) for one in present])

    def groups(self, axis: int) -> Table:
        """Per item: the `group` of those that share its family on one axis."""
        engine, ranks = self.allocator.engine, self.allocator.ranks
        family = pl.col(f"axis_{axis}")
        key = pl.when(family == _FOLLOWS).then(-1 - pl.col("rank")).otherwise(family)
        keys = engine.select(ranks.beside(self.table), "item", key=key)
        return engine.scatter(engine.query("item_groups", family_keys=keys), "item", len(ranks))

    def improved(self, start: Table) -> Table:
        """The best `part` per item on the way from a split in which families may still lie in several parts."""
        allocator, engine, axes = self.allocator, self.allocator.engine, len(self.on_axis)
        votes = engine.transform(_own_votes, self.table.beside(start))
        homes = engine.query("linked_parts", links=votes).select("item", "part")
        state, prices = engine.scatter(homes, "item", self.count, part=0), Prices.of(allocator.targets)
        part_of = best = self._parts(state)
        least = allocator.grade(best).cost
        for turn in range(_ROUNDS * axes):
            before, state = state, self._moved(state, prices, allocator.loads(part_of), turn)
            last, part_of = part_of, self._parts(state)
            prices = prices.adjusted(allocator.loads(part_of))
            if (cost := allocator.grade(part_of).cost) < least:
                best, least = part_of, cost
            for used in (before, *[last] * (last is not best)):
                used.discard()
        return best

    def _parts(self, state: Table) -> Table:
        """Per item: the `part` that its families share, given that of each family."""

        def shared_part(rows: pl.DataFrame) -> Frame:
            part = _common(_parts_of(state, rows.to_numpy()))
            return {"part": np.where(part == _ANY, DROPPED, part).astype(np.int8)}

        return self.allocator.engine.transform(shared_part, self.table)

    def _moved(self, state: Table, prices: Prices, loads: np.ndarray, turn: int) -> Table:
        engine, shape = self.allocator.engine, (len(loads) + 1, prices.strata)
        described = self.table.beside(self.allocator.strata.table)
        votes = engine.transform(partial(self._votes, state, prices, turn), described)
        moves = [engine.write(pl.Schema({"family": pl.Int32(), "new": pl.Int8()}).to_frame())]
        if votes:
            counts = GroupCounts.of(engine, votes, shape[0] * shape[1], self.allocator.seed + turn)
            loads = prices.pooled(loads)
            for block in counts.blocks():
                for first in range(0, len(block.names), step := max(_CELLS // counts.strata, 1)):
                    names = block.names[first : first + step]
                    cells = block.counts[first : first + step].toarray().reshape(-1, *shape)
                    new, loads = prices.choose(cells[:, :-1] + cells[:, -1:], state.column("part", names), loads)
                    moves.append(engine.write({"family": names, "new": new}))
            counts.cells.discard()
        new_parts = engine.scatter(Table.concat(moves), "family", self.count)
        moved = engine.select(state.beside(new_parts), part=pl.coalesce("new", "part"))
        for used in (votes, new_parts, *moves):
            used.discard()
        return moved

    def _votes(self, state: Table, prices: Prices, turn: int, rows: pl.DataFrame) -> Frame:
        """For each family that may move, and each item that it could keep: where, and in which stratum."""
        families, parts = rows.drop("stratum").to_numpy(), len(prices.shares)
        placed, strata, votes = _parts_of(state, families), prices.pool[rows["stratum"].to_numpy()], []
        for axis, own in enumerate(families.T):
            others = _common(np.delete(placed, axis, axis=1))
            useful = np.flatnonzero((own != _FOLLOWS) & (others != DROPPED))
            useful = useful[self._may_move(own[useful], turn)]
            cell = np.minimum(others[useful], parts).astype(np.int32) * prices.strata + strata[useful]
            votes.append(pl.DataFrame({"group": own[useful], "stratum": cell.astype(np.int32)}))
        return pl.concat(votes)

    def _may_move(self, families: np.ndarray, turn: int) -> np.ndarray:
        """Two families of one item should not move at once. Of those that occur on several axes, chance picks a few."""
        on = np.array([axis.flags(families) for axis in self.on_axis])
        lucky = mix(families, self.allocator.seed + (turn << 32)) % np.uint64(3) == 0
        return np.where(on.sum(axis=0) > 1, lucky, on[turn % len(on)])


def _shared(relations: Relations, groups: Table) -> Selection:
    """The names of the groups that have several members."""
    members = relations.items.table.select("rank").beside(groups)
    joined = relations.engine.select(members, "group", where=pl.col("rank") != pl.col("group"))
    return Selection.named_by(relations.engine, joined, "group", len(groups))


def _own_votes(rows: pl.DataFrame) -> pl.DataFrame:
    """As links from each family to the part of each of its items."""
    votes = rows.unpivot(index="part", value_name="item").filter(pl.col("item") != _FOLLOWS)
    return votes.select("item", "part", partner="item", kind=pl.lit(0))


def _parts_of(state: Table, families: np.ndarray) -> np.ndarray:
    parts = np.full(families.shape, _ANY, np.int8)
    parts[families != _FOLLOWS] = state.column("part", families[families != _FOLLOWS])
    return parts


def _common(parts: np.ndarray) -> np.ndarray:
    """Per row: the part that all agree on, which may be _ANY, or else DROPPED."""
    lowest = parts.min(axis=1)
    return np.where(((parts == lowest[:, None]) | (parts == _ANY)).all(axis=1), lowest, DROPPED)
