"""From the group of each item to its part, and how good a split is."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from seqleak.cleaning.allocation import allocate
from seqleak.cleaning.assignment import Assignment, reassigned
from seqleak.cleaning.group_counts import GroupCounts
from seqleak.cleaning.plan import Plan
from seqleak.cleaning.resemblance import profiles
from seqleak.cleaning.strata import DROPPED, Miss, Strata, Targets, miss
from seqleak.core.settings import SPLITS, TEST, TRAIN
from seqleak.engine.engine import Engine
from seqleak.engine.selection import Selection
from seqleak.engine.tables import Table

FLAWLESS = (0, 0, 1)
_WORTH_OF_TOLERANCE = 0.05  # the share of the items that may be dropped to come one tolerance closer to the targets


class Grade(NamedTuple):
    miss: Miss
    missing_classes: int
    dropped: float  # share of the items

    @classmethod
    def of(cls, loads: np.ndarray, targets: Targets, strata: Strata) -> "Grade":
        missing = targets.needed & (loads @ strata.membership == 0)
        return cls(miss(loads, targets.items), int(missing.sum()), 1 - loads.sum() / targets.items.sum())

    @property
    def flaws(self) -> tuple[float, int, float]:
        """Coarse, so that no item is dropped for a slight gain."""
        return round(self.miss.excess_size, 1), self.missing_classes, max(np.ceil(self.miss.overall), 1)

    @property
    def cost(self) -> tuple[float, int, float]:
        """The same, for splits that pay for their balance with dropped items."""
        return *self.flaws[:2], self.dropped + _WORTH_OF_TOLERANCE * max(self.miss.overall, 0.5)


@dataclass(frozen=True)
class Allocator:
    engine: Engine
    ranks: Table  # `item` and `rank`
    strata: Strata
    targets: Targets
    kept: Selection
    barred: Table  # per item: whether it is `barred` from test
    seed: int
    varied: bool  # false for the released rule sets, whose splits stay as they were
    profiles: Table | None  # per item: its `length` and `gc`, where those are to be balanced

    @classmethod
    def of(cls, assignment: Assignment, strata: Strata) -> "Allocator":
        """For the items that are still kept."""
        relations = assignment.relations
        engine, plan, settings = relations.engine, relations.plan, relations.workspace.settings
        targets = _targets(plan, strata, strata.loads(engine, assignment.part_of, len(SPLITS)).sum(axis=0))
        has_test = plan.k_folds is None  # every fold is a test set in its turn, so none can be spared
        known = (pl.col("in_fit") | pl.col("seen")) & ~pl.col("in_test")
        barred = engine.select(relations.reference_copies.beside(relations.seen), barred=known & has_test)
        ranks, varied = relations.items.table.select("item", "rank"), settings.since("v3.0")
        described = profiles(relations.workspace) if varied else None
        return cls(engine, ranks, strata, targets, assignment.kept, barred, settings.seed, varied, described)

    def allocate(self, groups: Table) -> Table:
        """The `part` of each item. The groups with a barred item go first, to the parts other than test."""
        engine, targets, membership = self.engine, self.targets, self.strata.membership
        free, allocated = self.kept, []
        barring = engine.select(groups.beside(self.barred), "group", where=pl.col("barred"))
        if barring and (barred := self._in_groups(barring, groups)) and (barred & free).count(engine):
            counts, free = self._counts(groups, barred & free), free & ~barred
            fractions = np.where(np.arange(len(targets.items)) == TEST, 0, targets.fractions)
            fractions[TRAIN] += not fractions.any()  # with --keep, only test may have room
            outside = Targets(np.outer(fractions / fractions.sum(), counts.totals()), np.zeros_like(targets.needed))
            parts, loads = allocate(counts, outside, membership, self.seed, self.varied)
            targets = targets.after(loads, membership)
            allocated.append(parts)
        if free.count(engine):
            allocated.append(allocate(self._counts(groups, free), targets, membership, self.seed, self.varied)[0])
        of_groups = engine.scatter(Table.concat(allocated), "group", len(groups), part=DROPPED)
        part_of = by_group(engine, of_groups, groups)
        for used in (*allocated, of_groups):
            used.discard()
        return part_of

    def beside(self, part_of: Table, waiting: Selection) -> "Allocator":
        """For the items that wait for a part, when the others have theirs."""
        loads = self.strata.loads(self.engine, part_of, len(self.targets.items))
        return replace(self, kept=waiting, targets=self.targets.after(loads, self.strata.membership))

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

    def grade(self, part_of: Table) -> Grade:
        return Grade.of(self.loads(part_of), self.targets, self.strata)

    def loads(self, part_of: Table) -> np.ndarray:
        return self.strata.loads(self.engine, part_of, len(self.targets.items))

    def _in_groups(self, names: Table, groups: Table) -> Selection:
        named = self.engine.scatter(names, "group", len(groups), present="named")
        return Selection.where(by_group(self.engine, named, groups), pl.col("named"))

    def _counts(self, groups: Table, chosen: Selection) -> GroupCounts:
        described = groups.beside(self.strata.table, *[self.profiles] if self.profiles else [])
        members = chosen.rows(self.engine, described)
        counts = GroupCounts.of(self.engine, members, len(self.strata), self.seed)
        members.discard()
        return counts


def by_group(engine: Engine, of_groups: Table, groups: Table) -> Table:
    """Per item: the row that its group's name points to."""
    return engine.transform(lambda rows: of_groups.take(rows["group"]), groups, 1 << 19)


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
