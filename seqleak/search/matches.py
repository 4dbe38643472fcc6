"""Pairs of sequences that share k-mers: found in a sample of the k-mers, then measured on all of them."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from seqleak.dna.compare import shared_kmers, words_in_place
from seqleak.dna.kmers import Seed
from seqleak.dna.sequences import batch_bounds
from seqleak.engine.shuffle import Columns, concatenate
from seqleak.engine.store import Store
from seqleak.engine.workspace import Workspace, table
from seqleak.items.sequences import distinct_sequences
from seqleak.search.candidates import Search, find_candidates
from seqleak.search.postings import Index, seed_index

UNSAMPLED_KMERS = 5_000_000  # a task with no more than this is indexed whole
SAMPLED_PER_SEQUENCE = 30  # so that a fifth of a sequence still has about six
DEVIATIONS = 2.5  # by which the sample of a pair may fall short of a link, and the pair still be measured
MIN_K = 8
MATCH = {
    "query": pl.Int32,
    "target": pl.Int32,
    "shared": pl.Int32,
    "containment": pl.Float64,  # shared k-mers over the query's
    "target_containment": pl.Float64,  # over the target's, when that is the shorter; else 0
    "collinear": pl.Float64,  # k-mers on the best diagonal over the query's
    "reverse": pl.Boolean,
    "offset": pl.Int32,
}
_CANDIDATE = {"query": pl.Int32, "target": pl.Int32, "place": pl.Int64, "reverse": pl.Boolean, "diagonal": pl.Int32}


@dataclass(frozen=True)
class Plan:
    scale: int  # one k-mer in this many is indexed
    short_k: int  # for sequences without a whole k-mer
    short: np.ndarray  # per sequence: whether it uses short_k
    assessable: np.ndarray  # per sequence: whether it has room for either k


@table
def kmer_plan(workspace: Workspace) -> Plan:
    distinct, settings = distinct_sequences(workspace), workspace.settings
    sizes = distinct.kmers[distinct.kmers > 0]
    scale = 1
    if sizes.sum() > UNSAMPLED_KMERS:
        scale = int(max(1, min(np.quantile(sizes, 0.05) // SAMPLED_PER_SEQUENCE, sizes.sum() // UNSAMPLED_KMERS + 1)))
    # Long enough that a word is in the task by chance less than once in a thousand.
    short_k = int(np.clip(np.ceil(np.log2(2000 * max(distinct.store.offsets[-1], 1)) / 2), MIN_K, settings.k))
    own = distinct.core[:, 1] - distinct.core[:, 0]
    short = (own < settings.k) & (own >= short_k)
    return Plan(min(settings.sketch_scale or scale, 10_000), short_k, short, short | (distinct.kmers > 0))


@table
def kmer_index(workspace: Workspace) -> Index:
    kmers, scale = distinct_sequences(workspace).kmers, kmer_plan(workspace).scale
    too_few = (kmers > 0) & (kmers < scale * SAMPLED_PER_SEQUENCE // 2) & (workspace.settings.sketch_scale is None)
    return seed_index(workspace, Seed.solid(workspace.settings.k), scale, too_few, once=True)


@table
def short_kmer_index(workspace: Workspace) -> Index:
    plan = kmer_plan(workspace)
    return seed_index(workspace, Seed.solid(plan.short_k), None, plan.short, once=True)


def kmer_candidates(
    workspace: Workspace, search: Search, keep: int, min_cover: float = 0, min_share_of_best: float = 0
) -> pl.DataFrame:
    """Up to `keep` partners per owner, with their `place` by shared k-mers and the diagonal of one of those."""
    distinct, plan = distinct_sequences(workspace), kmer_plan(workspace)
    values = {
        "keep": keep,
        "min_cover": min_cover / plan.scale,
        "deviations": DEVIATIONS * (1 - 1 / plan.scale) ** 0.5,
        "min_share_of_best": min_share_of_best,
    }
    found = [find_candidates(workspace, kmer_index(workspace), search, "kmer_candidates", values, distinct.kmers)]
    if (plan.short & search.queries).any():
        index, sizes = short_kmer_index(workspace), distinct.store.lengths
        short = search.among(queries=plan.short)
        found.append(find_candidates(workspace, index, short, "kmer_candidates", {**values, "min_cover": 0}, sizes))
    frames = [pl.DataFrame(schema=_CANDIDATE), *(frame for frame in found if frame is not None)]
    return pl.concat(frames).sort("query", "target")


def measure(workspace: Workspace, pairs: pl.DataFrame, mirrored: bool = False) -> pl.DataFrame:
    """MATCH for each (query, target) and, if `mirrored`, for each (target, query) too, which costs no more."""
    store, plan = distinct_sequences(workspace).store, kmer_plan(workspace)
    sides = pairs.select("query", "target").to_numpy().T
    measured = [pl.DataFrame(schema=MATCH)]
    for k, short in ((workspace.settings.k, False), (plan.short_k, True)):
        some = sides[:, plan.short[sides[0]] == short]
        sizes = store.lengths[some].sum(axis=0)
        chunks = [some[:, chunk] for chunk in store.pair_chunks(some[0], some[1], sizes, 1 << 22)]
        for matches in workspace.distribute(partial(_measure, store, k, mirrored), chunks):
            measured.append(matches.filter(plan.short[matches["query"].to_numpy()] == short))
    return pl.concat(measured)


def _measure(store: Store, k: int, mirrored: bool, pairs: np.ndarray) -> pl.DataFrame:
    queries, targets = store.take(pairs[0]), store.take(pairs[1])
    parts = batch_bounds(queries.lengths + targets.lengths, 1 << 18)
    counts = concatenate([shared_kmers(queries[part], targets[part], k) for part in parts])
    return _as_matches(store, pairs, counts, mirrored)


def glance(workspace: Workspace, candidates: pl.DataFrame) -> pl.DataFrame:
    """MATCH both ways, counting only the k-mers on each candidate's own diagonal. It costs a tenth of `measure`."""
    distinct = distinct_sequences(workspace)
    query, target = candidates["query"].to_numpy(), candidates["target"].to_numpy()
    chunks = distinct.store.pair_chunks(query, target, distinct.store.lengths[query], 1 << 21)
    look = partial(_glance, distinct.store, distinct.kmers, workspace.settings.k)
    return pl.concat([pl.DataFrame(schema=MATCH), *workspace.distribute(look, [candidates[rows] for rows in chunks])])


