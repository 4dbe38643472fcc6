"""Pairs of sequences that share keys of an index, at a cost that no family of relatives can make quadratic."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from seqleak.engine.database import Database
from seqleak.engine.shuffle import Columns, Shard, bucket_count, deal, discard, read_bucket, select, write_shard
from seqleak.engine.workspace import Workspace
from seqleak.items.sequences import distinct_sequences
from seqleak.search.postings import Index

# Fewer partners are tried per key when a search would yield more hits than the larger of these allows.
HITS_PER_POSTING = 1
FREE_HITS = 3_000_000
PART_HITS = 400_000  # voted on together


@dataclass(frozen=True)
class Search:
    """Which sequences to pair. Arrays have one entry per sequence."""

    queries: np.ndarray
    targets: np.ndarray
    per_target: bool = False  # find partners for every target, rather than for every query
    group: np.ndarray | None = None  # pairs within a group are of no interest

    def among(self, queries: np.ndarray | bool = True, targets: np.ndarray | bool = True) -> "Search":
        return replace(self, queries=self.queries & queries, targets=self.targets & targets)

    def without(self, owners: np.ndarray) -> "Search":
        """The search for all owners but those with the given numbers."""
        left = np.ones(len(self.queries), bool)
        left[owners] = False
        return self.among(targets=left) if self.per_target else self.among(queries=left)

    @property
    def owner(self) -> str:
        """The side that partners are found for."""
        return "target" if self.per_target else "query"

    @property
    def owners(self) -> np.ndarray:
        return self.targets if self.per_target else self.queries


def find_candidates(
    workspace: Workspace, index: Index, search: Search, vote: str, values: Mapping[str, Any], sizes: np.ndarray
) -> pl.DataFrame | None:
    """Join the index with itself, then let sql/<vote>.sql choose among the hits; None when there are none.

    The hits that it sees carry `sizes` of both sequences.
    """
    if not (index.buckets and search.queries.any() and search.targets.any()):
        return None
    folder = workspace.new_path("hits")
    folder.mkdir()
    database = workspace.bucket_database
    lengths = distinct_sequences(workspace).store.lengths
    postings = index.postings * lengths[search.owners].sum() / lengths.sum()
    allowed = max(HITS_PER_POSTING * postings, FREE_HITS)
    max_df = workspace.settings.max_df
    parts = bucket_count(min(allowed, index.pairs, postings * max_df), PART_HITS)
    join = _Join(database, search, lengths, index.span, max_df, int(allowed / len(index.buckets)), parts, folder)
    files = [shard for shard in workspace.distribute(join.run, index.buckets) if shard]
    if not files:
        return None
    chosen = workspace.distribute(partial(_vote, database, files, vote, values, sizes, search.owner), range(parts))
    discard(files)
    return pl.concat(chosen)


@dataclass(frozen=True)
class _Join:
    database: Database
    search: Search
    lengths: np.ndarray
    span: int
    max_df: int
    budget: int
    parts: int
    folder: Path

    def run(self, bucket: Shard) -> Shard | None:
        postings: Columns = read_bucket([bucket])
        owned = np.zeros(postings["run"][-1] + 1, bool)
        owned[postings["run"][self.search.owners.take(postings["sequence"])]] = True
        if not owned.any():
            return None
        postings = select(postings, owned.take(postings["run"]))
        run, sequence = postings["run"], postings["sequence"]
        sides = [self.search.queries.take(sequence), self.search.targets.take(sequence)]
        groups = sequence if self.search.group is None else self.search.group.take(sequence)
        mixed = np.zeros(run[-1] + 1, bool)
        mixed[run[1:][(run[1:] == run[:-1]) & (groups[1:] != groups[:-1])]] = True
        step = -1 if self.search.per_target else 1
        is_owner, is_partner = (side & mixed.take(run) for side in sides[::step])
        blocks = _blocks(run, is_owner, is_partner, self.max_df, self.budget)
        if not len(blocks[0][0]):
            return None
        queries, targets = (
            {
                "block": block,
                "sequence": sequence.take(rows),
                "grp": groups.take(rows),
                "place": postings["place"].take(rows),
            }
            for rows, block in blocks[::step]
        )
        queries["last_place"] = self.lengths.take(queries["sequence"]) - self.span
        found = self.database.query("hits", queries=queries, targets=targets)
        hits = {column.name: column.to_numpy() for column in found}
        dealt = deal(hits, hits[self.search.owner] % self.parts, self.parts)
        return write_shard(self.folder / bucket.path.name, dealt)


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
        block[long] += rank * -(-size // width) // size
        result.append((rows, block.astype(np.int32)))
    return result


def _vote(
    database: Database,
    files: list[Shard],
    vote: str,
    values: Mapping[str, Any],
    sizes: np.ndarray,
    owner: str,
    part: int,
) -> pl.DataFrame:
    hits: Columns = read_bucket(files, part)
    extra = {"query_size": sizes.take(hits["query"]), "target_size": sizes.take(hits["target"])}
    return database.query(vote, {**values, "per_target": owner == "target"}, hits={**hits, **extra})
