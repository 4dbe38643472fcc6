"""The scores of a nucleotide alignment, and how unlikely one is by chance."""

from dataclasses import dataclass

import numpy as np

E_VALUE = 1e-4


@dataclass(frozen=True)
class Scoring:
    """Penalties are positive. `decay` and `factor` are Karlin and Altschul's lambda and K, as BLAST+ prints them."""

    match: int
    mismatch: int
    gap_base: int
    gap: int  # for opening one, on top of its bases
    decay: float
    factor: float

    @property
    def penalties(self) -> np.ndarray:
        return np.array([self.mismatch, self.gap_base, self.gap])

    def nats(self, score: np.ndarray) -> np.ndarray:
        """On a scale that all scorings share: chance gives the score at one pair of positions in e to this power."""
        return self.decay * score - np.log(self.factor)

    def discount(self, chance_match: np.ndarray) -> np.ndarray:
        """What is left of a score where two bases match by chance this often, and not one time in four."""
        decays = np.linspace(2, 1e-3, 2000)
        gain, loss = np.exp(decays * self.match), np.exp(-decays * self.mismatch)
        chances = (1 - loss) / (gain - loss)  # at which each decay solves Karlin and Altschul's equation
        return np.minimum(np.interp(chance_match, chances, decays) / np.interp(0.25, chances, decays), 1)


BLASTN = Scoring(match=2, mismatch=3, gap_base=2, gap=5, decay=0.625, factor=0.41)  # the defaults of -task blastn
LENIENT = Scoring(match=1, mismatch=1, gap_base=2, gap=2, decay=1.07, factor=0.27)


def scoring_for(identity: float) -> Scoring:
    """Under BLASTN's scores an alignment gains nothing at 60% identity, and with gaps little at 70%."""
    return BLASTN if identity >= 0.75 else LENIENT


def significant_nats(query_lengths: np.ndarray, searched_bases: float) -> np.ndarray:
    """What an alignment needs for E_VALUE. As in BLAST, it cannot begin in the last bases of the query."""
    edge = np.log(BLASTN.factor * np.maximum(query_lengths, 1) * searched_bases) / 0.8
    return np.log(np.maximum(query_lengths - edge, 8) * searched_bases / E_VALUE)
