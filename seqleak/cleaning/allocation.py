"""Allocating whole groups to parts, so that every part gets its share of every stratum.

The largest groups are assigned one by one. The rest follow in bulk, larger before smaller, so that single items make
up for whatever went before. Everything random comes from the groups' numbers and the seed.
"""

import numpy as np
from scipy.sparse import csr_array

from seqleak.cleaning.balancing import balance, fill_missing_classes
from seqleak.cleaning.group_counts import Allocation, Block, GroupCounts
from seqleak.cleaning.strata import TOLERANCE, Targets
from seqleak.dna.hashing import GOLDEN, mix
from seqleak.engine.tables import Table

_ASSIGNED_SINGLY = 200
_LARGE = 1 / 8  # of the smallest part; a group of less cannot upset it
_FITTING_ROUNDS = 30


def allocate(
    groups: GroupCounts, targets: Targets, membership: csr_array, seed: int, varied: bool = True
) -> tuple[Table, np.ndarray]:
    """The `part` of each `group`, and the items that this gives per part and stratum.

    Unless it is `varied`, the largest groups go to the same parts for every seed.
    """
    wanted = np.flatnonzero(targets.items.any(axis=1))
    goal, needed = targets.items[wanted], targets.needed[wanted]
    largest = groups.largest(_ASSIGNED_SINGLY, least=max(2, _LARGE * goal.sum(axis=1).min() * varied))
    draws = mix(largest, seed) / 2.0**64 if varied else None
    parts = _one_by_one(groups.counts_at(largest), goal, draws)
    allocation = Allocation.start(groups, len(goal)).moved(largest, parts)
    allocation = fill_missing_classes(allocation, membership, needed, goal.sum(axis=1), fixed=largest)
    for tier, totals in sorted(_waiting_items(allocation).items(), reverse=True):
        loads = allocation.loads()
        allocation = _spread(allocation, tier, totals, _room(goal, loads[:-1], loads[-1]), seed + (tier << 32))
    allocation = balance(allocation, goal, seed)
    allocation = fill_missing_classes(allocation, membership, needed, goal.sum(axis=1), fixed=largest[:0])
    loads = np.zeros(targets.items.shape, np.int64)
    loads[wanted] = allocation.loads()[:-1]
    return allocation.finish(wanted), loads


def _one_by_one(counts: csr_array, goal: np.ndarray, draws: np.ndarray | None) -> np.ndarray:
    """A group's draw picks among the parts that it fits, in proportion to their room."""
    part, loads, sizes = np.zeros(counts.shape[0], np.int8), np.zeros_like(goal), goal.sum(axis=1)
    # A test set that is mostly one family says little, so that is avoided while there are small groups to fill it.
    most = sizes / 2 if counts.sum() < sizes.sum() / 2 else np.inf
    for group in range(len(part)):
        cells = slice(counts.indptr[group], counts.indptr[group + 1])
        strata, items = counts.indices[cells], counts.data[cells]
        part[group] = _roomiest(items, loads[:, strata], goal[:, strata])
        room = np.maximum(goal - loads, 0)[:, strata]
        fits = (np.maximum(items - room, 0).sum(axis=1) <= TOLERANCE * sizes) & (items.sum() <= most)
        if draws is not None and (chances := np.cumsum(room @ items * fits))[-1]:
            part[group] = np.searchsorted(chances, draws[group] * chances[-1], "right")
        loads[part[group], strata] += items
    return part


def _roomiest(items: np.ndarray, loads: np.ndarray, goal: np.ndarray) -> int:
    """The part that a group overfills least, and among equals the one that is emptiest for its size."""
    overflow = (np.maximum(loads + items - goal, 0) - np.maximum(loads - goal, 0)).sum(axis=1)
    fill = ((loads + items / 2) / (goal + 1e-9) * items).sum(axis=1)
    return int(np.lexsort((fill, overflow.round(6)))[0])


def _room(goal: np.ndarray, loads: np.ndarray, left: np.ndarray) -> np.ndarray:
    """How to share out the items that are left. A part with too many of one stratum gets fewer of the others."""
    short = np.maximum((goal - loads).sum(axis=1, keepdims=True), 1e-3)
    room = np.maximum(goal - loads, 1e-6 * goal.sum(axis=1, keepdims=True) / goal.sum())
    for _ in range(_FITTING_ROUNDS):
        room *= short / room.sum(axis=1, keepdims=True)
        room *= np.maximum(left, 1e-9) / room.sum(axis=0)
    return room


def _waiting_items(allocation: Allocation) -> dict[int, np.ndarray]:
    """Per tier of the groups that have no part yet: their items, by the main stratum of their group."""
    totals: dict[int, np.ndarray] = {}
    for block, part in allocation.blocks():
        waiting = part == allocation.waiting
        for tier in np.unique(block.tiers[waiting]).tolist():
            chosen = waiting & (block.tiers == tier)
            items = np.bincount(block.main_strata[chosen], block.sizes[chosen], allocation.groups.strata)
            totals[tier] = totals.get(tier, 0) + items
    return totals


def _spread(allocation: Allocation, tier: int, totals: np.ndarray, room: np.ndarray, salt: int) -> Allocation:
    """Line up a tier's groups by main stratum, and cut each line in proportion to the room that the parts have left."""
    # Rounding follows the golden ratio from one stratum to the next, so that it evens out over many small ones.
    phase = (np.arange(len(totals), dtype=np.uint64) * GOLDEN + mix(np.zeros(1), salt)) / 2.0**64
    cuts = (np.cumsum(room, axis=0) / room.sum(axis=0))[:-1]
    lined_up = np.zeros_like(totals)  # by the blocks so far

    def assign(block: Block, part: np.ndarray) -> None:
        chosen = np.flatnonzero((part == allocation.waiting) & (block.tiers == tier))
        chosen = chosen[np.argsort(block.main_strata[chosen], kind="stable")]
        main, sizes = block.main_strata[chosen], block.sizes[chosen]
        own = np.bincount(main, sizes, len(totals))
        ahead = np.cumsum(sizes) - sizes - (np.cumsum(own) - own - lined_up)[main]
        share = (ahead + phase[main] * sizes) / totals[main]
        part[chosen] = sum(share >= cut[main] for cut in cuts)
        lined_up[:] += own

    return allocation.changed(assign)
