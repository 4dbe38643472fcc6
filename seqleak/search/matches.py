"""Pairs of sequences that share k-mers: found in a sample of the k-mers, then measured on all of them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from seqleak.core.kinds import Criteria
from seqleak.dna.compare import shared_kmers, words_in_place
from seqleak.dna.kmers import Seed
from seqleak.dna.placing import shared_with_long
from seqleak.dna.sequences import Sequences, batch_bounds
from seqleak.engine.database import Database, Values
from seqleak.engine.selection import Selection
from seqleak.engine.shuffle import Columns, bucket_count, concatenate
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table
from seqleak.items.sequences import KMERS, Distinct, distinct_sequences
from seqleak.items.table import spans_of
from seqleak.search.candidates import PART_HITS, Search, find_candidates
from seqleak.search.plan import KMERS_PER_SEQUENCE, KmerPlan, kmer_plan
from seqleak.search.postings import Index, seed_index
from seqleak.search.tiles import overlapping_tiles, tile_candidates, tile_plan
from seqleak.search.whole_copies import whole_copies, whole_copy_candidates

DEVIATIONS = 2.5  # by which the sample of a pair may fall short of a link, and the pair still be measured
PAIR_BASES = 1 << 21  # read at a time, on each side of the pairs
LONG = 1 << 15  # bases; a pair is measured on all its k-mers, or on at least this many
LOPSIDED = 8  # a long sequence that is this many times as long as its partner is a contig to a read
MATCH_COLUMNS = {
    "query": pl.Int32,
    "target": pl.Int32,
    "shared": pl.Int32,
    "containment": pl.Float64,  # shared k-mers over the query's
    "target_containment": pl.Float64,  # over the target's, when that is the shorter; else 0
    "collinear": pl.Float64,  # k-mers on the best diagonal over the query's
    "reverse": pl.Boolean,
    "diagonal": pl.Int32,  # where the query, turned to the target's strand, starts on the target
}
_CANDIDATE = {
    "query": pl.Int32,
    "target": pl.Int32,
    "choice": pl.Int64,
    "reverse": pl.Boolean,
    "diagonal": pl.Int32,
    "one_diagonal": pl.Boolean,
}


@table
def kmer_index(workspace: Workspace) -> Index:
    plan = kmer_plan(workspace)
    few = plan.scale * KMERS_PER_SEQUENCE // 2 if workspace.settings.sketch_scale is None else 0
    return seed_index(workspace, Seed.solid(plan.k), plan.scale, (KMERS > 0) & (few > KMERS), once=True)


@table
def short_kmer_index(workspace: Workspace) -> Index:
    plan = kmer_plan(workspace)
    return seed_index(workspace, Seed.solid(plan.short_k), None, plan.short, once=True)


def kmer_candidates(workspace: Workspace, search: Search, keep: int, min_share_of_best: float = 0) -> Table:
    """Up to `keep` partners per owner, with their `choice` by shared k-mers and the diagonal of one of those."""
    distinct, plan = distinct_sequences(workspace), kmer_plan(workspace)
    values = _vote_levels(plan, search.min_cover)
    if search.queries is search.targets and not search.per_target:
        shared = workspace.settings.since("v3.0") and not search.queries.conditions
        votes = [_shared_votes(workspace, search) if shared else _votes_both_ways(workspace, search, values)]
    else:
        votes = [find_candidates(workspace, kmer_index(workspace), search, "kmer_votes", values, "kmers")]
    if distinct.total(plan.short):
        index, short = short_kmer_index(workspace), search.among(distinct.where(plan.short))
        votes.append(find_candidates(workspace, index, short, "kmer_votes", values | {"min_cover": 0}, "length"))
    engine, tables = workspace.engine, []
    database, choice = engine.task_database, {"keep": keep, "min_share_of_best": min_share_of_best}
    for voted in filter(None, votes):
        choose = partial(_chosen, database, choice, voted)
        tables.append(engine.tabulate(choose, voted.parts()))
        voted.discard()
    return Table.concat(tables) if tables else engine.write(pl.DataFrame(schema=_CANDIDATE))


def _vote_levels(plan: KmerPlan, min_cover: float) -> dict[str, float]:
    return {"min_cover": min_cover / plan.scale, "deviations": DEVIATIONS * (1 - 1 / plan.scale) ** 0.5}


@table
def _all_votes(workspace: Workspace, min_cover: float) -> Table | None:
    everything = Selection(len(distinct_sequences(workspace)))
    return _votes_both_ways(workspace, Search(everything, everything), _vote_levels(kmer_plan(workspace), min_cover))


def _shared_votes(workspace: Workspace, search: Search) -> Table | None:
    """The votes among all sequences, from one join for groups and for families. It is made at the level of windows."""
    if not (votes := _all_votes(workspace, min(search.min_cover, Criteria.collinear))):
        return None
    levels, groups = _vote_levels(kmer_plan(workspace), search.min_cover), search.groups
    needed = levels["min_cover"] * pl.col("smaller_size")
    enough = pl.col("votes") >= pl.max_horizontal(needed - levels["deviations"] * needed.sqrt(), needed / 4)

    def wanted(rows: slice) -> pl.DataFrame:
        some = votes.read(rows).filter(enough)
        return (
            some.filter(groups.column("group", some["query"]) != groups.column("group", some["target"]))
            if groups
            else some
        )

    return workspace.engine.tabulate(wanted, votes.parts())


def _chosen(database: Database, values: Values, votes: Table, rows: slice) -> pl.DataFrame:
    return database.query("kmer_candidates", values, kmer_votes=votes.read(rows))


def _votes_both_ways(workspace: Workspace, search: Search, values: Mapping[str, float]) -> Table | None:
    """Where every sequence is both query and target, half of the hits give all the votes."""
    engine, lengths = workspace.engine, distinct_sequences(workspace).table.select("length")
    upward = find_candidates(
        workspace, kmer_index(workspace), replace(search, upward_only=True), "kmer_votes", values, "kmers"
    )
    if not upward:
        return None

    def mirrored(votes: pl.DataFrame) -> pl.DataFrame:
        excess = lengths.column("length", votes["query"]) - lengths.column("length", votes["target"])
        back = _mirrored_diagonal(votes["diagonal"].to_numpy(), votes["reverse"].to_numpy(), excess)
        return pl.concat([votes, votes.with_columns(query="target", target="query", owner="target", diagonal=back)])

    parts = bucket_count(2 * len(upward), PART_HITS)
    return engine.by_bucket(
        lambda _, votes: votes,
        engine.transform(mirrored, upward),
        lambda votes: votes["owner"].to_numpy() % parts,
        parts,
    )


def _mirrored_diagonal(diagonal: np.ndarray, reverse: np.ndarray, excess: np.ndarray) -> np.ndarray:
    """The diagonal with query and target exchanged. `excess` is how much longer the query is."""
    return np.where(reverse, diagonal + excess, -diagonal)


@dataclass(frozen=True)
class Matcher:
    """Counts the k-mers that pairs of sequences share. Its methods give MATCH_COLUMNS, and may run on a worker."""

    distinct: Distinct
    plan: KmerPlan

    @classmethod
    def of(cls, workspace: Workspace) -> "Matcher":
        return cls(distinct_sequences(workspace), kmer_plan(workspace))

    def measure(self, pairs: pl.DataFrame, mirrored: bool = False) -> pl.DataFrame:
        """For each (query, target) and, if `mirrored`, for each (target, query) too, which costs no more."""
        queries, targets = self._sides(pairs)
        shorter, longer = np.sort([queries["length"].to_numpy(), targets["length"].to_numpy()], axis=0)
        lopsided = longer >= np.maximum(LONG, LOPSIDED * shorter.astype(np.int64))
        # Pairs of long sequences are measured on a sample, by powers of two. Scale 0 stands for the lopsided.
        scale = np.where(lopsided, 0, 2 ** np.log2(np.maximum(shorter / LONG, 1)).astype(int))
        measured, left = [pl.DataFrame(schema=MATCH_COLUMNS)], np.ones(len(pairs), bool)
        if "one_diagonal" in pairs and lopsided.any():  # a read with one place on its contig needs no more of it
            left = ~lopsided | (~pairs["one_diagonal"] | queries["short"] | targets["short"]).to_numpy()
            measured.append(self.on_diagonal(pairs.filter(~left)).head(int((~left).sum()) * (1 + mirrored)))
        for k, short in ((self.plan.k, False), (self.plan.short_k, True)):
            with_k = left & (queries["short"] == short).to_numpy()
            for sampled in np.unique(scale[with_k]).tolist():
                ours, theirs = (side.filter(with_k & (scale == sampled)) for side in (queries, targets))
                batches = self._alike(ours, theirs, k, sampled) if sampled else self._lopsided(ours, theirs, k)
                for forward, backward in batches:
                    measured.append(forward)
                    if mirrored:
                        measured.append(backward.filter(self._sides(backward)[0]["short"] == short))
        return pl.concat(measured)

    def _alike(self, queries: pl.DataFrame, targets: pl.DataFrame, k: int, scale: int) -> Iterator[list[pl.DataFrame]]:
        for part in batch_bounds((queries["length"] + targets["length"]).to_numpy(), 2 * PAIR_BASES):
            first, second = (spans_of(self.distinct.store, side[part]).read() for side in (queries, targets))
            batches = batch_bounds(first.lengths + second.lengths, 1 << 17)
            counts = concatenate([shared_kmers(first[batch], second[batch], k, scale) for batch in batches])
            counts |= {name: counts[name] * scale for name in counts.keys() - {"reverse", "offset"}}
            yield _both_ways(queries[part], targets[part], counts)

    def _lopsided(self, queries: pl.DataFrame, targets: pl.DataFrame, k: int) -> Iterator[list[pl.DataFrame]]:
        """Each long sequence is read once for all its partners. Its repeated k-mers count as distinct."""
        for step in (1, -1):
            shorts, longs = (queries, targets)[::step]
            rows = (
                longs.with_row_index()
                .filter(longs["length"] > shorts["length"])
                .group_by("sequence", "address", "length")
            )
            for _, address, length, partners in rows.agg("index").sort("sequence").rows():
                ours, theirs = shorts[partners], longs[partners]
                for part in batch_bounds(ours["length"].to_numpy(), PAIR_BASES // 2):
                    reads = spans_of(self.distinct.store, ours[part]).read()
                    counts = shared_with_long(reads, self._pieces(address, length, k), k)
                    counts["target_distinct"] = counts["target_kmers"] = theirs[part]["kmers"].to_numpy()
                    yield _both_ways(ours[part], theirs[part], counts)[::step]

    def _pieces(self, address: int, length: int, k: int) -> Iterator[tuple[int, Sequences]]:
        for start in range(0, length, size := PAIR_BASES // 2):
            bases = min(size + k - 1, length - start)
            yield start, self.distinct.store.cut(np.array([address + start]), np.array([bases]))

    def on_diagonal(self, candidates: pl.DataFrame) -> pl.DataFrame:
        """Both ways, counting only the k-mers on each candidate's own diagonal. It costs a tenth of `measure`."""
        queries, targets = self._sides(candidates)
        ours, theirs = (spans_of(self.distinct.store, side) for side in (queries, targets))
        reverse, diagonal = candidates["reverse"].to_numpy(), candidates["diagonal"].to_numpy()
        start = np.maximum(-diagonal, 0)
        lengths = np.maximum(np.minimum(ours.lengths, theirs.lengths - diagonal) - start, 0)
        shared = np.zeros(len(candidates), np.int32)
        for part in batch_bounds(lengths, PAIR_BASES):
            first = ours[part].cut(start[part], lengths[part], reverse[part])
            shared[part] = words_in_place(first, theirs[part].cut((start + diagonal)[part], lengths[part]), self.plan.k)
        counts = {"shared": shared, "on_diagonal": shared, "reverse": reverse, "offset": diagonal}
        for name, side in (("query", queries), ("target", targets)):
            counts[f"{name}_distinct"] = counts[f"{name}_kmers"] = side["kmers"].to_numpy()
        return pl.concat(_both_ways(queries, targets, counts))

    def _sides(self, pairs: pl.DataFrame) -> list[pl.DataFrame]:
        described = self.distinct.table.select("sequence", "address", "length", "kmers", "core_length")
        return [described.take(pairs[side]).with_columns(short=self.plan.short) for side in ("query", "target")]


