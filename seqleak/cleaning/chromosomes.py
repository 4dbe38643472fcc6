"""Whole chromosomes for each part: those that the user names, or a deal that cuts few links."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from seqleak.cleaning.allocator import FLAWLESS, Allocator, Grade, by_group
from seqleak.cleaning.assignment import Assignment
from seqleak.cleaning.bridges import Cutter, allocate_pieces
from seqleak.cleaning.group_counts import GroupCounts, sum_by_part
from seqleak.cleaning.relations import RELATIONS, with_ends_as
from seqleak.cleaning.strata import Strata, Targets
from seqleak.core.chromosomes import chromosome_name
from seqleak.core.errors import InputError
from seqleak.core.settings import DEV, TEST, TRAIN, flag
from seqleak.dna.hashing import combine, mix
from seqleak.engine.tables import Table
from seqleak.inputs.names import listed
from seqleak.links.ties import CHROMOSOME

_MOVABLE = 100  # of the largest chromosomes; smaller scaffolds stay where the allocation has put them
_STEPS = 4000
_WARMTH = 0.02  # a share of the items: at first, a step that costs this much is often taken


def on_named_chromosomes(assignment: Assignment, strata: Strata) -> Assignment:
    """Without coordinates, the values of --group-col stand for the chromosomes."""
    relations = assignment.relations
    engine, plan, table = relations.engine, relations.plan, relations.items.table
    column = "chrom" if "chrom" in table else "group"
    part, name = pl.lit(TRAIN), chromosome_name(pl.col(column))
    named: list[str] = []
    for option, split in (("dev_chroms", DEV), ("test_chroms", TEST)):
        given = pl.DataFrame({column: getattr(plan, option)}, {column: pl.String}).with_columns(name=name)
        is_named = name.is_in(given["name"].implode())
        present = engine.count(table, where=is_named, name=name)["name"]
        if len(missing := given.filter(~pl.col("name").is_in(present.implode()))):
            examples = table.select(column).read(table.slices()[0]).to_series().drop_nulls().unique(maintain_order=True)
            raise InputError(
                f"{flag(option)}: no item lies on {listed(missing[column], 5)}. The data has {listed(examples, 5)}."
            )
        if len(twice := given.filter(pl.col("name").is_in(named))):
            raise InputError(f"{listed(twice[column], 5)} cannot be in both --dev-chroms and --test-chroms.")
        named += given["name"].to_list()
        part = pl.when(is_named).then(split).otherwise(part)
    part_of = engine.select(table, part=part.cast(pl.Int8))
    loads = strata.loads(engine, part_of, len(plan.parts))
    if not loads[TRAIN].any():
        raise InputError("--test-chroms and --dev-chroms name every chromosome, which leaves none for train.")
    return replace(assignment, part_of=part_of, targets=Targets(loads, loads @ strata.membership > 0))


def deal_chromosomes(assignment: Assignment, allocator: Allocator) -> Assignment:
    """Chromosomes that links join stay together if that can be balanced. Otherwise one end of each cut link goes."""
    relations = assignment.relations
    part_of = allocator.allocate(relations.groups(assignment.links, assignment.kept))
    if allocator.grade(part_of).flaws != FLAWLESS:
        cutter = Cutter(assignment, lambda relation: relation is not CHROMOSOME)
        part_of = allocate_pieces(part_of, cutter, allocator) or allocator.allocate(cutter.units)
        part_of = _improved(assignment, cutter.units, part_of, allocator)
    dealt = replace(assignment, part_of=part_of)
    if relations.plan.k_folds:
        dealt = dealt.without_linked(_losing_ends(dealt, allocator.seed))
    return dealt.without_crossing(relations.plan.comparisons)


@dataclass(frozen=True)
class _Deals:
    """What it would cost to give the largest chromosomes other parts."""

    allocator: Allocator
    counts: np.ndarray  # chromosomes x strata
    settled: np.ndarray  # parts x strata: the items of all other chromosomes
    # Chromosomes x chromosomes, and then the others of each part: the items of one whose relative lies on the other.
    relatives: np.ndarray
    ordered: bool  # whether such an item is lost only to an earlier part, or else to any other half of the time

    def cost(self, part: np.ndarray) -> float:
        parts = np.arange(len(self.settled))
        member = (np.append(part, parts) == parts[:, None]).astype(float)
        loads, cut = self.settled + member[:, : len(part)] @ self.counts, member @ self.relatives @ member.T
        lost = np.tril(cut, -1).sum(axis=1) if self.ordered else (cut.sum(axis=1) - cut.diagonal()) / 2
        loads *= 1 - (lost / np.maximum(loads.sum(axis=1), 1))[:, None]
        grade = Grade.of(loads, self.allocator.targets, self.allocator.strata)
        return grade.miss.excess_size + grade.missing_classes + grade.cost[-1]


def _improved(assignment: Assignment, units: Table, part_of: Table, allocator: Allocator) -> Table:
    engine, kept, parts = allocator.engine, assignment.kept, len(allocator.targets.items)
    members = kept.rows(engine, units.beside(allocator.strata.table))
    groups = GroupCounts.of(engine, members, len(allocator.strata), allocator.seed)
    largest = groups.largest(_MOVABLE)
    counts, names = groups.counts_at(largest).toarray(), groups.names_at(largest)
    numbered = engine.write({"group": names, "row": np.arange(len(names))})
    row_of = by_group(engine, engine.scatter(numbered, "group", len(units)), units).beside(part_of)
    rows = engine.select(row_of, row=pl.coalesce("row", pl.col("part").cast(pl.Int64) + len(names)))

    start = engine.count(row_of, "row", "part", where=pl.col("row").is_not_null())["part"].to_numpy()
    ends = engine.transform(partial(with_ends_as, rows, "row"), _one_relative_each(assignment))
    one, other, count = (column.to_numpy() for column in engine.count(ends, "item", "partner"))
    relatives = np.zeros((len(names) + parts,) * 2)
    relatives[one, other] = count
    settled = allocator.loads(part_of) - sum_by_part(counts, start, parts)
    deals = _Deals(allocator, counts, settled, relatives, ordered=not assignment.relations.plan.k_folds)
    best = pl.Series(_annealed(deals, start), dtype=pl.Int8)
    return engine.select(row_of, part=pl.coalesce(pl.lit(best).gather("row"), "part"))


def _one_relative_each(assignment: Assignment) -> Table:
    """(item, partner). The known links would mislead, since they join a large family through a few of its members."""
    relations = assignment.relations
    by_kinship = pl.col("kind") != RELATIONS.index(CHROMOSOME)
    links = relations.engine.select(assignment.links, "item", "partner", where=by_kinship)
    families = relations.groups(links, assignment.kept).select(family="group")
    return relations.engine.query("family_rings", members=relations.items.table.select("item", "rank").beside(families))


def _annealed(deals: _Deals, start: np.ndarray) -> np.ndarray:
    """Random moves and swaps, of which ever fewer may make the deal worse."""
    wanted = np.flatnonzero(deals.allocator.targets.fractions)
    draws = mix(np.arange(4 * _STEPS), deals.allocator.seed).reshape(_STEPS, 4) / 2.0**64
    part = best = start
    cost = least = deals.cost(start)
    for step, (first, second, move, luck) in enumerate(draws):
        one, other, changed = int(first * len(part)), int(second * len(part)), part.copy()
        if move < 0.5:
            changed[one] = wanted[int(2 * move * len(wanted))]
        else:
            changed[[one, other]] = part[[other, one]]
        if changed[one] == part[one]:
            continue
        if (new := deals.cost(changed)) < cost - _WARMTH * (1 - step / _STEPS) ** 3 * np.log1p(-luck):
            part, cost = changed, new
        if cost < least:
            best, least = part, cost
    return best


def _losing_ends(assignment: Assignment, seed: int) -> Table:
    """The known links between folds, with the end to drop as the `item`. Chance picks it, so folds lose alike."""
    relations = assignment.relations
    described = relations.items.table.select("rank").beside(assignment.part_of)

    def losing(links: pl.DataFrame) -> pl.DataFrame:
        ours, theirs = (described.take(links[end]) for end in ("item", "partner"))
        ranks = np.sort([ours["rank"], theirs["rank"]], axis=0)
        turned = pl.Series(mix(combine(*ranks), seed) % np.uint64(2) == (ours["rank"] < theirs["rank"]).to_numpy())
        item, partner = links["item"], links["partner"]
        links = links.with_columns(item=partner.zip_with(turned, item), partner=item.zip_with(turned, partner))
        return links.filter(ours["part"] != theirs["part"])

    return relations.engine.transform(losing, relations.within(assignment.links, assignment.kept))
