"""Near copies that masking would hide: sequences that differ in under 5% of all their bases, masked ones included."""

from functools import partial

import numpy as np
import polars as pl

from seqleak.dna.compare import edits_between
from seqleak.dna.kmers import Occurrences, Seed, clean_starts
from seqleak.dna.sequences import ADAPTER, LOWER, SIMPLE, Sequences, batch_bounds
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table
from seqleak.items.reading import BATCH_BASES
from seqleak.items.sequences import CORE_LENGTH, KMERS, LENGTH, Distinct, distinct_sequences
from seqleak.items.table import spans_of
from seqleak.search.candidates import Search, find_candidates
from seqleak.search.postings import Index, build_index

BASES_PER_EDIT = 20  # a copy has more than this many
MOST_EDITS = 2000  # bounds the work on a pair of long sequences
SHORT = 250  # bases
WORDS_PER_SEQUENCE = 20  # in a sampled index
KEPT_IN_PLACE = 0.1  # words that a copy has in place, per unmasked k-mer; most have several times as many
PAIRS = 500_000  # shared out among the hidden sequences, within the bounds below
FEWEST_PAIRS, MOST_PAIRS = 8, 64


def _has_lost(k: int, share: float) -> pl.Expr:
    return (1 - share) * (LENGTH - k + 1) >= KMERS


def is_hidden(k: int) -> pl.Expr:
    """Of a sequence: whether masking has left so few of its k-mers that it is compared whole."""
    return (_has_lost(k, 0.5) | (_has_lost(k, 0.25) & (LENGTH <= SHORT))) & (max(k, BASES_PER_EDIT + 1) <= LENGTH)


