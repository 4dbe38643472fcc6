"""Bases that say nothing about kinship: simple repeats, and the adapters that a library gives all its members."""

import numpy as np
import polars as pl

from seqleak.dna.kmers import clean_starts, spread, starts_within, words_of
from seqleak.dna.sequences import ADAPTER, SIMPLE, Sequences

WORD = 12  # adapters are found as chains of words this long
SIMPLE_REPEAT = 20  # the shortest masked run of a unit of 1 to 6 bases
FAMILY_COVER = 0.75  # shared words that cover this much of a sequence make it a relative, not a library member
COMMON = 0.25  # an adapter without a fixed offset must be in this share of the sequences


def flag_simple_repeats(sequences: Sequences) -> Sequences:
    codes = sequences.codes
    repeating = np.zeros(len(codes), bool)
    inside = starts_within(codes < 4, sequences.offsets, SIMPLE_REPEAT)
    for period in (4, 5, 6):  # these include the periods 1, 2 and 3
        same = codes[period:] == codes[:-period]
        repeating[:-period] |= starts_within(same, np.zeros(1, int), SIMPLE_REPEAT - period)
    flags = spread(repeating & inside, SIMPLE_REPEAT).view(np.uint8) * np.uint8(SIMPLE)
    return Sequences(codes | flags, sequences.offsets)


def flag_adapters(sequences: Sequences, is_adapter_word: np.ndarray) -> Sequences:
    starts = is_adapter_word.take(_words(sequences))
    starts &= starts_within(sequences.codes < 4, sequences.offsets, WORD)
    return Sequences(sequences.raw | spread(starts, WORD).view(np.uint8) * np.uint8(ADAPTER), sequences.offsets)


def find_adapters(sample: Sequences) -> np.ndarray | None:
    """A table of all words that says which belong to an adapter, on either strand; None when there is no adapter.

    Words that follow each other in most of their occurrences form a chain. A chain is an adapter when it is frequent,
    keeps its distance from one end (or is in very many sequences), and the sequences that carry it have little else
    in common.
    """
    frequent = int(np.clip(len(sample) // 20, 10, 50))
    words = _repeated_words(sample, frequent)
    if words is None:
        return None
    words = words.with_columns(chain=_chain_of(words))
    chains = (
        words.group_by("chain", "word")
        .agg(carriers=pl.col("carrier").n_unique(), fixed=pl.max_horizontal(_modal("ahead"), _modal("behind")))
        .group_by("chain")
        .agg(pl.col("carriers", "fixed").median(), size=pl.len().cast(pl.Int64))
        .filter(pl.col("size") > 1)  # a lone word is an adapter's end with a chance base after it
    )
    suspects = chains.filter(
        pl.col("carriers") >= frequent, (pl.col("fixed") >= 0.5) | (pl.col("carriers") >= COMMON * len(sample))
    )
    carried = words.select("chain", "carrier", "length").unique().join(chains, on="chain")
    # Much rarer chains are the library's inserts, which must not make its adapter look like part of a family.
    adapters = (
        carried.join(suspects, on="chain", how="semi")
        .join(carried, on="carrier")
        .filter(3 * pl.col("carriers_right") >= pl.col("carriers"))
        .group_by("chain", "carrier")
        .agg(relative=(pl.col("size_right") + WORD - 1).sum() >= FAMILY_COVER * pl.col("length").first())
        .group_by("chain")
        .agg(pl.col("relative").mean())
        .filter(pl.col("relative") < 0.5)
    )
    adapter_words = words.join(adapters, on="chain", how="semi")["word"].unique().to_numpy()
    if not len(adapter_words):
        return None
    table = np.zeros(4**WORD, bool)
    table[adapter_words] = True
    complements = (3 - ((adapter_words >> (2 * base)) & 3) for base in range(WORD))  # from the last base to the first
    table[sum(code << (2 * (WORD - 1 - base)) for base, code in enumerate(complements))] = True
    return table


def _words(sequences: Sequences) -> np.ndarray:
    return words_of(sequences.raw, 16) >> (32 - 2 * WORD)


def _modal(column: str) -> pl.Expr:
    return pl.col(column).unique_counts().max() / pl.len()


def _repeated_words(sample: Sequences, frequent: int) -> pl.DataFrame | None:
    """Each occurrence of the words that recur, in order; None when no word is frequent."""
    positions = np.flatnonzero(clean_starts(sample, WORD))
    codes = _words(sample).take(positions).astype(np.int32)
    ordered = np.sort(codes)
    if not (ordered[frequent - 1 :] == ordered[: max(len(ordered) - frequent + 1, 0)]).any():
        return None
    # A lower bar keeps a diverged family's chain whole where its words are only just frequent.
    bar = max(3, frequent // 4)
    kept = np.isin(codes, ordered[bar - 1 :][ordered[bar - 1 :] == ordered[: 1 - bar]], kind="table")
    positions = positions[kept]
    carrier = sample.owners(positions)
    ahead, behind = positions - sample.starts[carrier], sample.offsets[carrier + 1] - positions
    columns = {"position": positions, "word": codes[kept], "carrier": carrier, "ahead": ahead, "behind": behind}
    return pl.DataFrame({**columns, "length": ahead + behind})


def _chain_of(words: pl.DataFrame) -> np.ndarray:
    """Each occurrence's chain. A word has at most one usual successor, so pointer doubling finds the last word."""
    _, node, counts = np.unique(words["word"].to_numpy(), return_inverse=True, return_counts=True)
    adjacent = np.flatnonzero(np.diff(words["position"].to_numpy()) == 1)
    steps, together = np.unique(node[adjacent] * len(counts) + node[adjacent + 1], return_counts=True)
    before, after = np.divmod(steps, len(counts))
    usual = together > 0.6 * np.maximum(counts[before], counts[after])
    successor = np.arange(len(counts))
    successor[before[usual]] = after[usual]
    lowest = np.arange(len(counts))
    for _ in range(len(counts).bit_length() + 1):
        lowest = np.minimum(lowest, lowest[successor])
        successor = successor[successor]
    return lowest[successor][node]  # the words of a tandem repeat form a ring, named by its lowest word
