"""Resplit mode, first splits and folds: whole groups are assigned anew."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from seqleak.cleaning.allocation import allocate
from seqleak.cleaning.assignment import Assignment, reassigned
from seqleak.cleaning.bridges import Cutter, without_bridges
from seqleak.cleaning.group_counts import GroupCounts
from seqleak.cleaning.plan import Plan
from seqleak.cleaning.relations import Relations
from seqleak.cleaning.strata import DROPPED, Miss, Strata, Targets, miss
from seqleak.core.settings import SPLITS, TEST, TRAIN
from seqleak.engine.engine import Engine
from seqleak.engine.selection import Selection
from seqleak.engine.tables import Table

_SMALLEST_PIECE = 1 / 16  # of the smallest part; finer cuts cost more items than their balance is worth
_FLAWLESS = (0, 0, 1)


class _Grade(NamedTuple):
    miss: Miss
    missing_classes: int

    @property
    def flaws(self) -> tuple[float, int, float]:
        """Coarse, so that no item is dropped for a slight gain."""
        return round(self.miss.excess_size, 1), self.missing_classes, max(np.ceil(self.miss.overall), 1)


@dataclass(frozen=True)
class _Allocator:
    """From the `group` of each item to its `part`."""

    engine: Engine
    ranks: Table  # `item` and `rank`
    strata: Strata
    targets: Targets
    kept: Selection
    barred: Table  # per item: whether it is `barred` from test
    seed: int

    def allocate(self, groups: Table) -> Table:
        """The groups with a barred item go first, to the parts other than test."""
        engine, targets, membership = self.engine, self.targets, self.strata.membership
        free, allocated = self.kept, []
        if barring := engine.select(groups.beside(self.barred), "group", where=pl.col("barred")):
            named = engine.scatter(barring, "group", len(groups), present="barred")
            barred = Selection.where(_by_group(engine, named, groups), pl.col("barred"))
            counts, free = self._counts(groups, barred), free & ~barred
            fractions = np.where(np.arange(len(targets.items)) == TEST, 0, targets.fractions)
            outside = Targets(np.outer(fractions / fractions.sum(), counts.totals()), np.zeros_like(targets.needed))
            parts, loads = allocate(counts, outside, membership, self.seed)
            targets = Targets(np.maximum(targets.items - loads, 0), targets.needed & (loads @ membership == 0))
            allocated.append(parts)
        if free.count(engine):
            allocated.append(allocate(self._counts(groups, free), targets, membership, self.seed)[0])
        of_groups = engine.scatter(Table.concat(allocated), "group", len(groups), part=DROPPED)
        part_of = _by_group(engine, of_groups, groups)
        for used in (*allocated, of_groups):
            used.discard()
        return part_of

    def _counts(self, groups: Table, chosen: Selection) -> GroupCounts:
        members = chosen.rows(self.engine, groups.beside(self.strata.table))
        counts = GroupCounts.of(self.engine, members, len(self.strata), self.seed)
        members.discard()
        return counts

    def reunite(self, groups: Table, part_of: Table) -> Table:
        """The parts after groups were joined: each moves to where most of it is, unless that upsets the balance.

        A new allocation is the last resort, as it would need searches of its own.
        """
        members = self.ranks.beside(groups.select(family="group"), part_of, self.barred)
        moves = self.engine.query("majority_parts", {"train": TRAIN, "test": TEST}, members=members)
        reunited = reassigned(self.engine, part_of, moves)
        before, after = self.grade(part_of), self.grade(reunited)
        skewed = after.miss.overall > max(0.5, before.miss.overall + 0.1)
        return self.allocate(groups) if skewed or after.missing_classes > before.missing_classes else reunited

    def grade(self, part_of: Table) -> _Grade:
        loads = self.strata.loads(self.engine, part_of, len(self.targets.items))
        missing = self.targets.needed & (loads @ self.strata.membership == 0)
        return _Grade(miss(loads, self.targets.items), int(missing.sum()))


def _by_group(engine: Engine, of_groups: Table, groups: Table) -> Table:
    """Per item: the row that its group's name points to."""
    return engine.transform(lambda rows: of_groups.take(rows["group"]), groups, 1 << 19)


def resplit(relations: Relations, strata: Strata) -> Assignment:
    """Allocate the groups, then search the result as an audit would, and join the groups that it finds linked."""
    engine, plan = relations.engine, relations.plan
    assignment = Assignment.of_input(relations).without_copies(pl.col("in_test"))
    totals = strata.loads(engine, assignment.part_of, len(SPLITS)).sum(axis=0)
    kept, targets = assignment.kept, _targets(plan, strata, totals)
    if not totals.any():
        return replace(assignment, targets=targets)
    has_test = plan.k_folds is None  # every fold is a test set in its turn, so none can be spared
    known = pl.col("in_fit") | pl.col("seen")
    barred = engine.select(
        relations.reference_copies.beside(relations.seen), barred=known & ~pl.col("in_test") & has_test
    )
    ranks = relations.items.table.select("item", "rank")
    allocator = _Allocator(engine, ranks, strata, targets, kept, barred, relations.workspace.settings.seed)

    links = assignment.links
    groups = relations.groups(links, kept)
    part_of = allocator.allocate(groups)
    with relations.among(kept) as between:
        while crossing := Table.concat([between(part_of, comparison) for comparison in plan.comparisons]):
            links, groups = Table.concat([links, crossing]), relations.groups(crossing, start=groups)
            part_of = allocator.reunite(groups, part_of)
    assignment = replace(assignment, part_of=part_of, links=links, targets=targets)
    if plan.drop_bridges and (of_pieces := _allocate_pieces(assignment, groups, allocator)):
        cut = without_bridges(replace(assignment, part_of=of_pieces))
        # A dense group has no thin spot, so the cut may lose all that it was meant to free.
        return min(assignment, cut, key=lambda candidate: allocator.grade(candidate.part_of).flaws)
    return assignment


def _targets(plan: Plan, strata: Strata, totals: np.ndarray) -> Targets:
    """`totals` has the items of each stratum that are kept."""
    before, membership = strata.before, strata.membership
    if plan.k_folds:
        return Targets.by_fractions(totals, np.full(plan.k_folds, 1 / plan.k_folds), membership)
    if plan.fractions is None:
        targets = Targets.like(before, membership)
        return Targets(targets.items * totals / before.sum(axis=0), targets.needed)
    targets = Targets.by_fractions(totals, np.array(plan.fractions), membership)
    had = (before @ membership > 0) & (np.array(plan.fractions) > 0)[:, None]  # unsplit data counts as train
    return Targets(targets.items, targets.needed | had)


def _allocate_pieces(assignment: Assignment, groups: Table, allocator: _Allocator) -> Table | None:
    """The parts from the largest pieces that can be balanced, or None if cutting is not needed or does not help."""
    best, least = None, allocator.grade(assignment.part_of).flaws
    if least == _FLAWLESS:
        return None
    cutter, sizes = Cutter(assignment, groups), allocator.targets.items.sum(axis=1)
    cap = sizes.max()
    while least != _FLAWLESS and cap >= _SMALLEST_PIECE * sizes[sizes > 0].min():
        pieces = cutter.cut(cap)
        part_of = allocator.allocate(pieces)
        pieces.discard()
        if (flaws := allocator.grade(part_of).flaws) < least:
            best, least = part_of, flaws
        cap /= 2
    return best
