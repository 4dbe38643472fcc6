"""Pairs of sequences that are fewer than --min-edits apart, on either strand. None is missed.

That many disjoint blocks of one sequence cannot all be spoilt, so its partners have one of them at about its place.
Each sequence is looked up by its rarest blocks, which in a library of variants are those with its own mutations. A
`common` sequence has too few rare blocks; those are compared with each other directly, until each has a partner.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist, cpdist

from seqleak.dna.hashing import combine, hash_bytes
from seqleak.dna.sequences import Sequences, gather, ranks_within
from seqleak.engine.components import merge_groups, single_groups
from seqleak.engine.selection import Selection
from seqleak.engine.tables import Frame, Table
from seqleak.engine.workspace import Workspace, table
from seqleak.items.sequences import LENGTH, Distinct, distinct_sequences
from seqleak.search.candidates import Search
from seqleak.search.matches import MATCH_COLUMNS, copies

BLOCK = 12  # bases, where the sequences have room for that
SHORTEST_BLOCK = 4
FEW_CARRIERS = 256  # of a block that is rare, whatever the size of the task
_BASES = 1 << 20  # of the sequences that one task reads
_TILE = 1 << 20  # distances that are held at a time
_PARTNERS = 4  # kept for a common sequence
_PAIRS = pl.Schema({"query": pl.Int32(), "target": pl.Int32(), "reverse": pl.Boolean(), "edits": pl.Int32()})


@dataclass(frozen=True)
class _Index:
    matches: Table  # MATCH_COLUMNS, both ways, of every close pair in which a sequence is not common
    common: Selection


def edit_matches(workspace: Workspace, search: Search) -> Table:
    """MATCH_COLUMNS, with some partner for each owner that has any. `containment` is the share of unedited bases."""
    engine, index = workspace.engine, _index(workspace)
    indexed = engine.transform(
        lambda rows: rows.filter(
            search.queries.flags(rows["query"].to_numpy()) & search.targets.flags(rows["target"].to_numpy())
        ),
        index.matches,
    )
    found = Table.concat([copies(workspace, search), indexed])
    left = search.without(workspace, found).among(index.common, index.common)
    owners, others = (left.targets, left.queries) if search.per_target else (left.queries, left.targets)
    return Table.concat([found, _compared(workspace, owners, others, mirrored=search.per_target)])


def spanning_edits(workspace: Workspace, start: Table | None) -> tuple[Table, Table]:
    """Enough matches to connect each family, and the `group` of each sequence, from those of `start` on."""
    engine, distinct, index = workspace.engine, distinct_sequences(workspace), _index(workspace)
    everything = Selection(len(distinct))
    strands = copies(workspace, Search(everything, everything), other_strand_only=True)
    found = [Table.concat([strands, index.matches])]
    groups, searching = start or single_groups(engine, distinct.table), index.common
    while True:
        groups = merge_groups(engine, groups, found[-1].select(one="query", other="target"))
        # The largest group need not search, since whatever is close to it finds it.
        largest = engine.fetch("largest_group", members=groups.select(family="group")).row(0)[0]
        owners = searching & Selection.where(groups, pl.col("group") != largest)
        if not (joining := _compared(workspace, owners, index.common, groups)):
            return Table.concat(found), groups
        found.append(joining)
        # An owner that has found nothing would find nothing in a later round.
        searching = Selection.named_by(engine, joining, "query", len(distinct))


def _most_edits(workspace: Workspace) -> int:
    assert workspace.settings.min_edits
    return workspace.settings.min_edits - 1


def _rows_per_task(distinct: Distinct) -> int:
    return distinct.pair_rows(_BASES)


@table
def _index(workspace: Workspace) -> _Index:
    engine, distinct, most = workspace.engine, distinct_sequences(workspace), _most_edits(workspace)
    short = distinct.quantile(LENGTH, 0.05, LENGTH > 0) if len(distinct) else 0
    if (width := int(min(max(BLOCK, most), short // (most + 1)))) < SHORTEST_BLOCK:
        return _Index(engine.write(pl.Schema(MATCH_COLUMNS).to_frame()), Selection(len(distinct)))
    numbers, rows = distinct.table.select("sequence"), _rows_per_task(distinct)
    blocks = engine.transform(partial(_blocks, distinct, width), numbers, rows)
    postings = engine.transform(partial(_shifted_blocks, distinct, width, most), numbers, rows)
    limits = {"edits": most, "carriers": max(FEW_CARRIERS, 4 * int(len(distinct) ** 0.5))}
    rare = engine.query("rare_blocks", limits, blocks=blocks, postings=postings)
    candidates = engine.query("edit_candidates", {"edits": most}, rare_blocks=rare, postings=postings)
    matches = engine.transform(partial(_confirmed, distinct, most), candidates, 8 * rows)
    common = ~Selection.named_by(engine, rare, "sequence", len(distinct))
    for used in (blocks, postings, rare, candidates):
        used.discard()
    return _Index(engine.compact(matches), common)


def _letters(distinct: Distinct, numbers: np.ndarray) -> Sequences:
    flagged = distinct.spans(numbers).read()
    return Sequences(flagged.codes, flagged.offsets)


def _keys(sequences: Sequences, numbers: np.ndarray, width: int, shift: int) -> pl.DataFrame:
    """A `key` for the place and the letters of each block, read `shift` bases further on."""
    counts = np.maximum(sequences.lengths - shift, 0) // width
    owner, block = np.repeat(np.arange(len(sequences)), counts), ranks_within(counts)
    inside = block * width + shift >= 0
    owner, block = owner[inside], block[inside]
    letters = gather(sequences.raw, sequences.starts[owner] + block * width + shift, np.full(len(owner), width))
    return pl.DataFrame({"sequence": numbers[owner], "key": combine(hash_bytes(letters.raw, letters.offsets), block)})


def _blocks(distinct: Distinct, width: int, rows: pl.DataFrame) -> Frame:
    numbers = rows["sequence"].to_numpy()
    forward = _letters(distinct, numbers)
    backward = _keys(forward.reverse_complement(), numbers[::-1], width, 0)
    return pl.concat(
        [_keys(forward, numbers, width, 0).with_columns(reverse=False), backward.with_columns(reverse=True)]
    )


def _shifted_blocks(distinct: Distinct, width: int, most: int, rows: pl.DataFrame) -> Frame:
    numbers = rows["sequence"].to_numpy()
    sequences = _letters(distinct, numbers)
    return pl.concat(_keys(sequences, numbers, width, shift) for shift in range(-most, most + 1))


def _strands(distinct: Distinct, numbers: np.ndarray) -> np.ndarray:
    """The texts of some sequences, and in a second row those of their other strands."""
    forward = _letters(distinct, numbers)
    return np.array([forward.text(), forward.reverse_complement().text()[::-1]], object)


def _confirmed(distinct: Distinct, most: int, candidates: pl.DataFrame) -> Frame:
    numbers, ends = np.unique(candidates.select("query", "target").to_numpy().T.ravel(), return_inverse=True)
    texts, (query, target) = _strands(distinct, numbers), np.split(ends, 2)
    turned = texts[candidates["reverse"].cast(pl.Int8).to_numpy(), query]
    edits = cpdist(turned, texts[0, target], scorer=Levenshtein.distance, score_cutoff=most, dtype=np.int32)
    close = candidates.with_columns(edits=edits.ravel()).filter(pl.col("edits").is_between(1, most))
    return _as_matches(distinct, pl.concat([close, _mirrored(close)]))


def _mirrored(pairs: pl.DataFrame) -> pl.DataFrame:
    return pairs.with_columns(query="target", target="query")


def _as_matches(distinct: Distinct, pairs: pl.DataFrame) -> pl.DataFrame:
    length = np.maximum(*(distinct.table.column("length", pairs[end]) for end in ("query", "target")))
    shared = length - pairs["edits"].to_numpy()
    scored = pairs.with_columns(
        shared=shared, containment=shared / length, target_containment=0.0, collinear=0.0, diagonal=0
    )
    return scored.select(*MATCH_COLUMNS).cast(pl.Schema(MATCH_COLUMNS))


def _compared(
    workspace: Workspace, owners: Selection, others: Selection, groups: Table | None = None, mirrored: bool = False
) -> Table:
    """The matches of each owner with its first few partners in another group. It is their query unless `mirrored`."""
    engine, distinct, most = workspace.engine, distinct_sequences(workspace), _most_edits(workspace)
    numbers = distinct.table.select("sequence")
    grouped = numbers.beside(groups or single_groups(engine, numbers))
    candidates, rows = others.rows(engine, grouped), _rows_per_task(distinct)

    def matches(some: pl.DataFrame) -> Frame:
        pairs = _first_partners(distinct, most, some, candidates)
        return _as_matches(distinct, _mirrored(pairs) if mirrored else pairs)

    return engine.transform(matches, owners.rows(engine, grouped), min(rows, 2048))


def _first_partners(distinct: Distinct, most: int, owners: pl.DataFrame, others: Table) -> pl.DataFrame:
    """Both sides have `sequence` and `group`. The fewer owners are left, the more others are read at a time."""
    found, start = [_PAIRS.to_frame()], 0
    texts = _strands(distinct, owners["sequence"].to_numpy())
    while len(owners) and start < len(others):
        stop = min(start + min(_TILE // len(owners), 8 * _rows_per_task(distinct)), len(others))
        tile, start = others.read(slice(start, stop)), stop
        theirs = _letters(distinct, tile["sequence"].to_numpy()).text()
        edits = cdist(texts.ravel(), theirs, scorer=Levenshtein.distance, score_cutoff=most, dtype=np.int16)
        edits = edits.reshape(2, len(owners), len(tile))
        apart = owners["group"].to_numpy()[:, None] != tile["group"].to_numpy()
        strand, owner, other = np.nonzero((edits > 0) & (edits <= most) & apart)
        columns = owners["sequence"][owner], tile["sequence"][other], strand > 0, edits[strand, owner, other]
        pairs = pl.DataFrame(dict(zip(_PAIRS, columns, strict=True))).cast(_PAIRS).sort("edits", "target", "reverse")
        found.append(pairs.filter(pl.int_range(pl.len()).over("query") < _PARTNERS))
        waiting = ~np.isin(np.arange(len(owners)), owner)
        owners, texts = owners.filter(waiting), texts[:, waiting]
    return pl.concat(found)
