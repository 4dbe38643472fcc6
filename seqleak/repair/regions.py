"""Sets of addresses, held as disjoint intervals."""

from dataclasses import dataclass, field

import numpy as np

_BEYOND = np.iinfo(np.int64).max


def _none() -> np.ndarray:
    return np.zeros(0, np.int64)


@dataclass(frozen=True)
class Regions:
    """Half-open, ascending and not empty. Neighbours that touch stay two, so that no region spans two chromosomes."""

    starts: np.ndarray = field(default_factory=_none)
    ends: np.ndarray = field(default_factory=_none)

    @classmethod
    def covering(cls, starts: np.ndarray, ends: np.ndarray) -> "Regions":
        """The union of any intervals."""
        filled = ends > starts
        starts, ends = np.sort(starts[filled]), np.sort(ends[filled])
        if not len(starts):
            return cls()
        gap = starts[1:] > ends[:-1]  # a union needs no pairing of starts with ends
        return cls(starts[np.append(True, gap)], ends[np.append(gap, True)])

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Regions":
        return Regions(self.starts[chosen], self.ends[chosen])

    @property
    def size(self) -> int:
        return int((self.ends - self.starts).sum())

    def __and__(self, other: "Regions") -> "Regions":
        edges = np.unique(np.concatenate([self.starts, self.ends, other.starts, other.ends]))
        pieces = Regions(edges[:-1], edges[1:])
        return pieces[self.contain(pieces.starts, pieces.ends) & other.contain(pieces.starts, pieces.ends)]

    def __sub__(self, other: "Regions") -> "Regions":
        return self & Regions.covering(np.append(0, other.ends), np.append(other.starts, _BEYOND))

    def with_disjoint(self, starts: np.ndarray, ends: np.ndarray) -> "Regions":
        """With more intervals, which overlap neither these nor each other."""
        starts, ends = np.sort(starts), np.sort(ends)
        places = np.searchsorted(self.starts, starts)
        return Regions(np.insert(self.starts, places, starts), np.insert(self.ends, places, ends))

    def contain(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Per interval: whether it lies within one region."""
        return np.searchsorted(self.starts, starts, "right") > np.searchsorted(self.ends, ends)

    def overlap(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Per interval: whether it shares a base with any region."""
        return np.searchsorted(self.starts, ends) > np.searchsorted(self.ends, starts, "right")

    def meeting(self, start: int, end: int) -> "Regions":
        """The whole regions that overlap one interval."""
        return self[np.searchsorted(self.ends, start, "right") : np.searchsorted(self.starts, end)]
