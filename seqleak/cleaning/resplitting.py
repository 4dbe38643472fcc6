"""Resplit mode, first splits and folds: whole groups are assigned anew."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from seqleak.cleaning.allocator import Allocator
from seqleak.cleaning.assignment import Assignment
from seqleak.cleaning.guards import ruins
from seqleak.cleaning.plan import Comparison
from seqleak.cleaning.relations import Between, Relations
from seqleak.cleaning.strata import DROPPED
from seqleak.engine.engine import Engine
from seqleak.engine.tables import Table

FEW_CHANGED = 0.1  # the share of the items up to which they are searched by themselves


def resplit(assignment: Assignment, allocator: Allocator) -> Assignment:
    """Allocate the groups, then search the result as an audit would, and join the groups that it finds linked."""
    relations, links, kept = assignment.relations, assignment.links, assignment.kept
    groups = relations.groups(links, kept)
    part_of, changed = allocator.allocate(groups), None
    # Further links would only make the groups larger, so a split that will be refused is not worth the searches.
    if allocator.varied and not relations.plan.force and ruins(replace(assignment, part_of=part_of), allocator.strata):
        return replace(assignment, part_of=part_of)
    with relations.among(kept) as between:
        while crossing := _crossing_links(relations, between, part_of, changed):
            links, groups = Table.concat([links, crossing]), relations.groups(crossing, start=groups)
            before, part_of = part_of, allocator.reunite(groups, part_of)
            if allocator.varied and relations.plan.k_folds:
                changed = _few_changed(relations.engine, before, part_of, crossing)
    return replace(assignment, part_of=part_of, links=links)


def _crossing_links(relations: Relations, between: Between, part_of: Table, changed: Table | None) -> Table:
    """Empty only if a whole search of every part finds none.

    New links mostly show at the items that have `changed`, and searching those first saves whole searches.
    """
    engine, comparisons = relations.engine, relations.plan.comparisons
    if changed:
        found = [between(some, one) for one in comparisons for some in _narrowed(engine, part_of, changed, one)]
        if any(found):
            return Table.concat(found)
    return Table.concat([between(part_of, comparison) for comparison in comparisons])


def _narrowed(engine: Engine, part_of: Table, changed: Table, comparison: Comparison) -> Iterator[Table]:
    """The parts with only the changed items in the later one, and then with only those in the others."""
    is_later = pl.col("part") == comparison.later
    for whole_side in (~is_later, is_later):
        part = pl.when(whole_side | pl.col("changed")).then("part").otherwise(DROPPED)
        yield engine.select(part_of.beside(changed), part=part)


def _few_changed(engine: Engine, before: Table, after: Table, crossing: Table) -> Table | None:
    """Per item: whether it has moved, or a link ended its search early. None where that holds for many."""
    linked = engine.scatter(crossing.select("item"), "item", len(after), present="linked")
    moved = pl.col("part") != pl.col("before")
    changed = engine.select(after.beside(before.select(before="part"), linked), changed=moved | pl.col("linked"))
    return changed if engine.totals(changed, count=pl.col("changed"))["count"] <= FEW_CHANGED * len(after) else None
