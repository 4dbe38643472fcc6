"""From a seed that two sequences share to their local alignment, and what kind of link that makes."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from seqleak.dna.align import QUERY_BASES, TARGET_BASES, identities, scores, ungapped_lead
from seqleak.dna.kmers import Seed, starts_within
from seqleak.dna.scoring import BLASTN, scoring_for, significant_nats
from seqleak.dna.sequences import Sequences, batch_bounds
from seqleak.engine.store import Spans
from seqleak.items.sequences import Distinct
from seqleak.search.extensions import BATCH_BASES, Flanks, follow

ALIGNMENT_COLUMNS = pl.Schema(
    {
        "query": pl.Int32(),
        "target": pl.Int32(),
        "identity": pl.Float64(),
        "cover": pl.Float64(),
        "score": pl.Float64(),
        "homolog": pl.Boolean(),  # whether it reaches both levels; if not, it is a distant link
        "reverse": pl.Boolean(),
        "diagonal": pl.Int32(),  # where the query, turned to the target's strand, starts on the target
        # 0-based and half-open, on each sequence's own strand.
        **dict.fromkeys(("query_start", "query_end", "target_start", "target_end"), pl.Int32()),
    }
)
BATCH_PAIRS = 1 << 14  # aligned together; a small batch takes nearly as long
FLANK = 24  # bases on each side of a seed that are compared without gaps
LEAD = 3  # more matches than mismatches that those must add to the seed, as they do for one chance seed in twenty
# A stretch of few kinds of base, such as the remains of a poly-A tail, matches many by chance. It loses credit where
# two of its bases are equal more often than one time in four, plus this much. A homolog has its cover to vouch for it.
USUAL_SKEW, HOMOLOG_SKEW = 0.05, 0.15
ANCHOR_WORD = 11  # equal bases in a row that serve as the seed of a diagonal which has none


@dataclass(frozen=True)
class Levels:
    """What makes a significant alignment a link."""

    identity: float
    cover: float
    either_covered: bool  # whether the target's cover counts as well as the query's
    distant: bool  # whether one that falls short is kept

    def links(self, alignments: pl.DataFrame, distinct: Distinct) -> pl.DataFrame:
        """Those of the significant alignments that are links, with their `cover` and `homolog`."""
        return self.reached(alignments, distinct).filter(pl.col("homolog") | self.distant)

    def reached(self, alignments: pl.DataFrame, distinct: Distinct) -> pl.DataFrame:
        covers = [
            (pl.col(f"{side}_end") - pl.col(f"{side}_start"))
            / distinct.table.column("core_length", alignments[side]).clip(1)
            for side in ("query", "target")[: 1 + self.either_covered]
        ]
        homolog = (pl.col("identity") >= self.identity - 1e-9) & (pl.col("cover") >= self.cover - 1e-9)
        return alignments.with_columns(cover=pl.max_horizontal(covers).clip(0, 1)).with_columns(homolog=homolog)


@dataclass(frozen=True)
class Aligner:
    distinct: Distinct
    levels: Levels
    searched_bases: float
    seed: Seed
    either_query: bool = False  # whether the E-value is that of the shorter sequence
    long_gaps: bool = True

    def for_families(self, whatever_kind: bool) -> "Aligner":
        """One that links a pair if this one would with either as the query.

        Where a link of `whatever_kind` will do, it saves half of its time by ending alignments at long gaps.
        """
        levels = replace(self.levels, either_covered=True)
        return replace(self, levels=levels, either_query=True, long_gaps=not whatever_kind)

    def align(self, candidates: pl.DataFrame) -> pl.DataFrame:
        """ALIGNMENT_COLUMNS for those (query, target, reverse, diagonal, anchor, votes) that make a link.

        The anchor is where a seed starts on the query, turned to the target's strand. Null asks to look for one.
        """
        if not len(candidates):
            return ALIGNMENT_COLUMNS.to_frame()
        pairs = self._with_cores(candidates)
        unanchored = pl.col("anchor").is_null()
        pairs = pl.concat([self._near_seed(pairs.filter(~unanchored)), self._anchored(pairs.filter(unanchored))])
        aligned = [self._aligned(some) for some in pairs.iter_slices(BATCH_PAIRS)]
        return pl.concat([ALIGNMENT_COLUMNS.to_frame(), *aligned])

    def with_outlook(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Whether the seeds spread as those of a homolog may, and as those of a shorter alignment do. Both can hold."""
        levels, spread = self.levels, pairs["spread"].to_numpy()
        cores = [self.distinct.table.column("core_length", pairs[side]) for side in ("query", "target")]
        needed = levels.cover * np.min(cores[: 1 + levels.either_covered], axis=0)
        return pairs.with_columns(broad=spread + 50 >= needed / 2, narrow=spread + self.seed.span < needed)

    def seeded(self, candidates: pl.DataFrame) -> Spans:
        """Of each query: the stretch from the first seed of its band to the last, with their flanks."""
        queries, first = self.distinct.spans(candidates["query"]), candidates["first_seed"].to_numpy()
        start = np.maximum(first - FLANK, 0)
        end = np.minimum(first + candidates["spread"].to_numpy() + self.seed.span + FLANK, queries.lengths)
        return Flanks(queries, candidates["reverse"].to_numpy()).part(start, end - start).spans

    def _with_cores(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Alignments stay within the cores, so here positions count from the start of those."""
        described = self.distinct.table.select("address", "length", "core_start", "core_length")
        for side in ("query", "target"):
            pairs = pairs.hstack(described.take(pairs[side]).rename(f"{side}_{{}}".format))
        after_core = pl.col("query_length") - pl.col("query_core_start") - pl.col("query_core_length")
        skipped = pl.when("reverse").then(after_core).otherwise("query_core_start")
        shift = pl.col("diagonal") + skipped - pl.col("target_core_start")
        return pairs.with_columns(
            anchor=(pl.col("anchor") - skipped).cast(pl.Int64),
            shift=shift,
            start=pl.max_horizontal(0, -shift),  # of the query's bases that face the target's
            end=pl.min_horizontal("query_core_length", pl.col("target_core_length") - shift),
        ).filter(pl.col("start") < pl.col("end"))

    def _cores(self, pairs: pl.DataFrame) -> list[Flanks]:
        def of(side: str, reverse: np.ndarray) -> Flanks:
            addresses = (pairs[f"{side}_address"] + pairs[f"{side}_core_start"]).to_numpy()
            return Flanks(Spans(self.distinct.store, addresses, pairs[f"{side}_core_length"].to_numpy()), reverse)

        return [of("query", pairs["reverse"].to_numpy()), of("target", np.zeros(len(pairs), bool))]

    def _facing(self, pairs: pl.DataFrame, starts: np.ndarray, lengths: np.ndarray) -> tuple[Sequences, Sequences]:
        queries, targets = self._cores(pairs)
        return queries.part(starts, lengths).read(), targets.part(starts + pairs["shift"].to_numpy(), lengths).read()

    def _near_seed(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Drop a diagonal of one or two seeds unless the bases around them agree beyond chance, and anchor the rest."""
        middle = (pl.col("anchor") + self.seed.span // 2).clip("start", "end")
        pairs, weak = pairs.with_columns(anchor=middle), pl.col("votes") < 3
        doubtful, reach = pairs.filter(weak), self.seed.span // 2 + FLANK
        start, end, anchor = (doubtful[name].to_numpy() for name in ("start", "end", "anchor"))
        start, end = np.maximum(start, anchor - reach), np.minimum(end, anchor + reach)
        lead = ungapped_lead(*self._facing(doubtful, start, end - start), anchor - start, reach)
        return pl.concat([pairs.filter(~weak), doubtful.filter(lead >= self.seed.pattern.count("1") + LEAD)])

    def _anchored(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Anchor each at the middle one of the words that its diagonal shares."""
        anchored = [pairs.clear()]
        for part in batch_bounds((pairs["end"] - pairs["start"]).to_numpy(), BATCH_BASES):
            start, end = (pairs[part][name].to_numpy() for name in ("start", "end"))
            queries, targets = self._facing(pairs[part], start, end - start)
            words = starts_within((queries.raw == targets.raw) & (queries.raw < 4), queries.offsets, ANCHOR_WORD)
            positions = np.flatnonzero(words)
            bounds = np.searchsorted(positions, queries.offsets)
            has_word = np.diff(bounds) > 0
            middle = positions[((bounds[:-1] + bounds[1:]) // 2)[has_word]] - (queries.starts - start)[has_word]
            anchored.append(pairs[part].filter(has_word).with_columns(anchor=middle + ANCHOR_WORD // 2))
        return pl.concat(anchored)

    def _aligned(self, pairs: pl.DataFrame) -> pl.DataFrame:
        cores, scoring = self._cores(pairs), scoring_for(self.levels.identity)
        points = [pairs["anchor"].to_numpy(), (pairs["anchor"] + pairs["shift"]).to_numpy()]
        queries, targets = (core.outwards(point) for core, point in zip(cores, points, strict=True))
        before, after = np.split(follow(queries, targets, scoring, self.long_gaps), 2)
        counts = before + after
        asking = np.min([core.lengths for core in cores[: 1 + self.either_query]], axis=0)
        needed = significant_nats(asking, self.searched_bases)

        # Lenient scores find more, but must not lose the short and close alignments that BLASTN's find significant.
        def nats(masked: np.ndarray | int = 0, credit: np.ndarray | int = 1) -> np.ndarray:
            own = (one.nats((scores(counts, one) - one.match * masked) * credit) for one in {scoring, BLASTN})
            return np.max(list(own), axis=0)

        kept = nats() >= needed
        pairs, counts, needed = pairs.filter(kept), counts[kept], needed[kept]
        starts = [(points[side] - before[:, side])[kept] for side in (QUERY_BASES, TARGET_BASES)]
        extents = [core[kept].part(starts[side], counts[:, side]) for side, core in enumerate(cores)]
        masked, chance_match = _content(*extents)
        for side, extent in zip(("query", "target"), extents, strict=True):
            start = extent.spans.addresses - pairs[f"{side}_address"].to_numpy()
            pairs = pairs.with_columns(**{f"{side}_start": start, f"{side}_end": start + extent.lengths})
        pairs = pairs.with_columns(identity=identities(counts), score=scores(counts, scoring) - scoring.match * masked)
        homolog = self.levels.reached(pairs, self.distinct)["homolog"].to_numpy()
        credit = scoring.discount(chance_match - np.where(homolog, HOMOLOG_SKEW, USUAL_SKEW))
        significant = pairs.filter(nats(masked, credit) >= needed)
        return self.levels.links(significant, self.distinct).select(*ALIGNMENT_COLUMNS).cast(ALIGNMENT_COLUMNS)


def _content(queries: Flanks, targets: Flanks) -> tuple[np.ndarray, np.ndarray]:
    """Of aligned stretches: the masked bases of the side with more, and how often two plain query bases are equal."""
    masked, chance_match = np.zeros(len(queries.lengths), np.int64), np.zeros(len(queries.lengths))
    for part in batch_bounds(queries.lengths, BATCH_BASES):
        ours, theirs = queries[part].spans.read(), targets[part].spans.read()
        masked[part] = np.maximum(*(side.sums(side.raw != side.codes) for side in (ours, theirs)))
        bases = np.stack([ours.sums(ours.raw == base) for base in range(4)]).astype(float)
        total = bases.sum(axis=0)
        chance_match[part] = (bases * (bases - 1)).sum(axis=0) / np.maximum(total * (total - 1), 1)
    return masked, chance_match
