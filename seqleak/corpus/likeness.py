"""How alike a place must be to a sequence for that to count as seen."""

from dataclasses import dataclass

import numpy as np

MILLION = 10**6  # levels are compared as whole millionths, so that 3 edits in 100 columns are exactly 97%


@dataclass(frozen=True)
class Likeness:
    identity: float  # the least share of an alignment's columns that are matches
    cover: float  # the least share of the sequence that is in the alignment

    @property
    def edits_per_million(self) -> int:
        return round((1 - self.identity) * MILLION)

    def least_bases(self, lengths: np.ndarray) -> np.ndarray:
        return -(-lengths * round(self.cover * MILLION) // MILLION)

    def most_edits(self, bases: np.ndarray) -> np.ndarray:
        """In an alignment of so many of a sequence's bases. Those that only the corpus has add to its columns."""
        return bases * self.edits_per_million // (MILLION - self.edits_per_million)
