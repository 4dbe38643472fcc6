"""Items of several sequences that copy one earlier item in every element."""

import numpy as np
import polars as pl

from seqleak.dna.hashing import combine
from seqleak.engine.workspace import Workspace
from seqleak.items.sequences import distinct_sequences
from seqleak.items.table import items
from seqleak.links.crossings import Crossing
from seqleak.links.groups import element_groups
from seqleak.search.matches import measure

MAX_HOLDERS = 32  # earlier items that are tried per sequence


def copied_items(workspace: Workspace, search: Crossing, near: float) -> pl.DataFrame:
    """(item, partner, score): the score is the containment of the element that is copied least."""
    distinct, families = distinct_sequences(workspace), element_groups(workspace)
    pairs = _candidates(workspace, search, near)
    item, partner = pairs["item"].to_numpy(), pairs["partner"].to_numpy()
    # Axes: pair, element of the item, element of the partner.
    query, target = np.broadcast_arrays(distinct.of[item][:, :, None], distinct.of[partner][:, None, :])
    usable = (query >= 0) & (target >= 0)
    containment = (usable & (distinct.canonical[query] == distinct.canonical[target])).astype(float)
    related = usable & ((families[item][:, :, None] == families[partner][:, None, :]) | (near < 0.5))
    unknown = related & (containment < 1) & related.any(axis=2).all(axis=1)[:, None, None]
    wanted = pl.DataFrame({"query": query[unknown], "target": target[unknown]})
    measured = wanted.join(
        measure(workspace, wanted.unique().sort(pl.all())), on=["query", "target"], maintain_order="left"
    )
    containment[unknown] = measured["containment"].to_numpy()
    scored = pairs.with_columns(score=containment.max(axis=2).min(axis=1)).filter(pl.col("score") >= near)
    return search.best(scored, "score")


def _candidates(workspace: Workspace, search: Crossing, near: float) -> pl.DataFrame:
    """Earlier items that hold a copy of one element, or the same sequences or families in some order."""
    found, distinct = items(workspace), distinct_sequences(workspace)
    earlier, later = found.by_key[search.earlier[found.by_key]], np.flatnonzero(search.later).astype(np.int32)
    holders = pl.DataFrame(
        {"partner": np.repeat(earlier, distinct.of.shape[1]), "target": distinct.of[earlier].ravel()}
    )
    close = search.matches.filter(pl.col("containment") >= near).select("item", "target")
    frames = [close.join(holders.group_by("target").head(MAX_HOLDERS), on="target").select("item", "partner")]
    for parts in (found.canonical, element_groups(workspace)):
        key = combine(*np.sort(parts, axis=1).T)
        alike = pl.DataFrame({"partner": earlier, "key": key[earlier]}).group_by("key").head(MAX_HOLDERS)
        frames.append(pl.DataFrame({"item": later, "key": key[later]}).join(alike, on="key").select("item", "partner"))
    return pl.concat(frames).unique()
