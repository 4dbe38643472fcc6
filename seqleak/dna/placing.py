"""The k-mers that many sequences share with one long one, such as reads with a contig. The long one is read once."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from seqleak.dna.compare import MAX_OCCURRENCES, best_diagonals
from seqleak.dna.kmers import Seed
from seqleak.dna.sequences import Sequences


def shared_with_long(queries: Sequences, pieces: Iterable[tuple[int, Sequences]], k: int) -> dict[str, np.ndarray]:
    """What `shared_kmers` counts, but for the target's own k-mers.

    The target comes as pieces with their starts, which overlap by k - 1 bases.
    """
    ours = _kmers(queries, k)
    ours = ours.with_columns(pair=queries.owners(ours["position"].to_numpy()))
    wanted, theirs = pl.col("code").is_in(ours["code"].implode()), _kmers(queries[0:0], k)
    for start, piece in pieces:
        theirs = pl.concat([theirs, _kmers(piece, k).filter(wanted).with_columns(pl.col("position") + start)])
        theirs = theirs.filter(pl.int_range(pl.len()).over("code") < MAX_OCCURRENCES)
    hits = ours.join(theirs, on="code", suffix="_target")
    pair, reverse = hits["pair"].to_numpy(), (hits["reverse"] != hits["reverse_target"]).to_numpy()
    position = hits["position"].to_numpy() - queries.starts[pair]
    offset = hits["position_target"].to_numpy() - np.where(reverse, queries.lengths[pair] - k - position, position)

    def per_pair(rows: pl.DataFrame) -> np.ndarray:
        return np.bincount(rows["pair"], minlength=len(queries))

    return {
        "shared": per_pair(hits.unique(["pair", "code"])),
        "query_distinct": per_pair(ours.unique(["pair", "code"])),
        "query_kmers": per_pair(ours),
        **best_diagonals(len(queries), pair, reverse, offset, np.ones(len(pair))),
    }


def _kmers(sequences: Sequences, k: int) -> pl.DataFrame:
    return pl.DataFrame(dict(zip(("position", "code", "reverse"), Seed.solid(k).find(sequences), strict=True)))
