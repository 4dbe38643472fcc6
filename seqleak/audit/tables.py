"""The per-item and per-link tables that an audit writes. A column that no selected check needs is null."""

from collections.abc import Collection

import numpy as np
import polars as pl

from seqleak.checks import all_checks
from seqleak.checks import linked_kinds as declared_kinds
from seqleak.core.settings import DEV, SPLITS, TEST
from seqleak.engine.workspace import Workspace
from seqleak.items.features import MEANINGS, item_features
from seqleak.items.table import Items, items, low_information
from seqleak.links.crossings import LINK, Crossing, crossing
from seqleak.links.folds import folds
from seqleak.links.groups import item_groups
from seqleak.links.lookup import lookup
from seqleak.links.twins import twin_items

_COLUMNS = {
    "cv_fold": pl.Int8,
    "group": pl.Int32,
    "exact_dup": pl.Boolean,
    "containment": pl.Float32,
    "collinear": pl.Float32,
    "partner_item": pl.String,
    "lookup_pred": pl.String,
    "homolog": pl.Boolean,
    "identity": pl.Float32,
    "twin_shuffle": pl.Boolean,
    "twin_segment": pl.Boolean,
    "lowinfo": pl.Boolean,
    "leak": pl.Boolean,
    "leak_reason": pl.String,
}


def linked_kinds(checks: Collection[str]) -> list[str]:
    """The kinds of link that the selected checks look for."""
    return [kind.name for kind in declared_kinds(all_checks()[check] for check in checks)]


def _searches(workspace: Workspace) -> dict[int, Crossing]:
    searches = {split: crossing(workspace, split) for split in (DEV, TEST)}
    return {split: search for split, search in searches.items() if search.later.any() and search.earlier.any()}


def leak_links(workspace: Workspace, kinds: list[str]) -> pl.DataFrame:
    """LINK from dev and test to earlier splits, the strongest kind first."""
    found = [search.links(kind) for kind in kinds for search in _searches(workspace).values()]
    return pl.concat([pl.DataFrame(schema=LINK), *found])


def _identities(found: Items, numbers: pl.Series | np.ndarray) -> list[pl.Series]:
    split = pl.Series("split", SPLITS).gather(found.split[numbers])
    row = pl.Series("row", found.row[numbers], pl.Int64)
    return [found.ids.gather(numbers), split, found.labels.text.gather(numbers).alias("label"), row]


def links_table(workspace: Workspace, links: pl.DataFrame) -> pl.DataFrame:
    found = items(workspace)
    links = links.sort("item", maintain_order=True)
    item, partner = (pl.DataFrame(_identities(found, links[side].to_numpy())) for side in ("item", "partner"))
    order = ("split", "row", "item_id", "label")
    partner = partner.select(pl.col(name).alias(f"partner_{name.removeprefix('item_')}") for name in order)
    return pl.DataFrame([links["kind"], *item.select(order), *partner, *links.select("score", "strand", "offset")])


def items_table(workspace: Workspace, checks: Collection[str], links: pl.DataFrame, groups: bool) -> pl.DataFrame:
    found, kinds, has_sequences = items(workspace), linked_kinds(checks), bool(workspace.task.elements)
    shortcuts = any(all_checks()[check].uses_features for check in checks)
    strongest = links.unique("item", keep="first", maintain_order=True)
    reason = strongest["kind"].replace("coords", "window")
    columns = {"leak_reason": _scattered(len(found), strongest["item"], reason, None)}
    columns["leak"] = columns["leak_reason"].is_not_null()
    partners = strongest.select("item", "partner")
    if shortcuts:
        columns["cv_fold"] = pl.Series(folds(workspace).fold)
    if groups:
        columns["group"] = pl.Series(item_groups(workspace))
    if "near" in kinds:
        nearest = [lookup(workspace, split).partners.select("item", "partner") for split in _searches(workspace)]
        partners = pl.concat([partners, *(frame[np.argsort(found.rank[frame["partner"]])] for frame in nearest)])
        columns["lookup_pred"] = _lookup_answers(workspace)
    if has_sequences:
        columns |= _sequence_columns(workspace, kinds, links)
    partners = partners.unique("item", keep="first")
    columns["partner_item"] = _scattered(len(found), partners["item"], found.ids.gather(partners["partner"]), None)
    table = pl.DataFrame(_identities(found, np.arange(len(found))))
    table = table.with_columns(**{name: columns.get(name, pl.lit(None)).cast(kind) for name, kind in _COLUMNS.items()})
    if has_sequences and shortcuts:
        return table.hstack(item_features(workspace))
    return table.with_columns(pl.lit(None, pl.Float32).alias(f"f_{name}") for name in MEANINGS)


def _sequence_columns(workspace: Workspace, kinds: list[str], links: pl.DataFrame) -> dict[str, pl.Series]:
    size, searches = len(items(workspace)), _searches(workspace).values()

    def flags(pairs: pl.DataFrame) -> pl.Series:
        return _scattered(size, pairs["item"].unique(), True, False)

    columns = {
        "lowinfo": pl.Series(low_information(workspace).max(axis=1)),
        "exact_dup": flags(links.filter(kind="exact")),
    }
    if "near" in kinds and searches:
        best = pl.concat(search.matches for search in searches).group_by("item").agg(pl.max("containment", "collinear"))
        compared = pl.Series(np.any([search.later for search in searches], axis=0))
        for name in ("containment", "collinear"):
            columns[name] = _scattered(size, best["item"], best[name], 0.0).set(~compared, None)
    if "homology" in kinds and workspace.settings.aligner != "off":
        homologs = links.filter(kind="homology")
        columns |= {"homolog": flags(homologs), "identity": _scattered(size, homologs["item"], homologs["score"], None)}
    if "twin" in kinds:
        columns["twin_shuffle"], columns["twin_segment"] = (
            flags(twin_items(workspace, kind)) for kind in ("composition", "positional")
        )
    return columns


def _lookup_answers(workspace: Workspace) -> pl.Series:
    """The label that the lookup gives; null without a partner."""
    labels = items(workspace).labels
    answers = pl.repeat(None, len(labels.known), dtype=pl.String, eager=True)
    for split in _searches(workspace) if labels.kind in ("classification", "regression") else ():
        nearest = lookup(workspace, split)
        given = pl.Series(nearest.answer[nearest.covered])
        text = pl.Series(labels.classes).gather(given) if labels.classes else given.cast(pl.String)
        answers = answers.fill_null(_scattered(len(answers), pl.Series(np.flatnonzero(nearest.covered)), text, None))
    return answers


def _scattered(size: int, numbers: pl.Series, values: pl.Series | bool, default: float | None) -> pl.Series:
    """A column with the values at the given items, and the default elsewhere."""
    if isinstance(values, bool):
        values = pl.repeat(values, len(numbers), eager=True)
    source = np.full(size, len(values), np.uint32)
    source[numbers.to_numpy()] = np.arange(len(values))
    return values.extend_constant(default, 1).gather(source)
