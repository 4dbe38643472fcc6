"""What the card draws: similarity to the fit splits by class, and a few leaked pairs side by side."""

from collections.abc import Collection
from typing import Any

import numpy as np
import polars as pl
from rapidfuzz.distance import Levenshtein

from seqleak.audit.tables import similarities
from seqleak.core.kinds import COORDS, KINDS, NEAR, Kind
from seqleak.core.settings import TEST
from seqleak.dna.protein_align import aligned_translations
from seqleak.dna.sequences import Sequences, decode
from seqleak.engine.store import Spans
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace
from seqleak.items.counts import first_by_rank
from seqleak.items.table import items
from seqleak.links.crossings import crossing
from seqleak.links.table import STRAND, links

MAX_SERIES, BINS, EXCERPT, MAX_PAIRS = 8, 20, 100, 6
Excerpt = tuple[float, int, int, str, str]  # how alike they are, where each starts, and the letters of each


def similarity_plot(workspace: Workspace, kinds: Collection[Kind]) -> dict[str, Any] | None:
    """A histogram per class of the share of each test item that one earlier item has."""
    engine, task_items = workspace.engine, items(workspace)
    if task_items.test_only or not task_items.count(split=TEST) or (task_items.width and NEAR not in kinds):
        return None
    if task_items.width:
        label = "share of k-mers found in the nearest train or dev sequence"
        shared = engine.select(similarities(workspace), "item", score=pl.col("containment").cast(pl.Float32))
    else:
        label = "share of bases that overlap a train or dev item"
        shared = links(workspace, crossing(workspace, TEST), COORDS)
    edges, described = np.linspace(0, 1, BINS + 1).round(2), task_items.table.select("split", "code")

    def binned(rows: pl.DataFrame) -> pl.DataFrame:
        return described.take(rows["item"]).with_columns(bin=np.searchsorted(edges[1:-1], rows["score"], "right"))

    counts = engine.count(engine.transform(binned, shared), "code", "bin", where=pl.col("split") == TEST)
    names = [*task_items.labels.classes, "test items"]  # the last answers for the code -1
    sizes = task_items.tally.filter(split=TEST).group_by("code").agg(pl.sum("count")).rows()
    series = {}
    for code, size in sorted(sizes, key=lambda entry: (-entry[1], names[entry[0]]))[:MAX_SERIES]:
        own = counts.filter(code=code)
        series[names[code]] = np.bincount(own["bin"], own["count"], BINS).astype(int)
        series[names[code]][0] += size - series[names[code]].sum()
    cut = workspace.criteria.near if task_items.width else None
    return {"kind": "histogram", "x_label": label, "edges": edges, "series": dict(sorted(series.items())), "cut": cut}


def aligned_pairs(workspace: Workspace, kinds: Collection[Kind]) -> list[dict[str, Any]]:
    """Leaked test items beside their partners, taking each kind of link in turn."""
    task_items, most = items(workspace), min(workspace.settings.examples, MAX_PAIRS)
    if not task_items.width or task_items.test_only or not task_items.count(split=TEST):
        return []
    shown = []
    stronger: list[Table] = []
    for kind in (kind for kind in kinds if kind is not COORDS):
        if found := links(workspace, crossing(workspace, TEST), kind):
            own = (
                workspace.engine.query("unlinked", links=found, stronger=Table.concat(stronger)) if stronger else found
            )
            first = first_by_rank(workspace, own, most).with_columns(strand=STRAND).to_dicts()
            shown += [(turn, KINDS.index(kind), link) for turn, link in enumerate(first)]
            stronger.append(workspace.engine.select(found, "item"))
    return [
        pair for _, strength, link in sorted(shown)[:most] if (pair := _side_by_side(workspace, KINDS[strength], link))
    ]


def _side_by_side(workspace: Workspace, kind: Kind, link: dict[str, Any]) -> dict[str, Any] | None:
    task_items = items(workspace)
    ends = np.array([link["item"], link["partner"]])
    queries, targets = task_items.slots(ends)
    excerpt_of = _protein_excerpt if kind.method == "proteins" else _base_excerpt
    pairs = (np.array([query, target]) for query in queries for target in targets)
    if not (excerpts := [excerpt for pair in pairs if (excerpt := excerpt_of(task_items.spans(pair), link))]):
        return None
    _, start, fit_start, test_bases, fit_bases = max(excerpts)
    if kind.method not in ("twins", "proteins"):
        test_bases, fit_bases = _with_gaps(test_bases, fit_bases)
    test_item, fit_item = task_items.describe(ends).to_dicts()
    return {
        "test_item": test_item["item_id"],
        "fit_item": fit_item["item_id"],
        "test_label": test_item["label"],
        "fit_label": fit_item["label"],
        "kind": kind.name,
        **{name: link[name] for name in ("score", "strand")},
        "test_start": start,
        "fit_start": fit_start,
        "test_bases": test_bases,
        "fit_bases": fit_bases,
    }


def _base_excerpt(spans: Spans, link: dict[str, Any]) -> Excerpt | None:
    offset, reverse = link["diagonal"], link["reverse"]
    start, end = max(0, -offset), min(spans.lengths[0], spans.lengths[1] - offset)
    if end <= start:
        return None
    both = spans.cut(np.array([start, start + offset]), np.full(2, end - start), np.array([reverse, False]))
    ours, theirs = np.split(both.codes, 2)
    width = min(EXCERPT, end - start)
    equal = np.append(0, np.cumsum((ours == theirs) & (ours < 4)))
    best = int(np.argmax(equal[width:] - equal[:-width]))
    above, below = (decode(side[best : best + width]) for side in (ours, theirs))
    return (equal[best + width] - equal[best]) / width, start + best, start + best + offset, above, below


def _protein_excerpt(spans: Spans, link: dict[str, Any]) -> Excerpt | None:
    """The start of the link's alignment, in amino acids."""
    if link["end"] > spans.lengths[0] or link["partner_end"] > spans.lengths[1]:
        return None  # the link is between other elements of the items
    starts = np.array([spans.lengths[0] - link["end"] if link["reverse"] else link["start"], link["partner_start"]])
    lengths = np.array([link["end"] - link["start"], link["partner_end"] - link["partner_start"]])
    both = spans.cut(starts, lengths, np.array([link["reverse"], False]))
    score, above, below = aligned_translations(Sequences(both.codes, both.offsets))
    return score, starts[0], starts[1], above[:EXCERPT], below[:EXCERPT]


def _with_gaps(first: str, second: str) -> tuple[str, str]:
    above = below = ""
    for block in Levenshtein.opcodes(first, second):
        ours, theirs = first[block.src_start : block.src_end], second[block.dest_start : block.dest_end]
        above, below = above + ours.ljust(len(theirs), "-"), below + theirs.ljust(len(ours), "-")
    return above[:120], below[:120]