@table
def _sampling(workspace: Workspace) -> tuple[int, int]:
    """The bases of the hidden sequences, and the one word in how many that is indexed."""
    distinct, hidden = distinct_sequences(workspace), is_hidden(workspace.settings.k) & (CORE_LENGTH > 0)
    if not (bases := distinct.total(CORE_LENGTH, hidden)):
        return 0, 1
    allowed = distinct.quantile(CORE_LENGTH, 0.05, hidden) // WORDS_PER_SEQUENCE
    return bases, int(max(1, min(allowed, bases // workspace.switches.unsampled_kmers + 1)))


@table
def _unmasked_word_index(workspace: Workspace) -> Index | None:
    """The words of the hidden sequences, in them and in whatever may be a copy. Adapters tell no two apart."""
    distinct, k = distinct_sequences(workspace), workspace.settings.k
    hidden, (bases, scale) = is_hidden(k), _sampling(workspace)
    if not bases:
        return None
    # Even a word of 16 bases fits between the edits of a copy, unless that is very short.
    seed = Seed.solid(int(np.clip(np.ceil(np.log2(16 * bases) / 2), 10, 16)))
    wanted = np.zeros(1 << int(np.clip(bases.bit_length() + 6, 16, 27)), bool)
    for rows in workspace.engine.select(distinct.table, "address", "length", where=hidden).frames():
        spans = spans_of(distinct.store, rows)
        for part in batch_bounds(spans.lengths, BATCH_BASES):
            batch = spans[part].read().without(SIMPLE | ADAPTER)
            for strand in (batch, batch.reverse_complement()):
                wanted[_slots(seed, wanted, strand)[clean_starts(strand, seed.span)]] = True
    lengths = distinct.sizes.filter(hidden)["length"]
    alike = LENGTH.is_between(0.95 * np.min(lengths.to_numpy()), np.max(lengths.to_numpy()) / 0.95)
    # An edit can unmask a whole repeat, so the copy of a very short sequence may have no masked base at all.
    among = alike & (_has_lost(k, 0.2) | (LENGTH <= SHORT // 2))
    expected = (bases + np.count_nonzero(wanted) / len(wanted) * distinct.total(LENGTH, among & ~hidden)) / scale
    return build_index(workspace, partial(_words, seed, scale, wanted), seed.span, expected, once=True, among=among)


def _slots(seed: Seed, wanted: np.ndarray, batch: Sequences) -> np.ndarray:
    return seed.slots(batch.raw, len(wanted).bit_length() - 1)


def _words(seed: Seed, scale: int, wanted: np.ndarray, batch: Sequences) -> Occurrences:
    clean = clean_starts(batch.without(SIMPLE), seed.span)
    keep = clean & wanted.take(_slots(seed, wanted, batch))
    # An edit spoils no more words than a word has bases, so a sequence with more unwanted ones is no copy.
    possible = batch.sums(clean ^ keep) <= seed.span * (batch.lengths // BASES_PER_EDIT)
    keep &= np.repeat(possible, batch.lengths)
    return seed.at(batch.raw, np.flatnonzero(keep & seed.sampled(batch.raw, scale) if scale > 1 else keep))


def whole_copy_candidates(workspace: Workspace, search: Search) -> Table | None:
    """(query, target, choice, reverse, diagonal): each owner's partners of about its length that share most words."""
    if (index := _unmasked_word_index(workspace)) is None:
        return None
    hidden = distinct_sequences(workspace).sizes.filter(is_hidden(workspace.settings.k))["count"].sum()
    values = {"keep": int(np.clip(PAIRS // int(hidden), FEWEST_PAIRS, MOST_PAIRS)), "bases_per_edit": BASES_PER_EDIT}
    if not (voted := find_candidates(workspace, index, search, "whole_copy_candidates", values, "length")):
        return None
    kmers, needed = distinct_sequences(workspace).table.select("kmers"), KEPT_IN_PLACE / _sampling(workspace)[1]

    def promising(pairs: pl.DataFrame) -> pl.DataFrame:
        fewest = np.minimum(kmers.column("kmers", pairs["query"]), kmers.column("kmers", pairs["target"]))
        return pairs.filter(pairs["in_place"].to_numpy() >= np.floor(needed * fewest))

    return workspace.engine.transform(promising, voted)


def whole_copies(distinct: Distinct, k: int, candidates: pl.DataFrame) -> pl.DataFrame:
    """The columns of a match for the candidates that are copies. Their `containment` is the share of equal bases."""
    described = distinct.table.select("address", "length", "kmers")
    queries, targets = (
        described.take(candidates[side]).with_columns(hidden=is_hidden(k)) for side in ("query", "target")
    )
    hidden = np.flatnonzero(queries["hidden"] | targets["hidden"])
    identity, reverse = np.zeros(len(candidates)), np.zeros(len(candidates), bool)
    for part in batch_bounds(queries["length"].to_numpy()[hidden], BATCH_BASES):
        first, second = (spans_of(distinct.store, side[hidden[part]]).read() for side in (queries, targets))
        identity[hidden[part]], reverse[hidden[part]] = _identities(first, second)
    return candidates.with_columns(
        shared=queries["kmers"].clip(2),
        containment=identity,
        target_containment=0.0,
        collinear=0.0,
        reverse=reverse,
        diagonal=0,
    ).filter(identity > 0)


def _identities(first: Sequences, second: Sequences) -> tuple[np.ndarray, np.ndarray]:
    """Per pair: the identity, or 0 if it is no copy; and the strand. A repeat may read the same on both."""
    bases = np.minimum(*(side.sums((side.codes < 4) & (side.raw < LOWER)) for side in (first, second)))
    allowed = np.minimum((bases - 1) // BASES_PER_EDIT, MOST_EDITS)
    turned = first.take(np.arange(len(first))[::-1]).reverse_complement()
    forward, backward = (edits_between(strand, second, int(allowed.max(initial=0))) for strand in (first, turned))
    edits = np.minimum(forward, backward)
    return np.where(edits <= allowed, 1 - edits / np.maximum(bases, 1), 0), backward < forward
