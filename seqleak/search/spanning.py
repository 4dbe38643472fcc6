"""Enough pairs among all sequences to connect each family, without measuring all of its pairs."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl

from seqleak.core.kinds import DISTANT, HOMOLOGY, Kind
from seqleak.engine.components import merge_groups, single_groups
from seqleak.engine.selection import Selection
from seqleak.engine.store import Spans
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace
from seqleak.items.sequences import distinct_sequences
from seqleak.search.candidates import Search
from seqleak.search.diagonals import ALIGNMENT_COLUMNS, BATCH_PAIRS, Aligner
from seqleak.search.edits import spanning_edits
from seqleak.search.homologs import aligner, homolog_candidates, outside_alignments
from seqleak.search.matches import PAIR_BASES, Matcher, copies, kmer_candidates, supplements
from seqleak.search.plan import kmer_plan
from seqleak.search.reading_frames import TRANSLATED_COLUMNS
from seqleak.search.translated import frame_aligner, frame_candidates, protein_plan

KEEP = 8  # candidates per sequence and round
ROUNDS = 6
UNSEEN_SAMPLES = 4  # shared k-mers that should have given this many samples give none once in 50
ONE_TURN = 1 / 16  # of a task's pairs; so few cost less than the turns that would spare some of them
GIANT = 1000  # sequences; the largest group, if it has more, leaves further searching to those outside it
Keep = Callable[[pl.DataFrame], pl.DataFrame]  # those of some linked pairs that join groups; it may run on a worker
Hopeless = Callable[[Spans], np.ndarray]  # per stretch: whether no alignment through it would be kept
_UPWARD = pl.col("query") < pl.col("target")
# A pair is mostly proposed from both sides; the second is not needed when the first holds.
_TURNS = [
    side & pl.col("choice").is_between(above + 1, deepest)
    for above, deepest in pairwise((0, 1, 3, 2**31 - 1))
    for side in (_UPWARD, ~_UPWARD)
]
_PAIR = pl.min_horizontal("query", "target").cast(pl.Int64) * 2**32 + pl.max_horizontal("query", "target")  # either way


def spanning_matches(
    workspace: Workspace,
    linked: pl.Expr,
    min_cover: float,
    known: Iterable[Table] = (),
    start: Table | None = None,
    keep: Keep = pl.DataFrame,
) -> tuple[Table, Table]:
    """The matches of pairs that are `linked`, and the `group` that those put each sequence in.

    `known` matches have been measured already, and the groups of `start` hold the near copies.
    """
    if workspace.settings.min_edits:
        return spanning_edits(workspace, start)
    engine, distinct = workspace.engine, distinct_sequences(workspace)
    strands = copies(workspace, Search(Selection(len(distinct)), Selection(len(distinct))), other_strand_only=True)
    given = Table.concat(
        [
            engine.select(strands, *strands.columns, where=_UPWARD),
            *(engine.select(matches, *matches.columns, where=linked) for matches in known),
        ]
    )
    # Sequences that are long enough to be sampled align wherever they share k-mers, so that search finishes the job.
    aligned_next = start and workspace.settings.aligner != "off" and kmer_plan(workspace).scale > 1
    with workspace.step("k-mer families"):
        matches, groups = _connect(
            workspace,
            merge_groups(engine, start or single_groups(engine, distinct.table), _edges(given)),
            lambda search: kmer_candidates(workspace, replace(search, min_cover=min_cover), KEEP),
            partial(_linked_matches, Matcher.of(workspace), linked),
            keep,
            symmetric=True,
            rounds=1 if aligned_next else ROUNDS,
        )
        for supplement in supplements(workspace, near=not start, windows="collinear" in linked.meta.root_names()):
            confirm = partial(_linked_among, supplement.confirm(), linked)
            more, groups = _connect(workspace, groups, supplement.propose, confirm, keep)
            matches += more
    return Table.concat([given, *matches]), groups


def _linked_among(
    confirm: Callable[[pl.DataFrame], pl.DataFrame], linked: pl.Expr, candidates: pl.DataFrame
) -> pl.DataFrame:
    return confirm(candidates).filter(linked)


def _linked_matches(matcher: Matcher, linked: pl.Expr, candidates: pl.DataFrame) -> pl.DataFrame:
    """One match for each candidate that is linked either way. In a large task their own diagonal settles most."""
    along = matcher.on_diagonal(candidates if matcher.plan.scale > 1 else candidates.clear())
    obvious, rest = along.filter(linked), candidates
    if len(along):
        # Where no sampled k-mer lies off the diagonal, few can: such a pair fails unless those few would be enough.
        most = 1 + UNSEEN_SAMPLES * matcher.plan.scale / pl.col("shared").clip(1)
        possible = along.with_columns(pl.col("containment", "target_containment") * most).filter(linked)
        rest = candidates.filter(~_is_among(obvious), _is_among(possible) | ~pl.col("one_diagonal"))
    return pl.concat([obvious, matcher.measure(rest, mirrored=True).filter(linked)]).filter(_PAIR.is_first_distinct())


def _is_among(pairs: pl.DataFrame) -> pl.Expr:
    return _PAIR.is_in(pairs.select(_PAIR).to_series().implode())


def spanning_homologs(
    workspace: Workspace,
    groups: Table,
    kinds: Collection[Kind],
    keep: Keep = pl.DataFrame,
    hopeless: Hopeless | None = None,
) -> Table:
    """The alignments of pairs that join the given groups by a link of those kinds."""
    engine = workspace.engine
    if workspace.settings.aligner != "builtin":
        found = outside_alignments(workspace, Search(Selection(len(groups)), Selection(len(groups))))
        return engine.transform(lambda pairs: keep(pairs.filter(_is_of(kinds))), found)
    with workspace.step("homolog families"):
        aligning = aligner(workspace).for_families(
            whatever_kind={HOMOLOGY, DISTANT} <= set(kinds) and keep is pl.DataFrame
        )
        hits, _ = _connect(
            workspace,
            groups,
            lambda search: homolog_candidates(workspace, replace(search, most_partners=KEEP), KEEP, either_way=True),
            partial(_linked_alignments, aligning, kinds, hopeless),
            keep,
            upward=True,
            rows=BATCH_PAIRS,
        )
    return Table.concat([engine.write(ALIGNMENT_COLUMNS.to_frame()), *hits])


def _linked_alignments(
    aligning: Aligner, kinds: Collection[Kind], hopeless: Hopeless | None, candidates: pl.DataFrame
) -> pl.DataFrame:
    if DISTANT not in kinds:
        candidates = aligning.with_outlook(candidates).filter(pl.col("broad") | (pl.col("choice") == 1))
    if hopeless:
        candidates = candidates.filter(~hopeless(aligning.seeded(candidates)))
    return aligning.align(candidates).filter(_is_of(kinds))


def _is_of(kinds: Collection[Kind]) -> pl.Expr:
    return pl.col("homolog").is_in([kind is HOMOLOGY for kind in kinds])


def spanning_translated(workspace: Workspace, groups: Table, keep: Keep = pl.DataFrame) -> Table:
    """The alignments of proteins, of pairs that join the given groups."""
    found = [workspace.engine.write(TRANSLATED_COLUMNS.to_frame())]
    with workspace.step("protein families"):
        for seed in protein_plan(workspace).seeds:
            propose = partial(frame_candidates, workspace, seed, keep=KEEP)
            hits, groups = _connect(workspace, groups, propose, frame_aligner(workspace).align, keep, upward=True)
            found += hits
    return Table.concat(found)


def _connect(
    workspace: Workspace,
    groups: Table,
    propose: Callable[[Search], Table | None],
    confirm: Callable[[pl.DataFrame], pl.DataFrame],
    keep: Keep,
    symmetric: bool = False,
    upward: bool = False,
    rows: int | None = None,
    rounds: int = ROUNDS,
) -> tuple[list[Table], Table]:
    """Boruvka's rounds: only pairs between different groups are confirmed, each sequence's likeliest first.

    A `symmetric` confirmation looks at both directions at once. With `upward`, the first round proposes each pair only
    from its lower sequence. A task confirms `rows` pairs.
    """
    engine, confirmed = workspace.engine, []
    rows = rows or distinct_sequences(workspace).pair_rows(PAIR_BASES)
    everything = Selection(len(groups))
    # A search of all against all that is symmetric or upward needs only half of the hits, which saves as much.
    queries: Selection | None = everything if symmetric or upward else _outside_giant(workspace, everything, groups)
    for _ in range(rounds):
        upward_only = upward and queries is everything
        if not queries or not (
            candidates := propose(Search(queries, everything, groups=groups, upward_only=upward_only))
        ):
            break
        waiting = engine.query("first_proposals", candidates=candidates) if symmetric else candidates
        for turn in _TURNS if len(waiting) > rows * ONE_TURN else [pl.col("choice") > 0]:
            if pairs := engine.transform(partial(_between_groups, groups, turn), waiting):
                confirmed.append(engine.transform(lambda some: keep(confirm(some)), pairs, rows))
                groups = merge_groups(engine, groups, _edges(confirmed[-1]))
                pairs.discard()
        queries = _unfinished(workspace, candidates, groups)
    return confirmed, groups


def _edges(pairs: Table) -> Table:
    return pairs.select(one="query", other="target")


def _joined(groups: Table, pairs: pl.DataFrame) -> pl.Series:
    return pl.Series("joined", groups.column("group", pairs["query"]) == groups.column("group", pairs["target"]))


def _between_groups(groups: Table, turn: pl.Expr, candidates: pl.DataFrame) -> pl.DataFrame:
    pairs = candidates.filter(turn)
    return pairs.filter(~_joined(groups, pairs))


def _unfinished(workspace: Workspace, candidates: Table, groups: Table) -> Selection | None:
    """A full list may have hidden further partners. They get their turn once some of it has joined the group."""
    engine, proposed = workspace.engine, candidates.select("query", "target", "choice")
    proposed = engine.transform(lambda pairs: pairs.with_columns(_joined(groups, pairs)), proposed)
    if not (crowded := engine.query("crowded_queries", {"keep": KEEP}, candidates=proposed)):
        return None
    return _outside_giant(workspace, Selection.named_by(engine, crowded, "query", len(groups)), groups)


def _outside_giant(workspace: Workspace, queries: Selection, groups: Table) -> Selection:
    if len(groups) <= GIANT:
        return queries
    largest, size = workspace.engine.fetch("largest_group", members=groups.select(family="group")).row(0)
    return queries & Selection.where(groups, pl.col("group") != largest) if size > GIANT else queries
