"""Pairs of sequences of which one may have been made from the other, on either strand, by shuffling or patching it."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from seqleak.dna.compare import base_identity, words_in_place
from seqleak.dna.kmers import Occurrences, Packed, clean_starts
from seqleak.dna.sequences import Sequences, batch_bounds, ranks_within
from seqleak.engine.store import Spans, read_together
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table_by
from seqleak.items.features import letter_counts
from seqleak.items.sequences import LENGTH, Distinct, distinct_sequences
from seqleak.search.candidates import Search, find_candidates, searched_once
from seqleak.search.matches import PAIR_BASES
from seqleak.search.postings import build_index

MIN_SHUFFLED, MAX_POSITIONAL = 20, 2000  # lengths
WORD, MIN_WORDS, MAX_CARRIERS = 12, 3, 20
MAX_TWINS = 20  # kept per sequence
TWIN_COLUMNS = {"query": pl.Int32, "target": pl.Int32, "reverse": pl.Boolean, "identity": pl.Float64}


@table_by("max_identity")
def composition_twins(workspace: Workspace) -> Table:
    """TWIN_COLUMNS for sequences with the same length, dinucleotide counts and ends, that differ base for base."""
    engine, slots = workspace.engine, distinct_sequences(workspace).slots.beside(letter_counts(workspace))
    eligible = pl.col("is_first") & (LENGTH >= MIN_SHUFFLED)
    cells = engine.select(slots, "sequence", "key_is_reversed", cell=pl.col("dinucleotide_key"), where=eligible)
    pairs = engine.query("cell_pairs", {"block": MAX_TWINS}, cells=cells)
    cells.discard()
    return _compared(workspace, pairs, pl.col("identity") < workspace.criteria.max_identity)


@table_by("min_identity")
def positional_twins(workspace: Workspace) -> Table:
    """TWIN_COLUMNS for sequences of one length that keep words in place."""
    eligible = distinct_sequences(workspace).where(LENGTH.is_between(WORD + MIN_WORDS - 1, MAX_POSITIONAL))
    search, what = Search(eligible, eligible, upward_only=True), ("positional twins", workspace.criteria)
    return searched_once(workspace, what, search, partial(_positional_twins, workspace, search))


def _positional_twins(workspace: Workspace, search: Search) -> Table:
    engine = workspace.engine
    sizes = distinct_sequences(workspace).sizes.filter(LENGTH.is_between(WORD + MIN_WORDS - 1, MAX_POSITIONAL))
    per_length, each_length = (
        np.bincount(sizes["length"], sizes["count"], MAX_POSITIONAL + 1),
        np.arange(MAX_POSITIONAL + 1),
    )
    if per_length.max() < 2:
        return engine.write(pl.DataFrame(schema=TWIN_COLUMNS))
    every_offset = per_length @ each_length <= workspace.switches.every_offset_bases
    # Odd strides do not fall in step with segments of a round size.
    strides = np.ones_like(each_length) if every_offset else np.clip((each_length // 56) | 1, 4, 11)
    keys = per_length * each_length / strides
    # Longer words in a large task keep chance pairs in proportion to its size.
    size = int(np.clip(np.ceil(np.log2(max(keys.max() / 2, 1)) / 2), WORD, 20))
    counts = np.where(per_length > 1, np.maximum(each_length - size, -1) // 2 // strides + 1, 0)
    index = build_index(workspace, partial(_placed_words, size, strides, counts), size, keys.sum(), most=MAX_CARRIERS)
    values = {"min_votes": MIN_WORDS if every_offset else 1}
    if not (votes := find_candidates(workspace, index, search, "twin_votes", values, "length")):
        return engine.write(pl.DataFrame(schema=TWIN_COLUMNS))
    pairs = engine.query("twin_candidates", {"keep": MAX_TWINS}, twin_votes=votes)
    votes.discard()
    return _compared(workspace, pairs, pl.col("identity") >= workspace.criteria.min_identity, MIN_WORDS)


def _placed_words(size: int, strides: np.ndarray, counts: np.ndarray, batch: Sequences) -> Occurrences:
    """Keys of words at fixed distances from the nearer end, read from that end, so that both strands have the same.

    `strides` and `counts` say, for each length, which distances are taken from each end.
    """
    lengths = np.where(batch.lengths <= MAX_POSITIONAL, batch.lengths, 0)
    counts, last_start = counts[lengths], len(batch.raw) - size
    distance = ranks_within(counts) * np.repeat(strides[lengths], counts)
    ahead, behind = np.repeat(batch.starts, counts) + distance, np.repeat(batch.offsets[1:] - size, counts) - distance
    words = Packed(batch.raw).at(ahead), Packed(batch.raw, reverse_complement=True).at(last_start - behind)
    # Bits 61-51: the length; 50-40: the distance; 39-0: the word.
    place = (distance + np.repeat(lengths.astype(np.int64) << 11, counts)).view(np.uint64) << np.uint64(40)
    keys = np.stack([(side >> np.uint64(64 - 2 * size)) | place for side in words], axis=1).ravel()
    positions = np.stack(
        [ahead, behind], axis=1
    ).ravel()  # in the order of their sequences, which is all an index needs
    clean = np.flatnonzero(clean_starts(batch, size).take(positions))
    return Occurrences(positions.take(clean), keys.take(clean), (clean & 1).astype(bool))


def _compared(workspace: Workspace, pairs: Table, alike: pl.Expr, min_words: int = 0) -> Table:
    """TWIN_COLUMNS for the pairs whose identity meets a condition. The pairs are used up."""
    distinct = distinct_sequences(workspace)
    twins = workspace.engine.transform(
        partial(_compare, distinct, alike, min_words), pairs, distinct.pair_rows(2 * PAIR_BASES)
    )
    pairs.discard()
    return twins


def _compare(distinct: Distinct, alike: pl.Expr, min_words: int, pairs: pl.DataFrame) -> pl.DataFrame:
    queries, targets = distinct.spans(pairs["query"]), distinct.spans(pairs["target"])
    copies = np.equal(*(distinct.table.column("canonical", pairs[side]) for side in ("query", "target")))
    comparable, reverse = (queries.lengths == targets.lengths) & ~copies, pairs["reverse"].to_numpy()
    twins = []
    for rows, first, second in _on_one_strand(queries, targets, reverse, np.flatnonzero(comparable)):
        identity = np.concatenate(
            [base_identity(first[some], second[some]) for some in batch_bounds(first.lengths, 1 << 19)]
        )
        compared = pairs[rows].with_columns(identity=identity)
        kept = np.flatnonzero(compared.select(alike).to_series())
        if min_words:
            kept = kept[words_in_place(first.take(kept), second.take(kept), WORD) >= min_words]
        twins.append(compared[kept])
    return pl.concat([pl.DataFrame(schema=TWIN_COLUMNS), *twins])


def _on_one_strand(
    queries: Spans, targets: Spans, reverse: np.ndarray, chosen: np.ndarray
) -> Iterator[tuple[np.ndarray, Sequences, Sequences]]:
    """Batches of the chosen pairs: their rows, their queries turned to the targets' strand, and their targets."""
    for part in batch_bounds(queries.lengths[chosen], 4 * PAIR_BASES):
        same, other = (chosen[part][reverse[chosen[part]] == turned] for turned in (False, True))
        read = read_together(queries[same], targets[same], queries[other[::-1]], targets[other])
        if len(same):
            yield same, read[0], read[1]
        if len(other):
            yield other, read[2].reverse_complement(), read[3]


TWIN_KINDS = {"composition": composition_twins, "positional": positional_twins}
