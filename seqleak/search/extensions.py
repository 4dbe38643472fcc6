"""Following alignments from a point for as far as they go, at a cost that is linear in their length."""

from dataclasses import dataclass, replace

import numpy as np

from seqleak.dna.align import WIDE, extend
from seqleak.dna.chain import chain_seeds
from seqleak.dna.scoring import Scoring
from seqleak.dna.sequences import Sequences, batch_bounds, gather, offsets_of
from seqleak.engine.store import Spans

LEG = 1024  # bases that are read and aligned at a time
CHAIN_FROM = 2 * LEG  # an alignment that has come this far is followed along a chain of seeds
LONGEST_CHAIN = 1 << 20  # bases
BATCH_BASES = 1 << 21  # of legs, on each side


@dataclass(frozen=True)
class Flanks:
    """The bases that lie ahead of some points, in the direction in which they are aligned."""

    spans: Spans
    reverse: np.ndarray  # whether they are read from the other strand

    def __getitem__(self, chosen: np.ndarray | slice) -> "Flanks":
        return Flanks(self.spans[chosen], self.reverse[chosen])

    @property
    def lengths(self) -> np.ndarray:
        return self.spans.lengths

    def part(self, starts: np.ndarray, lengths: np.ndarray) -> "Flanks":
        skipped = np.where(self.reverse, self.lengths - starts - lengths, starts)
        return replace(self, spans=Spans(self.spans.store, self.spans.addresses + skipped, lengths))

    def outwards(self, points: np.ndarray) -> "Flanks":
        """What lies before a point of each, read backwards on the other strand; then what lies after it."""
        halves = self.part(0 * points, points).spans, self.part(points, self.lengths - points).spans
        addresses, lengths = np.concatenate([[half.addresses, half.lengths] for half in halves], axis=1)
        return Flanks(Spans(self.spans.store, addresses, lengths), np.append(~self.reverse, self.reverse))

    def read(self) -> Sequences:
        return self.spans.cut(np.zeros_like(self.lengths), self.lengths, self.reverse)


def follow(queries: Flanks, targets: Flanks, scoring: Scoring, long_gaps: bool = True) -> np.ndarray:
    """The counts of `extend` for flanks of any length.

    A long alignment is made of legs between chained seeds. It takes them up to the first that misses its seed, and from
    there one free leg shows whether it has ended. A chain is a few times as long as the way so far, to waste few legs.
    """
    lengths = np.stack([queries.lengths, targets.lengths], axis=1).astype(np.int64)
    counts, trust = np.zeros((len(lengths), 5), np.int64), np.zeros(len(lengths), np.int64)
    going, missed = np.arange(len(lengths)), np.zeros(len(lengths), bool)
    while len(going):
        room = lengths[going] - counts[going, :2]
        chained = ~missed[going] & (np.minimum(trust[going], room.min(axis=1)) >= CHAIN_FROM)
        reach = np.minimum(room, np.where(chained, np.minimum(3 * trust[going], LONGEST_CHAIN), LEG)[:, None])
        gained, whole = np.zeros((len(going), 5), np.int64), np.ones(len(going), bool)
        for kind in (False, True):
            chosen = np.flatnonzero(chained == kind)
            for part in batch_bounds(reach[chosen].max(axis=1), BATCH_BASES):
                some = chosen[part]
                ours, theirs = [
                    flanks[going[some]].part(counts[going[some], side], reach[some, side]).read()
                    for side, flanks in enumerate((queries, targets))
                ]
                if kind:
                    gained[some], whole[some] = _along_chains(ours, theirs, scoring)
                else:
                    gained[some] = extend(ours, theirs, scoring, long_gaps)
        counts[going] += gained
        trust[going] = np.where(whole, trust[going] + gained[:, 0], trust[going] // 4)
        missed[going] = ~whole
        cut_short = ((reach < room) & (reach - gained[:, :2] < WIDE.bases)).any(axis=1)
        going = going[chained | cut_short]
    return counts


def _along_chains(queries: Sequences, targets: Sequences, scoring: Scoring) -> tuple[np.ndarray, np.ndarray]:
    """The counts of the legs that hold, and whether those reach the last seed that there was room for."""
    chains: list[np.ndarray] = [
        np.array(chain_seeds(queries[pair : pair + 1].codes.tobytes(), targets[pair : pair + 1].codes.tobytes(), LEG))
        for pair in range(len(queries))
    ]
    starts = np.concatenate([chain[:-1] for chain in chains])
    lengths = np.concatenate([np.diff(chain, axis=0) for chain in chains])
    sizes = np.array([len(chain) - 1 for chain in chains])
    pair, first_leg = np.repeat(np.arange(len(chains)), sizes), offsets_of(sizes)
    ours, theirs = (
        gather(side.raw, side.starts[pair] + starts[:, column], lengths[:, column])
        for column, side in enumerate((queries, targets))
    )
    legs = extend(ours, theirs, scoring)
    misses = offsets_of((legs[:, :2] != lengths).any(axis=1))
    taken = misses[:-1] == misses[first_leg[pair]]
    counts = np.zeros((len(chains), 5), np.int64)
    np.add.at(counts, pair[taken], legs[taken])
    left = np.minimum(queries.lengths - counts[:, 0], targets.lengths - counts[:, 1])
    return counts, (sizes > 0) & (left < 2 * LEG)
