"""Resplit mode, first splits and folds: whole groups are assigned anew."""

from dataclasses import replace

from seqleak.cleaning.allocator import Allocator
from seqleak.cleaning.assignment import Assignment
from seqleak.cleaning.guards import ruins
from seqleak.engine.tables import Table


def resplit(assignment: Assignment, allocator: Allocator) -> Assignment:
    """Allocate the groups, then search the result as an audit would, and join the groups that it finds linked."""
    relations, links, kept = assignment.relations, assignment.links, assignment.kept
    groups = relations.groups(links, kept)
    part_of = allocator.allocate(groups)
    # Further links would only make the groups larger, so a split that will be refused is not worth the searches.
    if allocator.varied and not relations.plan.force and ruins(replace(assignment, part_of=part_of), allocator.strata):
        return replace(assignment, part_of=part_of)
    with relations.among(kept) as between:
        while crossing := Table.concat([between(part_of, comparison) for comparison in relations.plan.comparisons]):
            links, groups = Table.concat([links, crossing]), relations.groups(crossing, start=groups)
            part_of = allocator.reunite(groups, part_of)
    return replace(assignment, part_of=part_of, links=links)
