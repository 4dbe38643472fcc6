"""Enough links among all sequences to connect each family, without measuring all of its pairs."""

from collections.abc import Callable, Iterable

import numpy as np
import polars as pl

from seqleak.engine.components import merged
from seqleak.engine.workspace import Workspace
from seqleak.items.sequences import distinct_sequences
from seqleak.search.candidates import Search
from seqleak.search.diagonals import HOMOLOG
from seqleak.search.homologs import align_candidates, homolog_candidates, outside_homologs, seed_plan
from seqleak.search.matches import MATCH, copies, glance, kmer_candidates, kmer_plan, measure

KEEP = 8  # candidates per sequence and round
ROUNDS = 6
GIANT = 1000  # sequences; the largest group, if it has more, leaves further searching to those outside it
LONE_SEED_BASES = 20_000_000
_PAIR = pl.min_horizontal("query", "target").cast(pl.Int64) * 2**32 + pl.max_horizontal("query", "target")  # either way


def spanning_matches(
    workspace: Workspace, tests: list[pl.Expr], min_cover: float, known: Iterable[pl.DataFrame] = ()
) -> tuple[pl.DataFrame, np.ndarray]:
    """MATCH for pairs that pass any of the tests, and the group that they put each sequence in.

    `known` matches have been measured already.
    """
    size = len(distinct_sequences(workspace))
    group = np.arange(size, dtype=np.int32)
    if not tests:
        return pl.DataFrame(schema=MATCH), group
    everything = Search(np.ones(size, bool), np.ones(size, bool))
    strands = copies(workspace, everything).filter(pl.col("query") < pl.col("target"))
    given = pl.concat([strands, *(matches.filter(pl.any_horizontal(tests)) for matches in known)])
    with workspace.step("k-mer families"):
        found, group = _connect(
            merged(group, given["query"].to_numpy(), given["target"].to_numpy()),
            lambda search: kmer_candidates(workspace, search, KEEP, min_cover),
            lambda pairs: _passing(workspace, pairs, pl.any_horizontal(tests)),
            symmetric=True,
        )
    return pl.concat([given, *found]), group


def _passing(workspace: Workspace, candidates: pl.DataFrame, test: pl.Expr) -> pl.DataFrame:
    """MATCH for the candidates that pass in either direction. In a large task a glance settles most of them."""
    obvious = pl.DataFrame(schema=MATCH)
    if kmer_plan(workspace).scale > 1:
        obvious = glance(workspace, candidates).filter(test)
    rest = candidates.filter(~_PAIR.is_in(obvious.select(_PAIR).to_series().implode()))
    return pl.concat([obvious, measure(workspace, rest, mirrored=True).filter(test)]).filter(_PAIR.is_first_distinct())


def spanning_homologs(workspace: Workspace, group: np.ndarray) -> pl.DataFrame:
    """HOMOLOG for pairs that join the given groups."""
    if workspace.settings.aligner != "builtin":
        return outside_homologs(workspace, Search(np.ones(len(group), bool), np.ones(len(group), bool)))
    # Lone seeds would swamp a large task. What they link across splits is still found by the search between those.
    min_votes = 1 if seed_plan(workspace).searched_bases < LONE_SEED_BASES else 2
    with workspace.step("homolog families"):
        found, _ = _connect(
            group,
            lambda search: homolog_candidates(workspace, search, KEEP, min_votes),
            lambda pairs: align_candidates(workspace, pairs),
        )
    return pl.concat([pl.DataFrame(schema=HOMOLOG), *found])


def _connect(
    group: np.ndarray,
    propose: Callable[[Search], pl.DataFrame | None],
    confirm: Callable[[pl.DataFrame], pl.DataFrame],
    symmetric: bool = False,
) -> tuple[list[pl.DataFrame], np.ndarray]:
    """Boruvka's rounds: only pairs between different groups are confirmed, each sequence's likeliest first.

    A `symmetric` confirmation looks at both directions at once.
    """
    found = []
    queries = np.ones(len(group), bool)
    for _ in range(ROUNDS):
        candidates = propose(Search(queries, np.ones(len(group), bool), group=group))
        if candidates is None or candidates.is_empty():
            break
        full = candidates.filter(pl.col("place").max().over("query") >= KEEP).select("query", "target").to_numpy().T
        # A pair is mostly proposed from both sides; the second is not needed when the first holds.
        upward = pl.col("query") < pl.col("target")
        if symmetric:
            candidates = candidates.sort("place", maintain_order=True).filter(_PAIR.is_first_distinct())
        for deepest in (1, 3, np.inf):
            for side in (upward, ~upward):
                turn = side & (pl.col("place") <= deepest)
                pairs, candidates = candidates.filter(turn), candidates.filter(~turn)
                pairs = pairs.filter(group[pairs["query"].to_numpy()] != group[pairs["target"].to_numpy()])
                found.append(confirm(pairs))
                group = merged(group, found[-1]["query"].to_numpy(), found[-1]["target"].to_numpy())
        # A full list may have hidden further partners. They get their turn once some of it has joined the group.
        queries = np.zeros(len(group), bool)
        queries[full[0, group[full[0]] == group[full[1]]]] = True
        if (sizes := np.bincount(group)).max() > GIANT:
            queries &= group != sizes.argmax()
    return found, group
