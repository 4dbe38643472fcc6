"""Whether a stretch of a sequence has many relatives in the task, as a transposon or a large family has.

Words are counted for that, and not links, so the answer is the same whichever way the items are split or searched.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from seqleak.core.sorting import ascending
from seqleak.dna.kmers import Seed, clean_starts
from seqleak.dna.sequences import batch_bounds, offsets_of, ranks_within, segment_sums
from seqleak.engine.store import Spans
from seqleak.engine.workspace import Workspace, table
from seqleak.items.sequences import LENGTH, distinct_sequences
from seqleak.items.table import spans_of
from seqleak.stats.ratios import ratio_or_zero

SAMPLE_BASES, BATCH_BASES = 3_000_000, 1 << 19
LONGEST = 20_000  # bases of one sequence or stretch that are looked at
FREQUENT = 4  # sequences that have a word
SPARSENESS = 16  # words that could occur, to each that does
AMPLE_WORDS = 40  # of a stretch, down to which they are thinned out
REPEAT_SHARE = 0.15  # of a stretch's words that are frequent


@dataclass(frozen=True, eq=False)
class FrequentWords:
    word: Seed
    bits: np.ndarray  # one for each word, packed

    def shares(self, stretches: Spans) -> np.ndarray:
        """Per stretch: the share of its words that are frequent. Neighbouring words say much the same, so few do."""
        stretches = _shortened(stretches)
        shares = np.zeros(len(stretches))
        for batch in batch_bounds(stretches.lengths + 1, BATCH_BASES):
            sequences = stretches[batch].read()
            words = np.maximum(sequences.lengths - self.word.span + 1, 0)
            steps = np.clip(words // AMPLE_WORDS, 1, self.word.span // 2)
            counts = -(-words // steps)
            positions = np.repeat(sequences.starts, counts) + ranks_within(counts) * np.repeat(steps, counts)
            clean = clean_starts(sequences, self.word.span).take(positions)
            codes = self.word.at(sequences.raw, positions).codes.view(np.int64)
            frequent = ((self.bits.take(codes >> 3) >> (codes & 7).astype(np.uint8)) & 1).view(bool) & clean
            shares[batch] = ratio_or_zero(*(segment_sums(flags, offsets_of(counts)) for flags in (frequent, clean)))
        return shares

    def surely_repeats(self, stretches: Spans) -> np.ndarray:
        """Whether each would count as a repeat even if its partner had no frequent word."""
        return self.shares(stretches) >= 2 * REPEAT_SHARE


@table
def frequent_words(workspace: Workspace) -> FrequentWords:
    """Among the first distinct sequences, which are a random sample, since they are in the order of their hashes."""
    distinct = distinct_sequences(workspace)
    bases = max(distinct.total(pl.min_horizontal(LENGTH, LONGEST)), 1)
    count = min(len(distinct), max(len(distinct) * SAMPLE_BASES // bases, 1))
    spans = _shortened(spans_of(distinct.store, distinct.table.select("address", "length").read(slice(0, count))))
    k = max(int(np.ceil(np.log2(2 * SPARSENESS * min(bases, SAMPLE_BASES)) / 2)), 11)
    word, carried = Seed.solid(k), [np.zeros(0, np.uint64)]
    for batch in batch_bounds(spans.lengths + 1, BATCH_BASES):
        sequences = spans[batch].read()
        positions, codes, _ = word.find(sequences)
        # Bits 63-32: the word; 31-0: the sequence that has it.
        carried.append(codes << np.uint64(32) | (batch.start + sequences.owners(positions)).astype(np.uint64))
    ordered = ascending(np.concatenate(carried))
    codes = (ordered[np.diff(ordered, prepend=~ordered[:1]) > 0] >> np.uint64(32)).astype(np.uint32)
    frequent = np.unique(codes[FREQUENT - 1 :][codes[FREQUENT - 1 :] == codes[: max(len(codes) - FREQUENT + 1, 0)]])
    bits = np.zeros(4**k // 8, np.uint8)
    np.bitwise_or.at(bits, frequent >> 3, (1 << (frequent & 7)).astype(np.uint8))
    return FrequentWords(word, bits)


def _shortened(spans: Spans) -> Spans:
    return replace(spans, lengths=np.minimum(spans.lengths, LONGEST))
