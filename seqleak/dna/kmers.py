"""K-mers and spaced seeds as integers: two bits per base, the first base highest."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seqleak.dna.sequences import Sequences

_DOUBLINGS = ((1, np.uint8), (2, np.uint8), (4, np.uint16), (8, np.uint32), (16, np.uint64))


def runs_from(flags: np.ndarray, width: int) -> np.ndarray:
    """Where `width` flags in a row begin."""
    result, have = np.append(flags, np.zeros(width - 1, bool)), 1
    while have < width:
        step = min(have, width - have)
        result = result[:-step] & result[step:]
        have += step
    return result


def spread(starts: np.ndarray, width: int) -> np.ndarray:
    """The bases that lie within `width` of a flagged start."""
    result, have = starts.copy(), 1
    while have < width:
        step = min(have, width - have)
        result[step:] = result[step:] | result[:-step]
        have += step
    return result


def starts_within(flags: np.ndarray, offsets: np.ndarray, width: int) -> np.ndarray:
    """Where `width` flags in a row begin and end in the same sequence."""
    if width == 1 or not len(flags):
        return flags
    joined = np.append(flags[:-1] & flags[1:], False)
    joined[offsets[1:] - 1] = False
    return runs_from(joined, width - 1)


def clean_starts(sequences: Sequences, k: int) -> np.ndarray:
    """Where k plain bases of one sequence begin."""
    return starts_within(sequences.raw < 4, sequences.offsets, k)


class Packed:
    """Bases at 32 to a word, from which the 32 bases at any position are a few shifts away."""

    def __init__(self, raw: np.ndarray, reverse_complement: bool = False) -> None:
        self.size = len(raw)
        bases = np.zeros((self.size // 32 + 2) * 32, np.uint8)
        if reverse_complement:
            bases[len(bases) - self.size :] = ~raw & 3
            bases = bases.view(np.uint64)[::-1].byteswap().view(np.uint8)
        else:
            bases[: self.size] = raw & 3
        # The product moves the bases at bits 0, 8, 16 and 24 to bits 30, 28, 26 and 24: one byte, first base highest.
        quads = ((bases.view("<u4") * np.uint32(0x40100401)) >> 24).astype(np.uint8)
        self._words = quads.view(">u8").astype(np.uint64)

    def at(self, positions: np.ndarray) -> np.ndarray:
        index, shift = positions >> 5, (positions & 31).view(np.uint64) << np.uint64(1)
        return (self._words.take(index) << shift) | (self._words.take(index + 1) >> (np.uint64(64) - shift))


def words_of(raw: np.ndarray, width: int, other_strand: bool = False) -> np.ndarray:
    """The word of 8, 16 or 32 bases that starts at each position, or its reverse complement. A fills up the end."""
    words = np.zeros(len(raw) + width - 1, np.uint8)
    np.bitwise_and(raw, 3, out=words[: len(raw)])
    if other_strand:
        words ^= 3
    for half, dtype in _DOUBLINGS[: width.bit_length() - 1]:
        halves: np.ndarray = words.astype(dtype, copy=False)
        high, low = (halves[half:], halves[:-half]) if other_strand else (halves[:-half], halves[half:])
        words = high * dtype(4**half) if dtype is np.uint8 else high << dtype(2 * half)  # bytes multiply faster
        words |= low
    return words


def forward_codes(raw: np.ndarray, k: int) -> np.ndarray:
    """The k-mer at each position, as it is written."""
    codes = words_of(raw, 32)
    codes >>= np.uint64(64 - 2 * k)
    return codes


class Occurrences(NamedTuple):
    positions: np.ndarray  # in the flat array, ascending
    codes: np.ndarray  # the smaller of the two strands' codes
    reverse: np.ndarray  # whether that is the other strand's


@dataclass(frozen=True)
class Seed:
    """Which of up to 32 bases must match, such as "1101011". It reads the same backwards, to serve both strands."""

    pattern: str

    @classmethod
    def solid(cls, k: int) -> "Seed":
        return cls("1" * k)

    @property
    def span(self) -> int:
        return len(self.pattern)

    @property
    def mask(self) -> int:
        """Two set bits for each base that must match, first base highest."""
        return int(self.pattern.replace("1", "3"), 4)

    def everywhere(self, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The canonical code at each position, and whether it is the other strand's. Only clean starts count."""
        return self._canonical(forward_codes(raw, self.span), words_of(raw, 32, other_strand=True))

    def at(self, raw: np.ndarray, positions: np.ndarray) -> Occurrences:
        forward = Packed(raw).at(positions)
        backward = Packed(raw, reverse_complement=True).at(len(raw) - self.span - positions)
        shift = np.uint64(64 - 2 * self.span)
        return Occurrences(positions, *self._canonical(forward >> shift, backward >> shift))

    def find(self, sequences: Sequences, scale: int = 1) -> Occurrences:
        """The seeds without a masked base. One in `scale` is kept, the same ones wherever they occur."""
        wanted = clean_starts(sequences, self.span)
        if scale > 1:
            return self.at(sequences.raw, np.flatnonzero(wanted & self.sampled(sequences.raw, scale)))
        positions = np.flatnonzero(wanted)
        codes, reverse = self.everywhere(sequences.raw)
        return Occurrences(positions, codes.take(positions), reverse.take(positions))

    def sampled(self, raw: np.ndarray, scale: int) -> np.ndarray:
        """A hash of only the seed's first and last eight bases decides, as 16-bit arithmetic is far faster."""
        padded = np.append(raw, np.zeros(self.span, np.uint8))
        total = np.zeros(len(raw), np.uint16)
        for other_strand, start in ((False, 0), (True, self.span - 8)):
            mixed = words_of(padded, 8, other_strand)[start : start + len(raw)]
            mixed &= np.uint16(self.mask >> (2 * self.span - 16))
            mixed += np.uint16(0x79B9)
            mixed *= np.uint16(0x9E37)
            mixed ^= mixed >> 7
            mixed *= np.uint16(0x6A09)
            total += mixed
        return total < 65536 // scale

    def slots(self, raw: np.ndarray, bits: int) -> np.ndarray:
        """A hash of the seed at each position, as it is written."""
        words, mask = words_of(np.append(raw, np.zeros(16, np.uint8)), 16), self.mask << (64 - 2 * self.span)
        mixed = words[:-16] & np.uint32(mask >> 32)
        mixed *= np.uint32(0x2545F491)
        mixed += (words[16:] & np.uint32(mask & 0xFFFFFFFF)) >> min(64 - 2 * self.span, 31)
        mixed *= np.uint32(0x9E3779B1)
        mixed >>= 32 - bits
        return mixed

    def _canonical(self, forward: np.ndarray, backward: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        forward &= np.uint64(self.mask)
        backward &= np.uint64(self.mask)
        reverse = backward < forward
        return np.minimum(forward, backward, out=forward), reverse
