"""The sequences that are looked for, and the places where a piece of a corpus holds them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from seqleak.corpus.alignment import align
from seqleak.corpus.edits import FLANK, Pairs
from seqleak.corpus.likeness import Likeness
from seqleak.corpus.packing import other_strand, pack
from seqleak.corpus.probes import Probes, choose_probes, needed_votes
from seqleak.corpus.ranges import expand, position_of_max
from seqleak.corpus.screen import may_align, with_margins
from seqleak.corpus.words import WordFinder
from seqleak.dna.sequences import Sequences, batch_bounds, gather, offsets_of

HITS_AT_ONCE = 1 << 19
ALIGNED_AT_ONCE = 1 << 20  # bases
# `record` is a position in the piece. The sequence's `query_start` and `query_end` are on its own strand.
PLACES = pl.Schema(
    {
        **dict.fromkeys(("sequence", "record", "query_start", "query_end", "record_start", "record_end"), pl.Int64()),
        "identity": pl.Float64(),
        "reverse": pl.Boolean(),
    }
)
# A diagonal has a strand in bits 63-32, and in 31-0 where that would start in the text, made positive by this.
_BIAS = 1 << 28
_LETTERS = np.frombuffer(b"ACGT".ljust(32, b"?") * 8, np.uint8)  # of a task's codes


@dataclass(frozen=True)
class _ProbeSet:
    """The probes of one length, in the order of their words."""

    finder: WordFinder
    bounds: np.ndarray  # of each word's probes
    diagonals: np.ndarray  # at position 0 of a text: 2n for probe n, and 2n + 1 for its word's other strand

    @classmethod
    def of(cls, probes: Probes, length: int, sequence_lengths: np.ndarray) -> "_ProbeSet":
        forward = (2 * probes.sequence << 32) + _BIAS - probes.offset
        reverse = (2 * probes.sequence + 1 << 32) + _BIAS - (sequence_lengths[probes.sequence] - length - probes.offset)
        turned = other_strand(probes.word, length) < probes.word
        words = np.where(turned, other_strand(probes.word, length), probes.word)
        diagonals = np.where(turned, [reverse, forward], [forward, reverse]).T[np.argsort(words, kind="stable")]
        words, sizes = np.unique(words, return_counts=True)
        return cls(WordFinder.of(words, length), offsets_of(sizes), diagonals.ravel())

    def hits(self, letters: np.ndarray, packed: np.ndarray, reach: int) -> Iterator[np.ndarray]:
        """The diagonal of each, in bounded batches that overlap by the reach."""
        positions, words = self.finder.find(letters, packed)
        order = np.argsort(positions, kind="stable")
        positions, words = positions.take(order), words.take(order)
        firsts, lasts = self.bounds.take(words >> 1), self.bounds[1:].take(words >> 1)
        for batch in batch_bounds(lasts - firsts, HITS_AT_ONCE):
            some = slice(batch.start, np.searchsorted(positions, positions[batch.stop - 1] + reach))
            occurrence, probe = expand(firsts[some], lasts[some])
            yield self.diagonals.take(2 * probe + (words[some] & 1).take(occurrence)) + positions[some].take(occurrence)


@dataclass(frozen=True)
class Index:
    likeness: Likeness
    letters: np.ndarray  # both strands of all sequences
    packed: np.ndarray  # the same, with margins
    addresses: np.ndarray  # of each strand: 2n is sequence n, and 2n + 1 its other strand
    lengths: np.ndarray
    votes: np.ndarray  # per sequence, the probes that make a candidate
    probe_sets: list[_ProbeSet]

    @classmethod
    def of(cls, sequences: Sequences, likeness: Likeness) -> "Index":
        letters = np.concatenate([_LETTERS[side.raw] for side in (sequences, sequences.reverse_complement())])
        votes, probe_sets = np.ones(len(sequences), np.int8), []
        for length, probes in choose_probes(sequences, likeness).items():
            members, chosen = np.unique(probes.sequence, return_counts=True)
            votes[members] = needed_votes(sequences.lengths[members], chosen, length, likeness)
            probe_sets.append(_ProbeSet.of(probes, length, sequences.lengths))
        addresses = np.stack([sequences.starts, len(letters) - sequences.offsets[1:]], axis=1).ravel()
        return cls(likeness, letters, with_margins(pack(letters)), addresses, sequences.lengths, votes, probe_sets)

    @property
    def reach(self) -> int:
        """The most bases of a corpus that one place can span."""
        longest = self.lengths.max(initial=0)
        return int(longest + self.likeness.most_edits(longest))

    def places(self, text: bytes, bounds: np.ndarray) -> pl.DataFrame:
        """PLACES in records that lie end to end, each from one bound to the next."""
        letters = np.frombuffer(text, np.uint8)
        packed = pack(letters)
        padded, found = with_margins(packed), [np.zeros((len(PLACES), 0))]
        for probes in self.probe_sets:
            for hits in probes.hits(letters, packed, self.reach):
                strands, starts = self._candidates(hits, bounds)
                lengths = self.lengths[strands >> 1]
                kept = np.flatnonzero(
                    may_align(self.packed, self.addresses[strands], lengths, padded, starts, self.likeness)
                )
                for batch in batch_bounds(lengths[kept], ALIGNED_AT_ONCE):
                    found.append(self._aligned(letters, bounds, strands[kept[batch]], starts[kept[batch]]))
        columns = zip(PLACES.items(), np.hstack(found), strict=True)
        return pl.DataFrame({name: column.astype(kind.to_python()) for (name, kind), column in columns})

    def _candidates(self, hits: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The strand and the start of each group of hits that has enough votes, on the diagonal that has most."""
        keys, votes = _counted(hits)
        lengths = self.lengths.take(keys >> 33)
        _, lows, highs = _within_records(bounds, (keys & 0xFFFFFFFF) - _BIAS, lengths)
        fits = np.flatnonzero(highs - lows >= self.likeness.least_bases(lengths))
        keys, votes, band = keys.take(fits), votes.take(fits), self.likeness.most_edits(lengths.take(fits)) + 1
        # Gaps move a copy to nearby diagonals. In a tandem repeat these never end, so a run of them is cut at times.
        opens = np.diff(keys, prepend=-_BIAS) > band
        stretch = (keys - np.maximum.accumulate(keys * opens)) // (2 * band)
        firsts = np.flatnonzero(opens | (np.diff(stretch, prepend=0) > 0))
        best = keys[position_of_max(votes, firsts)]
        best = best[np.add.reduceat(votes, firsts) >= self.votes.take(best >> 33)]
        return best >> 32, (best & 0xFFFFFFFF) - _BIAS

    def _aligned(self, text: np.ndarray, bounds: np.ndarray, strands: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """A row for each column of PLACES."""
        lengths = self.lengths[strands >> 1]
        records, lows, highs = _within_records(bounds, starts, lengths)
        ours = gather(self.letters, self.addresses[strands] + lows - starts, highs - lows)
        theirs = _capitals(gather(text, lows, highs - lows).raw)
        beside = np.hstack([lows[:, None] + np.arange(-FLANK, 0), highs[:, None] + np.arange(FLANK)])
        in_record = (beside >= bounds[records, None]) & (beside < bounds[records + 1, None])
        flanks = _capitals(text.take(beside, mode="clip") * in_record)
        pairs = Pairs(ours.raw.tobytes(), theirs, ours.offsets, flanks, self.likeness.least_bases(lengths))
        found = align(pairs, self.likeness)
        strands, lengths, records, lows, starts = (
            each[found.pair] for each in (strands, lengths, records, lows, starts)
        )
        start, end, reverse = lows - starts + found.start, lows - starts + found.end, (strands & 1) == 1
        extent = np.where(reverse, [lengths - end, lengths - start], [start, end])
        place = lows - bounds[records] + [found.window_start, found.window_end]
        return np.stack([strands >> 1, records, *extent, *place, found.identity, reverse])


def _counted(hits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As np.unique, in half the time: hits come in the order of the text, so a radix sort by strand does most of it."""
    hits = hits.take(np.argsort((hits >> 32).astype(np.uint16), kind="stable"))
    hits.sort(kind="stable")
    firsts = np.flatnonzero(np.diff(hits, prepend=-1) > 0)
    return hits.take(firsts), np.diff(firsts, append=len(hits))


def _within_records(bounds: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, ...]:
    """The record that has the middle of each span, and the start and end of the span's part in it."""
    records = np.searchsorted(bounds[1:-1], starts + (lengths >> 1), "right")
    return records, np.maximum(starts, bounds.take(records)), np.minimum(starts + lengths, bounds[1:].take(records))


def _capitals(letters: np.ndarray) -> bytes:
    """Without the bit of lower case. `?` and `#` have that bit, so they match nothing."""
    return (letters & 0xDF).tobytes().replace(b"U", b"T")