def _both_ways(queries: pl.DataFrame, targets: pl.DataFrame, counts: Columns) -> list[pl.DataFrame]:
    """The matches seen from the queries and from the targets, given what `shared_kmers` counts."""

    def seen_from(
        own: str, other: str, sides: list[pl.DataFrame], longer: np.ndarray, diagonal: np.ndarray
    ) -> pl.DataFrame:
        columns = {
            "query": sides[0]["sequence"],
            "target": sides[1]["sequence"],
            "shared": counts["shared"],
            "containment": counts["shared"] / np.maximum(counts[f"{own}_distinct"], 1),
            "target_containment": longer * counts["shared"] / np.maximum(counts[f"{other}_distinct"], 1),
            "collinear": counts["on_diagonal"] / np.maximum(counts[f"{own}_kmers"], 1),
            "reverse": counts["reverse"],
            "diagonal": diagonal,
        }
        return pl.DataFrame(columns, schema=MATCH_COLUMNS)

    excess = (queries["length"] - targets["length"]).to_numpy()
    back = _mirrored_diagonal(counts["offset"], counts["reverse"], excess)
    return [
        seen_from("query", "target", [queries, targets], excess > 0, counts["offset"]),
        seen_from("target", "query", [targets, queries], excess < 0, back),
    ]


