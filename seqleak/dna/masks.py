"""Bases that say nothing about kinship: simple repeats, and the adapters that a library gives all its members."""

import numpy as np
import polars as pl

from seqleak.core.sorting import ascending
from seqleak.dna.kmers import clean_starts, spread, starts_within, words_of
from seqleak.dna.sequences import ADAPTER, LOWER, SIMPLE, Sequences

WORD = 12  # adapters are found as chains of words this long
SIMPLE_REPEAT = 20  # the shortest masked run of a unit of 1 to 6 bases
FAMILY_COVER = 0.5  # a segment that covers this much of its sequences marks a family, unless it is a backbone
BACKBONE_CARRIERS = 0.25  # a backbone is in this share of all sequences
BACKBONE_COVER = 0.75  # and leaves them the rest as their own
SHORT_ADAPTER = 64  # the longest segment that is masked in fewer sequences than that
PRIMER = 32  # the longest segment at an end that is masked there although both ends together cover half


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


def flag_lower_case(sequences: Sequences, as_written: Sequences) -> Sequences:
    """Soft-masked bases are left out as adapters are, and keep their own flag too."""
    lower = as_written.raw & LOWER
    return Sequences(sequences.raw | lower | (lower > 0) * np.uint8(ADAPTER), sequences.offsets)


def find_adapters(sample: Sequences) -> np.ndarray | None:
    """A table of all words that says which belong to an adapter, on either strand; None when there is no adapter.

    Words that follow each other in most of their occurrences form a chain, which stands for a segment. Backbones are
    found first, and then the short adapters of fewer sequences, judged by what the backbones leave of those.
    """
    frequent = int(np.clip(len(sample) // 20, 10, 50))
    words = _repeated_words(sample, frequent)
    if words is None:
        return None
    words = words.with_columns(chain=_chain_of(words))
    chains = _chains(words)
    # A tandem repeat covers its carrier with many copies of one chain.
    covered = pl.col("position").diff().clip(0, WORD).sum() + WORD
    carried = words.group_by("chain", "carrier", "length").agg(covered=covered).join(chains, on="chain")
    carried = carried.with_columns(bases=pl.max_horizontal("bases", "covered")).drop("covered")
    is_frequent, is_common = (pl.col("carriers") >= least for least in (frequent, BACKBONE_CARRIERS * len(sample)))
    backbones = _covers(carried, is_frequent & is_common).filter(pl.col("cover") <= BACKBONE_COVER)

    in_backbone = pl.col("chain").is_in(backbones["chain"].implode())
    own_length = pl.col("length") - (pl.col("bases") * in_backbone).sum().over("carrier")
    carried = carried.with_columns(length=own_length.clip(1)).filter(~in_backbone)
    # The conserved motif of a gene family keeps its place too, but less strictly, and it is seldom the very end.
    in_place = pl.col("fixed") >= pl.when("at_end").then(0.5).otherwise(0.9)
    is_short = in_place & (pl.col("bases") <= SHORT_ADAPTER)
    is_primer = (pl.col("bases") <= PRIMER) & pl.col("at_end") & (pl.col("own_cover") < FAMILY_COVER)
    adapters = _covers(carried, is_frequent & ~is_common & is_short).join(chains, on="chain")
    adapters = adapters.filter((pl.col("cover") < FAMILY_COVER) | (is_primer & (pl.col("cover") < BACKBONE_COVER)))
    masked = pl.concat([backbones.select("chain"), adapters.select("chain")])
    adapter_words = words.join(masked, on="chain", how="semi")["word"].unique().to_numpy()
    if not len(adapter_words):
        return None
    table = np.zeros(4**WORD, bool)
    table[adapter_words] = True
    complements = (3 - ((adapter_words >> (2 * base)) & 3) for base in range(WORD))  # from the last base to the first
    table[sum(code << (2 * (WORD - 1 - base)) for base, code in enumerate(complements))] = True
    return table


def _chains(words: pl.DataFrame) -> pl.DataFrame:
    """Per chain: its `bases`, its `carriers`, the share in which it has one `fixed` place, and whether `at_end`."""
    margin = pl.min_horizontal(pl.col("ahead"), pl.col("behind") - WORD)
    return (
        words.group_by("chain", "word")
        .agg(
            carriers=pl.col("carrier").n_unique(),
            fixed=pl.max_horizontal(_modal("ahead"), _modal("behind")),
            margin=margin.median(),
        )
        .group_by("chain")
        .agg(
            pl.col("carriers", "fixed").median(), bases=pl.len().cast(pl.Int64) + WORD - 1, at_end=pl.min("margin") == 0
        )
        .filter(pl.col("bases") > WORD)  # a lone word is an adapter's end with a chance base after it
    )


def _covers(carried: pl.DataFrame, suspect: pl.Expr) -> pl.DataFrame:
    """Per suspect chain, the usual share of a carrier that it covers: `own_cover` alone, and `cover` with other chains.

    Much rarer chains are the library's inserts, which must not make its adapter look like part of a family.
    """
    return (
        carried.filter(suspect)
        .join(carried, on="carrier")
        .filter(3 * pl.col("carriers_right") >= pl.col("carriers"))
        .group_by("chain", "carrier")
        .agg(cover=pl.sum("bases_right") / pl.first("length"), own_cover=pl.first("bases") / pl.first("length"))
        .group_by("chain")
        .agg(pl.col("cover", "own_cover").median())
    )


def _words(sequences: Sequences) -> np.ndarray:
    return words_of(sequences.raw, 16) >> (32 - 2 * WORD)


def _modal(column: str) -> pl.Expr:
    return pl.col(column).unique_counts().max() / pl.len()


def _repeated_words(sample: Sequences, frequent: int) -> pl.DataFrame | None:
    """Each occurrence of the words that recur, in order; None when no word is frequent."""
    positions = np.flatnonzero(clean_starts(sample, WORD))
    codes = _words(sample).take(positions).astype(np.int32)
    ordered = ascending(codes)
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
