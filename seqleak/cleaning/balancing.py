"""Moving and swapping groups until the sizes and class shares of the parts are close, and none lacks a class."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from seqleak.cleaning.group_counts import Allocation, sum_by_part
from seqleak.cleaning.strata import TOLERANCE, miss, size_tolerance
from seqleak.dna.hashing import mix

_CLOSE = 0.25  # tolerances
_POOL = 128  # this many of the largest groups may move, and as many drawn at random
_WATCHED_STRATA = 64  # any other stratum is too rare to be off by two points
_FEW_GROUPS, _RESTARTS = 64, 60  # among a few large groups, such as chromosomes, a descent gets stuck


def balance(allocation: Allocation, goal: np.ndarray, seed: int) -> Allocation:
    """An allocation at least as close to the goal."""
    loads, groups = allocation.loads()[:-1], allocation.groups
    if (least := miss(loads, goal)).overall <= _CLOSE:
        return allocation
    pool = np.union1d(groups.largest(_POOL), np.arange(min(_POOL, len(groups))))
    counts, part = groups.counts_at(pool), allocation.table.column("part", pool)
    watched = np.argsort(-goal.sum(axis=0), kind="stable")[:_WATCHED_STRATA]
    loads, goal = (_with_rest(table[:, watched], table.sum(axis=1)) for table in (loads, goal))
    movable = _with_rest(counts[:, watched].toarray(), counts.sum(axis=1))
    settled, best = loads - sum_by_part(movable, part, len(goal)), part

    for attempt in range(_RESTARTS if len(groups) <= _FEW_GROUPS else 2):
        start = part
        if attempt > 1:
            draws = mix(pool, seed + (attempt << 32)) / 2.0**64
            start = np.searchsorted(np.cumsum(goal.sum(axis=1))[:-1] / goal.sum(), draws)
        moved = _descend(movable, start, settled, goal, size_weight=10 if attempt % 2 else 1)
        if (distance := miss(settled + sum_by_part(movable, moved, len(goal)), goal)) < least:
            best, least = moved, distance
        if least.overall <= 1:
            break
    return allocation.moved(pool, best)


def _with_rest(watched: np.ndarray, totals: np.ndarray) -> np.ndarray:
    return np.column_stack([watched, totals - watched.sum(axis=1)])


def _descend(
    movable: np.ndarray, start: np.ndarray, settled: np.ndarray, goal: np.ndarray, size_weight: int
) -> np.ndarray:
    """Make the best swap for as long as it lowers the squared deviations. A move is a swap with an empty group."""
    parts, target_sizes = len(goal), goal.sum(axis=1)[:, None, None]

    def deviations(items: np.ndarray) -> np.ndarray:
        """Parts x rows x strata of items -> what they add to each part's size and class shares, in tolerances."""
        sizes = items.sum(axis=2, keepdims=True)
        in_size = sizes / goal.sum() / size_tolerance(target_sizes / goal.sum())
        in_shares = (items - sizes * goal[:, None] / target_sizes) / target_sizes / TOLERANCE
        return np.concatenate([in_size * size_weight, in_shares], axis=2)

    effect = deviations(np.vstack([movable, np.zeros_like(goal)])[None])
    products = np.einsum("pis,pjs->pij", effect, effect)  # not BLAS, whose sums vary with its threads
    squares = np.einsum("pii->pi", products)
    error = deviations((settled + sum_by_part(movable, start, parts) - goal)[:, None])[:, 0]
    part = np.concatenate([start, np.arange(parts)])
    each = np.arange(len(part))
    for _ in range(2 * len(part)):
        # change[i, j] is what happens to the part of group i when j takes its place.
        pull = np.einsum("ps,pis->pi", error, effect)[part]
        change = 2 * (pull - pull[each, each, None] - products[part, each]) + squares[part] + squares[part, each, None]
        gain = np.where(part[:, None] == part, 0, -(change + change.T))
        one, other = divmod(int(gain.argmax()), len(part))
        if gain[one, other] < 1e-6:
            break
        for leaving, joining in ((one, other), (other, one)):
            error[part[leaving]] += effect[part[leaving], joining] - effect[part[leaving], leaving]
        part[[one, other]] = part[[other, one]]
        part[-parts:] = np.arange(parts)
    return part[:-parts]


def fill_missing_classes(
    allocation: Allocation, membership: csr_array, needed: np.ndarray, target_sizes: np.ndarray, fixed: np.ndarray
) -> Allocation:
    """Give each part the smallest spare group of every class that it needs and lacks. The `fixed` groups stay."""
    if not needed.any():
        return allocation
    needed = np.pad(needed, ((0, 1), (0, 0)))  # groups that still wait for a part need nothing
    per_class = _groups_per_class(allocation, membership)
    for lacking in [*range(len(target_sizes))] * 2:  # twice, as two groups that leave together may leave a gap
        if not (missing := needed[lacking] & (per_class[lacking] == 0)).any():
            continue
        irreplaceable, offers = needed & (per_class == 1), pl.DataFrame()
        for block, part in allocation.blocks():
            group, code = (block.counts @ membership).tocoo().coords
            spare = ~np.isin(block.positions, fixed) & (block.sizes <= max(target_sizes[lacking] / 2, 1))
            spare[group[irreplaceable[part[group], code]]] = False
            useful = missing[code] & spare[group]
            group, code = group[useful], code[useful].astype(np.int64)
            offered = pl.DataFrame({"class": code, "position": block.positions[group], "size": block.sizes[group]})
            offers = pl.concat([offers, offered]).sort("size", "position").unique("class", keep="first")
        if len(offers):
            allocation = allocation.moved(offers["position"].to_numpy(), np.full(len(offers), lacking))
            per_class = _groups_per_class(allocation, membership)
    return allocation


def _groups_per_class(allocation: Allocation, membership: csr_array) -> np.ndarray:
    """Parts x classes: how many groups have an item of the class."""
    return allocation.total(lambda counts: (counts @ membership).sign())
