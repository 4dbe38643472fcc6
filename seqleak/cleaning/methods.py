"""Which method a plan calls for."""

from dataclasses import replace

import polars as pl

from seqleak.cleaning.allocator import FLAWLESS, Allocator
from seqleak.cleaning.assignment import Assignment
from seqleak.cleaning.blocks import cut_into_blocks
from seqleak.cleaning.bridges import Cutter, allocate_pieces, without_bridges
from seqleak.cleaning.chromosomes import deal_chromosomes, on_named_chromosomes
from seqleak.cleaning.class_matching import with_matching_classes
from seqleak.cleaning.earlier import Earlier
from seqleak.cleaning.filtering import filter_splits
from seqleak.cleaning.growing import grow
from seqleak.cleaning.guards import ruins
from seqleak.cleaning.pairs import split_pairs
from seqleak.cleaning.relations import Relations
from seqleak.cleaning.repeats import without_repeats
from seqleak.cleaning.resplitting import resplit
from seqleak.cleaning.strata import Strata
from seqleak.core.settings import TEST
from seqleak.items.unseen import unseen_element
from seqleak.links.ties import CHROMOSOME


def assign(relations: Relations, strata: Strata, earlier: Earlier | None = None) -> Assignment:
    assignment, words = _without_leaks(relations, strata, earlier), relations.plan.balance
    return with_matching_classes(assignment, words) if words else assignment


def _without_leaks(relations: Relations, strata: Strata, earlier: Earlier | None) -> Assignment:
    plan, assignment = relations.plan, Assignment.of_input(relations)
    if plan.test_chroms:
        assignment = on_named_chromosomes(assignment, strata)
    assignment = without_repeats(assignment, earlier.part_of if earlier else None)
    if not plan.allocates:
        return filter_splits(assignment)
    assignment = assignment.without_copies(pl.col("in_test"))
    allocator = Allocator.of(assignment, strata)
    assignment = replace(assignment, targets=allocator.targets)
    if not allocator.targets.items.any():
        return assignment
    if earlier:
        return _without_barred(grow(assignment, allocator, earlier))
    return _without_barred(_allocated(assignment, allocator))


def _allocated(assignment: Assignment, allocator: Allocator) -> Assignment:
    """Whole groups where those can be balanced, or else the cut that the plan allows."""
    relations = assignment.relations
    plan, workspace = relations.plan, relations.workspace
    every_element = workspace.settings.unseen and unseen_element(workspace.task, workspace.settings) is None
    if every_element and relations.items.width > 1:
        return split_pairs(assignment, allocator)
    if plan.group_by == CHROMOSOME.name:
        if not allocator.varied and _stands(
            whole := _with_pieces(resplit(assignment, allocator), allocator), allocator
        ):
            return whole
        return deal_chromosomes(assignment, allocator)
    whole = resplit(assignment, allocator)
    best = _with_pieces(whole, allocator)
    if not _needs_cut(whole, allocator) or _stands(best, allocator):
        return best
    candidates = [best, *cut_into_blocks(whole, Cutter(whole), allocator)]
    return min(candidates, key=lambda candidate: allocator.grade(candidate.part_of).cost)


def _stands(assignment: Assignment, allocator: Allocator) -> bool:
    """A released rule set keeps every split that it used to write. Newer methods only replace its refusals."""
    return not allocator.varied and not ruins(assignment, allocator.strata)


def _needs_cut(whole: Assignment, allocator: Allocator) -> bool:
    return whole.relations.plan.drop_bridges and allocator.grade(whole.part_of).flaws != FLAWLESS


def _with_pieces(whole: Assignment, allocator: Allocator) -> Assignment:
    """With its large groups in pieces, if that is allowed and helps."""
    if not _needs_cut(whole, allocator) or not (of_pieces := allocate_pieces(whole.part_of, Cutter(whole), allocator)):
        return whole
    cut = without_bridges(replace(whole, part_of=of_pieces))
    # A dense group has no thin spot, so the cut may lose all that it was meant to free.
    return min(whole, cut, key=lambda candidate: allocator.grade(candidate.part_of).flaws)


def _without_barred(assignment: Assignment) -> Assignment:
    """Whole groups are kept out of test for what a reference or a corpus has. A cut can only drop those items."""
    plan, workspace = assignment.relations.plan, assignment.relations.workspace
    if plan.k_folds or not (workspace.references or workspace.settings.corpus):
        return assignment
    left = assignment.without_copies(pl.col("in_fit") & (pl.col("part") == TEST)).without_seen()
    return left if left is assignment else left.without_crossing(plan.comparisons)
