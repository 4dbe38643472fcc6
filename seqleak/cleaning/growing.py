"""--keep: the items of an earlier result stay, and new ones join their relatives."""

from dataclasses import replace

import polars as pl

from seqleak.cleaning.allocator import Allocator, by_group
from seqleak.cleaning.assignment import BRIDGE, Assignment, reassigned
from seqleak.cleaning.earlier import Earlier
from seqleak.cleaning.plan import Comparison
from seqleak.cleaning.relations import with_ends_as
from seqleak.cleaning.strata import DROPPED
from seqleak.engine.selection import Selection
from seqleak.engine.tables import Table
from seqleak.report.render.text import counted

_PART = pl.col("part")


def grow(assignment: Assignment, allocator: Allocator, earlier: Earlier) -> Assignment:
    relations = assignment.relations
    engine, plan, waiting = relations.engine, relations.plan, len(relations.plan.parts)
    before = earlier.part_of.select(before="part")
    known = pl.when(_PART == DROPPED).then(DROPPED).when(pl.col("before") == DROPPED).then(waiting).otherwise("before")
    assignment = replace(assignment, part_of=engine.select(assignment.part_of.beside(before), part=known.cast(pl.Int8)))
    assignment = _with_rest_placed(_beside_relatives(assignment, waiting), allocator, waiting)

    old, from_train = Selection.where(before, pl.col("before") != DROPPED), plan.spares_test
    comparisons = plan.comparisons[::-1] if from_train else plan.comparisons
    grown = assignment.without_crossing(comparisons, from_earlier=from_train, spared=old)
    if lost := (old & assignment.kept).count(engine) - (old & grown.kept).count(engine):
        grown = grown.warning(
            f"Dropped {counted(lost, 'item')} of {earlier.folder}, which links join to its other splits."
            + " --drop-from train keeps its test set whole." * (not from_train and not plan.k_folds)
        )
    if earlier.absent:
        absent = f"{counted(earlier.absent, 'item')} of {earlier.folder}"
        grown = grown.warning(f"The input lacks {absent}, so their relatives may now be in any split.")
    return grown


def _beside_relatives(assignment: Assignment, waiting: int) -> Assignment:
    """A new item that is linked to one earlier part joins it. One that is linked to several is dropped."""
    relations, part_of = assignment.relations, assignment.part_of
    engine = relations.engine
    with relations.among(assignment.kept) as between:
        links = Table.concat([between(part_of, Comparison(waiting, [part])) for part in range(waiting)])
    placed = engine.transform(lambda rows: rows.hstack(part_of.take(rows["partner"])), links)
    joining = engine.query("linked_parts", links=placed)
    moved = replace(assignment, part_of=reassigned(engine, part_of, joining))
    bridging = engine.select(joining, "item", "partner", "kind", where=pl.col("parts") > 1)
    return replace(moved, links=Table.concat([assignment.links, links])).without_linked(bridging, BRIDGE)


def _with_rest_placed(assignment: Assignment, allocator: Allocator, waiting: int) -> Assignment:
    """The other new items go in whole groups: where most of their links lead, or else where there is room."""
    relations, part_of = assignment.relations, assignment.part_of
    engine, unplaced = relations.engine, Selection.where(part_of, _PART.eq(waiting))
    groups = relations.groups(assignment.links, unplaced)

    def to_placed(rows: pl.DataFrame) -> pl.DataFrame:
        rows = pl.concat([rows, rows.with_columns(item="partner", partner="item")])
        rows = rows.filter(unplaced.flags(rows["item"].to_numpy()))
        rows = rows.hstack(part_of.take(rows["partner"])).filter(_PART.is_between(0, waiting - 1))
        return with_ends_as(groups, "group", rows)

    homes = engine.query("linked_parts", links=engine.transform(to_placed, assignment.links))
    home_of = by_group(engine, engine.scatter(homes.select("item", home="part"), "item", len(groups)), groups)
    part_of = engine.select(part_of.beside(home_of), part=pl.coalesce("home", "part"))
    free = Selection.where(part_of, _PART.eq(waiting))
    if free.count(engine):
        placed = engine.select(part_of, part=_PART.replace(waiting, DROPPED))
        allocated = allocator.beside(placed, free).allocate(groups).select(allocated="part")
        part_of = engine.select(placed.beside(allocated), part=pl.max_horizontal("part", "allocated"))
    return replace(assignment, part_of=part_of)
