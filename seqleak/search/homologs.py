"""Diverged relatives: spaced seeds are joined to find diagonals, and the best of those are aligned."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from seqleak.dna.align import MATCH_SCORE, significant_score
from seqleak.dna.hashing import combine
from seqleak.dna.kmers import Seed
from seqleak.dna.sequences import Sequences, batch_bounds
from seqleak.engine.workspace import Workspace, table
from seqleak.items.sequences import distinct_sequences
from seqleak.items.table import BATCH_BASES
from seqleak.search.aligners import align
from seqleak.search.candidates import Search, find_candidates
from seqleak.search.diagonals import HOMOLOG, Aligner
from seqleak.search.matches import copies
from seqleak.search.postings import Index, seed_index

HALF_PATTERNS = ("1101110101110111", "1110100110110111")  # a seed is the start of one, a middle base and the mirror
TWO_SEED_BASES = 5_000_000  # a task up to this size is searched with both
CLOSE_MATCH = 0.3
UNSAMPLED_BASES = 20_000_000
SAMPLED_PER_SEQUENCE = 100
DIAGONALS = 4_000_000  # shared out among the queries, within the bounds below
FEWEST_DIAGONALS, MOST_DIAGONALS = 24, 256
CHUNK_DIAGONALS = 100_000
REMEMBERED_DIAGONALS = 3_000_000


def spaced_seed(weight: int, half_pattern: str) -> Seed:
    end = [place for place, care in enumerate(half_pattern) if care == "1"][weight // 2 - 1] + 1
    return Seed(half_pattern[:end] + str(weight % 2) + half_pattern[:end][::-1])


@dataclass(frozen=True)
class SeedPlan:
    seeds: tuple[Seed, ...]
    scale: int  # one seed in this many is indexed
    searched_bases: float
    searchable: np.ndarray  # per sequence: whether even a perfect match would be significant


@table
def seed_plan(workspace: Workspace) -> SeedPlan:
    distinct = distinct_sequences(workspace)
    own = distinct.core[:, 1] - distinct.core[:, 0]
    # Rounded, so that dropping a few items seldom changes what counts as a hit.
    bases = 2.0 ** np.ceil(np.log2(max(own.sum(), 1)))
    searchable = MATCH_SCORE * own >= significant_score(own, bases)
    # A seed then matches by chance less than once in two, however large the task.
    weight = int(np.clip(np.ceil(np.log2(4 * bases) / 2), 10, 20))
    seeds = tuple(spaced_seed(weight, half) for half in HALF_PATTERNS[: 2 if own.sum() <= TWO_SEED_BASES else 1])
    scale = 1
    if searchable.any():
        scale = min(np.quantile(own[searchable], 0.05) // SAMPLED_PER_SEQUENCE, own.sum() // UNSAMPLED_BASES + 1)
    return SeedPlan(seeds, int(np.clip(scale, 1, 64)), bases, searchable)


@table
def spaced_seed_index(workspace: Workspace, seed: Seed) -> Index:
    plan, distinct = seed_plan(workspace), distinct_sequences(workspace)
    too_short = plan.searchable & (distinct.store.lengths < plan.scale * SAMPLED_PER_SEQUENCE // 2)
    return seed_index(workspace, seed, plan.scale, too_short)


@table
def aligner(workspace: Workspace) -> Aligner:
    distinct, levels = distinct_sequences(workspace), workspace.thresholds["overlap.homology"]
    plan = seed_plan(workspace)
    identity, cover = levels["homolog_id"] / 100, levels["homolog_cov"]
    return Aligner(distinct.store, distinct.core, identity, cover, plan.searched_bases, plan.seeds[0].span)


def homolog_candidates(
    workspace: Workspace, search: Search, most: int = MOST_DIAGONALS, min_votes: int = 1
) -> pl.DataFrame | None:
    """Diagonals to align, with their `place` among those of their owner."""
    plan, distinct = seed_plan(workspace), distinct_sequences(workspace)
    search = search.among(plan.searchable, plan.searchable)
    if not search.owners.any():
        return None
    lengths, own = distinct.store.lengths, distinct.core[:, 1] - distinct.core[:, 0]
    values = {
        "keep": min(most, int(np.clip(DIAGONALS // len(distinct), FEWEST_DIAGONALS, MOST_DIAGONALS))),
        "min_votes": min_votes,
        "min_overlap": aligner(workspace).cover * float((own / lengths)[search.queries].min(initial=1)),
    }
    indexes = [spaced_seed_index(workspace, seed) for seed in plan.seeds]
    found = [find_candidates(workspace, index, search, "seed_candidates", values, lengths) for index in indexes]
    frames = [frame for frame in found if frame is not None]
    if len(frames) < 2:
        return next(iter(frames), None)
    diagonal = ["query", "target", "reverse", "diagonal"]
    return pl.concat(frames).sort(*diagonal, "place", "anchor").unique(diagonal, keep="first", maintain_order=True)


def align_candidates(workspace: Workspace, candidates: pl.DataFrame) -> pl.DataFrame:
    """HOMOLOG for the candidates that are homologous."""
    size = min(CHUNK_DIAGONALS, len(candidates) // workspace.settings.threads + 500)
    query, target = candidates["query"].to_numpy(), candidates["target"].to_numpy()
    store = distinct_sequences(workspace).store
    chunks = [candidates[chunk] for chunk in store.pair_chunks(query, target, np.ones(len(query), int), size)]
    return pl.concat([pl.DataFrame(schema=HOMOLOG), *workspace.distribute(aligner(workspace).align, chunks)])


@table
def failed_diagonals(workspace: Workspace) -> list[np.ndarray]:
    """Hashes of candidates that did not align. A resplit searches again after each change, and meets most of them."""
    return [np.zeros(0, np.uint64)]


def _align_untried(workspace: Workspace, candidates: pl.DataFrame) -> pl.DataFrame:
    failed = failed_diagonals(workspace)
    if len(candidates) + len(failed[0]) > REMEMBERED_DIAGONALS:
        return align_candidates(workspace, candidates)
    keys = combine(*(column.to_numpy() for column in candidates.drop("place")))
    untried = ~pl.Series(keys).is_in(pl.Series(failed[0]).implode()).to_numpy()
    hits = align_candidates(workspace, candidates.filter(untried))
    failed[0] = np.append(failed[0], keys[untried & ~np.isin(candidates["query"].to_numpy(), hits["query"].to_numpy())])
    return hits


def find_homologs(workspace: Workspace, search: Search, matches: pl.DataFrame) -> pl.DataFrame:
    """HOMOLOG for at least one hit of each owner that has any, and for its best hit as a rule.

    `matches` are the search's k-mer matches. The close ones are aligned first, which spares their owners the seeds.
    """
    core, plan = distinct_sequences(workspace).core, seed_plan(workspace)
    exact = copies(workspace, search.among(queries=plan.searchable))
    own = pl.Series(MATCH_SCORE * np.diff(core[exact["query"].to_numpy()]).ravel(), dtype=pl.Float64)
    found = [exact.select("query", "target", identity=1.0, cover=1.0, score=own, reverse="reverse", offset="offset")]
    close = matches.filter(pl.col("containment") >= CLOSE_MATCH).join(exact, on=search.owner, how="anti")
    close = close.sort("shared", "query", "target").unique(search.owner, keep="last", maintain_order=True)
    found.append(align_candidates(workspace, close.select("query", "target", "reverse", diagonal="offset")))
    candidates = homolog_candidates(workspace, search.without(pl.concat(found)[search.owner].to_numpy()))
    for deepest in (2, 8, MOST_DIAGONALS):  # most owners with a relative are settled by their first diagonals
        if candidates is not None:
            found.append(_align_untried(workspace, candidates.filter(pl.col("place") <= deepest)))
            candidates = candidates.filter(pl.col("place") > deepest)
            candidates = candidates.join(found[-1], on=search.owner, how="anti", maintain_order="left")
    return pl.concat(found)


def outside_homologs(workspace: Workspace, search: Search) -> pl.DataFrame:
    """HOMOLOG by BLASTN or MMseqs2."""
    distinct, levels = distinct_sequences(workspace), workspace.thresholds["overlap.homology"]
    if not (search.queries.any() and search.targets.any()):
        return pl.DataFrame(schema=HOMOLOG)

    def batches(chosen: np.ndarray) -> Iterator[tuple[np.ndarray, Sequences]]:
        numbers = np.flatnonzero(chosen)
        for part in batch_bounds(distinct.store.lengths[numbers], BATCH_BASES):
            yield numbers[part], distinct.store.take(numbers[part])

    hits = align(workspace, batches(search.queries), batches(search.targets))
    own = pl.Series(np.diff(distinct.core[hits["query"].to_numpy()]).ravel())
    hits = hits.with_columns(cover=pl.col("covered") / own)
    hits = hits.filter(pl.col("identity") >= levels["homolog_id"] / 100, pl.col("cover") >= levels["homolog_cov"])
    return hits.select(pl.col(name).cast(kind) for name, kind in HOMOLOG.items())
