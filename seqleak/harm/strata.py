"""The links of a kind are judged in strata, so that many harmless ones cannot drown a few that leak.

A stratum is a number: the band of the link's score, plus REPEAT if the linked stretch has many relatives.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from seqleak.core.kinds import Kind
from seqleak.engine.store import Spans
from seqleak.engine.workspace import Workspace
from seqleak.harm.repeats import REPEAT_SHARE, FrequentWords, frequent_words
from seqleak.items.sequences import Distinct, distinct_sequences

FEW, REPEAT = 0, 16


def strata_of(kind: Kind, relatives: int) -> list[int]:
    """Those of links with FEW relatives, or of REPEAT links, from the lowest band up."""
    exist = relatives == FEW or kind.by_sequence
    return [relatives + band for band in range(len(kind.bands) + 1)] if exist else []


def all_strata(kind: Kind) -> list[int]:
    return strata_of(kind, FEW) + strata_of(kind, REPEAT)


def describe(kind: Kind, stratum: int) -> dict[str, str | float | None]:
    edges = (None, *kind.bands, None)
    relatives = ("many" if stratum >= REPEAT else "few") if kind.by_sequence else None
    return {"relatives": relatives, "from": edges[stratum % REPEAT], "below": edges[stratum % REPEAT + 1]}


@dataclass(frozen=True)
class Stratifier:
    """It may run on a worker."""

    kind: Kind
    sequences: Distinct | None
    words: FrequentWords | None

    @classmethod
    def of(cls, workspace: Workspace, kind: Kind, judged: Workspace | None = None) -> "Stratifier":
        """For the links of a workspace that may hold only some items of the one that was `judged`."""
        if not kind.by_sequence:
            return cls(kind, None, None)
        return cls(kind, distinct_sequences(workspace), frequent_words(judged or workspace))

    def __call__(self, matches: pl.DataFrame) -> np.ndarray:
        """Matches have the kind's score and, if they are of sequences, `query` and `target`."""
        bands = np.digitize(matches[self.kind.score].to_numpy() + 1e-9, self.kind.bands) if self.kind.bands else 0
        strata = np.zeros(len(matches), np.int8) + bands
        if self.words is None or not len(matches):
            return strata
        shares = [self.words.shares(self._stretches(matches, side)) for side in ("query", "target")]
        return strata + REPEAT * (np.mean(shares, axis=0) >= REPEAT_SHARE)

    def _stretches(self, matches: pl.DataFrame, side: str) -> Spans:
        """What an alignment covers, or else the whole sequence."""
        assert self.sequences
        whole = self.sequences.spans(matches[side])
        if f"{side}_start" not in matches:
            return whole
        start, end = (matches[f"{side}_{edge}"].to_numpy() for edge in ("start", "end"))
        return Spans(whole.store, whole.addresses + start, end - start)
