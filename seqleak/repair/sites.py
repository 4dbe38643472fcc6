"""The site that nearly all positives have at one place, and where a genome has it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc

from seqleak.dna.sequences import LETTER_BITS, LETTERS, Sequences

MIN_SHARE = 0.9  # below the share at which the audit names a site, so that no sample of the positives crosses that
_REACH = 1000  # bases on each side of an origin that are looked at
_ALPHA = 1e-6


@dataclass(frozen=True)
class Site:
    origin: str  # what its offsets count from: the "start", "end" or "middle" of an item, or its "anchor"
    offsets: np.ndarray  # ascending
    bases: np.ndarray
    conserved: int  # the positions that the positives agree in, of which these may be only some

    def __str__(self) -> str:
        word = np.full(self.offsets[-1] - self.offsets[0] + 1, "N")
        word[self.offsets - self.offsets[0]] = [LETTERS[base] for base in self.bases]
        shown, first = "".join(word), int(self.offsets[0])
        where = f"position {first}" if self.origin == "start" else f"{self.origin} {'-+'[first >= 0]} {abs(first)}"
        return f"{shown if len(shown) <= 40 else shown[:37] + '...'} at {where}"

    def carried_by(self, sequences: Sequences, origins: np.ndarray) -> np.ndarray:
        return (_letters_at(sequences, origins, self.offsets) == self.bases).all(axis=1)

    def origins_in(self, raw: np.ndarray, reverse: bool) -> np.ndarray:
        """The origins of its occurrences on one strand. An origin lies between two bases, so both strands share it."""
        offsets, bases = (-1 - self.offsets, 3 - self.bases) if reverse else (self.offsets, self.bases)
        first, codes = offsets.min(), raw & LETTER_BITS
        found = np.ones(max(len(raw) - (offsets.max() - first), 0), bool)
        for offset, base in zip(offsets - first, bases, strict=True):
            found &= codes[offset : offset + len(found)] == base
        return np.flatnonzero(found) - first


def origins_of(origin: str, lengths: np.ndarray, anchors: np.ndarray | None) -> np.ndarray:
    """Per item: its bases before the origin."""
    if origin == "anchor" and anchors is not None:
        return anchors
    return {"start": 0 * lengths, "middle": lengths // 2, "end": lengths}[origin]


def find_site(sample: Sequences, anchors: np.ndarray | None, most_bases: int) -> Site | None:
    """From the origin that shows the most conserved bases. Of too many, the best conserved and most central stay."""
    counts = np.bincount(sample.codes, minlength=4)[:4]
    background = counts / max(counts.sum(), 1)
    best = None
    for origin in ("anchor",) * (anchors is not None) + ("start", "middle", "end"):
        offsets = np.arange(-_REACH, _REACH) if origin != "start" else np.arange(2 * _REACH)
        offsets = offsets[np.abs(offsets) <= sample.lengths.max()]
        letters = _letters_at(sample, origins_of(origin, sample.lengths, anchors), offsets)
        carriers = np.stack([(letters == base).sum(axis=0) for base in range(4)])
        bases, agreeing = carriers.argmax(axis=0), carriers.max(axis=0)
        by_chance = bdtrc(agreeing - 1, len(sample), background[bases])
        conserved = np.flatnonzero((agreeing >= MIN_SHARE * len(sample)) & (by_chance < _ALPHA))
        if len(conserved) > (best.conserved if best else 0):
            apart = np.abs(conserved - conserved[len(conserved) // 2])
            kept = np.sort(conserved[np.lexsort((apart, -agreeing[conserved]))[:most_bases]])
            best = Site(origin, offsets[kept], bases[kept], len(conserved))
    return best


def _letters_at(sequences: Sequences, origins: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Items by offsets. A place outside the item has no base."""
    places = origins[:, None] + offsets
    inside = (places >= 0) & (places < sequences.lengths[:, None])
    return np.where(inside, sequences.codes.take(places + sequences.starts[:, None], mode="clip"), np.uint8(4))
