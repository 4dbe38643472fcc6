"""Translation by the standard code. Codons and proteins are `Sequences` too, at a byte per codon or amino acid.

The other strand is translated in place: its protein runs from the last codon to the first.
"""

from dataclasses import dataclass

import numpy as np

from seqleak.dna.hashing import mix
from seqleak.dna.kmers import Occurrences, spread, starts_within
from seqleak.dna.sequences import Sequences, gather

AMINO_ACIDS = "ARNDCQEGHILKMFPSTWYVX*"
MASKED, STOP = AMINO_ACIDS.index("X"), AMINO_ACIDS.index("*")
MASKED_CODON = 64  # the others are two bits per base, the first base highest
_CODE = "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLFX"
_OTHER_STRAND = [*(63 - np.arange(64).reshape(4, 4, 4).T.ravel()), MASKED_CODON]
TRANSLATIONS = np.array([AMINO_ACIDS.index(letter) for letter in _CODE], np.uint8)[[range(65), _OTHER_STRAND]]

# A window is of low complexity when this many of its 66 pairs of amino acids are equal. Most windows have 2 to 6.
WINDOW, EQUAL_PAIRS = 12, 14
CLASSES = ("ILMV", "FY", "KR", "DE", "ST", *"AGPCWHNQ")  # a seed does not tell the members of one apart
CLASS_MATCH = 0.115  # how often two amino acids of unrelated frames are of one class
_CLASS_OF = np.array([sum(i for i, some in enumerate(CLASSES) if acid in some) for acid in AMINO_ACIDS], np.uint8)