@table
def _strand_pairs(workspace: Workspace) -> Table:
    sequences = distinct_sequences(workspace).table
    return workspace.engine.query("strand_pairs", sequences=sequences.select("sequence", "canonical"))


def copies(workspace: Workspace, search: Search, other_strand_only: bool = False) -> Table:
    """MATCH_COLUMNS for the queries that are a target, on either strand. No mask hides these."""
    engine, sequences = workspace.engine, distinct_sequences(workspace).table
    pairs = _strand_pairs(workspace)
    if not other_strand_only:
        same = engine.select(
            (search.queries & search.targets).rows(engine, sequences.select("sequence")),
            query=pl.col("sequence"),
            target=pl.col("sequence"),
        )
        pairs = Table.concat([same, pairs])

    def as_matches(rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.filter(
            search.queries.flags(rows["query"].to_numpy()) & search.targets.flags(rows["target"].to_numpy())
        )
        return rows.with_columns(
            shared=np.maximum(sequences.column("kmers", rows["query"]), 2),
            containment=1.0,
            target_containment=0.0,
            collinear=1.0,
            reverse=pl.col("query") != pl.col("target"),
            diagonal=0,
        ).cast(pl.Schema(MATCH_COLUMNS))

    return engine.transform(as_matches, pairs)


@dataclass(frozen=True)
class Supplement:
    """A search for matches that k-mers do not show."""

    propose: Callable[[Search], Table | None]
    compare: Callable[[pl.DataFrame], pl.DataFrame]  # the candidates that hold; it may run on a worker

    def confirm(self) -> Callable[[pl.DataFrame], pl.DataFrame]:
        """A function from candidates to MATCH_COLUMNS."""
        compare = self.compare
        return lambda candidates: compare(candidates).select(*MATCH_COLUMNS).cast(pl.Schema(MATCH_COLUMNS))


def supplements(workspace: Workspace, near: bool = True, windows: bool = True) -> list[Supplement]:
    """Those that find `near` copies, and those that find `windows`."""
    distinct, k, searches = distinct_sequences(workspace), workspace.settings.k, []
    if near:
        searches.append(Supplement(partial(whole_copy_candidates, workspace), partial(whole_copies, distinct, k)))
    if windows and (plan := tile_plan(workspace)):
        searches.append(Supplement(partial(tile_candidates, workspace), partial(overlapping_tiles, distinct, plan)))
    return searches


def find_matches(workspace: Workspace, search: Search) -> Table:
    """MATCH_COLUMNS for each owner's copies, its best partners by shared k-mers, and what the supplements add."""
    exact, matcher = copies(workspace, search), Matcher.of(workspace)
    keep = 8 if matcher.plan.scale == 1 or search.exhaustive else 3
    near_best = 0 if search.exhaustive else 0.5
    search, rows = search.without(workspace, exact), matcher.distinct.pair_rows(PAIR_BASES)
    candidates = kmer_candidates(workspace, search, keep, near_best)
    matches = [exact, workspace.engine.transform(matcher.measure, candidates, rows)]
    for supplement in supplements(workspace):
        if proposed := supplement.propose(search):
            matches.append(workspace.engine.transform(supplement.confirm(), proposed, rows))
    return Table.concat(matches)