def _glance(store: Store, kmers: np.ndarray, k: int, candidates: pl.DataFrame) -> pl.DataFrame:
    query, target, reverse, offset = (
        candidates[name].to_numpy() for name in ("query", "target", "reverse", "diagonal")
    )
    start = np.maximum(-offset, 0)
    lengths = np.maximum(np.minimum(store.lengths[query], store.lengths[target] - offset) - start, 0)
    facing = store.cut_oriented(query, start, lengths, reverse), store.cut(target, start + offset, lengths)
    shared = words_in_place(*facing, k)
    counts = {"shared": shared, "on_diagonal": shared, "reverse": reverse, "offset": offset}
    for side, numbers in (("query", query), ("target", target)):
        counts[f"{side}_distinct"] = counts[f"{side}_kmers"] = kmers[numbers]
    return _as_matches(store, np.stack([query, target]), counts, mirrored=True)


def _as_matches(store: Store, pairs: np.ndarray, counts: Columns, mirrored: bool) -> pl.DataFrame:
    """MATCH from what `shared_kmers` counts."""
    excess = store.lengths[pairs[0]] - store.lengths[pairs[1]]

    def seen_from(query: str, target: str, numbers: np.ndarray, longer: np.ndarray, offset: np.ndarray) -> pl.DataFrame:
        columns = {
            "query": numbers[0],
            "target": numbers[1],
            "shared": counts["shared"],
            "containment": counts["shared"] / np.maximum(counts[f"{query}_distinct"], 1),
            "target_containment": longer * counts["shared"] / np.maximum(counts[f"{target}_distinct"], 1),
            "collinear": counts["on_diagonal"] / np.maximum(counts[f"{query}_kmers"], 1),
            "reverse": counts["reverse"],
            "offset": offset,
        }
        return pl.DataFrame(columns, schema=MATCH)

    matches = seen_from("query", "target", pairs, excess > 0, counts["offset"])
    if not mirrored:
        return matches
    back = np.where(counts["reverse"], counts["offset"] + excess, -counts["offset"])
    return pl.concat([matches, seen_from("target", "query", pairs[::-1], excess < 0, back)])


def copies(workspace: Workspace, search: Search) -> pl.DataFrame:
    """MATCH for the queries that are a target, on either strand. No mask hides these."""
    distinct = distinct_sequences(workspace)
    query = np.flatnonzero(search.queries).astype(np.int32)
    target = np.flatnonzero(search.targets).astype(np.int32)
    sides = (
        pl.DataFrame({name: numbers, "canonical": distinct.canonical[numbers]})
        for name, numbers in (("query", query), ("target", target))
    )
    pairs = next(sides).join(next(sides), on="canonical")
    return pairs.select(
        "query",
        "target",
        shared=pl.Series(np.maximum(distinct.kmers[pairs["query"].to_numpy()], 2), dtype=pl.Int32),
        containment=1.0,
        target_containment=0.0,
        collinear=1.0,
        reverse=pl.col("query") != pl.col("target"),
        offset=pl.lit(0, pl.Int32),
    )


def find_matches(workspace: Workspace, search: Search) -> pl.DataFrame:
    """MATCH for each owner's copies and its best partners by shared k-mers."""
    exact = copies(workspace, search)
    rest = search.without(exact[search.owner].to_numpy())
    keep = 8 if kmer_plan(workspace).scale == 1 else 3
    return pl.concat([exact, measure(workspace, kmer_candidates(workspace, rest, keep, min_share_of_best=0.5))])
