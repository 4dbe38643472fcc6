"""Diverged relatives: spaced seeds are joined to find diagonals, and the best of those are aligned."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from seqleak.dna.align import MATCH_SCORE
from seqleak.dna.kmers import Seed
from seqleak.dna.sequences import Sequences, batch_bounds
from seqleak.engine.selection import Selection
from seqleak.engine.shuffle import bucket_count
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table
from seqleak.items.reading import BATCH_BASES
from seqleak.items.sequences import CORE_LENGTH, LENGTH, distinct_sequences
from seqleak.items.table import spans_of
from seqleak.search.aligners import align
from seqleak.search.candidates import Search, find_candidates
from seqleak.search.diagonals import HOMOLOG_COLUMNS, Aligner
from seqleak.search.matches import PAIR_BASES, copies
from seqleak.search.plan import SEEDS_PER_SEQUENCE, seed_plan
from seqleak.search.postings import Index, seed_index

CRITERIA = ("homolog_id", "homolog_cov")
CLOSE_MATCH = 0.3
DIAGONALS = 4_000_000  # shared out among the queries, within the bounds below
FEWEST_DIAGONALS, MOST_DIAGONALS = 24, 256
PART_DIAGONALS = 100_000  # aligned by one task


@table
def spaced_seed_index(workspace: Workspace, seed: Seed) -> Index:
    plan = seed_plan(workspace)
    return seed_index(workspace, seed, plan.scale, plan.searchable & (plan.scale * SEEDS_PER_SEQUENCE // 2 > LENGTH))


def aligner(workspace: Workspace) -> Aligner:
    plan, criteria = seed_plan(workspace), workspace.criteria
    identity, cover = criteria.homolog_id / 100, criteria.homolog_cov
    return Aligner(distinct_sequences(workspace), identity, cover, plan.searched_bases, plan.seeds[0].span)


def homolog_candidates(
    workspace: Workspace, search: Search, most: int = MOST_DIAGONALS, min_votes: int = 1
) -> Table | None:
    """Diagonals to align, with their `choice` among those of their owner. Each part has whole owners."""
    engine, plan, distinct = workspace.engine, seed_plan(workspace), distinct_sequences(workspace)
    search = search.among(distinct.where(plan.searchable), distinct.where(plan.searchable))
    if not (search.targets if search.per_target else search.queries).count(engine):
        return None
    sizes = distinct.table.select("length", "core_length")
    least_core = engine.executor.distribute(
        lambda rows: (
            sizes.read(rows).select(CORE_LENGTH / LENGTH).to_numpy()[search.queries.flags(rows)].min(initial=1)
        ),
        sizes.slices(),
    )
    values = {
        "keep": min(most, int(np.clip(DIAGONALS // len(distinct), FEWEST_DIAGONALS, MOST_DIAGONALS))),
        "min_votes": min_votes,
        "min_overlap": workspace.criteria.homolog_cov * float(min(least_core)),
    }
    indexes = [spaced_seed_index(workspace, seed) for seed in plan.seeds]
    proposed = [find_candidates(workspace, index, search, "seed_candidates", values, "length") for index in indexes]
    if not any(proposed):
        return None
    candidates, owner, sequences = Table.concat(list(filter(None, proposed))), search.owner, len(distinct)
    buckets = max(bucket_count(len(candidates), PART_DIAGONALS), min(engine.budget.threads, len(candidates) // 500))
    by_owner = engine.by_bucket(
        lambda _, rows: _each_diagonal_once(rows) if len(indexes) > 1 else rows,
        candidates,
        lambda rows: rows[owner].to_numpy().astype(np.int64) * buckets // sequences,
        buckets,
    )
    candidates.discard()
    return by_owner


def _each_diagonal_once(candidates: pl.DataFrame) -> pl.DataFrame:
    diagonal = ["query", "target", "reverse", "diagonal"]
    ordered = candidates.sort(*diagonal, "choice", "anchor", "votes", "first_seed")
    return ordered.unique(diagonal, keep="first", maintain_order=True)


def find_homologs(workspace: Workspace, search: Search, matches: Table) -> Table:
    """HOMOLOG_COLUMNS for at least one hit of each owner that has any, and for its best hit as a rule.

    `matches` are the search's k-mer matches. The close ones are aligned first, which spares their owners the seeds.
    """
    engine, distinct, aligning = workspace.engine, distinct_sequences(workspace), aligner(workspace)

    def as_homologs(pairs: pl.DataFrame) -> pl.DataFrame:
        score = MATCH_SCORE * distinct.table.column("core_length", pairs["query"])
        return (
            pairs.with_columns(identity=1.0, cover=1.0, score=score)
            .select(*HOMOLOG_COLUMNS)
            .cast(pl.Schema(HOMOLOG_COLUMNS))
        )

    exact = engine.transform(
        as_homologs, copies(workspace, search.among(distinct.where(seed_plan(workspace).searchable)))
    )
    values = {"least": CLOSE_MATCH, "per_target": search.per_target}
    close = engine.query("closest_matches", values, matches=matches, copies=exact)
    settled = Table.concat([exact, engine.transform(aligning.align, close, distinct.pair_rows(PAIR_BASES // 2))])
    if (candidates := homolog_candidates(workspace, search.without(workspace, settled))) is None:
        return settled
    deepening = partial(_align_until_found, aligning, search.owner, search.exhaustive, candidates)
    hits = engine.tabulate(deepening, candidates.parts())
    candidates.discard()
    return Table.concat([settled, hits])


def _align_until_found(aligning: Aligner, owner: str, exhaustive: bool, table: Table, rows: slice) -> pl.DataFrame:
    """Most owners with a relative are settled by their first diagonals."""
    candidates, hits = table.read(rows), []
    for deepest in (MOST_DIAGONALS,) if exhaustive else (2, 8, MOST_DIAGONALS):
        hits.append(aligning.align(candidates.filter(pl.col("choice") <= deepest)))
        candidates = candidates.filter(pl.col("choice") > deepest).join(hits[-1], on=owner, how="anti")
    return pl.concat(hits)


def outside_homologs(workspace: Workspace, search: Search) -> Table:
    """HOMOLOG_COLUMNS by BLASTN or MMseqs2."""
    engine, distinct, criteria = workspace.engine, distinct_sequences(workspace), workspace.criteria

    def batches(chosen: Selection) -> Iterator[tuple[np.ndarray, Sequences]]:
        for rows in chosen.rows(engine, distinct.table.select("sequence", "address", "length")).frames():
            spans = spans_of(distinct.store, rows)
            for part in batch_bounds(spans.lengths, BATCH_BASES):
                yield rows["sequence"].to_numpy()[part], spans[part].read()

    hits = align(workspace, batches(search.queries), batches(search.targets))
    hits = hits.with_columns(
        cover=hits["covered"] / distinct.table.column("core_length", hits["query"]), diagonal="offset"
    )
    hits = hits.filter(pl.col("identity") >= criteria.homolog_id / 100, pl.col("cover") >= criteria.homolog_cov)
    return engine.write(hits.select(*HOMOLOG_COLUMNS).cast(pl.Schema(HOMOLOG_COLUMNS)))
