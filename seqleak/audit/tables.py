"""The per-item and per-link tables that an audit writes. A column that no selected check needs is null."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import product

import numpy as np
import polars as pl

from seqleak.checks import Check, linked_kinds
from seqleak.core.kinds import DISTANT, EXACT, HOMOLOGY, KINDS, NEAR, TRANSLATED, TWIN, Kind
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table
from seqleak.harm.counting import judged_links
from seqleak.harm.families import has_families, item_families
from seqleak.harm.predictions import smooth_predictions
from seqleak.items.features import MEANINGS, all_features, by_element
from seqleak.items.reading import is_informative
from seqleak.items.table import ITEM_ID, Items, items
from seqleak.links.crossings import held_out_crossings, item_matches
from seqleak.links.folds import folds
from seqleak.links.groups import item_groups
from seqleak.links.lookup import lookup
from seqleak.links.table import EXTENT_COLUMNS, STRAND, can_link, stacked_links
from seqleak.links.twins import twin_items
from seqleak.search.coding import coding_items

_COLUMNS = {
    "cv_fold": pl.Int8,
    "group": pl.Int32,
    "family": pl.Int32,
    "exact_dup": pl.Boolean,
    "containment": pl.Float32,
    "collinear": pl.Float32,
    "partner_item": pl.String,
    "lookup_pred": pl.String,
    "smooth_pred": pl.String,
    "smooth_score": pl.Float32,
    "homolog": pl.Boolean,
    "identity": pl.Float32,
    "translated": pl.Boolean,
    "distant": pl.Boolean,
    "twin_shuffle": pl.Boolean,
    "twin_segment": pl.Boolean,
    "lowinfo": pl.Boolean,
    "leak": pl.Boolean,
    "leak_reason": pl.String,
}
_ALIGNMENT_COLUMNS = {"homolog", "distant", "leak"}  # false only for an item that was searched
_TWIN_COLUMNS = {"twin_shuffle": "composition", "twin_segment": "positional"}


def held_out_links(workspace: Workspace, checks: Collection[Check]) -> Table:
    """The stacked links of dev and test, of the kinds that the checks ask for."""
    wanted = product(held_out_crossings(workspace), linked_kinds(checks))
    return stacked_links(workspace, [(kind, judged_links(workspace, across, kind)) for across, kind in wanted])


def links_table(workspace: Workspace, links: Table) -> Table:
    task_items = items(workspace)

    def named(rows: pl.DataFrame) -> pl.DataFrame:
        item, partner = (
            task_items.describe(rows[side]).select("split", "row", "item_id", "label") for side in ("item", "partner")
        )
        partner = partner.rename(lambda name: f"partner_{name.removeprefix('item_')}")
        offset = pl.col("diagonal").alias("offset")
        return rows.select("kind", *item, *partner, "score", STRAND.alias("strand"), offset, *EXTENT_COLUMNS, "counts")

    return workspace.engine.transform(named, workspace.engine.query("ordered_links", links=links))


@table
def similarities(workspace: Workspace) -> Table:
    """(item, containment, collinear) for the dev and test items that share k-mers with an earlier one."""
    matches = Table.concat([item_matches(workspace, across) for across in held_out_crossings(workspace)])
    return workspace.engine.query("item_similarity", item_matches=matches.select("item", "containment", "collinear"))


def items_table(workspace: Workspace, checks: Collection[Check], links: Table) -> Table:
    engine, task_items, kinds = workspace.engine, items(workspace), linked_kinds(checks)
    crossings, shortcuts = held_out_crossings(workspace), any(check.uses_features for check in checks)

    def per_item(rows: Table, **defaults: float | str) -> Table:
        return engine.scatter(rows, "item", len(task_items), **defaults)  # type: ignore[arg-type]

    tables = [per_item(engine.query("item_leaks", {"aligned_kind": HOMOLOGY.name}, links=links), kinds=0)]
    columns = {
        "leak": pl.col("kind").is_not_null(),
        "leak_reason": pl.col("kind").replace({kind.name: kind.leak_reason for kind in KINDS}),
    }
    if shortcuts:
        tables.append(folds(workspace).table.select(cv_fold="fold"))
    if NEAR in kinds:
        tables.append(item_groups(workspace))
    if has_families(workspace, kinds):
        tables.append(item_families(workspace, kinds))
    if NEAR in kinds and crossings:
        answers = Table.concat([lookup(workspace, across).answers for across in crossings])
        tables.append(per_item(answers.select("item", "answer", nearest="partner")))
        columns |= {
            "partner": pl.coalesce("partner", "nearest"),
            "lookup_pred": _as_label(task_items, pl.col("answer")),
        }
    has_impact = workspace.settings.since("v3.0") and (NEAR in kinds or workspace.settings.corpus)
    if has_impact and (predicted := smooth_predictions(workspace, tables[0].select("partner"))):
        tables.append(per_item(predicted))
    if task_items.width:
        columns["exact_dup"] = _has(EXACT)
    if task_items.width and NEAR in kinds and crossings:
        tables.append(per_item(similarities(workspace), containment=0.0, collinear=0.0))
        compared = pl.col("split") > task_items.tally["split"].min()
        columns |= {name: pl.when(compared).then(name) for name in ("containment", "collinear")}
    if HOMOLOGY in kinds and can_link(workspace, HOMOLOGY):
        columns["homolog"] = _has(HOMOLOGY)
    if TRANSLATED in kinds and can_link(workspace, TRANSLATED):
        tables.append(per_item(coding_items(workspace).rows(engine, task_items.table.select("item")), present="coding"))
        columns["translated"] = pl.when("coding").then(_has(TRANSLATED))
    if DISTANT in kinds and can_link(workspace, DISTANT):
        columns["distant"] = _has(DISTANT)
    if task_items.width and TWIN in kinds:
        for name, kind in _TWIN_COLUMNS.items():
            twins = engine.query("distinct_positions", listed=twin_items(workspace, kind).select(position="item"))
            tables.append(per_item(twins.select(item="position"), present=name))
    if any(kind.method == "alignments" for kind in kinds) and (left_out := _not_aligned(workspace)):
        tables.append(per_item(left_out, present="not_aligned"))
        for name in columns.keys() & _ALIGNMENT_COLUMNS:
            columns[name] = pl.when(columns[name] | ~pl.col("not_aligned")).then(columns[name])
    rows = task_items.table.select("id", "number", "split", "label", "row").beside(*tables)
    features = all_features(workspace) if task_items.width and shortcuts else []
    return engine.tabulate(
        _Assembly(task_items, rows, columns, features, workspace.criteria.min_acgt).read, rows.slices()
    )


def _not_aligned(workspace: Workspace) -> Table | None:
    """Each `item` outside the sample that an outside aligner is given."""
    numbers = items(workspace).table.select("item")
    left_out = [across.owners & ~across.aligned for across in held_out_crossings(workspace) if across.aligned]
    return Table.concat([some.rows(workspace.engine, numbers) for some in left_out]) if left_out else None


def _has(kind: Kind) -> pl.Expr:
    return (pl.col("kinds") & (1 << KINDS.index(kind))) > 0


def _as_label(task_items: Items, answer: pl.Expr) -> pl.Expr:
    if task_items.labels.kind == "classification":
        return pl.lit(pl.Series(task_items.labels.classes)).gather(answer.cast(pl.Int32))
    return answer if task_items.labels.kind == "regression" else pl.lit(None)


@dataclass(frozen=True)
class _Assembly:
    items: Items
    rows: Table  # per item
    columns: dict[str, pl.Expr]  # of those rows
    features: list[Table]  # per slot
    min_acgt: float

    def read(self, some: slice) -> pl.DataFrame:
        rows, width = self.rows.read(some).with_columns(**self.columns), self.items.width
        slots = slice(some.start * width, some.stop * width)
        linked = rows["partner"].is_not_null()
        partner_ids = self.items.describe(rows["partner"].drop_nulls())["item_id"]
        rows = rows.with_columns(partner_item=pl.lit(partner_ids).gather(pl.when(linked).then(linked.cum_sum() - 1)))
        if width:
            informative = self.items.elements.select("acgt", "length").read(slots).select(is_informative(self.min_acgt))
            rows = rows.with_columns(lowinfo=np.logical_not(informative.to_numpy()).reshape(-1, width).any(axis=1))
        typed = {name: (pl.col(name) if name in rows else pl.lit(None)).cast(kind) for name, kind in _COLUMNS.items()}
        features: dict[str, pl.Series | pl.Expr] = {
            name: column for group in self.features for name, column in by_element(group.read(slots), width).items()
        }
        named = {
            f"f_{name}": column
            for name, column in (features or dict.fromkeys(MEANINGS, pl.lit(None, pl.Float32))).items()
        }
        return rows.select(ITEM_ID, self.items.split_name, "label", "row", **typed, **named)
