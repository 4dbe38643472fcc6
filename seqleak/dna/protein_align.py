"""Local alignment of proteins under BLOSUM62, for many pairs at once."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from seqleak.dna.proteins import AMINO_ACIDS, MASKED, STOP, TRANSLATIONS, codons_of, translate
from seqleak.dna.sequences import Sequences, offsets_of, ranks_within

# Henikoff and Henikoff (1992), in half bits.
_BLOSUM62 = """
     A  R  N  D  C  Q  E  G  H  I  L  K  M  F  P  S  T  W  Y  V
  A  4 -1 -2 -2  0 -1 -1  0 -2 -1 -1 -1 -1 -2 -1  1  0 -3 -2  0
  R -1  5  0 -2 -3  1  0 -2  0 -3 -2  2 -1 -3 -2 -1 -1 -3 -2 -3
  N -2  0  6  1 -3  0  0  0  1 -3 -3  0 -2 -3 -2  1  0 -4 -2 -3
  D -2 -2  1  6 -3  0  2 -1 -1 -3 -4 -1 -3 -3 -1  0 -1 -4 -3 -3
  C  0 -3 -3 -3  9 -3 -4 -3 -3 -1 -1 -3 -1 -2 -3 -1 -1 -2 -2 -1
  Q -1  1  0  0 -3  5  2 -2  0 -3 -2  1  0 -3 -1  0 -1 -2 -1 -2
  E -1  0  0  2 -4  2  5 -2  0 -3 -3  1 -2 -3 -1  0 -1 -3 -2 -2
  G  0 -2  0 -1 -3 -2 -2  6 -2 -4 -4 -2 -3 -3 -2  0 -2 -2 -3 -3
  H -2  0  1 -1 -3  0  0 -2  8 -3 -3 -1 -2 -1 -2 -1 -2 -2  2 -3
  I -1 -3 -3 -3 -1 -3 -3 -4 -3  4  2 -3  1  0 -3 -2 -1 -3 -1  3
  L -1 -2 -3 -4 -1 -2 -3 -4 -3  2  4 -2  2  0 -3 -2 -1 -2 -1  1
  K -1  2  0 -1 -3  1  1 -2 -1 -3 -2  5 -1 -3 -1  0 -1 -3 -2 -2
  M -1 -1 -2 -3 -1  0 -2 -3 -2  1  2 -1  5  0 -2 -1 -1 -1 -1  1
  F -2 -3 -3 -3 -2 -3 -3 -3 -1  0  0 -3  0  6 -4 -2 -2  1  3 -1
  P -1 -2 -2 -1 -3 -1 -1 -2 -2 -3 -3 -1 -2 -4  7 -1 -1 -4 -3 -2
  S  1 -1  1  0 -1  0  0  0 -1 -2 -2  0 -1 -2 -1  4  1 -3 -2 -2
  T  0 -1  0 -1 -1 -1 -1 -2 -2 -1 -1 -1 -1 -2 -1  1  5 -2 -2  0
  W -3 -3 -4 -4 -2 -2 -3 -2 -2 -3 -2 -3 -1  1 -4 -3 -2 11  2 -3
  Y -2 -2 -2 -3 -2 -1 -2 -3  2 -1 -1 -2 -1  3 -3 -2 -2  2  7 -1
  V  0 -3 -3 -3 -1 -2 -2 -3 -3  3  1 -2  1 -1 -2 -2  0 -3 -1  4
