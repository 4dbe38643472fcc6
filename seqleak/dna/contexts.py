"""The bases in and around a spaced seed that need not match. They tell most chance hits from those of relatives."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seqleak.dna.kmers import Packed, Seed, clean_starts, other_strand_of
from seqleak.dna.sequences import Sequences

WINDOW = 31  # bases with the seed in their middle
SHORTEST = 2 * WINDOW  # a shorter sequence has no seed to spare, so it gets no contexts
DEVIATIONS = 2  # by which the equal bases of two contexts must exceed chance
COMPARED = 12  # occurrences of one seed, up to which each is compared with all others


class InContext(NamedTuple):
    """Occurrences with up to 16 further bases each, read on the strand of the code."""

    positions: np.ndarray
    codes: np.ndarray
    reverse: np.ndarray
    contexts: np.ndarray  # 0 stands for none: the window has a masked base or leaves its sequence, or that is short


@dataclass(frozen=True)
class Context:
    """The window is folded in half, and each of the 16 places keeps a base that is not the seed's if it has one."""

    seed: Seed  # of an odd span
    everywhere: bool = False  # whether every seed gets one. That costs a few true hits, and spares most chance ones.

    @property
    def margin(self) -> int:
        return (WINDOW - self.seed.span) // 2

    def at(self, sequences: Sequences, positions: np.ndarray) -> InContext:
        mask, (high, low) = np.uint64(self._mask), self._places
        forward = Packed(np.pad(sequences.raw, self.margin)).at(positions) >> np.uint64(64 - 2 * WINDOW)
        if self.everywhere:
            self._blank_overhangs(forward, sequences, positions)
        backward = other_strand_of(forward, WINDOW)
        reverse = (backward & mask) < (forward & mask)
        windows = forward ^ ((forward ^ backward) * reverse)
        contexts = (((windows >> np.uint64(32)) & np.uint64(high)) | (windows & np.uint64(low))).astype(np.uint32)
        if not self.everywhere:
            contexts *= np.pad(clean_starts(sequences, WINDOW), (self.margin, 0)).take(positions)
            contexts *= (sequences.lengths >= SHORTEST).take(sequences.owners(positions))
        return InContext(positions, (windows & mask) >> np.uint64(2 * self.margin), reverse, contexts)

    def _blank_overhangs(self, windows: np.ndarray, sequences: Sequences, positions: np.ndarray) -> None:
        """What lies beyond the ends of a sequence becomes A, or a context would depend on the order of the rows."""
        counts = np.diff(np.searchsorted(positions, sequences.offsets))
        before = positions - np.repeat(sequences.starts, counts)
        after = np.repeat(sequences.offsets[1:] - self.seed.span, counts) - positions
        overhangs = 2 * np.arange(self.margin, -1, -1, dtype=np.uint64)  # in bits, by the distance from an end
        whole = np.uint64(4**WINDOW - 1)
        windows &= (whole >> overhangs).take(before, mode="clip") & (whole << overhangs).take(after, mode="clip")

    def alike(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Whether two contexts may be those of relatives, as they are for about one chance hit in thirty."""
        high, low = self._places
        bases, differing = (high | low).bit_count() // 2, first ^ second
        differences = np.bitwise_count((differing | (differing >> 1)) & np.uint32(0x55555555))
        needed = math.ceil(bases / 4 + DEVIATIONS * math.sqrt(bases * 3 / 16))
        return (differences <= bases - needed) | (np.minimum(first, second) == 0)

    def has_relative(self, run: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        """For occurrences in runs of one seed each: whether another of the run is alike, or the run is long."""
        related = np.bincount(run).take(run) > COMPARED
        run, earlier = np.append(run, -1), np.flatnonzero(~related)
        for apart in range(1, COMPARED):
            earlier = earlier.compress(run.take(earlier) == run.take(earlier + apart))
            found = earlier.compress(self.alike(contexts.take(earlier), contexts.take(earlier + apart)))
            related[found] = related[found + apart] = True
        return related

    @property
    def _mask(self) -> int:
        return self.seed.mask << (2 * self.margin)

    @property
    def _places(self) -> tuple[int, int]:
        """The bits that a context takes from the high half of the window, and from the low half."""
        high, low = divmod((4**WINDOW - 1) ^ self._mask, 2**32)
        return high, low & ~high
