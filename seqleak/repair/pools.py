"""The candidates for each stratum: a bounded sample of the genome's windows, taken where its positives lie.

A sparse pilot scan shows how common each kind of window is. A dense scan then keeps each window with the chance that
gives every cell of a grid a multiple of its positives. So a CpG island is as well served as an ordinary window, and
the pool's size follows the positives and not the genome.
"""

import math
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
_PILOTED, _LEAST_PILOTED = 100_000, 5000  # windows for all strata together, and for each
_THINNINGS, _WELL_SERVED = (1, 1.5, 2, 3, 5, 8, 16), 0.95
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

    def scan(self, windows: float, salt: int) -> Scan:
        return Scan(self.shape, self.free, max(self.free.size / windows, self.shape.length / _OVERLAP, 1), salt)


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
        return KDTree(self.space.keys(self.points), leafsize=32, balanced_tree=False, compact_nodes=False)


@dataclass(frozen=True)
class _Sieve:
    scan: Scan
    space: Space
    edges: list[np.ndarray]  # of the grid, per key
    chances: np.ndarray  # per cell
    extremes: np.ndarray  # the least and the greatest of the positives' profiles


def fill_pools(
    engine: Engine, genome: Store, demands: Sequence[Demand], match: Collection[str], seed: int
) -> list[Pool]:
    wanted = sum(len(demand.profiles) for demand in demands)
    shares = [len(demand.profiles) / wanted for demand in demands]
    sparse = [
        demand.scan(max(share * _PILOTED, _LEAST_PILOTED), salt=(seed << 16 | number) << 3)
        for number, (demand, share) in enumerate(zip(demands, shares, strict=True))
    ]
    pilots = engine.executor.distribute(partial(_piloted, genome), list(blocks(sparse, genome.size)))
    sieves = [
        _sieve(demand, sparse[number], [block[number] for block in pilots], shares[number], match)
        for number, demand in enumerate(demands)
    ]
    dense = list(blocks([sieve.scan for sieve in sieves], genome.size))
    found = engine.executor.distribute(partial(_sifted, genome, sieves, match), dense)
    return [
        Pool(sieve.space, *map(np.concatenate, zip(*(block[number] for block in found), strict=True)))
        for number, sieve in enumerate(sieves)
    ]


def _piloted(genome: Store, block: tuple[int, list[Scan]]) -> list[np.ndarray]:
    return [windows.profiles for windows in windows_in(genome, *block)]


def _sieve(demand: Demand, sparse: Scan, piloted: list[np.ndarray], share: float, match: Collection[str]) -> _Sieve:
    """`share` is the stratum's of all negatives."""
    pilot = np.concatenate(piloted) if any(map(len, piloted)) else demand.profiles
    space = Space.of(demand.profiles, pilot, demand.shape.length, match)
    positives, windows = space.points(demand.profiles), space.points(pilot)
    edges = [_edges(positives[:, key], windows[:, key], key) for key in range(space.keys(positives).shape[1])]
    pooled = max(POOLED * len(positives), _LEAST_POOLED)
    wanted = _counts(edges, positives) * pooled / len(positives)
    densest = demand.scan(max(_SCANNED * len(positives), share * _LEAST_SCANNED, 10 * pooled), sparse.salt + 4)
    supply = (_counts(edges, windows) + _UNSEEN) * sparse.stride / densest.stride
    # Ordinary positives are served as well by a thinner scan.
    served = {thinning: np.minimum(wanted, supply / thinning).sum() for thinning in _THINNINGS}
    thinning = max(thinning for thinning in served if served[thinning] >= _WELL_SERVED * served[1])
    chances = _spilled(wanted, supply / thinning) * thinning / supply
    ranged = demand.profiles if len(positives) >= _MIN_RANGE else np.concatenate([demand.profiles, pilot])
    scan, extremes = densest._replace(stride=densest.stride * thinning), np.stack([ranged.min(0), ranged.max(0)])
    return _Sieve(scan, space, edges, chances.ravel().astype(np.float32), extremes)


def _counts(edges: list[np.ndarray], points: np.ndarray) -> np.ndarray:
    shape = [len(some) + 1 for some in edges]
    return np.bincount(_cells(edges, points), minlength=math.prod(shape)).reshape(shape)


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
