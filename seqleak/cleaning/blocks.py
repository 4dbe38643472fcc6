"""Cutting a chain, such as tiled windows, into one contiguous block for each part. That takes the fewest cuts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from seqleak.cleaning.allocator import Allocator
from seqleak.cleaning.assignment import Assignment
from seqleak.cleaning.bridges import Cutter
from seqleak.cleaning.strata import DROPPED
from seqleak.dna.hashing import mix

_ATTEMPTS = 4
_LEAST_LEFT = 0.25  # of a block; one that loses more was no stretch of a chain
_PLACE, _PART = pl.col("place"), pl.col("part")


def cut_into_blocks(assignment: Assignment, cutter: Cutter, allocator: Allocator) -> Iterator[Assignment]:
    """The large groups stand end to end in one line, which is cut to fill the room that the other groups leave.

    Each attempt lengthens the blocks by what the one before has lost at their ends.
    """
    engine, targets = allocator.engine, allocator.targets
    wanted = np.flatnonzero(targets.fractions)
    order = wanted[np.argsort(mix(wanted, allocator.seed))]
    places = cutter.apply(partial(line, allocator.seed), targets.items[wanted].sum(axis=1).min())
    described = assignment.part_of.beside(places)
    outside = allocator.loads(engine.select(described, part=pl.when(_PLACE.is_null()).then(_PART).otherwise(DROPPED)))
    outside, total = outside.sum(axis=1), targets.items.sum()
    lost = np.zeros_like(outside)
    for attempt in range(_ATTEMPTS if outside.sum() < round(total) else 0):
        room = np.maximum(targets.fractions * (total - lost.sum()) + lost - outside, 0)[order]
        block = sum((cut <= _PLACE).cast(pl.Int8) for cut in (np.cumsum(room)[:-1] / room.sum()).tolist())
        part = pl.lit(pl.Series(order, dtype=pl.Int8)).gather(block)
        part_of = engine.select(described, part=pl.coalesce(part, _PART))
        cut = replace(assignment, part_of=part_of).without_crossing(assignment.relations.plan.comparisons, cut=True)
        given, left = (allocator.loads(parts).sum(axis=1) - outside for parts in (part_of, cut.part_of))
        if (left >= _LEAST_LEFT * given).all():
            yield cut
        growing = attempt and (given - left).sum() > 1.5 * lost.sum()  # a dense group loses whatever is cut off it
        if growing or not allocator.grade(cut.part_of).miss.excess_size:
            return
        lost = given - left


def line(seed: int, units: pl.DataFrame, joining: pl.DataFrame) -> pl.DataFrame:
    """A `place` from 0 to 1 for each unit: group by group, and within one by the number of links from a far end."""
    links = coo_array((np.ones(len(joining)), (joining["one"], joining["other"])), shape=(len(units),) * 2).tocsr()
    luck = np.argsort(mix(units["number"].to_numpy(), seed))
    _, firsts = np.unique(connected_components(links, directed=False)[1][luck], return_index=True)
    walk = partial(breadth_first_order, links, directed=False, return_predecessors=False)
    order = np.concatenate([luck[:0], *(walk(walk(first)[-1]) for first in luck[np.sort(firsts)])])
    sizes, place = units["size"].to_numpy()[order], np.empty(len(units))
    place[order] = (np.cumsum(sizes) - sizes / 2) / max(sizes.sum(), 1)
    return pl.DataFrame({"place": place})
