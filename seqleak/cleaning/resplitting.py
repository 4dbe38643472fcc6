"""Resplit mode, first splits and folds: whole groups are dealt anew."""

from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import polars as pl

from seqleak.cleaning.assignment import Assignment
from seqleak.cleaning.bridges import pieces
from seqleak.cleaning.dealing import deal, loads_of
from seqleak.cleaning.relations import UNCUTTABLE, Relations
from seqleak.cleaning.strata import DROPPED, Miss, Strata, Targets, cross_count, miss
from seqleak.core.settings import TEST, TRAIN

_SMALLEST_PIECE = 1 / 16  # of the smallest part; finer cuts cost more items than their balance is worth
_HUB = 3  # an item that this many others would be dropped for is dropped instead


@dataclass(frozen=True)
class _Dealer:
    """Deals and judges groups that are given as a number per item."""

    strata: Strata
    targets: Targets
    barred: np.ndarray  # the items that must not be test items
    seed: int

    def deal(self, group: np.ndarray) -> np.ndarray:
        counts, holds = self.strata.count(group, group.max() + 1), self.strata.holds
        part = np.full(counts.shape[0] + 1, DROPPED, np.int8)  # the last entry answers for DROPPED
        barred = np.unique(group[self.barred])
        free = np.setdiff1d(np.arange(counts.shape[0]), barred, assume_unique=True)
        targets = self.targets
        if len(barred):
            fractions = np.where(np.arange(len(targets.items)) == TEST, 0, targets.fractions)
            outside = np.outer(fractions / fractions.sum(), counts[barred].sum(axis=0))
            part[barred] = deal(counts[barred], Targets(outside, np.zeros_like(targets.needed)), holds, self.seed)
            loads = loads_of(counts[barred], part[barred], len(fractions))
            targets = Targets(np.maximum(targets.items - loads, 0), targets.needed & (loads @ holds == 0))
        if len(free):
            part[free] = deal(counts[free], targets, holds, self.seed)
        return part[group]

    def mend(self, group: np.ndarray, part: np.ndarray) -> np.ndarray:
        """The deal after groups were joined. A new one is the last resort, as it would need searches of its own."""
        gathered = self._gather(group, part)
        skewed = self.miss(gathered).overall > max(0.5, self.miss(part).overall + 0.1)
        return self.deal(group) if skewed or self.missing_classes(gathered) > self.missing_classes(part) else gathered

    def _gather(self, group: np.ndarray, part: np.ndarray) -> np.ndarray:
        """Move each group to the part where most of it is already."""
        kept, parts = group != DROPPED, len(self.targets.items)
        votes = cross_count(group[kept], part[kept], (group.max() + 1, parts))
        home = (
            parts - 1 - np.maximum.reduceat(votes.data * parts + parts - 1 - votes.indices, votes.indptr[:-1]) % parts
        )
        barred = group[self.barred]
        home[barred[home[barred] == TEST]] = TRAIN
        return np.where(kept, home[group], DROPPED).astype(np.int8)

    def miss(self, part: np.ndarray) -> Miss:
        return miss(self.strata.count(part, len(self.targets.items)).toarray(), self.targets.items)

    def flaws(self, part: np.ndarray) -> tuple[float, int, float]:
        """A coarse grade, so that no item is dropped for a slight gain."""
        excess_size, overall = self.miss(part)
        return round(excess_size, 1), self.missing_classes(part), max(np.ceil(overall), 1)

    def missing_classes(self, part: np.ndarray) -> int:
        return int((self.targets.needed & (self.strata.count_classes(part, len(self.targets.items)) == 0)).sum())


def resplit(relations: Relations, strata: Strata) -> Assignment:
    """Deal the groups, then search the result as an audit would, and join the groups that it finds linked."""
    plan = relations.plan
    in_reference_fit, in_reference_test = relations.copies_of_references
    kept = ~in_reference_test
    assignment = Assignment(np.zeros(len(kept), np.int8), relations.spanning, _targets(relations, strata, kept))
    assignment.drop(in_reference_test, "reference")
    if not kept.any() or assignment.targets is None:
        return assignment
    barred = in_reference_fit & kept & (plan.k_folds is None)  # every fold is a test set in its turn
    dealer = _Dealer(strata, assignment.targets, barred, relations.workspace.settings.seed)

    assignment.part = dealer.deal(relations.groups(assignment.links, kept))
    with relations.among(kept) as between:
        while len(crossing := pl.concat(between(*assignment.sides(*sides)) for sides in plan.comparisons)):
            assignment.links = pl.concat([assignment.links, crossing])
            assignment.part = dealer.mend(relations.groups(assignment.links, kept), assignment.part)
    if plan.drop_bridges and (part := _deal_pieces(relations, assignment, dealer)) is not None:
        cut = _without_bridges(relations, assignment, part)
        # A dense group has no thin place, so the cut may lose all that it was meant to free.
        return min(assignment, cut, key=lambda candidate: dealer.flaws(candidate.part))
    return assignment


def _targets(relations: Relations, strata: Strata, kept: np.ndarray) -> Targets:
    plan = relations.plan
    before = strata.count(relations.items.split, 3).toarray()
    totals = np.bincount(strata.of_item[kept], minlength=before.shape[1])
    if plan.k_folds:
        return Targets.by_fractions(totals, np.full(plan.k_folds, 1 / plan.k_folds), strata)
    if plan.fractions is None:
        targets = Targets.like(before, strata)
        return Targets(targets.items * totals / before.sum(axis=0), targets.needed)
    targets = Targets.by_fractions(totals, np.array(plan.fractions), strata)
    had = (before @ strata.holds > 0) & (np.array(plan.fractions) > 0)[:, None]  # unsplit data counts as train
    return Targets(targets.items, targets.needed | had)


def _deal_pieces(relations: Relations, assignment: Assignment, dealer: _Dealer) -> np.ndarray | None:
    """The deal of the largest pieces that can be balanced, or None if cutting is not needed or does not help."""
    best, least, flawless = None, dealer.flaws(assignment.part), (0, 0, 1)
    if least == flawless:
        return None
    kept = assignment.kept
    unit = relations.groups(assignment.links.filter(pl.col("kind").is_in(UNCUTTABLE)), kept)
    one, other = (unit[assignment.links[end].to_numpy()] for end in ("item", "partner"))
    holding = (one != DROPPED) & (other != DROPPED)
    sizes = dealer.targets.items.sum(axis=1)
    cap = sizes.max()
    while least != flawless and cap >= _SMALLEST_PIECE * sizes[sizes > 0].min():
        piece = pieces(np.bincount(unit[kept]), one[holding], other[holding], cap, dealer.seed)
        part = dealer.deal(relations.renumber(np.where(kept, piece[unit], DROPPED)))
        if (found := dealer.flaws(part)) < least:
            best, least = part, found
        cap /= 2
    return best


def _without_bridges(relations: Relations, uncut: Assignment, part: np.ndarray) -> Assignment:
    """A deal of pieces, less an end of every link between its parts."""
    cut, comparisons = deepcopy(uncut), relations.plan.comparisons
    cut.part = part
    for sides in comparisons:
        links = relations.between(*cut.sides(*sides), cut=True)
        cut.drop_linked(links.filter(pl.col("item").n_unique().over("partner") >= _HUB), "partner", "bridge")
    cut.drop_crossing(relations, comparisons, cut=True)
    return cut
