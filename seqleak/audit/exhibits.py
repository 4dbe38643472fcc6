"""What the card draws: similarity to the fit splits by class, and a few leaked pairs side by side."""

from typing import Any

import numpy as np
import polars as pl
from rapidfuzz.distance import Levenshtein

from seqleak.core.settings import TEST
from seqleak.dna.sequences import decode
from seqleak.engine.workspace import Workspace
from seqleak.items.sequences import distinct_sequences
from seqleak.items.table import items
from seqleak.links.crossings import crossing

MAX_SERIES, BINS, EXCERPT, MAX_PAIRS = 8, 20, 100, 6


def similarity_plot(workspace: Workspace, table: pl.DataFrame) -> dict[str, Any] | None:
    """A histogram per class of the share of each test item that one earlier item has."""
    found = items(workspace)
    if workspace.task.elements:
        label, shared = "share of k-mers found in the nearest train or dev sequence", table["containment"]
    else:
        links, label = crossing(workspace, TEST).links("coords"), "share of bases that overlap a train or dev item"
        shared = pl.Series(np.bincount(links["item"].to_numpy(), links["score"].to_numpy(), len(found)))
    if found.test.all() or not shared.filter(found.test).count():
        return None
    names = found.labels.text if found.labels.kind == "classification" else found.labels.text.clear(len(found))
    frame = pl.DataFrame({"name": names.fill_null("test items"), "shared": shared}).filter(found.test)
    largest = frame["name"].value_counts().sort("count", "name", descending=[True, False])["name"][:MAX_SERIES].sort()
    edges = np.linspace(0, 1, BINS + 1).round(2)
    series = {name: np.histogram(frame.filter(name=name)["shared"].to_numpy(), edges)[0] for name in largest}
    cut = workspace.thresholds["overlap.near"]["near"] if workspace.task.elements else None
    return {"kind": "histogram", "x_label": label, "edges": edges, "series": series, "cut": cut}


def aligned_pairs(workspace: Workspace, links: pl.DataFrame) -> list[dict[str, Any]]:
    """Leaked test items beside their partners, taking each kind of link in turn."""
    found = items(workspace)
    if not workspace.task.elements:
        return []
    links = links.filter(found.test[links["item"].to_numpy()], pl.col("kind") != "coords")
    links = links.unique("item", keep="first", maintain_order=True)
    links = links.with_columns(rank=found.rank[links["item"].to_numpy()], strength=links["kind"].rle_id())
    shown = links.sort(pl.col("rank").rank().over("kind"), "strength").head(min(workspace.settings.examples, MAX_PAIRS))
    return [pair for link in shown.iter_rows(named=True) if (pair := _side_by_side(workspace, link))]


def _side_by_side(workspace: Workspace, link: dict[str, Any]) -> dict[str, Any] | None:
    found, distinct = items(workspace), distinct_sequences(workspace)
    item, partner, offset, reverse = link["item"], link["partner"], link["offset"], link["strand"] == "-"
    excerpts = []
    for query in distinct.of[item][distinct.of[item] >= 0]:
        for target in distinct.of[partner][distinct.of[partner] >= 0]:
            start, end = max(0, -offset), min(distinct.store.lengths[query], distinct.store.lengths[target] - offset)
            if end > start:
                numbers, starts = np.array([query, target]), np.array([start, start + offset])
                both = distinct.store.cut_oriented(numbers, starts, np.full(2, end - start), np.array([reverse, False]))
                ours, theirs = np.split(both.codes, 2)
                width = min(EXCERPT, end - start)
                equal = np.append(0, np.cumsum(ours == theirs))
                best = int(np.argmax(equal[width:] - equal[:-width]))
                above, below = (decode(side[best : best + width]) for side in (ours, theirs))
                excerpts.append(((equal[best + width] - equal[best]) / width, start + best, above, below))
    if not excerpts:
        return None
    _, start, test_bases, fit_bases = max(excerpts)
    if link["kind"] != "twin":
        test_bases, fit_bases = _with_gaps(test_bases, fit_bases)
    return {
        "test_item": found.ids[item],
        "fit_item": found.ids[partner],
        "test_label": found.labels.text[item],
        "fit_label": found.labels.text[partner],
        **{name: link[name] for name in ("kind", "score", "strand")},
        "test_start": start,
        "fit_start": start + offset,
        "test_bases": test_bases,
        "fit_bases": fit_bases,
    }


def _with_gaps(first: str, second: str) -> tuple[str, str]:
    above = below = ""
    for block in Levenshtein.opcodes(first, second):
        ours, theirs = first[block.src_start : block.src_end], second[block.dest_start : block.dest_end]
        above, below = above + ours.ljust(len(theirs), "-"), below + theirs.ljust(len(ours), "-")
    return above[:120], below[:120]
