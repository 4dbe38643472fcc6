"""Windows spread evenly over the free parts of a genome, a block at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seqleak.dna.hashing import mix
from seqleak.dna.sequences import ranks_within
from seqleak.engine.store import Store
from seqleak.repair.genome import BLOCK, read_block
from seqleak.repair.profiles import AMBIGUOUS, profiles
from seqleak.repair.regions import Regions
from seqleak.repair.sites import Site


@dataclass(frozen=True)
class Shape:
    """The windows that can serve one stratum of positives."""

    length: int  # it holds a window of each positive's own length
    before: int  # bases before the origin, along the window's strand
    site: Site | None
    both_strands: bool
    most_ambiguous: float  # share of the window


class Scan(NamedTuple):
    shape: Shape
    free: Regions
    stride: float  # bases per window
    salt: int  # it and the next three are the scan's own


class Windows(NamedTuple):
    starts: np.ndarray
    reverse: np.ndarray
    profiles: np.ndarray


def uniform(values: np.ndarray, salt: int) -> np.ndarray:
    """A number in [0, 1) for each integer. It stands in for a random generator, and needs no order of calls."""
    return (mix(values, salt) >> np.uint64(11)) / 2.0**53


def blocks(scans: Sequence[Scan], size: int) -> Iterator[tuple[int, list[Scan]]]:
    """The first address of each block that has work, and the scans with only the regions that it needs."""
    for first in range(0, size, BLOCK):
        local = [scan._replace(free=scan.free.meeting(first, first + BLOCK)) for scan in scans]
        if any(scan.free for scan in local):
            yield first, local


def windows_in(genome: Store, first: int, scans: Sequence[Scan]) -> list[Windows]:
    """For each scan, its windows that start in one block."""
    raw = read_block(genome, first, first + BLOCK + max(scan.shape.length for scan in scans))
    site = next((scan.shape.site for scan in scans if scan.shape.site), None)
    origins = [first + site.origins_in(raw, reverse) for reverse in (False, True)] if site else []
    placed = []
    for scan in scans:
        starts = _spread(scan, first)
        reverse = (uniform(starts, scan.salt + 2) < 0.5) & scan.shape.both_strands
        placed.append(_on_site(scan, first, starts, reverse, origins) if scan.shape.site else (starts, reverse))
    counts = [len(starts) for starts, _ in placed]
    starts, reverse = map(np.concatenate, zip(*placed, strict=True))
    measured = profiles(raw, starts - first, np.repeat([scan.shape.length for scan in scans], counts), reverse)
    found = []
    for scan, (starts, reverse), own in zip(scans, placed, np.split(measured, np.cumsum(counts)[:-1]), strict=True):
        usable = own[:, AMBIGUOUS] <= scan.shape.most_ambiguous
        found.append(Windows(starts[usable], reverse[usable], own[usable]))
    return found


def _spread(scan: Scan, first: int) -> np.ndarray:
    """One start at random in each stride. A region that just fits a window gets its share too."""
    low, high = np.maximum(scan.free.starts, first), np.minimum(scan.free.ends, first + BLOCK)
    choices = np.maximum(np.minimum(high, scan.free.ends - scan.shape.length + 1) - low, 0)
    counts = np.minimum(((high - low) / scan.stride + uniform(low, scan.salt)).astype(np.int64), choices)
    region, turn = np.repeat(np.arange(len(counts)), counts), ranks_within(counts)
    low, choices, counts = low[region], choices[region], counts[region]
    return low + ((turn + uniform(low + turn, scan.salt + 1)) * choices / counts).astype(np.int64)


def _on_site(
    scan: Scan, first: int, starts: np.ndarray, reverse: np.ndarray, origins: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Each window moves on to the next place where its strand has the site."""
    shape, moved = scan.shape, []
    for strand, before in enumerate((shape.before, shape.length - shape.before)):
        possible = origins[strand] - before
        nexts = np.unique(np.searchsorted(possible, starts[reverse == strand]))
        found = possible[nexts[nexts < len(possible)]]
        moved.append(found[(found < first + BLOCK) & scan.free.contain(found, found + shape.length)])
    return np.concatenate(moved), np.repeat([False, True], list(map(len, moved)))
