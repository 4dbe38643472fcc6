"""Why items belong together: the audit's links that count, and the ties that the user asks for.

A table of links has the columns `item`, `partner` and `kind`, which is a position in RELATIONS.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any

import polars as pl

from seqleak.cleaning.plan import REFERENCE, Comparison, Plan
from seqleak.core.kinds import KINDS, Kind
from seqleak.corpus.seen import held_out_items, require_usable, seen_flags, sightings
from seqleak.engine.components import merge_groups
from seqleak.engine.selection import Selection
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace
from seqleak.harm.counting import Ruling
from seqleak.items.table import items
from seqleak.links.copies import reference_copies
from seqleak.links.crossings import Crossing, occurrences_in
from seqleak.links.intervals import neighbours
from seqleak.links.spanning import spanning_links, spanning_ties, tie_values, ties
from seqleak.links.table import can_link
from seqleak.links.ties import LOCUS, TIES, Tie, asked_ties

Relation = Kind | Tie
RELATIONS: tuple[Relation, ...] = (*KINDS, *TIES)  # strongest first
LINK_COLUMNS = pl.Schema({"item": pl.Int32(), "partner": pl.Int32(), "kind": pl.Int8()})
Between = Callable[..., Table]  # like Relations.between


class Relations:
    def __init__(self, workspace: Workspace, plan: Plan, ruling: Ruling | None = None) -> None:
        """Without the `ruling` on a larger task, the links are judged on this one."""
        self.workspace, self.engine, self.plan = workspace, workspace.engine, plan
        self.items = items(workspace)
        self.ruling = ruling or Ruling(workspace, tuple(plan.kinds), plan.strict)
        self.kinds = self.ruling.counting_kinds([kind for kind in plan.kinds if can_link(workspace, kind)])
        self.ties = asked_ties(workspace, plan.group_by)

    @cached_property
    def spanning(self) -> Table:
        """Enough links to connect every group."""
        tied = spanning_ties(self.workspace, self.ties, self.plan.locus_gap)
        sieves = self.ruling.sieves(self.kinds)
        return self._stacked([*spanning_links(self.workspace, self.kinds, sieves=sieves), *tied])

    def between(self, part_of: Table, comparison: Comparison, from_earlier: bool = False, cut: bool = False) -> Table:
        """The links of each item of the later part to the earlier ones or, `from_earlier`, the other way round.

        Where groups are being `cut`, a locus only ties the items that are close to each other themselves.
        """
        sides = [pl.col("part") == comparison.later, pl.col("part").is_in(comparison.earlier)]
        owners, others = (Selection.where(part_of, side) for side in (sides[::-1] if from_earlier else sides))
        if not (owners.count(self.engine) and others.count(self.engine)):
            return self._stacked([])
        across = Crossing(owners, others, scored_on_partner=from_earlier)
        tables: list[tuple[Relation, Table]] = [
            (kind, self.ruling.counting_links(self.workspace, across, kind)) for kind in self.kinds
        ]
        tables += [(tie, self._tied(tie, across, cut)) for tie in self.ties]
        if any(kind.method in ("kmers", "alignments", "proteins") for kind in self.kinds):
            for side in (owners, others):  # a row per item, and nothing asks for this crossing again
                occurrences_in(self.workspace, side).discard()
        return self._stacked(tables)

    @contextmanager
    def among(self, kept: Selection) -> Iterator[Between]:
        """Yield `between` as an audit of only these items would answer it.

        What counts as an adapter, a twin that links or a significant hit depends on all the items that are there.
        """
        if kept.count(self.engine) in (0, len(self.items)):
            yield self.between
            return
        remaining = Relations(self.workspace.given(items, self.items.only(self.engine, kept)), self.plan, self.ruling)
        originals = remaining.items.table.select("original")

        def between(part_of: Table, comparison: Comparison, **how: Any) -> Table:
            renumbered = remaining.between(kept.rows(self.engine, part_of), comparison, **how)
            return self.engine.transform(partial(with_ends_as, originals, "original"), renumbered)

        yield between
        remaining.workspace.forget()
        for used in (remaining.items.table, remaining.items.elements):
            used.discard()

    def groups(self, joining: Table, kept: Selection | None = None, start: Table | None = None) -> Table:
        """Per item: its `group`, named by the lowest rank in it. An item that is not kept is alone in its group.

        The links join single items, or the groups of `start`.
        """
        joining = joining if kept is None else self.within(joining, kept)
        single = self.items.table.select(group="rank")
        return merge_groups(self.engine, start or single, joining.select(one="item", other="partner"))

    def within(self, some_links: Table, kept: Selection) -> Table:
        """The links with both ends among some items."""
        return self.engine.transform(
            lambda rows: rows.filter(kept.flags(rows["item"].to_numpy()) & kept.flags(rows["partner"].to_numpy())),
            some_links,
        )

    def count_links(self, some_links: Table) -> dict[Relation, int]:
        """The pairs of items that each kind links, strongest first."""
        counts = self.engine.fetch("link_counts", links=some_links)
        return {RELATIONS[kind]: pairs for kind, pairs in counts.iter_rows()}

    @cached_property
    def reference_copies(self) -> Table:
        """Per item: whether any --reference has a copy of it `in_fit`, its training data, and `in_test`.

        Each is false throughout unless the plan acts on it.
        """
        linking, dropping = REFERENCE in self.plan.links, self.plan.drop_reference
        copies = reference_copies(self.workspace).values() if linking or dropping else ()

        def flags(name: str, tables: list[Table]) -> Table:
            copied = (Table.concat(tables) if tables else self._stacked([])).select("item")
            return self.engine.scatter(copied, "item", len(self.items), present=name)

        in_fit = flags("in_fit", [copy.in_its_fit for copy in copies if linking])
        return in_fit.beside(flags("in_test", [copy.in_its_test for copy in copies if dropping]))

    @cached_property
    def seen(self) -> Table:
        """Per item: whether a --corpus has `seen` it. A new split can put any item in test, so then all are sought."""
        if not self.workspace.settings.corpus:
            return self.engine.scatter(self._stacked([]).select("item"), "item", len(self.items), present="seen")
        chosen = held_out_items(self.workspace) if self.plan.mode == "filter" else Selection(len(self.items))
        flags = seen_flags(self.workspace, require_usable(sightings(self.workspace, chosen)))
        return self.engine.select(flags, seen=pl.col("seen").fill_null(False))

    def _tied(self, tie: Tie, across: Crossing, cut: bool) -> Table:
        if tie is LOCUS and cut:
            return neighbours(self.workspace, self.plan.locus_gap, across.owners, across.others)
        sides = [
            side.rows(self.engine, tie_values(self.workspace, tie, self.plan.locus_gap))
            for side in (across.owners, across.others)
        ]
        tied = ties(self.workspace, *sides)
        for side in sides:
            side.discard()
        return tied

    def _stacked(self, tables: Iterable[tuple[Relation, Table]]) -> Table:
        pieces = [
            (RELATIONS.index(relation), pairs.select("item", "partner"), rows)
            for relation, pairs in tables
            if pairs
            for rows in pairs.slices()
        ]
        return self.engine.tabulate(_with_kind, pieces) if pieces else self.engine.write(LINK_COLUMNS.to_frame())


def _with_kind(piece: tuple[int, Table, slice]) -> pl.DataFrame:
    kind, pairs, rows = piece
    return pairs.read(rows).filter(pl.col("item") != pl.col("partner")).with_columns(kind=kind).cast(LINK_COLUMNS)


def with_ends_as(per_item: Table, column: str, some_links: pl.DataFrame) -> pl.DataFrame:
    """The links, with `item` and `partner` replaced by their values in a column."""
    return some_links.with_columns(**{end: per_item.column(column, some_links[end]) for end in ("item", "partner")})
