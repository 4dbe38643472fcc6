"""The sequences that are looked for, and the places where a piece of a corpus holds them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from seqleak.corpus.alignment import FLANK, Pairs, align
from seqleak.corpus.likeness import Likeness
from seqleak.corpus.packing import other_strand, pack
from seqleak.corpus.probes import Probes, choose_probes, needed_votes
from seqleak.corpus.screen import may_align, with_margins
from seqleak.corpus.words import WordFinder, expand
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
_BIAS = 1 << 28  # keeps a diagonal positive
# From a task's codes and from a corpus's text to capitals. Other letters differ between the two, so N matches nothing.
_OURS = np.frombuffer(b"ACGT".ljust(32, b"?") * 8, np.uint8)
_THEIRS = bytes(dict(zip(b"ACGTUacgtu", b"ACGTT" * 2, strict=True)).get(byte, ord("N")) for byte in range(256))


@dataclass(frozen=True)
class _ProbeSet:
    """The probes of one length, in the order of their words."""

    finder: WordFinder
    bounds: np.ndarray  # of each word's probes
    strands: np.ndarray  # the strand that has the word
    offsets: np.ndarray  # of the word on that strand

    @classmethod
    def of(cls, probes: Probes, length: int, sequence_lengths: np.ndarray) -> "_ProbeSet":
        turned = other_strand(probes.word, length) < probes.word
        words = np.where(turned, other_strand(probes.word, length), probes.word)
        order = np.argsort(words, kind="stable")
        strands = (2 * probes.sequence + turned)[order].astype(np.int32)
        offsets = np.where(turned, sequence_lengths[probes.sequence] - length - probes.offset, probes.offset)
        offsets = offsets[order].astype(np.int32)
        words, sizes = np.unique(words, return_counts=True)
        return cls(WordFinder.of(words, length), offsets_of(sizes), strands, offsets)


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
        letters = np.concatenate([_OURS[side.raw] for side in (sequences, sequences.reverse_complement())])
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
        padded, found = with_margins(packed), [PLACES.to_frame()]
        for probes in self.probe_sets:
            for hits in self._hits(probes, *probes.finder.find(letters, packed), bounds):
                strands, starts = self._candidates(hits)
                lengths = self.lengths[strands >> 1]
                kept = np.flatnonzero(
                    may_align(self.packed, self.addresses[strands], lengths, padded, starts, self.likeness)
                )
                for batch in batch_bounds(lengths[kept], ALIGNED_AT_ONCE):
                    found.append(self._aligned(letters, bounds, strands[kept[batch]], starts[kept[batch]]))
        return pl.concat(found)

    def _hits(
        self, probes: _ProbeSet, positions: np.ndarray, words: np.ndarray, bounds: np.ndarray
    ) -> Iterator[np.ndarray]:
        """In bounded batches that overlap. Bits 63-32 hold a strand, and 31-0 where it would start in the text."""
        order = np.argsort(positions, kind="stable")
        positions, words = positions[order], words[order]
        firsts, lasts = probes.bounds.take(words >> 1), probes.bounds.take((words >> 1) + 1)
        records = np.searchsorted(bounds, positions, "right") - 1
        for batch in batch_bounds(lasts - firsts, HITS_AT_ONCE):
            some = slice(batch.start, np.searchsorted(positions, positions[batch.stop - 1] + self.reach))
            occurrence, probe = expand(firsts[some], lasts[some])
            occurrence += batch.start
            turned, record = words.take(occurrence) & 1, records.take(occurrence)
            strands, offsets = probes.strands.take(probe) ^ turned, probes.offsets.take(probe)
            lengths = self.lengths.take(strands >> 1)
            starts = positions.take(occurrence) - np.where(turned, lengths - probes.finder.length - offsets, offsets)
            inside = np.minimum(starts + lengths, bounds.take(record + 1)) - np.maximum(starts, bounds.take(record))
            yield ((strands << 32) | (starts + _BIAS))[inside >= self.likeness.least_bases(lengths)]

    def _candidates(self, hits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The strand and the start of each group of hits that has enough votes, on the diagonal that has most."""
        keys, votes = np.unique(hits, return_counts=True)
        if not len(keys):
            return keys, keys
        band = self.likeness.most_edits(self.lengths.take(keys >> 33)) + 1
        # Gaps move a copy to nearby diagonals. In a tandem repeat these never end, so a run of them is cut at times.
        opens = np.diff(keys, prepend=-_BIAS) > band
        stretch = (keys - np.maximum.accumulate(keys * opens)) // (2 * band)
        firsts = np.flatnonzero(opens | (np.diff(stretch, prepend=0) > 0))
        best = keys[np.maximum.reduceat((votes << 32) | np.arange(len(keys)), firsts) & 0xFFFFFFFF]
        best = best[np.add.reduceat(votes, firsts) >= self.votes.take(best >> 33)]
        return best >> 32, (best & 0xFFFFFFFF) - _BIAS

    def _aligned(self, text: np.ndarray, bounds: np.ndarray, strands: np.ndarray, starts: np.ndarray) -> pl.DataFrame:
        """Where a sequence would hang over an end of its record, it is cut there."""
        lengths = self.lengths[strands >> 1]
        records = np.searchsorted(bounds, starts + lengths // 2, "right").clip(1, len(bounds) - 1) - 1
        lows, highs = np.maximum(starts, bounds[records]), np.minimum(starts + lengths, bounds[records + 1])
        ours = gather(self.letters, self.addresses[strands] + lows - starts, highs - lows)
        theirs = gather(text, lows, highs - lows).raw.tobytes().translate(_THEIRS)
        beside = np.hstack([lows[:, None] + np.arange(-FLANK, 0), highs[:, None] + np.arange(FLANK)])
        in_record = (beside >= bounds[records, None]) & (beside < bounds[records + 1, None])
        flanks = (text.take(beside, mode="clip") * in_record).tobytes().translate(_THEIRS)
        pairs = Pairs(ours.raw.tobytes(), theirs, ours.offsets, flanks, self.likeness.least_bases(lengths))
        found = align(pairs, self.likeness)
        strands, lengths, records, lows, starts = (
            each[found.pair] for each in (strands, lengths, records, lows, starts)
        )
        start, end, reverse = lows - starts + found.start, lows - starts + found.end, (strands & 1) == 1
        extent = np.where(reverse, [lengths - end, lengths - start], [start, end])
        place = lows - bounds[records] + [found.window_start, found.window_end]
        return pl.DataFrame([strands >> 1, records, *extent, *place, found.identity, reverse], PLACES, orient="col")
