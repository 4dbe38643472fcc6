"""Deciding whether the diagonal that seeds point to is a homology, cheapest tests first."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from seqleak.dna.align import best_alignments, edit_distances, significant_score
from seqleak.dna.sequences import Sequences, batch_bounds
from seqleak.engine.store import Spans
from seqleak.items.sequences import Distinct

HOMOLOG_COLUMNS = {
    "query": pl.Int32,
    "target": pl.Int32,
    "identity": pl.Float64,
    "cover": pl.Float64,
    "score": pl.Float64,
    "reverse": pl.Boolean,
    "diagonal": pl.Int32,
}
FLANK = 24  # bases on each side of a seed that are compared without gaps
FIRST_REACH = 64  # bases of the first gapped extension; each further one is four times as long


@dataclass(frozen=True)
class Aligner:
    distinct: Distinct
    identity: float
    cover: float
    searched_bases: float
    seed_span: int

    def align(self, candidates: pl.DataFrame) -> pl.DataFrame:
        """HOMOLOG_COLUMNS for the (query, target, reverse, diagonal) that pass. Seeds add their votes and positions."""
        pairs = self._with_overlap(candidates)
        if "anchor" in pairs:
            pairs, reach = self._near_seed(pairs), FIRST_REACH
            while (pairs["needed"] >= 2 * reach).any():
                pairs, reach = self._extending(pairs, reach), 4 * reach
        else:
            pairs = pairs.with_columns(anchor=(pl.col("start") + pl.col("end")) // 2)
        parts = batch_bounds((pairs["end"] - pairs["start"]).to_numpy(), 1 << 22)
        return pl.concat([pl.DataFrame(schema=HOMOLOG_COLUMNS), *(self._aligned(pairs[part]) for part in parts)])

    def _with_overlap(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Add where both are stored, where the query's core faces the target, and how much of it must align."""
        queries = self.distinct.table.select("address", "length", "core_start", "core_length").take(pairs["query"])
        address, length, core_start, own = (column.to_numpy() for column in queries)
        targets, diagonal = self.distinct.spans(pairs["target"]), pairs["diagonal"].to_numpy()
        core_start = np.where(pairs["reverse"], length - core_start - own, core_start)
        return pairs.with_columns(
            query_address=address,
            query_length=length,
            target_address=targets.addresses,
            start=np.maximum(core_start, -diagonal),
            end=np.minimum(core_start + own, targets.lengths - diagonal),
            own=own,
            needed=np.ceil(self.cover * own).clip(1).astype(np.int32),
        ).filter(pl.col("end") - pl.col("start") >= pl.col("needed"))

    def _facing(self, pairs: pl.DataFrame, starts: np.ndarray, lengths: np.ndarray) -> tuple[Sequences, Sequences]:
        store = self.distinct.store
        queries = Spans(store, pairs["query_address"].to_numpy(), pairs["query_length"].to_numpy())
        targets = store.cut((pairs["target_address"] + pairs["diagonal"]).to_numpy() + starts, lengths)
        return queries.cut(starts, lengths, pairs["reverse"].to_numpy()), targets

    def _near_seed(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Drop a diagonal of one or two seeds unless the bases around them agree well beyond chance."""
        weak = pairs.filter(pl.col("votes") < 3)
        start, end, seed = (weak[name].to_numpy() for name in ("start", "end", "first_seed"))
        lengths = np.minimum(self.seed_span + 2 * FLANK, end - start)
        queries, targets = self._facing(weak, (seed - FLANK).clip(start, end - lengths), lengths)
        beyond_seed = np.maximum(lengths - self.seed_span, 0)
        by_chance = 0.8 * (lengths - beyond_seed) + beyond_seed / 4 + 2 * np.sqrt(beyond_seed * 3 / 16)
        return pl.concat(
            [pairs.filter(pl.col("votes") >= 3), weak.filter(queries.sums(queries.codes == targets.codes) >= by_chance)]
        )

    def _extending(self, pairs: pl.DataFrame, reach: int) -> pl.DataFrame:
        """Keep the pairs that stay alike for `reach` bases on a side of the seeds, so that few are aligned whole."""
        passed, left = [pairs.filter(pl.col("needed") < 2 * reach)], pairs.filter(pl.col("needed") >= 2 * reach)
        most = int((1.12 - self.identity) * reach + np.sqrt(reach) / 2)
        for back in (0, reach - self.seed_span):
            close = [np.zeros(0, bool)]
            for some in left.iter_slices(max((1 << 22) // reach, 1)):
                start, end, anchor = (some[name].to_numpy() for name in ("start", "end", "anchor"))
                sides = self._facing(some, (anchor - back).clip(start, end - reach), np.full(len(some), reach))
                close.append(edit_distances(*sides, most) <= most)
            passed.append(left.filter(np.concatenate(close)))
            left = left.filter(~np.concatenate(close))
        return pl.concat(passed)

    def _aligned(self, pairs: pl.DataFrame) -> pl.DataFrame:
        start, end, needed, anchor = (pairs[name].to_numpy() for name in ("start", "end", "needed", "anchor"))
        queries, targets = self._facing(pairs, start, end - start)
        anchor = anchor + self.seed_span // 2 - start
        results = [
            best_alignments(queries[part], targets[part], needed[part], anchor[part], self.identity)
            for part in batch_bounds(queries.lengths, 1 << 17)
        ]
        identity, width, score = (np.concatenate(column) for column in zip(*results, strict=True))
        passed = (identity > 0) & (score >= significant_score(pairs["own"].to_numpy(), self.searched_bases))
        hits = pairs.with_columns(identity=identity, cover=width / pairs["own"].to_numpy(), score=score).filter(passed)
        return hits.select(pl.col(name).cast(kind) for name, kind in HOMOLOG_COLUMNS.items())
