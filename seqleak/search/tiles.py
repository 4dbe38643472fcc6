"""Short sequences that were tiled along one target, such as guides, siRNAs and probes.

Tiles overlap from the end of one to the end of the other. Chance does that far less often than it repeats a word
somewhere, so such an overlap may be shorter than a run of shared bases elsewhere has to be.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from seqleak.dna.compare import words_in_place
from seqleak.dna.kmers import Occurrences, Seed
from seqleak.dna.sequences import Sequences
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table
from seqleak.items.sequences import CORE_LENGTH, Distinct, distinct_sequences
from seqleak.items.table import spans_of
from seqleak.search.candidates import Search, find_candidates
from seqleak.search.postings import Index, build_index

MIN_OVERLAP, MAX_LENGTH = 14, 30
BY_CHANCE = 0.001  # the share of the sequences that each of the two ways may link by chance
SAMPLE = 10_000  # sequences, whose composition stands for all
KEEP = 16  # diagonals per sequence
IS_TILE = CORE_LENGTH.is_between(MIN_OVERLAP, MAX_LENGTH)  # of a sequence


@dataclass(frozen=True)
class TilePlan:
    overlap: int  # shared bases that link two sequences when they reach from end to end
    run: int  # and when they do not
    chance: float  # that two unrelated ones are linked


@table
def tile_plan(workspace: Workspace) -> TilePlan | None:
    """None where there are no short sequences to link."""
    distinct = distinct_sequences(workspace)
    sizes = distinct.sizes.filter(IS_TILE)
    if not workspace.settings.since("v3.0") or (count := int(sizes["count"].sum())) < 2:
        return None
    matches = np.array(_match_chances(workspace))[:, None]  # a row per strand
    shared = np.arange(MIN_OVERLAP, MAX_LENGTH + 2)
    places = np.maximum(sizes["core_length"].to_numpy() - shared[:, None] + 1, 0) @ sizes["count"].to_numpy() / count
    as_overlap = (2 * matches**shared / (1 - matches)).sum(axis=0) * (places > 0)
    as_run = places**2 * (matches**shared).sum(axis=0)
    overlap, run = (int(np.argmax(count * chance <= BY_CHANCE)) for chance in (as_overlap, as_run))
    overlap = min(overlap, run)
    return TilePlan(int(shared[overlap]), int(shared[run]), float(as_overlap[overlap] + as_run[run]))


def _match_chances(workspace: Workspace) -> tuple[float, float]:
    """That a base of one short sequence equals a base of another, and that it is its complement."""
    distinct = distinct_sequences(workspace)
    tiles = workspace.engine.select(distinct.table, "address", "length", where=IS_TILE)
    raw = spans_of(distinct.store, tiles.read(tiles.slices(SAMPLE)[0])).read().raw
    counts = np.bincount(raw[raw < 4], minlength=4) + 1
    shares = counts / counts.sum()
    return float(shares @ shares), float(shares @ shares[::-1])


@table
def _tile_index(workspace: Workspace, size: int) -> Index:
    words = distinct_sequences(workspace).total((CORE_LENGTH - size + 1).clip(0), IS_TILE)
    return build_index(workspace, partial(_words, size), size, words, among=IS_TILE)


def _words(size: int, batch: Sequences) -> Occurrences:
    """Without those that repeat a unit of 1 to 6 bases: too short to be masked, they are still no evidence."""
    words = Seed.solid(size).find(batch)
    simple = np.zeros(len(words.codes), bool)
    for period in (4, 5, 6):  # these include the periods 1, 2 and 3
        simple |= (words.codes >> np.uint64(2 * period)) == (words.codes & np.uint64(4 ** (size - period) - 1))
    return Occurrences(*(column[~simple] for column in words))


def tile_candidates(workspace: Workspace, search: Search) -> Table | None:
    """(query, target, choice, reverse, diagonal)."""
    if (plan := tile_plan(workspace)) is None:
        return None
    index = _tile_index(workspace, plan.overlap)
    return find_candidates(workspace, index, search, "tile_candidates", {"keep": KEEP}, "length")


def overlapping_tiles(distinct: Distinct, plan: TilePlan, candidates: pl.DataFrame) -> pl.DataFrame:
    """The columns of a match for the candidates that overlap. Their `collinear` is a share of bases."""
    described = distinct.table.select("address", "length", "core_start", "core_length")
    queries, targets = (described.take(candidates[side]) for side in ("query", "target"))
    reverse, diagonal = candidates["reverse"].to_numpy(), candidates["diagonal"].to_numpy()
    # Positions count along the query, turned to the target's strand.
    _, length, core_start, core_length = (column.to_numpy() for column in queries)
    ours, theirs = np.where(reverse, length - core_start - core_length, core_start), targets["core_start"] - diagonal
    start = np.maximum(ours, theirs.to_numpy())
    facing = np.minimum(ours + core_length, (theirs + targets["core_length"]).to_numpy()) - start
    first = spans_of(distinct.store, queries).cut(start, facing, reverse)
    second = spans_of(distinct.store, targets).cut(start + diagonal, facing)
    shared = words_in_place(first, second, plan.overlap) + plan.overlap - 1
    matches = candidates.with_columns(
        shared=shared, containment=0.0, target_containment=0.0, collinear=shared / core_length
    )
    return matches.filter((shared >= plan.overlap) & ((shared == facing) | (shared >= plan.run)))
