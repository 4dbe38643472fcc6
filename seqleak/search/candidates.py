"""Pairs of sequences that share keys of an index, at a cost that no family of relatives can make quadratic."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from seqleak.dna.sequences import batch_bounds
from seqleak.engine.database import Database, load_sql
from seqleak.engine.selection import Selection
from seqleak.engine.shuffle import Shard, arrays, bucket_count, discard, partition, read_bucket, select, write_shard
from seqleak.engine.tables import Frame, Table
from seqleak.engine.workspace import Workspace
from seqleak.items.sequences import LENGTH, distinct_sequences
from seqleak.search.postings import Index

# Fewer partners are tried per key when a search would yield more hits than the larger of these allows.
HITS_PER_POSTING = 1
FREE_HITS = 3_000_000
FEW_HITS, PART_HITS = 50_000, 400_000  # the range of those that are voted on together
_QUERY, _TARGET = 1, 2  # the bits of a sequence's role


@dataclass(frozen=True)
class Search:
    """Which of the distinct sequences to pair. Partners are found for each owner: the queries, or else the targets."""

    queries: Selection
    targets: Selection
    per_target: bool = False
    exhaustive: bool = False  # whether an owner with a copy or a first relative is still searched for more
    upward_only: bool = False  # whether only pairs whose query is the lower sequence are wanted
    most_partners: int | None = None  # per key, where fewer than --max-df are enough
    min_cover: float = 0  # share of the smaller sequence's k-mers, under which a match is of no interest
    groups: Table | None = None  # a `group` per sequence; pairs within one are of no interest

    def among(self, queries: Selection, targets: Selection | None = None) -> "Search":
        return replace(self, queries=self.queries & queries, targets=self.targets & (targets or Selection(0)))

    def without(self, workspace: Workspace, pairs: Table) -> "Search":
        """The search for all owners but those that the pairs have settled."""
        if self.exhaustive or not len(pairs):
            return self
        left = ~Selection.named_by(workspace.engine, pairs, self.owner, self.queries.length)
        return self.among(Selection(0), left) if self.per_target else self.among(left)

    @property
    def owner(self) -> str:
        return "target" if self.per_target else "query"


def searched_once(workspace: Workspace, what: tuple[Any, ...], search: Search, run: Callable[[], Table]) -> Table:
    """The result of a search, kept by its content: a re-audit gets it from the run that made the split."""
    engine, distinct = workspace.engine, distinct_sequences(workspace)
    content = distinct.digest, search.queries.digest(engine), search.targets.digest(engine)
    return engine.cache.once((*what, *content, search.per_target, search.exhaustive, search.min_cover), run)


def find_candidates(
    workspace: Workspace, index: Index, search: Search, vote: str, values: Mapping[str, Any], size: str
) -> Table | None:
    """Join the index with itself, then let sql/<vote>.sql choose among the hits; None when there are none.

    The hits that it sees carry the `size` column of both sequences. Each part of the result has whole owners.
    """
    engine, distinct = workspace.engine, distinct_sequences(workspace)
    if not index.buckets:
        return None
    longest = int(distinct.sizes["length"].to_numpy().max())
    roles = engine.tabulate(partial(_roles, search, distinct.table, longest), distinct.table.slices(1 << 20))
    is_query, is_target = ((pl.col("role") & bit) > 0 for bit in (_QUERY, _TARGET))
    owned = (is_target if search.per_target else is_query) * LENGTH
    totals = engine.totals(roles, queries=is_query, targets=is_target, owned=owned)
    if not (totals["queries"] and totals["targets"]):
        return None
    postings = index.postings * totals["owned"] / distinct.total(LENGTH)
    allowed, max_df = max(HITS_PER_POSTING * postings, FREE_HITS), workspace.settings.max_df
    max_df = min(max_df, search.most_partners or max_df)
    parts = bucket_count(min(allowed, index.pairs, postings * max_df), PART_HITS)
    budget, folder = int(allowed / len(index.buckets)), engine.scratch.new_folder("hits")
    join = _Join(engine.task_database, search, roles, index.span, max_df, budget, parts, folder)
    shards = [shard for shard in engine.executor.distribute(join.run, index.buckets) if shard]
    if not shards:
        return None
    if "$per_target" in load_sql(vote):
        values = {**values, "per_target": search.per_target}
    sizes = distinct.table.select(size=size)
    # The parts were cut for as many hits as there might be. Small ones are voted on together, a share for each thread.
    counts = np.sum([shard.rows for shard in shards], axis=0)
    together = batch_bounds(counts, int(np.clip(counts.sum() / engine.budget.threads + 1, FEW_HITS, PART_HITS)))
    chosen = engine.tabulate(partial(_vote, engine.task_database, shards, vote, values, sizes), together)
    discard(shards)
    return chosen


def _roles(search: Search, sequences: Table, longest: int, rows: slice) -> Frame:
    """Each bucket looks these up at random, so they are kept narrow and in few files."""
    role = search.queries.flags(rows) * np.uint8(_QUERY) + search.targets.flags(rows) * np.uint8(_TARGET)
    lengths = sequences.select("length").read(rows).to_series().to_numpy()
    return {"role": role, "length": lengths.astype(np.min_scalar_type(longest))}


@dataclass(frozen=True)
class _Join:
    database: Database
    search: Search
    sequences: Table  # the role and length of each
    span: int
    max_df: int
    budget: int
    parts: int
    folder: Path

    def run(self, bucket: Shard) -> Shard | None:
        postings = arrays(read_bucket([bucket]))
        postings["role"] = self.sequences.column("role", postings["sequence"])
        step = -1 if self.search.per_target else 1
        owner_bit, partner_bit = (_QUERY, _TARGET)[::step]
        roles = np.zeros((2, postings["run"][-1] + 1), bool)
        for has_role, bit in zip(roles, (owner_bit, partner_bit), strict=True):
            has_role[postings["run"].compress(postings["role"] & bit)] = True
        if not (paired := roles.all(axis=0)).any():
            return None
        run, sequence, site, role = select(postings, paired.take(postings["run"])).values()
        group = sequence if self.search.groups is None else self.search.groups.column("group", sequence)
        mixed = np.zeros(run[-1] + 1, bool)
        mixed[run[1:][(run[1:] == run[:-1]) & (group[1:] != group[:-1])]] = True
        is_owner, is_partner = (((role & bit) > 0) & mixed.take(run) for bit in (owner_bit, partner_bit))
        blocks = _blocks(run, is_owner, is_partner, self.max_df, self.budget)
        if not len(blocks[0][0]):
            return None
        columns = {"sequence": sequence, "family": group, "site": site}
        queries, targets = (
            {"block": block} | {name: column.take(rows) for name, column in columns.items()}
            for rows, block in blocks[::step]
        )
        queries["last_offset"] = self.sequences.column("length", queries["sequence"]).astype(np.int32) - self.span
        hits = self.database.query("hits", {"upward_only": self.search.upward_only}, queries=queries, targets=targets)
        part = hits[self.search.owner].to_numpy().astype(np.int64) * self.parts // len(self.sequences)
        return write_shard(self.folder, partition(hits, part, self.parts))


def _blocks(
    run: np.ndarray, is_owner: np.ndarray, is_partner: np.ndarray, max_df: int, budget: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Cut long runs into blocks with few partners each. Returns the rows and blocks of owners, then of partners.

    Every owner still meets partners, its nearest in the run, so a frequent key is never lost.
    """
    partners = np.bincount(run[is_partner], minlength=run[-1] + 1)
    owners = np.bincount(run[is_owner], minlength=run[-1] + 1)
    paired = np.flatnonzero(owners * partners)
    by_size = np.bincount(np.minimum(partners[paired], max_df + 1), owners[paired])
    sizes = np.arange(len(by_size))
    whole = width = max(max_df, 2)  # runs up to `whole` are joined in full, and longer ones in blocks of `width`
    while whole > 2 and by_size @ np.where(sizes <= whole, sizes, width) > budget:
        whole, width = (whole, max(width // 4, 2)) if width > max(whole // 16, 2) else (max(whole // 2, 2), width)
    live = ((owners > 0) & (partners > 0)).take(run)
    # A block is numbered by the partners of all earlier runs, plus its position in its run, so no two share a number.
    first = np.cumsum(partners) - partners
    seen = np.cumsum(is_partner) - is_partner
    result = []
    for side in (is_owner, is_partner):
        rows = np.flatnonzero(side & live)
        its_run = run.take(rows)
        block = first.take(its_run)
        long = np.flatnonzero(partners.take(its_run) > whole)
        size = partners.take(its_run[long])
        # Each run shifts its cuts differently, so that neighbours parted by one key meet at another.
        rank = (np.minimum(seen.take(rows[long]) - block[long], size - 1) + its_run[long] % width) % size
        block[long] += (rank * -(-size // width)) // size  # of ceil(size / width) blocks
        result.append((rows, block.astype(np.int32)))
    return result


def _vote(
    database: Database, shards: list[Shard], vote: str, values: Mapping[str, Any], sizes: Table, parts: slice
) -> pl.DataFrame:
    hits = pl.concat(read_bucket(shards, part) for part in range(parts.start, parts.stop))
    hits = hits.with_columns(**{f"{side}_size": sizes.column("size", hits[side]) for side in ("query", "target")})
    return database.query(vote, values, hits=hits)
