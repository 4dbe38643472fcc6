"""manifest.tsv: what became of every item."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from seqleak.cleaning.assignment import REASONS, Assignment
from seqleak.core.settings import SPLITS
from seqleak.engine.engine import Engine
from seqleak.engine.tables import Table
from seqleak.items.table import ITEM_ID
from seqleak.report.render.text import spreadsheet_column

_KEPT, _MOVED, _ASSIGNED = range(len(REASONS), len(REASONS) + 3)
_OUTCOMES = (*REASONS, "kept", "moved", "assigned")


@dataclass(frozen=True)
class Manifest:
    table: Table  # per item: id, number, split, row, part, group, linked, and `outcome`, a position in _OUTCOMES
    parts: tuple[str, ...]
    had_split: bool
    reasons: dict[str, int]  # the items with each outcome
    groups: int
    largest_group: int

    @classmethod
    def of(cls, assignment: Assignment) -> "Manifest":
        relations = assignment.relations
        engine, parts, had_split = relations.engine, relations.plan.parts, relations.workspace.task.has_split
        drops = engine.scatter(assignment.drops, "item", len(relations.items))
        groups = _groups(assignment, drops)
        table = relations.items.table.select("id", "number", "split", "row").beside(assignment.part_of, drops)
        stayed = (pl.col("part") == pl.col("split")) & (parts == SPLITS)
        outcome = pl.when(stayed).then(_KEPT).otherwise(_MOVED) if had_split else pl.lit(_ASSIGNED)
        table = table.beside(groups, engine.select(table, outcome=pl.coalesce("reason", outcome).cast(pl.Int8)))
        counts = engine.count(table, "outcome").sort(pl.col("outcome") < _KEPT, "outcome")
        last, largest = pl.concat(engine.summarise(pl.DataFrame.max, groups)).max().row(0)
        return cls(table, parts, had_split, {_OUTCOMES[code]: n for code, n in counts.iter_rows()}, last + 1, largest)

    def assigned(self, start: int, stop: int) -> pl.DataFrame:
        """The `item_id` and `part` of consecutive items."""
        rows = slice(*(min(end, len(self.table)) for end in (start, stop)))
        return self.table.select("id", "number", "part").read(rows).select(ITEM_ID, "part")

    def write(self, engine: Engine, path: Path) -> None:
        with open(path, "wb") as file:
            file.writelines(engine.executor.map(self._text, self.table.slices()))

    def _text(self, some: slice) -> bytes:
        rows = self.table.read(some)
        linked = rows["linked"].is_not_null()
        partners = self.table.select("id", "number").take(rows["linked"].drop_nulls()).select(ITEM_ID).to_series()
        rows = rows.select(
            ITEM_ID,
            orig_split=_named(SPLITS, rows["split"]) if self.had_split else pl.lit(None, pl.String),
            new_split=_named([*self.parts, "dropped"], rows["part"]),
            group="group",
            reason=_named(_OUTCOMES, rows["outcome"]),
            linked_item=partners.clear(len(rows)).scatter(linked.arg_true(), partners),
            row="row",
        )
        ids = [spreadsheet_column(pl.col(name)).alias(name) for name in ("item_id", "linked_item")]
        return rows.with_columns(ids).write_csv(separator="\t", include_header=not some.start).encode()


def _groups(assignment: Assignment, drops: Table) -> Table:
    """Per item: a `group` that lies within one part, and its `size`. A dropped item follows its link."""
    relations, part_of = assignment.relations, assignment.part_of
    engine, ranks = relations.engine, relations.items.table.select("item", "rank")
    followed = engine.transform(
        lambda rows: part_of.take(rows["linked"].fill_null(rows["item"])), ranks.select("item").beside(drops)
    )
    members = ranks.beside(relations.groups(assignment.links).select(family="group"), followed)
    numbered = engine.query("manifest_groups", members=members)
    groups = engine.scatter(numbered.select("item", group="number", size="size"), "item", len(ranks))
    numbered.discard()
    return groups


def _named(names: Sequence[str], codes: pl.Series) -> pl.Series:
    """A code of -1 names the last."""
    return pl.Series(names, dtype=pl.Enum(names)).gather(codes.cast(pl.Int64))
