"""What the card draws: similarity to train and dev by class, and a few leaked pairs side by side."""

from collections.abc import Collection
from heapq import nlargest
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from rapidfuzz.distance import Levenshtein

from seqleak.audit.tables import similarities
from seqleak.core.kinds import COORDS, EXACT, KINDS, NEAR, TWIN, Kind
from seqleak.core.settings import TEST
from seqleak.dna.protein_align import aligned_translations
from seqleak.dna.sequences import Sequences, decode
from seqleak.engine.store import Spans
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace
from seqleak.harm.counting import judged_links
from seqleak.items.counts import first_by_rank
from seqleak.items.records import linked_elements, linked_records
from seqleak.items.table import items
from seqleak.links.crossings import crossing
from seqleak.links.table import STRAND, links

MAX_SERIES, BINS, EXCERPT, MAX_PAIRS = 8, 20, 100, 6
MAX_WHOLE = 10_000  # bases of a sequence that the report repeats in full


class Excerpt(NamedTuple):
    test_start: int
    fit_start: int
    test_bases: str
    fit_bases: str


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
    table = np.zeros((len(names), BINS), int)
    table[counts["code"], counts["bin"]] = counts["count"]
    for code, size in sizes:
        table[code, 0] += size - table[code].sum()
    cut = workspace.criteria.near if task_items.width else None
    series = {names[code]: table[code] for code, _ in sorted(sizes, key=lambda entry: names[entry[0]])}
    if len(series) > MAX_SERIES:
        series = _most_leaked(series, edges[:-1] >= (cut or edges[1]))
    return {"kind": "histogram", "x_label": label, "edges": edges, "series": series, "cut": cut}


def _most_leaked(series: dict[str, np.ndarray], leaked: np.ndarray) -> dict[str, np.ndarray]:
    """The classes with the largest share of items in the `leaked` bins, then the most similar and the largest."""

    def leak(name: str) -> tuple[float, float, int]:
        counts = series[name]
        return counts[leaked].sum() / counts.sum(), counts @ np.arange(BINS) / counts.sum(), counts.sum()

    return {name: series[name] for name in nlargest(MAX_SERIES, series, leak)}


def aligned_pairs(workspace: Workspace, kinds: Collection[Kind]) -> list[dict[str, Any]]:
    """Test items beside their partners, taking each kind of link in turn. Harmless links only fill the places left."""
    engine, task_items, most = workspace.engine, items(workspace), min(workspace.settings.examples, MAX_PAIRS)
    if not task_items.width or task_items.test_only or not task_items.count(split=TEST):
        return []
    shown = []
    stronger: list[Table] = []
    for kind in (kind for kind in kinds if kind.by_sequence or kind is EXACT):
        if not (found := judged_links(workspace, crossing(workspace, TEST), kind)):
            continue
        own = engine.query("unlinked", links=found, stronger=Table.concat(stronger)) if stronger else found
        for harmless in (False, True):
            if some := engine.select(own, *own.columns, where=pl.col("counts") != harmless):
                first = first_by_rank(workspace, some, most).iter_slices(1)
                shown += [(harmless, turn, KINDS.index(kind), link) for turn, link in enumerate(first)]
        stronger.append(engine.select(found, "item"))
    pairs = (_side_by_side(workspace, KINDS[strength], link) for *_, strength, link in sorted(shown)[:most])
    return list(filter(None, pairs))


def _side_by_side(workspace: Workspace, kind: Kind, link: pl.DataFrame) -> dict[str, Any] | None:
    """`link` is one row."""
    task_items, found = items(workspace), link.with_columns(strand=STRAND).row(0, named=True)
    ends = np.array([found["item"], found["partner"]])
    elements = np.concatenate(linked_elements(workspace, link)) if "query" in link else np.zeros(2, int)
    slots = ends * task_items.width + elements
    spans = task_items.spans(slots)
    if kind.method == "proteins":
        excerpt: Excerpt | None = _protein_excerpt(spans, found)
    else:
        excerpt = _base_excerpt(spans, found, task_items.elements.select("lead", "trail").take(slots), kind is TWIN)
    if excerpt is None:
        return None
    test_item, fit_item = task_items.describe(ends).to_dicts()
    whole = [decode(spans[end : end + 1].read().codes) if spans.lengths[end] <= MAX_WHOLE else None for end in (0, 1)]
    return {
        "test_item": test_item["item_id"],
        "fit_item": fit_item["item_id"],
        "test_label": test_item["label"],
        "fit_label": fit_item["label"],
        "kind": kind.name,
        **{name: found[name] for name in ("score", "strand", "counts")},
        **excerpt._asdict(),
        "test_sequence": whole[0],
        "fit_sequence": whole[1],
        **linked_records(workspace, link)[0],
    }


def _base_excerpt(spans: Spans, link: dict[str, Any], padding: pl.DataFrame, in_place: bool) -> Excerpt | None:
    """From the start of the match. Twins are compared `in_place`, from their first base and without gaps."""
    if link.get("end") is not None:
        starts, lengths = _extent(spans, link)
    else:
        (lead, trail), (partner_lead, partner_trail) = padding.rows()
        lead, trail, offset = *((trail, lead) if link["reverse"] else (lead, trail)), link["diagonal"]
        start = max(lead, partner_lead - offset)
        end = min(spans.lengths[0] - trail, spans.lengths[1] - partner_trail - offset)
        if end <= start:
            return None
        starts, lengths = np.array([start, start + offset]), np.full(2, end - start)
        if not in_place:
            start, end = _best_stretch(
                *np.split(spans.cut(starts, lengths, np.array([link["reverse"], False])).codes, 2)
            )
            starts, lengths = starts + start, np.full(2, end - start)
    both = spans.cut(starts, np.minimum(lengths, 2 * EXCERPT), np.array([link["reverse"], False]))
    above, below = map(decode, np.split(both.codes, both.lengths[:1]))
    above, below = (above, below) if in_place else _with_gaps(above, below)
    return Excerpt(starts[0], starts[1], above[:EXCERPT], below[:EXCERPT])


def _best_stretch(ours: np.ndarray, theirs: np.ndarray) -> tuple[int, int]:
    """The start and end of the stretch with the most equal bases over unequal ones."""
    totals = np.append(0, np.cumsum(np.where((ours == theirs) & (ours < 4), 1, -1)))
    end = int(np.argmax(totals - np.minimum.accumulate(totals)))
    return (end - int(np.argmin(totals[end::-1])), end) if end else (0, len(ours))


def _extent(spans: Spans, link: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    """The starts and lengths of a link's alignment, with the item turned to its partner's strand."""
    starts = np.array([spans.lengths[0] - link["end"] if link["reverse"] else link["start"], link["partner_start"]])
    return starts, np.array([link["end"] - link["start"], link["partner_end"] - link["partner_start"]])


def _protein_excerpt(spans: Spans, link: dict[str, Any]) -> Excerpt:
    """The start of the link's alignment, in amino acids."""
    starts, lengths = _extent(spans, link)
    both = spans.cut(starts, lengths, np.array([link["reverse"], False]))
    _, above, below = aligned_translations(Sequences(both.codes, both.offsets))
    return Excerpt(starts[0], starts[1], above[:EXCERPT], below[:EXCERPT])


def _with_gaps(first: str, second: str) -> tuple[str, str]:
    above = below = ""
    for block in Levenshtein.opcodes(first, second):
        ours, theirs = first[block.src_start : block.src_end], second[block.dest_start : block.dest_end]
        above, below = above + ours.ljust(len(theirs), "-"), below + theirs.ljust(len(ours), "-")
    return above, below
