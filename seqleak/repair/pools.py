"""The candidates for each stratum: a bounded sample of the genome's windows, taken where its positives lie.

A sparse pilot scan shows how common each kind of window is. A dense scan then keeps each window with the chance that
gives every cell of a grid a multiple of its positives. So a CpG island is as well served as an ordinary window, and
the pool's size follows the positives and not the genome.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.ndimage import uniform_filter
from scipy.spatial import KDTree

from seqleak.engine.engine import Engine
from seqleak.engine.store import Store
from seqleak.repair.regions import Regions
from seqleak.repair.space import Space, outside_range
from seqleak.repair.windows import Scan, Shape, Windows, blocks, uniform, windows_in

POOLED = 24  # candidates per negative
_LEAST_POOLED = 1500  # per stratum
_SCANNED, _LEAST_SCANNED = 1000, 2_000_000  # windows per negative, and for all strata together
_PILOTED = (5000, 100_000)  # windows per stratum, and for all together
_OVERLAP = 4  # windows that may cover one base
_POSITIVE_QUANTILES = (0, 0.03, 0.15, 0.5, 0.85, 0.97, 1)
_GENOME_QUANTILES = (0.002, 0.05, 0.95, 0.998)
_FINE_AXES = 3
_UNSEEN = 0.02  # pilot windows that a cell is taken to hold beyond those that were seen
_SPILLS = 100
_MIN_RANGE = 50  # fewer positives have no range to speak of


@dataclass(frozen=True)
class Demand:
    shape: Shape
    free: Regions
    profiles: np.ndarray  # of the positive of each negative that is wanted


@dataclass(frozen=True)
class Pool:
    space: Space
    starts: np.ndarray
    reverse: np.ndarray
    points: np.ndarray
    outside: np.ndarray  # whether each lies outside the range of the positives

    @cached_property
    def tree(self) -> KDTree:
        """Of the keys."""
        keys = self.points[:, : self.points.shape[1] - self.space.residuals]
        return KDTree(keys, leafsize=32, balanced_tree=False, compact_nodes=False)


@dataclass(frozen=True)
class _Sieve:
    space: Space
    edges: list[np.ndarray]  # of the grid, per key
    chances: np.ndarray  # per cell
    extremes: np.ndarray  # the least and the greatest of the positives' profiles


def fill_pools(
    engine: Engine, genome: Store, demands: Sequence[Demand], match: Collection[str], seed: int
) -> list[Pool]:
    wanted = np.array([len(demand.profiles) for demand in demands])
    shares = wanted / wanted.sum()
    pooled = np.maximum(POOLED * wanted, _LEAST_POOLED)
    pilot_scans = _scans(demands, np.maximum(shares * _PILOTED[1], _PILOTED[0]), 2 * seed)
    scanned = np.maximum.reduce([_SCANNED * wanted, shares * _LEAST_SCANNED, 10 * pooled])
    scans = _scans(demands, scanned if len(match) > 1 else 2 * pooled, 2 * seed + 1)
    pilots = engine.executor.distribute(partial(_piloted, genome), list(blocks(pilot_scans, genome.size)))
    sieves = []
    for number, (demand, sparse, dense) in enumerate(zip(demands, pilot_scans, scans, strict=True)):
        pilot = np.concatenate([demand.profiles[:0], *(block[number] for block in pilots)])
        sieves.append(_sieve(demand, pilot, sparse.stride / dense.stride, pooled[number], match))
    found = engine.executor.distribute(partial(_sifted, genome, sieves, match), list(blocks(scans, genome.size)))
    return [
        Pool(sieve.space, *map(np.concatenate, zip(*(block[number] for block in found), strict=True)))
        for number, sieve in enumerate(sieves)
    ]


def _scans(demands: Sequence[Demand], counts: np.ndarray, seed: int) -> list[Scan]:
    return [
        Scan(
            demand.shape,
            demand.free,
            max(demand.free.size / count, demand.shape.length / _OVERLAP, 1),
            4 * (seed << 16 | number),
        )
        for number, (demand, count) in enumerate(zip(demands, counts, strict=True))
    ]


def _piloted(genome: Store, block: tuple[int, list[Scan]]) -> list[np.ndarray]:
    return [windows.profiles for windows in windows_in(genome, *block)]


def _sieve(demand: Demand, pilot: np.ndarray, scale: float, pooled: int, match: Collection[str]) -> _Sieve:
    """`scale` is the number of windows that one of the pilot stands for."""
    pilot = pilot if len(pilot) else demand.profiles
    space = Space.of(demand.profiles, pilot, demand.shape.length, match)
    positives, windows = space.points(demand.profiles), space.points(pilot)
    edges = [_edges(positives[:, key], windows[:, key], key) for key in range(positives.shape[1] - space.residuals)]
    shape = [len(some) + 1 for some in edges]
    wanted, seen = (
        np.bincount(_cells(edges, some), minlength=np.prod(shape, dtype=int)) for some in (positives, windows)
    )
    supply = (seen + _UNSEEN) * scale
    taken = _spilled((wanted * pooled / len(positives)).reshape(shape), supply.reshape(shape))
    ranged = demand.profiles if len(positives) >= _MIN_RANGE else np.concatenate([demand.profiles, pilot])
    return _Sieve(space, edges, (taken.ravel() / supply).astype(np.float32), np.stack([ranged.min(0), ranged.max(0)]))


def _edges(positives: np.ndarray, windows: np.ndarray, key: int) -> np.ndarray:
    if key >= _FINE_AXES:
        return np.unique(np.quantile(positives, (0.25, 0.7, 0.95), method="lower")) + 1e-3
    edges = np.quantile(positives, _POSITIVE_QUANTILES, method="lower") + 1e-3
    edges[0] -= 2e-3
    return np.unique(np.append(edges, np.quantile(windows, _GENOME_QUANTILES, method="lower") + 1e-3))


def _cells(edges: list[np.ndarray], points: np.ndarray) -> np.ndarray:
    cells = np.zeros(len(points), np.intp)
    for some, values in zip(edges, points.T, strict=False):
        cells = cells * (len(some) + 1) + np.searchsorted(some, values)
    return cells


def _spilled(wanted: np.ndarray, supply: np.ndarray) -> np.ndarray:
    """What to take from each cell. What a cell cannot give is asked of its neighbours, and in the end of all."""
    taken, negligible = np.minimum(wanted, supply), 0.01 * wanted.sum()
    lacking = wanted - taken
    for _ in range(_SPILLS):
        if lacking.sum() <= negligible:
            break
        lacking = uniform_filter(lacking, 3, mode="reflect")
        more = np.minimum(lacking, supply - taken)
        taken, lacking = taken + more, lacking - more
    left = supply - taken
    return taken + left * min(lacking.sum() / max(left.sum(), 1), 1)


def _sifted(
    genome: Store, sieves: list[_Sieve], match: Collection[str], block: tuple[int, list[Scan]]
) -> list[tuple[np.ndarray, ...]]:
    def sift(sieve: _Sieve, scan: Scan, windows: Windows) -> tuple[np.ndarray, ...]:
        points = sieve.space.points(windows.profiles)
        kept = uniform(windows.starts, scan.salt + 3) < sieve.chances[_cells(sieve.edges, points)]
        outside = outside_range(sieve.extremes, windows.profiles[kept], match)
        return windows.starts[kept], windows.reverse[kept], points[kept].astype(np.float16), outside

    return list(map(sift, sieves, block[1], windows_in(genome, *block)))
