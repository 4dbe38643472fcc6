"""Exact comparisons of pairs of sequences: the n-th query with the n-th target."""

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist

from seqleak.dna.hashing import GOLDEN, mix
from seqleak.dna.kmers import Seed, starts_within
from seqleak.dna.sequences import ADAPTER, Sequences, ranks_within, segment_sums

MAX_OCCURRENCES = 16  # of one k-mer in a target, that are tried as diagonals


def shared_kmers(queries: Sequences, targets: Sequences, k: int, scale: int = 1) -> dict[str, np.ndarray]:
    """Per pair: distinct canonical k-mers of each side and of both, and the diagonal that holds most shared ones.

    `offset` is the target position minus the query position, with the query reverse-complemented when `reverse`.
    With a `scale`, one k-mer in that many is counted.
    """
    pairs = len(queries)
    offsets = np.concatenate([queries.starts, targets.offsets + len(queries.raw)])
    both = Sequences(np.concatenate([queries.raw, targets.raw]), offsets)
    seeds = Seed.solid(k).find(both, scale)
    bounds = np.searchsorted(seeds.positions, offsets)  # of each sequence's k-mers
    totals, asked = np.diff(bounds), bounds[pairs]
    pair = np.repeat(np.tile(np.arange(pairs, dtype=np.int32), 2), totals)
    last = last_equal(seeds.codes * GOLDEN + pair.astype(np.uint64))  # in the target, if that has the k-mer
    in_query = np.zeros(len(last), bool)
    in_query[last[:asked]] = True
    is_last = last == np.arange(len(last))
    only_query, shared = np.split(segment_sums(in_query, bounds), 2)

    # Each occurrence of a shared k-mer in the query, beside its occurrences in the target.
    query_side = np.flatnonzero(last[:asked] >= asked)
    target_side = last.take(query_side)
    repeats = asked + np.flatnonzero(~is_last[asked:])
    more_query, more_target = _beside_repeats(last, query_side, repeats[in_query[last[repeats]]])
    query_side, target_side = np.append(query_side, more_query), np.append(target_side, more_target)
    reverse = seeds.reverse.take(query_side) != seeds.reverse.take(target_side)
    its_pair, ours, theirs = pair.take(query_side), seeds.positions.take(query_side), seeds.positions.take(target_side)

    # Neighbouring k-mers mostly lie on one diagonal, so only the first of each such run gets its offset.
    line = np.where(reverse, -1 - theirs - ours, theirs - ours)
    firsts = np.flatnonzero((np.diff(line, prepend=0) != 0) | (np.diff(its_pair, prepend=-1) != 0))
    its_pair, reverse = its_pair[firsts], reverse[firsts]
    query_position = ours[firsts] - offsets[its_pair]
    query_position = np.where(reverse, queries.lengths[its_pair] - k - query_position, query_position)
    offset = theirs[firsts] - offsets[its_pair + pairs] - query_position
    return {
        "shared": shared,
        "query_distinct": only_query + shared,
        "target_distinct": segment_sums(is_last, bounds)[pairs:],
        "query_kmers": totals[:pairs],
        "target_kmers": totals[pairs:],
        **best_diagonals(pairs, its_pair, reverse, offset, np.diff(firsts, append=len(line))),
    }


def last_equal(keys: np.ndarray) -> np.ndarray:
    """For each key, the index of the last key that equals it. A hash table does this three times faster than a sort."""
    bits = len(keys).bit_length() + 1
    slots = keys * GOLDEN
    slots >>= np.uint64(64 - bits)
    table = np.empty(1 << bits, np.int32)
    table[slots.view(np.int64)] = np.arange(len(keys), dtype=np.int32)
    last = table.take(slots.view(np.int64)).astype(np.int64)
    collided = np.flatnonzero(keys.take(last) != keys)
    if len(collided):
        last[collided] = collided[last_equal(mix(keys[collided]))]
    return last


def _beside_repeats(last: np.ndarray, query_side: np.ndarray, repeats: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pair the query's k-mers with those of their occurrences in the target that are not the last."""
    repeats = repeats[np.argsort(last[repeats], kind="stable")]
    kmers, firsts, counts = np.unique(last[repeats], return_index=True, return_counts=True)
    repeated = np.zeros(len(last), bool)
    repeated[kmers] = True
    query_side = query_side[repeated.take(last.take(query_side))]
    kmer = np.searchsorted(kmers, last[query_side])
    counts = np.minimum(counts[kmer], MAX_OCCURRENCES - 1)
    return np.repeat(query_side, counts), repeats[np.repeat(firsts[kmer], counts) + ranks_within(counts)]


def best_diagonals(
    pairs: int, pair: np.ndarray, reverse: np.ndarray, offset: np.ndarray, kmers: np.ndarray
) -> dict[str, np.ndarray]:
    """Per pair, the diagonal with most k-mers.

    Bits 31-1 hold the offset plus a bias that keeps it positive, and bit 0 the strand. Above them, bits 63-32 hold the
    pair in `diagonals`, and the number of k-mers in `votes` and `best`.
    """
    bias = 1 << 30
    diagonals, which = np.unique((pair.astype(np.int64) << 32) | ((offset + bias) << 1) | reverse, return_inverse=True)
    votes = (np.bincount(which, kmers).astype(np.int64) << 32) | (diagonals & 0xFFFFFFFF)
    best = np.full(pairs, bias << 1, np.int64)
    np.maximum.at(best, diagonals >> 32, votes)
    return {"on_diagonal": best >> 32, "reverse": (best & 1) == 1, "offset": ((best & 0xFFFFFFFF) >> 1) - bias}


def base_identity(first: Sequences, second: Sequences) -> np.ndarray:
    """The share of equal bases in sequences of equal length. Adapters and N are left out."""
    compared = ((first.raw | second.raw) & (ADAPTER | 0x1C)) == 0  # 0x1C: the bits of any letter past T
    return first.sums(compared & (first.codes == second.codes)) / np.maximum(first.sums(compared), 1)


def edits_between(first: Sequences, second: Sequences, most: int) -> np.ndarray:
    """The edit distance of whole sequences, whatever their flags. Any above `most` is given as `most` + 1."""
    return cpdist(first.text(), second.text(), scorer=Levenshtein.distance, score_cutoff=most, dtype=np.int32)


def words_in_place(first: Sequences, second: Sequences, k: int) -> np.ndarray:
    """How many unmasked k-mers two sequences of equal length have at the same offsets."""
    return first.sums(starts_within((first.raw == second.raw) & (first.raw < 4), first.offsets, k))
