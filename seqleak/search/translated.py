"""Relatives by protein: seeds of amino acids are joined to find reading frames, and the best of those are aligned."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from seqleak.dna.proteins import CLASS_MATCH, ProteinSeed
from seqleak.engine.selection import Selection
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table
from seqleak.items.sequences import LENGTH, distinct_sequences
from seqleak.search.candidates import Search, find_candidates
from seqleak.search.coding import OPEN_CODONS, SEEDED_CODONS, open_frames
from seqleak.search.postings import Index, build_index
from seqleak.search.reading_frames import GAPPED, FrameAligner

CRITERIA = ("protein_id",)
# A seed is the start of one of these. Any two overlap little, however they are shifted.
PATTERNS = ("11101100101011101101", "11010001110110011111", "10110101000111011111")
LEAST_WEIGHT, MOST_WEIGHT = 5, 13
FREE_HITS = 1_000_000  # a small task may have this many by chance, and a large one has one for each seed
KEEP = 8  # partners that are aligned per owner
STRETCH = 3 * GAPPED[1]  # bases of a diagonal that one alignment reaches
PART_BASES = 1 << 22  # of pairs that one task aligns


@dataclass(frozen=True)
class ProteinPlan:
    seeds: tuple[ProteinSeed, ...]
    codons: int  # that have seeds
    searched_bases: float


@table
def protein_plan(workspace: Workspace) -> ProteinPlan:
    sequences, mode = open_frames(workspace).beside(distinct_sequences(workspace).table), workspace.settings.translate
    totals = workspace.engine.totals(sequences, codons=pl.col("seeded"), bases=LENGTH * pl.col("coding"))
    # Rounded, so that dropping a few items seldom changes what is found.
    codons, bases = (2.0 ** np.ceil(np.log2(max(totals[name], 1))) for name in ("codons", "bases"))
    weight = np.ceil(np.log(max(FREE_HITS, codons) / codons**2) / np.log(CLASS_MATCH)).clip(LEAST_WEIGHT, MOST_WEIGHT)
    starts = ("1".join(pattern.split("1")[: int(weight)]) + "1" for pattern in PATTERNS)
    seeds = tuple(ProteinSeed(start, OPEN_CODONS[mode], SEEDED_CODONS[mode]) for start in starts)
    return ProteinPlan(seeds, totals["codons"], bases)


@table
def protein_seed_index(workspace: Workspace, seed: ProteinSeed) -> Index:
    long_enough = 3 * seed.open_codons <= LENGTH
    return build_index(workspace, seed.find, seed.span, protein_plan(workspace).codons, among=long_enough)


def frame_aligner(workspace: Workspace) -> FrameAligner:
    identity, bases = workspace.criteria.protein_id / 100, protein_plan(workspace).searched_bases
    return FrameAligner(distinct_sequences(workspace), identity, bases)


def frame_candidates(workspace: Workspace, seed: ProteinSeed, search: Search, keep: int = KEEP) -> Table | None:
    """Reading frames to align, one per pair, with their `choice` among those of their owner."""
    engine, index = workspace.engine, protein_seed_index(workspace, seed)
    if not (seeded := find_candidates(workspace, index, search, "frame_candidates", {"stretch": STRETCH}, "length")):
        return None
    diagonals = engine.transform(frame_aligner(workspace).promising, seeded)
    best = engine.query("best_frames", {"keep": keep}, diagonals=diagonals)
    for used in (seeded, diagonals):
        used.discard()
    return best


def find_translated(workspace: Workspace, search: Search) -> Table:
    """TRANSLATED_COLUMNS for at least one hit of each owner that has any, and for its best hit as a rule."""
    engine, aligner = workspace.engine, frame_aligner(workspace)
    rows = max(aligner.distinct.pair_rows(PART_BASES), PART_BASES // STRETCH)
    hits = engine.transform(aligner.align, _against_themselves(workspace, search), rows)
    for seed in protein_plan(workspace).seeds:
        if candidates := frame_candidates(workspace, seed, search.without(workspace, hits)):
            for choices in [(1, KEEP)] if search.exhaustive else [(1, 2), (3, KEEP)]:
                turn = engine.select(candidates, *candidates.columns, where=pl.col("choice").is_between(*choices))
                found = engine.transform(partial(_align_for, aligner, search.without(workspace, hits)), turn, rows)
                hits = Table.concat([hits, found])
                turn.discard()
            candidates.discard()
    return hits


def _align_for(aligner: FrameAligner, search: Search, candidates: pl.DataFrame) -> pl.DataFrame:
    owners = search.targets if search.per_target else search.queries
    return aligner.align(candidates.filter(owners.flags(candidates[search.owner].to_numpy())))


def _against_themselves(workspace: Workspace, search: Search) -> Table:
    """Candidates for the sequences that are on both sides, since the index pairs only different ones."""
    frames = open_frames(workspace)
    both = search.queries & search.targets & Selection.where(frames, pl.col("coding"))
    rows = both.rows(workspace.engine, frames.numbered("query"))
    on_itself = {"target": pl.col("query"), "reverse": pl.lit(False), "diagonal": pl.lit(0)}
    return workspace.engine.select(rows, "query", "anchor", "backward", where=None, **on_itself)