def codons_of(sequences: Sequences) -> Sequences:
    """Every length must be a multiple of three. A codon with a masked base is masked."""
    first, second, third = np.ascontiguousarray(sequences.raw.reshape(-1, 3).T)
    codons = first * np.uint8(16) + second * np.uint8(4) + third
    codons[(first | second | third) > 3] = MASKED_CODON
    return Sequences(codons, sequences.offsets // 3)


def three_frames(sequences: Sequences) -> Sequences:
    """The codons from the first, second and third base of each sequence in turn."""
    shifts = np.tile(np.arange(3), len(sequences))
    codons = np.maximum(sequences.lengths.repeat(3) - shifts, 0) // 3
    return codons_of(gather(sequences.raw, sequences.starts.repeat(3) + shifts, 3 * codons))


def translate(codons: Sequences, other_strand: bool | np.ndarray) -> Sequences:
    """On one strand for all, or on its own for each."""
    if isinstance(other_strand, bool):
        return Sequences(np.frombuffer(codons.raw.tobytes().translate(_table(other_strand)), np.uint8), codons.offsets)
    strands = (translate(codons, strand).raw for strand in (True, False))
    return Sequences(np.where(other_strand.repeat(codons.lengths), *strands), codons.offsets)


def _table(other_strand: bool) -> bytes:
    return TRANSLATIONS[int(other_strand)].tobytes().ljust(256)


def mask_low_complexity(proteins: Sequences) -> Sequences:
    acids = proteins.raw
    # From the window before to the one that starts here, the pairs of one amino acid leave and those of another enter.
    padded = np.concatenate([np.arange(-WINDOW, 0, dtype=np.int8).view(np.uint8), acids])
    change, size = np.zeros(len(acids), np.uint8), len(acids)
    for lag in range(1, WINDOW):
        change += acids == padded[WINDOW - lag : WINDOW - lag + size]
        change -= padded[:size] == padded[lag : lag + size]
    simple = np.zeros(size, bool)
    simple[: max(size - WINDOW + 1, 0)] = np.cumsum(change, dtype=np.uint8)[WINDOW - 1 :] >= EQUAL_PAIRS
    simple &= starts_within(acids < MASKED, proteins.offsets, WINDOW)
    return Sequences(np.where(spread(simple, WINDOW), np.uint8(MASKED), acids), proteins.offsets)


@dataclass(frozen=True)
class OpenFrames:
    """The stretches between stops, in order. Each begins with its stop, if it has one."""

    bounds: np.ndarray  # in the flat array: where each begins, and the last one ends
    codons: np.ndarray  # of each, without the stop and the masked ones
    firsts: np.ndarray  # per protein, its first stretch

    @classmethod
    def of(cls, proteins: Sequences) -> "OpenFrames":
        stops = np.flatnonzero(proteins.raw == STOP)
        bounds = np.insert(stops, before := np.searchsorted(stops, proteins.offsets), proteins.offsets)
        unusable = np.searchsorted(np.flatnonzero(proteins.raw >= MASKED), bounds)
        return cls(bounds, np.diff(bounds - unusable), before[:-1] + np.arange(len(proteins)))

    @property
    def longest(self) -> np.ndarray:
        """Per sequence, when the proteins are the three frames of each."""
        return np.maximum.reduceat(self.codons, self.firsts[::3])


def six_frames(sequences: Sequences) -> list[tuple[Sequences, OpenFrames]]:
    """For each strand: the three frames of every sequence with low complexity masked, and their open stretches."""
    codons = three_frames(sequences)
    strands = (mask_low_complexity(translate(codons, strand)) for strand in (False, True))
    return [(proteins, OpenFrames.of(proteins)) for proteins in strands]


def longest_open_frames(sequences: Sequences) -> tuple[np.ndarray, np.ndarray]:
    """Per sequence, in codons: its longest open frame, and the longest once each stop is moved to a random frame.

    The second is what chance gives a sequence with as many stops in the same places, and so with its composition.
    """
    codons, longest = three_frames(sequences), []
    starts, lengths = codons.starts.reshape(-1, 3), codons.lengths.reshape(-1, 3)
    for strand in (False, True):
        proteins = translate(codons, strand)
        stops = np.flatnonzero(proteins.raw == STOP)
        frame = proteins.owners(stops)
        owner, codon, drawn = frame // 3, stops - codons.starts[frame], (mix(stops, strand) % 3).astype(int)
        moved = np.where(proteins.raw == STOP, np.uint8(0), proteins.raw)
        moved[starts[owner, drawn] + np.minimum(codon, lengths[owner, drawn] - 1)] = STOP
        longest.append([OpenFrames.of(Sequences(acids, codons.offsets)).longest for acids in (proteins.raw, moved)])
    real, by_chance = np.max(longest, axis=0)
    return real, by_chance


@dataclass(frozen=True)
class ProteinSeed:
    """Which of some amino acids in a row must be of one class, such as "1101011". At most 16 may count."""

    pattern: str
    open_codons: int  # a sequence needs an open frame this long to have seeds
    seeded_codons: int  # and has them in its open frames of this length or more

    @property
    def span(self) -> int:
        """In bases."""
        return 3 * len(self.pattern)

    def find(self, sequences: Sequences) -> Occurrences:
        """The seeds of all six frames, each at its lowest base."""
        strands, found = six_frames(sequences), []
        coding = np.maximum(*(frames.longest for _, frames in strands)) >= self.open_codons
        for strand, (proteins, frames) in enumerate(strands):
            wanted = starts_within(proteins.raw < MASKED, proteins.offsets, len(self.pattern))
            wanted &= (frames.codons >= self.seeded_codons).repeat(np.diff(frames.bounds))
            places = np.flatnonzero(wanted & coding.repeat(3).repeat(proteins.lengths))
            origins = (sequences.starts[:, None] + np.arange(3)).ravel() - 3 * proteins.starts
            sites = 2 * (3 * places + origins.take(proteins.owners(places))) + strand
            found.append((sites, self._codes(proteins.raw, places, bool(strand))))
        sites, codes = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(sites, kind="stable")
        sites = sites.take(order)
        return Occurrences(sites >> 1, codes.take(order), (sites & 1).astype(bool))

    def _codes(self, acids: np.ndarray, places: np.ndarray, other_strand: bool) -> np.ndarray:
        """Four bits per amino acid."""
        classes, codes = _CLASS_OF.take(acids), np.zeros(len(places), np.uint64)
        for position in (position for position, care in enumerate(self.pattern) if care == "1"):
            codes <<= np.uint64(4)
            codes |= classes[len(self.pattern) - 1 - position if other_strand else position :].take(places)
        return codes
