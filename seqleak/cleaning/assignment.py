"""Where every item goes, and why those that go nowhere were dropped."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from seqleak.cleaning.plan import REFERENCE, Comparison
from seqleak.cleaning.relations import RELATIONS, Between, Relations
from seqleak.cleaning.strata import DROPPED, Targets
from seqleak.core.settings import TEST
from seqleak.corpus.outputs import KIND as CORPUS
from seqleak.engine.engine import Engine
from seqleak.engine.selection import Selection
from seqleak.engine.tables import Table

BRIDGE, BALANCE, BETWEEN, DUPLICATE, CONFLICT = "bridge", "balance", "between", "duplicate", "conflict"
REASONS = (*(relation.name for relation in RELATIONS), REFERENCE, BRIDGE, BALANCE, CORPUS, BETWEEN, DUPLICATE, CONFLICT)
_DROP_COLUMNS = pl.Schema({"item": pl.Int32(), "reason": pl.Int8(), "linked": pl.Int32()})


@dataclass(frozen=True)
class Assignment:
    relations: Relations
    part_of: Table  # per item: its `part`, a position in the plan's parts, or DROPPED
    links: Table  # those that make the groups
    drops: Table  # per dropped `item`: its `reason`, a position in REASONS, and the item that it is `linked` to, if any
    targets: Targets | None = None  # what each part was to get, where that is not what it had
    warnings: tuple[str, ...] = ()

    @classmethod
    def of_input(cls, relations: Relations) -> "Assignment":
        """Every item in the split that it came in."""
        part_of = relations.engine.select(relations.items.table, part=pl.col("split").cast(pl.Int8))
        return cls(relations, part_of, relations.spanning, relations.engine.write(_DROP_COLUMNS.to_frame()))

    @property
    def kept(self) -> Selection:
        return Selection.where(self.part_of, pl.col("part") != DROPPED)

    def warning(self, text: str) -> "Assignment":
        return replace(self, warnings=(*self.warnings, text))

    def without_items(self, some: Table, reason: str) -> "Assignment":
        """Drop each `item`, for a reason that names no other."""
        code, linked = pl.lit(REASONS.index(reason), pl.Int8), pl.lit(None, pl.Int32)
        return self._without(self.relations.engine.select(some, "item", reason=code, linked=linked))

    def without_copies(self, condition: pl.Expr) -> "Assignment":
        """Drop the items that meet a condition on their `part` and on `Relations.reference_copies`."""
        described = self.relations.items.table.select("item").beside(self.part_of, self.relations.reference_copies)
        copies = self.relations.engine.select(described, "item", where=condition & (pl.col("part") != DROPPED))
        return self.without_items(copies, REFERENCE)

    def without_seen(self) -> "Assignment":
        """Drop the test items that a --corpus has seen."""
        described = self.relations.items.table.select("item").beside(self.part_of, self.relations.seen)
        seen = self.relations.engine.select(described, "item", where=pl.col("seen") & (pl.col("part") == TEST))
        return self.without_items(seen, CORPUS)

    def without_linked(self, links: Table, reason: str | None = None) -> "Assignment":
        """Drop the `item` of each link. Unless a reason is given, it is the kind of the item's strongest link."""
        if not links:
            return self
        engine = self.relations.engine
        strongest = engine.query("strongest_links", links=links)
        code = pl.lit(REASONS.index(reason), pl.Int8) if reason else pl.col("kind")
        drops = engine.select(strongest, "item", reason=code, linked=pl.col("partner"))
        return replace(self._without(drops), links=Table.concat([self.links, strongest]))

    def without_crossing(
        self,
        comparisons: Sequence[Comparison],
        from_earlier: bool = False,
        cut: bool = False,
        spared: Selection | None = None,
    ) -> "Assignment":
        """Drop the linked items of one side, again and again until an audit of what is left finds no link.

        An item that is `spared` goes only for a link to another such item.
        """
        before, after = None, self
        while after is not before:
            before = after
            with self.relations.among(before.kept) as between:
                for comparison in comparisons:
                    links = between(after.part_of, comparison, from_earlier=from_earlier, cut=cut)
                    if links and spared:
                        after = after._without_links_to(spared, between, comparison, from_earlier)
                        links = between(after.part_of, comparison, from_earlier=from_earlier)
                    after = after.without_linked(links, BRIDGE if cut else None)
        return after

    def _without_links_to(
        self, spared: Selection, between: Between, comparison: Comparison, from_earlier: bool
    ) -> "Assignment":
        """Drop the items that are not spared, on either side, if they are linked to the other."""
        after = self
        for side in (from_earlier, not from_earlier):
            owned = pl.col("part").is_in(comparison.earlier if side else [comparison.later])
            part_of = after.part_of
            hidden = spared & Selection.where(part_of, owned)
            visible = self.relations.engine.tabulate(partial(_without_rows, part_of, hidden), part_of.slices())
            after = after.without_linked(between(visible, comparison, from_earlier=side), BRIDGE)
        return after

    def _without(self, drops: Table) -> "Assignment":
        if not drops:
            return self
        engine = self.relations.engine
        part_of = reassigned(engine, self.part_of, engine.select(drops, "item", part=pl.lit(DROPPED, pl.Int8)))
        return replace(self, part_of=part_of, drops=Table.concat([self.drops, drops]))


def _without_rows(part_of: Table, hidden: Selection, rows: slice) -> pl.DataFrame:
    return part_of.read(rows).to_series().set(pl.Series(hidden.flags(rows)), DROPPED).to_frame()


def reassigned(engine: Engine, part_of: Table, moves: Table) -> Table:
    """The `part` of each item after some moves (item, part)."""
    new = engine.scatter(moves.select("item", new="part"), "item", len(part_of))
    moved = engine.select(part_of.beside(new), part=pl.coalesce("new", "part"))
    new.discard()
    return moved
