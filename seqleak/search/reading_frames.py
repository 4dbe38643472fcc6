"""Deciding whether the reading frames that a protein seed points to are related: without gaps first, then with them.

A candidate is a (query, target, reverse, diagonal) with an `anchor`, a base of the query at which a codon begins. All
positions count along the query after it is turned to the target's strand. Its proteins run `backward` when they are on
the other strand of the target.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from seqleak.dna.protein_align import BAND, Alignments, as_columns, significant_score, ungapped_scores
from seqleak.dna.proteins import codons_of, mask_low_complexity, translate
from seqleak.dna.sequences import batch_bounds
from seqleak.engine.store import Spans
from seqleak.items.sequences import Distinct

TRANSLATED_COLUMNS = pl.Schema(
    {
        "query": pl.Int32(),
        "target": pl.Int32(),
        "identity": pl.Float64(),
        "score": pl.Float64(),
        "reverse": pl.Boolean(),
        "diagonal": pl.Int32(),
        **dict.fromkeys(("query_start", "query_end", "target_start", "target_end"), pl.Int32()),  # on its own strand
    }
)
UNGAPPED = 16, 32  # codons before and from the anchor that are compared without gaps
GAPPED = 256, 1024  # and with gaps; the anchor is a diagonal's first seed
LEAST_CODONS = 50  # of an alignment, unless that is over half of the shorter sequence
BATCH_CODONS = 1 << 17


@dataclass(frozen=True)
class FrameAligner:
    distinct: Distinct
    identity: float
    searched_bases: float

    def promising(self, candidates: pl.DataFrame) -> pl.DataFrame:
        """Those whose `ungapped` score around the anchor is half of a significant one, with their direction."""
        scores = np.zeros((2, len(candidates)), np.int64)
        queries, targets = (self.distinct.spans(candidates[side]) for side in ("query", "target"))
        reverse, diagonal = candidates["reverse"].to_numpy(), candidates["diagonal"].to_numpy()
        start, codons = _window(candidates, queries, targets, *UNGAPPED)
        for part in batch_bounds(codons, BATCH_CODONS):
            ours = queries[part].cut(start[part], 3 * codons[part], reverse[part])
            theirs = targets[part].cut(start[part] + diagonal[part], 3 * codons[part])
            scores[:, part] = ungapped_scores(codons_of(ours), codons_of(theirs))
        best = scores.max(axis=0)
        scored = candidates.with_columns(backward=scores[1] > scores[0], ungapped=best)
        return scored.filter(2 * best >= self._significant(queries, targets))

    def align(self, candidates: pl.DataFrame) -> pl.DataFrame:
        """TRANSLATED_COLUMNS for the candidates that pass."""
        queries, targets = (self.distinct.spans(candidates[side]) for side in ("query", "target"))
        start, codons = _window(candidates, queries, targets, *GAPPED, beyond=BAND)
        pairs = candidates.with_columns(start=start, codons=codons).sort("codons")
        # A batch is as tall as its longest window, so each has lengths within a factor of two.
        alike = pairs.with_columns(size=pl.col("codons").log(2).floor()).partition_by("size")
        batches = (some[part] for some in alike for part in batch_bounds(some["codons"].to_numpy(), BATCH_CODONS))
        return pl.concat([TRANSLATED_COLUMNS.to_frame(), *map(self._aligned, batches)])

    def _significant(self, queries: Spans, targets: Spans) -> np.ndarray:
        """By the longer of the two, so that a link holds either way round."""
        return significant_score(np.maximum(queries.lengths, targets.lengths), self.searched_bases)

    def _aligned(self, pairs: pl.DataFrame) -> pl.DataFrame:
        queries, targets = (self.distinct.spans(pairs[side]) for side in ("query", "target"))
        reverse, backward, start, codons = (pairs[n].to_numpy() for n in ("reverse", "backward", "start", "codons"))
        origin = start + pairs["diagonal"].to_numpy() - 3 * BAND  # the base that the targets' first row stands for
        missing = np.maximum(-(origin // 3), 0)
        facing = np.minimum(codons + 2 * BAND, (targets.lengths - origin) // 3) - missing
        ours, theirs = (
            mask_low_complexity(translate(codons_of(bases), backward))
            for bases in (queries.cut(start, 3 * codons, reverse), targets.cut(origin + 3 * missing, 3 * facing))
        )
        rows = int(codons.max())
        alignments = Alignments.of(as_columns(ours, 0 * missing, rows), as_columns(theirs, missing, rows + 2 * BAND))
        equal, compared, gaps = alignments.counts()
        first, end, target_first, target_end = 3 * alignments.extents() + [start, start, origin, origin]
        hits = pairs.with_columns(
            identity=equal / np.maximum(compared + gaps, 1),
            score=alignments.scores,
            diagonal=target_first - first,
            query_start=np.where(reverse, queries.lengths - end, first),
            query_end=np.where(reverse, queries.lengths - first, end),
            target_start=target_first,
            target_end=target_end,
        )
        long_enough = compared >= np.minimum(LEAST_CODONS, np.minimum(queries.lengths, targets.lengths) // 6)
        hits = hits.filter(long_enough & (alignments.scores >= self._significant(queries, targets)))
        return hits.filter(pl.col("identity") >= self.identity).select(*TRANSLATED_COLUMNS).cast(TRANSLATED_COLUMNS)


def _window(
    pairs: pl.DataFrame, queries: Spans, targets: Spans, before: int, after: int, beyond: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """The first base and the codons of each query around its anchor, up to `beyond` codons past the target's ends."""
    anchor = pairs["anchor"].to_numpy().astype(np.int64)
    facing = anchor + pairs["diagonal"].to_numpy()
    back = np.minimum(np.minimum(anchor // 3, facing // 3 + beyond), before)
    ahead = np.minimum(np.minimum((queries.lengths - anchor) // 3, (targets.lengths - facing) // 3 + beyond), after)
    return anchor - 3 * back, back + ahead
