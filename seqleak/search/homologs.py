"""Diverged relatives: spaced seeds are joined to find likely pairs, and the best of those are aligned."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from seqleak.core.kinds import DISTANT
from seqleak.dna.contexts import Context
from seqleak.dna.kmers import Seed
from seqleak.dna.scoring import scoring_for
from seqleak.dna.sequences import Sequences, batch_bounds
from seqleak.engine.selection import Selection
from seqleak.engine.shuffle import bucket_count
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table
from seqleak.items.reading import BATCH_BASES
from seqleak.items.sequences import CORE_LENGTH, LENGTH, Distinct, distinct_sequences
from seqleak.items.table import spans_of
from seqleak.search.aligners import align
from seqleak.search.candidates import Search, find_candidates
from seqleak.search.diagonals import ALIGNMENT_COLUMNS, Aligner, Levels
from seqleak.search.matches import copies
from seqleak.search.plan import SEEDS_PER_SEQUENCE, seed_plan
from seqleak.search.postings import Index, seed_index

CRITERIA = ("homolog_id", "homolog_cov")
CLOSE_MATCH = 0.3
PAIRS = 4_000_000  # shared out among the owners, within the bounds below
FEWEST_PAIRS, MOST_PAIRS = 24, 256
SAMPLED_PARTNERS = 16  # per seed, at most, where seeds are sampled
PART_PAIRS = 400_000  # aligned by one task
PART_OWNERS = 1000  # with fewer, a task is mostly Python, and threads would take turns
ROUNDS = (2, 6, 32, MOST_PAIRS)  # the last of an owner's choices that each aligns
FIRST_CHOICES = 6  # that are aligned whatever their seeds look like
OTHER_PLACES, PLACE = 6, 200  # stretches of an owner, of so many bases, that each get a further alignment
FEW_PARTNERS = 8  # of each kind, after which even an exhaustive search leaves an owner


@table
def spaced_seed_index(workspace: Workspace, seed: Seed, scale: int, shortest: int) -> Index:
    short = (shortest <= CORE_LENGTH) & (scale * SEEDS_PER_SEQUENCE // 2 > LENGTH)
    large = distinct_sequences(workspace).total(CORE_LENGTH) > workspace.switches.unsampled_seed_bases
    return seed_index(workspace, seed, scale, short, context=Context(seed, everywhere=large))


def link_levels(workspace: Workspace) -> Levels:
    criteria, since = workspace.criteria, workspace.settings.since
    return Levels(criteria.homolog_id / 100, criteria.homolog_cov, since("v3.0"), since(DISTANT.since))


def aligner(workspace: Workspace) -> Aligner:
    plan = seed_plan(workspace)
    return Aligner(distinct_sequences(workspace), link_levels(workspace), plan.searched_bases, plan.seeds[0])


def _pairs_per_owner(distinct: Distinct) -> int:
    return int(np.clip(PAIRS // max(len(distinct), 1), FEWEST_PAIRS, MOST_PAIRS))


def homolog_candidates(
    workspace: Workspace, search: Search, most: int = MOST_PAIRS, either_way: bool = False, first: Sequence[Table] = ()
) -> Table | None:
    """Pairs to align, with their `choice` among those of their owner. Each part has whole owners.

    `either_way` is for Aligner.for_families. `first` are further candidates, of choice 0.
    """
    engine, plan, distinct = workspace.engine, seed_plan(workspace), distinct_sequences(workspace)
    search, proposed = search.among(distinct.where(plan.searchable), distinct.where(plan.searchable)), list(first)
    if owners := (search.targets if search.per_target else search.queries).count(engine):
        levels, keep = link_levels(workspace), min(most, _pairs_per_owner(distinct))
        least_core = distinct.sizes.filter(plan.searchable).select((CORE_LENGTH / LENGTH).min()).item()
        values = {
            "keep": keep,
            "min_bases": plan.shortest,
            "min_share": 0.0 if either_way or levels.either_covered else 0.9 * levels.cover * least_core,
        }
        if plan.scale > 1:  # the seeds of repeats would take most of the time
            search = replace(search, most_partners=min(keep // 2, SAMPLED_PARTNERS))
        indexes = [spaced_seed_index(workspace, seed, plan.scale, plan.shortest) for seed in plan.seeds]
        found = [find_candidates(workspace, index, search, "seed_candidates", values, "length") for index in indexes]
        proposed += filter(None, found)
    if not any(proposed):
        return None
    candidates, owner, sequences = Table.concat(list(filter(None, proposed))), search.owner, len(distinct)
    buckets = max(bucket_count(len(candidates), PART_PAIRS), min(engine.budget.threads, owners // PART_OWNERS))
    by_owner = engine.by_bucket(
        lambda _, rows: _each_pair_once(rows),
        candidates,
        lambda rows: rows[owner].to_numpy().astype(np.int64) * buckets // sequences,
        buckets,
    )
    candidates.discard()
    return by_owner


def _each_pair_once(candidates: pl.DataFrame) -> pl.DataFrame:
    """With its best band: several bands are mostly one alignment, or the shifts of a tandem repeat."""
    candidates = candidates.with_columns(pair=pl.col("query").cast(pl.Int64) * 2**32 + pl.col("target"))
    repeated = candidates["pair"].is_duplicated()
    ordered = candidates.filter(repeated).sort("choice", -pl.col("votes"), "reverse", "diagonal", "anchor", "spread")
    return pl.concat([candidates.filter(~repeated), ordered.filter(pl.col("pair").is_first_distinct())]).drop("pair")


def find_alignments(workspace: Workspace, search: Search, matches: Table) -> Table:
    """ALIGNMENT_COLUMNS for at least one link of each kind that an owner has, and for its best as a rule.

    `matches` are the search's k-mer matches. The closest is aligned first.
    """
    engine, distinct, aligning = workspace.engine, distinct_sequences(workspace), aligner(workspace)
    same = copies(workspace, search.among(distinct.where(seed_plan(workspace).searchable)))
    exact = engine.transform(lambda pairs: _whole_cores(aligning, pairs), same)
    close = engine.query(
        "closest_matches", {"least": CLOSE_MATCH, "per_target": search.per_target}, matches=matches, copies=exact
    )
    rest = search if aligning.levels.distant else search.without(workspace, exact)
    if (candidates := homolog_candidates(workspace, rest, first=[close])) is None:
        return exact
    enough = FEW_PARTNERS if search.exhaustive else 1
    deepening = _Deepening(aligning, search.owner, enough, enough + _pairs_per_owner(distinct) // 8, candidates)
    hits = engine.tabulate(deepening.align, candidates.parts())
    candidates.discard()
    return Table.concat([exact, hits])


def _whole_cores(aligning: Aligner, copied: pl.DataFrame) -> pl.DataFrame:
    """The alignments of copies."""
    cores = aligning.distinct.table.select("core_start", "core_length")
    for side in ("query", "target"):
        start, length = cores.take(copied[side])
        copied = copied.with_columns(**{f"{side}_start": start, f"{side}_end": start + length})
    score = scoring_for(aligning.levels.identity).match * (pl.col("query_end") - pl.col("query_start"))
    whole = copied.with_columns(identity=1.0, cover=1.0, score=score, homolog=True)
    return whole.select(*ALIGNMENT_COLUMNS).cast(ALIGNMENT_COLUMNS)


@dataclass(frozen=True)
class _Deepening:
    """Aligns each owner's candidates, likeliest first, until it has enough links of each kind."""

    aligning: Aligner
    owner: str
    enough: int
    most: int  # links of either kind, after which the other kind is given up
    candidates: Table

    def align(self, rows: slice) -> pl.DataFrame:
        waiting, hits = self.aligning.with_outlook(self.candidates.read(rows)), ALIGNMENT_COLUMNS.to_frame()
        passed_over = []
        for deepest in ROUNDS:
            seeks_homolog = ~self._has(hits.filter(homolog=True), self.enough)
            seeks_distant = ~self._has(hits.filter(homolog=False), self.enough) & self.aligning.levels.distant
            # Past the first choices, a large family is aligned only where the seeds promise the kind that is missing.
            early = deepest <= FIRST_CHOICES
            wanted = (seeks_homolog & (pl.col("broad") | early)) | (seeks_distant & (pl.col("narrow") | early))
            turn, wanted = pl.col("choice") <= deepest, wanted & ~self._has(hits, self.most)
            hits = pl.concat([hits, self.aligning.align(waiting.filter(turn, wanted))])
            passed_over.append(waiting.filter(turn, ~wanted.fill_null(False)))
            waiting = waiting.filter(~turn)
        if not self.aligning.levels.distant:
            return hits
        return pl.concat([hits, self.aligning.align(self._elsewhere(pl.concat(passed_over), hits))])

    def _elsewhere(self, pairs: pl.DataFrame, hits: pl.DataFrame) -> pl.DataFrame:
        """The best pairs for the places of an owner that no hit covers, so that a repeat hides no other relative."""
        pairs, seed = pairs.filter(pl.col("votes") > 1), pl.col("anchor") + self.aligning.seed.span // 2
        lengths = pl.Series(self.aligning.distinct.table.column("length", pairs["query"]))
        on_query = pl.when("reverse").then(lengths - seed).otherwise(seed)
        pairs = pairs.with_row_index().with_columns(at=on_query if self.owner == "query" else seed + pl.col("diagonal"))
        extents = hits.select(self.owner, start=f"{self.owner}_start", end=f"{self.owner}_end")
        beside_hits = pairs.select("index", self.owner, "at").join(extents, on=self.owner)
        covered = beside_hits.filter(pl.col("at").is_between("start", "end"))["index"]
        pairs = pairs.filter(~pl.col("index").is_in(covered.implode())).sort(
            "choice", -pl.col("votes"), "query", "target"
        )
        best = pairs.filter(pl.struct(self.owner, pl.col("at") // PLACE).is_first_distinct())
        return best.filter(pl.int_range(pl.len()).over(self.owner) < OTHER_PLACES).drop("index", "at")

    def _has(self, hits: pl.DataFrame, least: int) -> pl.Expr:
        served = hits.group_by(self.owner).len().filter(pl.col("len") >= least)
        return pl.col(self.owner).is_in(served[self.owner].implode())


def outside_alignments(workspace: Workspace, search: Search) -> Table:
    """ALIGNMENT_COLUMNS by BLASTN or MMseqs2: one for each pair, and a homolog's if it has one."""
    engine, distinct = workspace.engine, distinct_sequences(workspace)

    def batches(chosen: Selection) -> Iterator[tuple[np.ndarray, Sequences]]:
        for rows in chosen.rows(engine, distinct.table.select("sequence", "address", "length")).frames():
            spans = spans_of(distinct.store, rows)
            for part in batch_bounds(spans.lengths, BATCH_BASES):
                yield rows["sequence"].to_numpy()[part], spans[part].read()

    hits = link_levels(workspace).links(align(workspace, batches(search.queries), batches(search.targets)), distinct)
    best = hits.sort("homolog", maintain_order=True).unique(["query", "target"], keep="last", maintain_order=True)
    return engine.write(best.select(*ALIGNMENT_COLUMNS).cast(ALIGNMENT_COLUMNS))