"""
# BLASTP's default costs, at which a gap of n amino acids costs 11 + n, and their Karlin-Altschul constants.
GAP_OPEN, LAMBDA, KAPPA = 11, 0.267, 0.041
E_VALUE = 1e-4
BAND = 16  # amino acids by which an alignment may stray from its diagonal, either way
PADDING = len(AMINO_ACIDS)
_WIDTH = 2 * BAND + 1


def _scores() -> np.ndarray:
    scores = np.full((PADDING + 1, PADDING + 1), -1000, np.int16)
    scores[:PADDING, :PADDING] = -4  # a stop, against anything
    scores[:STOP, :STOP] = -1  # a masked codon
    scores[:MASKED, :MASKED] = [row.split()[1:] for row in _BLOSUM62.strip().splitlines()[1:]]
    return scores


SCORES = _scores()
_CODON_SCORES = [SCORES[acids[:, None], acids].ravel() for acids in TRANSLATIONS]


def significant_score(lengths: np.ndarray, searched_bases: float) -> np.ndarray:
    """Six frames have two amino acids per base."""
    return np.log(KAPPA * 2 * np.maximum(lengths, 1) * 2 * searched_bases / E_VALUE) / LAMBDA


def ungapped_scores(first: Sequences, second: Sequences) -> np.ndarray:
    """Strands by pairs: the score of the best stretch. These are codons, and each pair has one length above 0."""
    pairs = first.raw.astype(np.intp) * TRANSLATIONS.shape[1] + second.raw
    best = []
    for table in _CODON_SCORES:
        scores = table.take(pairs)
        steps = scores.astype(np.int64)
        steps[first.starts] -= 2**24  # so that no stretch reaches from one pair into the next
        totals = np.cumsum(steps)
        best.append(np.maximum.reduceat(totals - np.minimum.accumulate(totals - scores), first.starts))
    return np.maximum(best, 0)


def as_columns(proteins: Sequences, above: np.ndarray, rows: int) -> np.ndarray:
    """Each protein as a column, with that many rows of padding above it and the rest below."""
    columns = np.full((len(proteins), rows), PADDING, np.uint8)
    tops = offsets_of(np.full(len(proteins), rows))[:-1] + above
    columns.ravel()[tops.repeat(proteins.lengths) + ranks_within(proteins.lengths)] = proteins.raw
    return np.ascontiguousarray(columns.T)


@dataclass(frozen=True)
class Alignments:
    """A column per pair. Row i of the queries faces row i + BAND of the targets, which have 2 x BAND more rows."""

    queries: np.ndarray
    targets: np.ndarray
    scores: np.ndarray
    partners: np.ndarray  # for each amino acid of the queries: the row of the one that it is aligned to, or -1

    @classmethod
    def of(cls, queries: np.ndarray, targets: np.ndarray) -> "Alignments":
        """The best local alignment within the band. Scores have 16 bits, which is enough for 2,900 rows."""
        cells = _smith_waterman(queries, targets)
        row = cells.max(axis=1).argmax(axis=0)
        last = cells[row, :, np.arange(len(row))]
        return cls(queries, targets, last.max(axis=1), _trace_back(cells, queries, targets, row, last.argmax(axis=1)))

    def extents(self) -> np.ndarray:
        """The first row and the one after the last, of the queries and then of the targets."""
        aligned, pairs = self.partners >= 0, np.arange(len(self.scores))
        first, last = aligned.argmax(axis=0), len(aligned) - 1 - aligned[::-1].argmax(axis=0)
        return np.array([first, last + 1, self.partners[first, pairs], self.partners[last, pairs] + 1])

    def counts(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Of each alignment's columns: those of equal amino acids, those of any two unmasked ones, and the gaps."""
        aligned, facing = self.partners >= 0, np.take_along_axis(self.targets, self.partners, axis=0)
        compared = aligned & (self.queries < MASKED) & (facing < MASKED)
        start, end, target_start, target_end = self.extents()
        gaps = end - start + target_end - target_start - 2 * aligned.sum(axis=0)
        return (compared & (self.queries == facing)).sum(axis=0), compared.sum(axis=0), gaps

    def text(self, pair: int) -> tuple[str, str]:
        """Both lines of one alignment."""
        rows = np.flatnonzero(self.partners[:, pair] >= 0)
        above = below = ""
        for turn, (row, partner) in enumerate(zip(rows, self.partners[rows, pair], strict=True)):
            skipped = (rows[turn - 1] + 1, self.partners[rows[turn - 1], pair] + 1) if turn else (row, partner)
            ours = "".join(AMINO_ACIDS[acid] for acid in self.queries[skipped[0] : row + 1, pair])
            theirs = "".join(AMINO_ACIDS[acid] for acid in self.targets[skipped[1] : partner + 1, pair])
            above += "-" * (len(theirs) - 1) + ours
            below += theirs[:-1] + "-" * (len(ours) - 1) + theirs[-1]
        return above, below


