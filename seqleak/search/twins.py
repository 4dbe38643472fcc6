"""Pairs of sequences of which one may have been made from the other, by shuffling it or by replacing parts."""

from functools import partial

import numpy as np
import polars as pl

from seqleak.dna.compare import base_identity, words_in_place
from seqleak.dna.kmers import Occurrences, Packed, clean_starts
from seqleak.dna.sequences import Sequences, batch_bounds, ranks_within
from seqleak.engine.store import Store
from seqleak.engine.workspace import Workspace, table
from seqleak.items.features import dinucleotide_keys
from seqleak.items.sequences import distinct_sequences, searched_once
from seqleak.search.candidates import Search, find_candidates
from seqleak.search.postings import build_index

MIN_SHUFFLED, MAX_POSITIONAL = 20, 2000  # lengths
WORD, MIN_WORDS, MAX_HOLDERS = 12, 3, 20
EVERY_OFFSET_BASES = 8_000_000  # a larger task is searched at every 4th to 11th offset
MAX_TWINS = 20  # kept per sequence
TWIN = {"query": pl.Int32, "target": pl.Int32, "identity": pl.Float64}


@table
def composition_twins(workspace: Workspace) -> pl.DataFrame:
    """TWIN for sequences with the same length, dinucleotide counts and ends, that differ base for base."""
    distinct = distinct_sequences(workspace)
    item, element = distinct.source.T
    keys = np.stack([dinucleotide_keys(workspace, number) for number in range(distinct.of.shape[1])])[element, item]
    cells = pl.DataFrame({"cell": keys, "sequence": np.arange(len(distinct), dtype=np.int32)})
    cells = cells.filter(distinct.store.lengths >= MIN_SHUFFLED).filter(pl.col("cell").is_duplicated())
    if cells.is_empty():
        return pl.DataFrame(schema=TWIN)
    pairs = _compared(workspace, workspace.query("cell_pairs", {"block": MAX_TWINS}, cells=cells))
    return pairs.filter(pl.col("identity") < workspace.thresholds["construction.shuffle"]["max_identity"])


@table
def positional_twins(workspace: Workspace) -> pl.DataFrame:
    """TWIN for sequences of one length that keep words in place."""
    return searched_once(workspace, "positional twins", partial(_positional_twins, workspace))


def _positional_twins(workspace: Workspace) -> pl.DataFrame:
    lengths = distinct_sequences(workspace).store.lengths
    eligible = (lengths <= MAX_POSITIONAL) & (lengths >= WORD + MIN_WORDS - 1)
    per_length = np.bincount(lengths[eligible], minlength=MAX_POSITIONAL + 1)
    if per_length.max() < 2:
        return pl.DataFrame(schema=TWIN)
    every_offset = lengths[eligible].sum() <= EVERY_OFFSET_BASES
    # Odd strides do not fall in step with segments of a round size.
    each_length = np.arange(len(per_length))
    strides = np.ones_like(each_length) if every_offset else np.clip(each_length // 56 | 1, 4, 11)
    keys = per_length * each_length / strides
    # Longer words in a large task keep chance pairs in proportion to its size.
    size = int(np.clip(np.ceil(np.log2(max(keys.max() / 2, 1)) / 2), WORD, 20))
    counts = np.where(per_length > 1, np.maximum(each_length - size, -1) // strides + 1, 0)
    index = build_index(workspace, partial(_placed_words, size, strides, counts), size, keys.sum(), most=MAX_HOLDERS)
    values = {"min_votes": MIN_WORDS if every_offset else 1, "keep": MAX_TWINS}
    candidates = find_candidates(workspace, index, Search(eligible, eligible), "twin_candidates", values, lengths)
    if candidates is None:
        return pl.DataFrame(schema=TWIN)
    least = workspace.thresholds["construction.segment"]["min_identity"]
    return _compared(workspace, candidates.unique(), least, MIN_WORDS)


def _placed_words(size: int, strides: np.ndarray, counts: np.ndarray, batch: Sequences) -> Occurrences:
    """Keys of (length, offset, word). `strides` and `counts` say, for each length, which offsets are taken."""
    lengths = np.where(batch.lengths <= MAX_POSITIONAL, batch.lengths, 0)
    counts = counts[lengths]
    offset = ranks_within(counts) * np.repeat(strides[lengths], counts)
    positions = offset + np.repeat(batch.starts, counts)
    codes = Packed(batch.raw).at(positions) >> np.uint64(64 - 2 * size)
    codes |= (offset + np.repeat(lengths << 11, counts)).view(np.uint64) << np.uint64(40)
    clean = clean_starts(batch, size).take(positions)
    return Occurrences(positions[clean], codes[clean], np.zeros(np.count_nonzero(clean), bool))


def _compared(workspace: Workspace, pairs: pl.DataFrame, min_identity: float = 0, min_words: int = 0) -> pl.DataFrame:
    """TWIN for the pairs that are alike enough."""
    store = distinct_sequences(workspace).store
    sides = pairs.select("query", "target").to_numpy().T
    sides = sides[:, store.lengths[sides[0]] == store.lengths[sides[1]]]
    chunks = [sides[:, chunk] for chunk in store.pair_chunks(sides[0], sides[1], store.lengths[sides[0]], 1 << 22)]
    found = workspace.distribute(partial(_compare, store, min_identity, min_words), chunks)
    return pl.concat([pl.DataFrame(schema=TWIN), *found]).sort("query", "target")


def _compare(store: Store, min_identity: float, min_words: int, sides: np.ndarray) -> pl.DataFrame:
    first, second = store.take(sides[0]), store.take(sides[1])
    identity = np.concatenate(
        [base_identity(first[part], second[part]) for part in batch_bounds(first.lengths, 1 << 19)]
    )
    alike = np.flatnonzero(identity >= min_identity)
    if min_words:
        alike = alike[words_in_place(first.take(alike), second.take(alike), WORD) >= min_words]
    return pl.DataFrame({"query": sides[0, alike], "target": sides[1, alike], "identity": identity[alike]}, schema=TWIN)


TWIN_KINDS = {"composition": composition_twins, "positional": positional_twins}