def aligned_translations(pair: Sequences) -> tuple[int, str, str]:
    """The score and lines of two stretches of codons that align from end to end, on the strand where they do."""
    codons, candidates = codons_of(pair), []
    rows = int(codons.lengths.max())
    for other_strand in (False, True):
        proteins = translate(codons, other_strand)
        # The ends of an alignment may lie on opposite edges of the band, so its middle goes between them.
        shift = int(np.clip((codons.lengths[0] - codons.lengths[1]) // 2, -BAND, BAND))
        targets = as_columns(proteins[1:2], np.array([BAND + shift]), rows + 2 * BAND)
        alignments = Alignments.of(as_columns(proteins[0:1], np.zeros(1, int), rows), targets)
        above, below = (line[:: -1 if other_strand else 1] for line in alignments.text(0))
        candidates.append((int(alignments.scores[0]), above, below))
    return max(candidates)


def _smith_waterman(queries: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """At [i + 1, d, pair]: the best score that ends with row i of the query and row i + d of the target."""
    cells = np.zeros((len(queries) + 1, _WIDTH, queries.shape[1]), np.int16)
    down = np.zeros_like(cells[0])  # the best that ends with the query's amino acid facing a gap
    slope = np.arange(_WIDTH, dtype=np.int16)[:, None]
    lookups, scores, targets = queries.astype(np.intp) * len(SCORES), SCORES.ravel(), targets.astype(np.intp)
    for row, (before, now) in enumerate(pairwise(cells)):
        down[:-1] = np.maximum(down[1:], before[1:] - GAP_OPEN) - 1
        np.maximum(before + scores.take(lookups[row] + targets[row : row + _WIDTH]), down, out=now)
        np.maximum(now, 0, out=now)
        across = now + slope
        for step in 2 ** np.arange((_WIDTH - 2).bit_length()):  # a running maximum, far faster than NumPy's own
            across[step:] = np.maximum(across[step:], across[:-step])
        np.maximum(now[1:], across[:-1] - (slope[1:] + GAP_OPEN), out=now[1:])
    return cells


def _trace_back(
    cells: np.ndarray, queries: np.ndarray, targets: np.ndarray, row: np.ndarray, diagonal: np.ndarray
) -> np.ndarray:
    partners, pair = np.full(queries.shape, -1, np.int16), np.arange(len(row))
    gap = np.arange(1, _WIDTH)[:, None]
    while (going := (score := cells[row, diagonal, pair]) > 0).any():
        row, diagonal, pair, score = row[going] - 1, diagonal[going], pair[going], score[going]
        paired = score == cells[row, diagonal, pair] + SCORES[queries[row, pair], targets[row + diagonal, pair]]
        partners[row[paired], pair[paired]] = (row + diagonal)[paired]
        if len(gapped := np.flatnonzero(~paired)):
            # Of all the cells where a gap that ends here may have begun, one explains the score.
            at, on = row[gapped] + 1, diagonal[gapped]
            rows, diagonals = np.vstack([at - gap, at + 0 * gap]), np.vstack([on + gap, on - gap])
            inside = (rows >= 0) & (diagonals >= 0) & (diagonals < _WIDTH)
            opened = cells[rows * inside, diagonals * inside, pair[gapped]] * inside - np.vstack([gap, gap])
            origin = opened.argmax(axis=0), np.arange(len(gapped))
            row[gapped], diagonal[gapped] = rows[origin], diagonals[origin]
    return partners
